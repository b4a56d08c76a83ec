// The inputs of forms.

import { call } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { live } from "../core/live.js";
import { areaOf, nameOf } from "./areas.js";
import { field } from "./controls.js";

const TYPING_MS = 120;
let lists = 0;

export const input = (attributes = {}) =>
  h("input", { spellcheck: "false", autocomplete: "off", autocapitalize: "none", ...attributes });

export const textArea = (text = "", attributes = {}) =>
  h("textarea", { rows: 5, required: true, ...attributes }, document.createTextNode(text));

/** Each choice is `[value, label]`. */
export const choice = (...pairs) =>
  h(
    "select",
    pairs.map(([given, text]) => h("option", { value: given }, text)),
  );

export function checkbox(label, checked = false) {
  const box = h("input", { type: "checkbox", checked });
  return [box, h("label.check", box, h("span", label))];
}

/** One of several choices that each take some room. */
export const option = (onchange, ...content) =>
  h(
    "label.option",
    h("input", { type: "radio", name: "choice", required: true, onchange }),
    h("div", content),
  );

export const optional = (control) => control.value.trim() || undefined;

export const areaInput = (area, attributes = {}) =>
  input({ list: "areas", value: nameOf(area), ...attributes });

/** Patterns with commas between them. No pattern at all is spelled `none` to the node. */
export const patternsInput = (patterns) =>
  input({ list: "areas", value: patterns.map(nameOf).join(", "), placeholder: "Nothing" });

export function patternsIn(control) {
  const typed = control.value.split(/[,;]/).map((each) => each.trim());
  return typed.some(Boolean) ? typed.filter(Boolean).map(areaOf) : ["none"];
}

/** An input that suggests subjects or predicates, and its list, which has to be in the page too. */
export function suggesting(sort, attributes = {}) {
  const list = h("datalist", { id: `suggested-${++lists}` });
  const control = input({ list: list.id, ...attributes });
  let typing;
  async function suggest() {
    const text = control.value.trim();
    // Without suggestions the field still works.
    const { names } = await call("suggest", { field: sort, text }).catch(() => ({ names: [] }));
    if (text !== control.value.trim()) return;
    fill(
      list,
      names.map((value) => h("option", { value })),
    );
    live.addEventListener("erasure", () => fill(list), { once: true });
  }
  control.addEventListener("focus", suggest);
  control.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(suggest, TYPING_MS);
  });
  return [control, list];
}

function parsed(text) {
  try {
    return { value: JSON.parse(text) };
  } catch {
    return null;
  }
}

/**
 * A value with its type, since the number 90 and the text "90" are rivals. Until the person
 * chooses, the type follows the `examples`, or with none what is typed.
 */
export function valueInput(label, examples = [], start = "") {
  const text = textArea(typeof start === "string" ? start : JSON.stringify(start), { rows: 1 });
  const type = choice(["text", "Text"], ["json", "Number or JSON"]);
  let isChosen = false;
  function guess() {
    const found = parsed(text.value);
    // A version such as 1.10 would not survive as a number.
    const isExact = typeof found?.value !== "number" || `${found.value}` === text.value.trim();
    const areTexts = examples.length > 0 && examples.every((each) => typeof each === "string");
    const isJson = found && typeof found.value !== "string" && isExact && !areTexts;
    if (!isChosen) type.value = isJson ? "json" : "text";
  }
  function read() {
    const found = type.value === "text" ? { value: text.value.trim() } : parsed(text.value);
    if (!found) throw new Error("that is neither a number nor JSON: choose Text, or correct it.");
    return found.value;
  }
  text.addEventListener("input", guess);
  text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    text.form.requestSubmit();
  });
  type.addEventListener("change", () => (isChosen = true));
  guess();
  return { element: h("div.fields.typed", field(label, text), field("Type", type)), text, read };
}
