// What the console says in place of data, or on top of it.

import { h } from "../core/dom.js";
import { prose, sentence } from "../core/format.js";
import { icon } from "./icons.js";

const TOAST_MS = 6000;
const toasts = h("div.toasts", { role: "status" });

export const empty = (title, advice, ...actions) =>
  h(
    "div.empty",
    h("h3", title),
    h("p", prose(advice)),
    actions.length > 0 && h("div.row", actions),
  );

export const banner = (tone, ...content) =>
  h(`div.banner.${tone}`, icon(tone === "past" ? "clock" : "alert"), h("div", content));

export const failure = (error, retry) =>
  h(
    "div.empty.failure",
    { role: "alert" },
    h("h3", "That could not be read"),
    h("p", prose(sentence(error.message))),
    h("button", { onclick: retry }, "Try again"),
  );

export function toast(tone, ...content) {
  const item = h(`div.toast.${tone}`, icon(tone === "bad" ? "alert" : "check"), h("div", content));
  toasts.replaceChildren(item);
  // An error stays until it has been read.
  if (tone === "bad") {
    const dismiss = { "aria-label": "Dismiss", onclick: () => item.remove() };
    item.append(h("button.plain", dismiss, icon("cross")));
  } else setTimeout(() => item.remove(), TOAST_MS);
}

export const complain = (error) => toast("bad", prose(sentence(error.message)));

export const toastRegion = () => (toasts.replaceChildren(), toasts);
