// A modal form. It stays open, with the reason, if what it asks for is refused.

import { fill, h } from "../core/dom.js";
import { prose, sentence } from "../core/format.js";
import { button } from "./controls.js";

export function dialog({ title, body, verb, tone = "primary", act, wide = false }) {
  const problem = h("p.problem", { role: "alert" });
  const confirm = verb && button(verb, { type: "submit", tone });
  const cancel = button(verb ? "Cancel" : "Close", { onclick: () => element.close() });

  async function submit(event) {
    event.preventDefault();
    if (!confirm || confirm.disabled) return;
    confirm.disabled = true;
    try {
      await act();
      element.close();
    } catch (error) {
      fill(problem, prose(sentence(error.message)));
      confirm.disabled = false;
    }
  }

  const form = h(
    "form",
    { onsubmit: submit },
    h("h2", { id: "dialog-title" }, title),
    h("div.body", body),
    h("footer", problem, cancel, confirm),
  );
  const attributes = { "aria-labelledby": "dialog-title", onclose: () => element.remove() };
  const element = h(wide ? "dialog.wide" : "dialog", attributes, form);
  document.body.append(element);
  element.showModal();
  return { element, confirm };
}
