// Draws the edges between boxes that CSS has laid out, so that a graph reflows like a page.

import { h, svg } from "../core/dom.js";

const RAIL = 9;

function curve(from, to, downwards) {
  const middle = (box) => [box.left + box.width / 2, box.top + box.height / 2];
  const [[fromX, fromY], [toX, toY]] = [middle(from), middle(to)];
  if (to.left >= from.right && !(downwards && to.top >= from.bottom)) {
    const bend = (from.right + to.left) / 2;
    return `M${from.right} ${fromY}C${bend} ${fromY} ${bend} ${toY} ${to.left} ${toY}`;
  }
  if (downwards === "tree") {
    if (to.top < from.bottom) return "M0 0"; // A tree has no way back up.
    return `M${from.left + RAIL} ${from.bottom}V${to.top + 14}q0 4 4 4H${to.left}`;
  }
  if (downwards && to.top >= from.bottom) {
    const bend = (from.bottom + to.top) / 2;
    return `M${fromX} ${from.bottom}C${fromX} ${bend} ${toX} ${bend} ${toX} ${to.top}`;
  }
  if (downwards)
    return `M${fromX} ${from.bottom}C${fromX} ${from.bottom + 24} ${toX} ${to.bottom + 24} ${toX} ${to.bottom}`;
  return `M${from.right} ${fromY}C${from.right + 36} ${fromY} ${to.right + 36} ${toY} ${to.right} ${toY}`;
}

/**
 * Each edge is `{from, to, tone, label}`, between elements of the content. The stylesheet says
 * with `--flow` whether they run across, `down` or as a `tree`. `light(edges)` picks some out.
 */
export function graph(kind, content, edges) {
  const paths = edges.map((edge) => svg(`path.edge.${edge.tone ?? ""}`));
  const labels = edges.map((edge) => edge.label && h("span.edge-label", edge.label));
  const element = h(
    `div.graph.${kind}`,
    svg("svg.edges", { "aria-hidden": "true" }, paths),
    content,
    labels,
  );

  const watcher = new ResizeObserver(() => {
    if (!element.isConnected) return watcher.disconnect();
    const origin = element.getBoundingClientRect();
    const flow = getComputedStyle(element).getPropertyValue("--flow").trim();
    const box = (each) => {
      const { x, y, width, height } = each.getBoundingClientRect();
      return new DOMRect(x - origin.x, y - origin.y, width, height);
    };
    const curves = edges.map(({ from, to }) => curve(box(from), box(to), flow));
    curves.forEach((each, at) => {
      paths[at].setAttribute("d", each);
      if (!labels[at]) return;
      const { x, y } = paths[at].getPointAtLength(paths[at].getTotalLength() / 2);
      Object.assign(labels[at].style, { left: `${x}px`, top: `${y}px` });
    });
  });
  watcher.observe(element);

  function light(chosen) {
    element.classList.toggle("picking", chosen.length > 0);
    edges.forEach((edge, at) => paths[at].classList.toggle("lit", chosen.includes(edge)));
  }
  return { element, light };
}
