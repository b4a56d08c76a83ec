// The map: nodes in ranks by their distance from this one.

import { h } from "../../core/dom.js";
import { age, count, plural, shortId } from "../../core/format.js";
import { connection } from "../../core/live.js";
import { badge } from "../../parts/controls.js";
import { graph } from "../../parts/graph.js";

export function linkState({ link }) {
  if (!link) return h("span.faint", "No direct link");
  if (connection.isDown) return h("span.state", "Unknown");
  if (link.connected) return h("span.state.good", "Connected");
  return h(
    `span.state.${link.trouble ? "bad" : "warn"}`,
    link.last_seen ? ["Last seen ", age(link.last_seen)] : "Never connected",
  );
}

function box(each) {
  const isSelf = each.hops === 0;
  const distance = each.hops === null ? "No known links" : `${plural(each.hops, "hop")} away`;
  return h(
    isSelf ? "div.box.self" : "div.box",
    { tabindex: 0, role: "group", "data-key": each.node },
    h(
      "div.top",
      h("bdi.subject", each.name),
      each.transit ? badge("", "Transit") : shortId(each.node),
    ),
    h("small", isSelf ? "This node" : each.link ? linkState(each) : distance),
    each.in_custody > 0 && h("small", `${plural(each.in_custody, "parcel")} held for it`),
  );
}

export function map({ nodes, waypoints }) {
  const rank = (each) => each.hops ?? Number.MAX_SAFE_INTEGER;
  const all = [...waypoints, ...nodes].sort((a, b) => rank(a) - rank(b));
  const place = new Map(all.map((each, at) => [each.node, at]));
  const boxes = all.map(box);
  const edges = all.flatMap((each, at) =>
    each.neighbours
      .map((id) => place.get(id))
      .filter((to) => to > at || (to > 0 && !all[to].neighbours.includes(each.node)))
      .map((to) => {
        const link = at === 0 && !connection.isDown && all[to].link;
        const tone = !link ? "" : link.connected ? "good" : link.trouble ? "bad.down" : "warn.down";
        return {
          from: boxes[at],
          to: boxes[to],
          tone,
          label: link?.behind > 0 && `${count(link.behind)} behind`,
        };
      }),
  );
  // Each node stands near the one that it is reached through, so that few edges cross.
  const parent = (each) => Math.min(all.length, ...each.neighbours.map((id) => place.get(id)));
  const ranks = [...Map.groupBy(all, rank).values()].map((members) =>
    h(
      "div.rank",
      members
        .sort((a, b) => (a.hops > 1 ? parent(a) - parent(b) : 0))
        .map((each) => boxes[place.get(each.node)]),
    ),
  );
  const { element, light } = graph("topology", ranks, edges);

  function showRoute({ target }) {
    const route = all[boxes.indexOf(target.closest(".box"))]?.route ?? [];
    const passed = [boxes[0], ...route.map((id) => boxes[place.get(id)])];
    const isStep = ({ from, to }) =>
      passed.includes(from) &&
      passed.includes(to) &&
      Math.abs(passed.indexOf(from) - passed.indexOf(to)) === 1;
    light(edges.filter(isStep));
  }
  for (const type of ["pointerover", "focusin"]) element.addEventListener(type, showRoute);
  for (const type of ["pointerleave", "focusout"]) element.addEventListener(type, () => light([]));
  return h("div.canvas", element);
}

export const legend = () =>
  h(
    "div.legend",
    h("span.good", "A link that is up"),
    h("span.down", "A link that is down"),
    h("span", "A link between others"),
    h("small", "Point at a node to see its route"),
  );
