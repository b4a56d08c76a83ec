// A list with a cursor and marks. Both follow their items while the list changes under them.

import { h, keyed } from "../../core/dom.js";

/** The cursor and the marks are kept in `place`. A queue without a `label` takes no marks. */
export function checklist(region, { key: keyOf, row, label }, place, moved) {
  let items = [];
  let cursor = 0;
  const marks = new Set(place.marks);
  const markAll = h("input", {
    type: "checkbox",
    "aria-label": "Select the whole page",
    hidden: !label,
    onchange: markEvery,
  });

  const current = () => items[cursor];
  const marked = () => items.filter((each) => marks.has(keyOf(each)));

  function settle() {
    region.querySelectorAll("li").forEach((element, at) => {
      element.ariaCurrent = at === cursor ? "true" : null;
      if (label) element.firstChild.checked = marks.has(keyOf(items[at]));
      // Tab stops only at the item in hand, or passing through the list would move the cursor.
      (label ? element.firstChild : element).tabIndex = at === cursor ? 0 : -1;
    });
    markAll.disabled = !items.length;
    markAll.checked = items.length > 0 && marked().length === items.length;
    markAll.indeterminate = marked().length > 0 && !markAll.checked;
    Object.assign(place, { cursor: current() && keyOf(current()), marks: [...marks] });
    moved();
  }

  function move(to) {
    cursor = Math.max(0, Math.min(items.length - 1, to));
    if (current()) keyed(region, keyOf(current())).focus();
    settle();
  }

  function mark(item) {
    if (item && !marks.delete(keyOf(item))) marks.add(keyOf(item));
    settle();
  }

  function markEvery() {
    if (marked().length === items.length) marks.clear();
    else items.forEach((each) => marks.add(keyOf(each)));
    settle();
  }

  function draw(fresh) {
    const stays = fresh.findIndex((each) => keyOf(each) === place.cursor);
    cursor = stays >= 0 ? stays : Math.max(0, Math.min(cursor, fresh.length - 1));
    items = fresh;
    const present = new Set(items.map(keyOf));
    for (const key of marks) if (!present.has(key)) marks.delete(key);
    const line = (item, at) =>
      h(
        "li",
        {
          tabindex: -1,
          "data-key": keyOf(item),
          onfocusin: () => ((cursor = at), settle()),
        },
        label &&
          h("input", {
            type: "checkbox",
            "aria-label": label(item),
            "data-key": `mark ${keyOf(item)}`,
            onchange: () => mark(item),
          }),
        row(item),
      );
    return items.length ? h("ul.checklist", items.map(line)) : null;
  }

  const keys = [
    { keys: ["j", "ArrowDown"], help: "Next", run: () => move(cursor + 1), repeats: true },
    { keys: ["k", "ArrowUp"], help: "Previous", run: () => move(cursor - 1), repeats: true },
  ];
  if (label) {
    keys.push(
      { keys: ["x"], help: "Select", run: () => mark(current()) },
      { keys: ["*"], help: "Select the whole page", run: markEvery },
    );
  }
  return { draw, settle, current, marked, markAll, keys };
}
