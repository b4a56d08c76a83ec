// Small pieces that every view uses.

import { h } from "../core/dom.js";
import { count } from "../core/format.js";

export const badge = (tone, ...content) => h(`span.badge.${tone}`, content);

export const keyHint = (key) => h("kbd", { "aria-hidden": "true" }, key);

export const button = (label, { key, tone = "", ...attributes }) =>
  h(
    `button.${tone}`,
    { type: "button", "aria-keyshortcuts": key, "data-key": label, ...attributes },
    label,
    key && keyHint(key),
  );

export const field = (label, control) => h("label.field", h("span", label), control);

/** One choice of a few, each given as `[value, label]` or `[value, label, explanation]`. */
export function segments(label, choices, chosen, choose) {
  const radio = (value) =>
    h("input", {
      type: "radio",
      name: label,
      checked: value === chosen,
      onchange: () => choose(value),
    });
  return h(
    "div.segments",
    { role: "radiogroup", "aria-label": label },
    choices.map(([value, text, title]) => h("label", { title }, radio(value), h("span", text))),
  );
}

export const heading = (title, lede, ...extras) =>
  h("header.heading", h("div", h("h1", title), h("p", lede)), extras);

export const panel = (title, total, ...content) =>
  h(
    "section.panel",
    { "aria-label": title },
    h("header", h("h2", title), total > 0 && h("span.tally", count(total))),
    content,
  );

/** Pairs of a term and its description. One with nothing to say is left out. */
export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs
      .filter(([, text]) => text || text === 0)
      .map(([term, text]) => [h("dt", term), h("dd", text)]),
  );
