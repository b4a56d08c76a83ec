// The list of shortcuts that work just now.

import { h } from "../core/dom.js";
import { bindings, keysAreOn, turnKeys } from "../core/keys.js";
import { dialog } from "./dialog.js";

export function showHelp() {
  const groups = Map.groupBy(bindings(), (each) => each.group);
  const line = ({ keys, help }) => [h("dt", h("kbd", keys[0])), h("dd", help)];
  const onchange = (event) => turnKeys(event.target.checked);
  dialog({
    title: "Keyboard shortcuts",
    body: [
      h(
        "div.shortcuts",
        [...groups].map(([name, list]) => h("section", h("h3", name), h("dl", list.map(line)))),
      ),
      h(
        "label.check",
        h("input", { type: "checkbox", checked: keysAreOn(), onchange }),
        "Use single-key shortcuts",
      ),
    ],
  });
}
