// What the console says in place of data, or on top of it.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { prose, sentence } from "../core/format.js";
import { changed, live } from "../core/live.js";
import { once } from "../core/repeats.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";

const TOAST_MS = 6000;
const toasts = h("div.toasts", { role: "status" });

export const empty = (title, advice, ...actions) =>
  h(
    "div.empty",
    h("h3", title),
    h("p", prose(advice)),
    actions.some(Boolean) && h("div.row", actions),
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

/** `offers` are links and buttons. With any, or for an error, it stays until the next one. */
export function toast(tone, content, ...offers) {
  const dismiss = { "aria-label": "Dismiss", onclick: () => item.remove() };
  const lasts = tone !== "good" || offers.some(Boolean);
  const item = h(
    `div.toast.${tone}`,
    icon(tone === "good" ? "check" : "alert"),
    h("div.row", h("p", content), offers),
    lasts && h("button.plain", dismiss, icon("cross")),
  );
  toasts.replaceChildren(item);
  if (!lasts) setTimeout(() => item.remove(), TOAST_MS);
}

const complain = (error) => toast("bad", prose(sentence(error.message)));

/** Makes a change that needs no dialog, and says so if it fails. */
export const attempt = (work) => once(work).catch(complain).finally(changed);

/** An offer for a toast. `work` may return what to say afterwards. */
export function undo(work) {
  async function run() {
    offer.disabled = true;
    try {
      toast("good", (await work()) ?? "Undone");
    } catch (error) {
      // Only then is it worth another try.
      if (error.code !== "offline") throw error;
      toast("bad", prose(sentence(error.message)), undo(work));
    }
  }
  const offer = button("Undo", { key: "z", tone: "small.undo", onclick: () => attempt(run) });
  return offer;
}

export const undoLast = () => toasts.querySelector(".undo")?.click();

/** A toast names a subject and a predicate at most, but an error may quote anything. */
async function dropErased() {
  toasts.querySelector(".toast.bad")?.remove();
  for (const each of toasts.querySelectorAll(".about")) {
    const { total } = await call("why", { ...each.dataset, limit: 1 }).catch(() => ({}));
    if (total === 0) each.closest(".toast").remove();
  }
}

export function toastRegion(signal) {
  toasts.replaceChildren();
  live.addEventListener("erasure", dropErased, { signal });
  return toasts;
}
