// Tables, and the turning of their pages.

import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { icon } from "./icons.js";

/** Each column is `[heading, cell(item), class]`. `marks(item)` gives a row's attributes. */
export function table(kind, columns, items, marks = () => ({})) {
  const cells = (item) =>
    columns.map(([label, cell, style = ""]) =>
      h(`td.${style}`, { "data-label": label }, cell(item)),
    );
  return h(
    `table.${kind}`,
    h(
      "thead",
      h(
        "tr",
        columns.map(([label, , style = ""]) => h(`th.${style}`, { scope: "col" }, label)),
      ),
    ),
    h(
      "tbody",
      items.map((item) => h("tr", marks(item), cells(item))),
    ),
  );
}

/** With `isFloor`, the list was not counted to its end. */
export function pager({ offset, size, total, isFloor }, turn) {
  if (total <= size && !offset) return null;
  const step = (label, glyph, to, disabled) =>
    h(
      `button.plain.turn-${glyph}`,
      { "aria-label": label, title: label, "data-key": label, disabled, onclick: () => turn(to) },
      icon(glyph),
    );
  const range = `${count(offset + 1)}–${count(Math.min(total, offset + size))}`;
  return h(
    "footer.pager",
    h("span", `${range} of ${isFloor ? "at least " : ""}${count(total)}`),
    step("Previous page", "back", Math.max(0, offset - size), !offset),
    step("Next page", "on", offset + size, offset + size >= total),
  );
}

/** Reads a page, or the last one if the list has since become too short for it. */
export async function readPage(offset, size, read, totalOf = (page) => page.total) {
  const page = await read({ limit: size, offset });
  const total = totalOf(page);
  if (!offset || offset < total) return { ...page, offset, size, total };
  return readPage(Math.max(0, Math.ceil(total / size) - 1) * size, size, read, totalOf);
}

export const pageKeys = (region) => [
  { keys: ["["], help: "Previous page", run: () => region.querySelector(".turn-back")?.click() },
  { keys: ["]"], help: "Next page", run: () => region.querySelector(".turn-on")?.click() },
];

/** Moves the focus among the elements that match. */
export function stepKeys(region, selector) {
  const step = (by) => () => {
    const all = [...region.querySelectorAll(selector)];
    const at = all.findIndex((each) => each.contains(document.activeElement));
    all[Math.max(0, Math.min(all.length - 1, at < 0 ? 0 : at + by))]?.focus();
  };
  return [
    { keys: ["j"], help: "Next", run: step(1), repeats: true },
    { keys: ["k"], help: "Previous", run: step(-1), repeats: true },
  ];
}
