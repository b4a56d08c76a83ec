// A list with a cursor and marks. Both follow their items while the list changes under them.

import { h, keyed } from "../../core/dom.js";

export function checklist(region, { key: keyOf, row, label }, moved) {
  let items = [];
  let cursor = 0;
  const marks = new Set();
  const markAll = h("input", {
    type: "checkbox",
    "aria-label": "Select the whole page",
    onchange: markEvery,
  });

  const current = () => items[cursor];
  const marked = () => items.filter((each) => marks.has(keyOf(each)));

  function settle() {
    region.querySelectorAll("li").forEach((element, at) => {
      element.ariaCurrent = at === cursor ? "true" : null;
      element.firstChild.checked = marks.has(keyOf(items[at]));
    });
    markAll.disabled = !items.length;
    markAll.checked = items.length > 0 && marked().length === items.length;
    markAll.indeterminate = marked().length > 0 && !markAll.checked;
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
    const stays = fresh.findIndex((each) => current() && keyOf(each) === keyOf(current()));
    cursor = stays >= 0 ? stays : Math.max(0, Math.min(cursor, fresh.length - 1));
    items = fresh;
    const present = new Set(items.map(keyOf));
    for (const key of marks) if (!present.has(key)) marks.delete(key);
    const line = (item, at) =>
      h(
        "li",
        { tabindex: -1, "data-key": keyOf(item), onfocusin: () => ((cursor = at), settle()) },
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
    { keys: ["x"], help: "Select", run: () => mark(current()) },
    { keys: ["*"], help: "Select the whole page", run: markEvery },
  ];
  return { draw, settle, current, marked, markAll, keys };
}
