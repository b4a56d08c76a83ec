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

/** Leaves out the parts that have nothing to say. */
export const dotted = (...parts) =>
  parts.filter(Boolean).map((part, at) => [at > 0 && " · ", part]);

export const heading = (title, lede, ...extras) =>
  h("header.heading", h("div", h("h1", title), h("p", lede)), extras);

export const panel = (title, total, ...content) => panelWith([], title, total, ...content);

export const panelWith = (actions, title, total, ...content) =>
  h(
    "section.panel",
    { "aria-label": title },
    h(
      "header",
      h("h2", title),
      total > 0 && h("span.tally", count(total)),
      h("div.row.beside", actions),
    ),
    content,
  );

/** A button in a row of a list. `of` names the row, since each has a button with this label. */
export const rowButton = (label, of, onclick) =>
  button(label, {
    tone: "small",
    "aria-label": `${label} ${of}`,
    "data-key": `${label} ${of}`,
    onclick,
  });

export const entry = (main, meta, aside, tone = "") =>
  h(`li.${tone}`, h("div.main", main, h("small", meta)), h("div.aside", aside));

/** Pairs of a term and its description. One with nothing to say is left out. */
export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs
      .filter(([, text]) => text || text === 0)
      .map(([term, text]) => [h("dt", term), h("dd", text)]),
  );
