// A modal form. It stays open, with the reason, if what it asks for is refused.

import { isErased } from "../core/claims.js";
import { fill, focusKey, h, keyed } from "../core/dom.js";
import { prose, sentence } from "../core/format.js";
import { changed, connection, live } from "../core/live.js";
import { once } from "../core/repeats.js";
import { button } from "./controls.js";
import { banner, toast } from "./notices.js";

const TYPING_MS = 250;
const OFFLINE = "The node does not answer. This will work again as soon as it does.";

/**
 * `preview()` gives what `act()` would do, and nothing can be confirmed until that is shown for the
 * form as it stands. `quotes` are the claims whose text is in the dialog, which closes if one of
 * them is erased.
 */
export function dialog({ title, body, verb, tone = "primary", act, preview, quotes = [], wide }) {
  const problem = h("p.problem", { role: "alert" });
  const confirm = verb && button(verb, { type: "submit", tone });
  const cancel = button(verb ? "Cancel" : "Close", { onclick: () => element.close() });
  const foreseen = preview && h("div.preview", { "aria-live": "polite" });
  const open = new AbortController();
  const opener = document.activeElement;
  let [isActing, isForeseen, refusal] = [false, !preview, ""];

  function update() {
    if (!confirm) return;
    confirm.disabled = isActing || !isForeseen || connection.isDown;
    fill(problem, connection.isDown ? OFFLINE : prose(sentence(refusal)));
  }

  async function submit(event) {
    event.preventDefault();
    if (!confirm || confirm.disabled) return;
    [isActing, refusal] = [true, ""];
    update();
    try {
      await once(act);
      element.close();
    } catch (error) {
      refusal =
        error.code === "offline"
          ? "The node did not answer, so this may not have been done. Try again."
          : error.message;
    }
    isActing = false;
    update();
    changed();
  }

  let latest, typing;
  let inHand = Promise.resolve();
  async function foresee(turn) {
    // A dry run can be long, so one that has been overtaken while it waited is never made.
    if (turn !== latest || !element.open) return;
    const shown = await preview().then(
      (content) => ({ content }),
      (error) => ({ error: banner("bad", prose(sentence(error.message))) }),
    );
    if (turn !== latest) return;
    fill(foreseen, shown.error ?? shown.content);
    foreseen.removeAttribute("aria-busy");
    isForeseen = Boolean(shown.content);
    update();
  }

  function outdate(delay) {
    if (!preview || isActing) return;
    const turn = (latest = Symbol());
    isForeseen = false;
    update();
    foreseen.setAttribute("aria-busy", "true");
    clearTimeout(typing);
    typing = setTimeout(() => (inHand = inHand.then(() => foresee(turn))), delay);
  }

  async function closeIfErased() {
    for (const each of quotes) {
      if ((await isErased(each).catch(() => false)) && element.open && !isActing) {
        element.close();
        toast("warn", "What the dialog was about has been erased.");
      }
    }
  }

  function onkeydown(event) {
    // A list and a text of several lines take Enter for themselves.
    const sends = event.target.matches("select") || event.ctrlKey || event.metaKey;
    if (event.key === "Enter" && sends && confirm) (event.preventDefault(), confirm.click());
  }

  function onclose() {
    open.abort();
    element.remove();
    // What opened it may have been drawn anew since.
    if (!opener.isConnected && document.activeElement === document.body) {
      const main = document.querySelector("main");
      (keyed(main, focusKey(opener)) ?? main).focus({ preventScroll: true });
    }
  }

  const form = h(
    "form",
    { onsubmit: submit, oninput: () => outdate(TYPING_MS), onkeydown },
    h("h2", { id: "dialog-title" }, title),
    h("div.body", body, foreseen),
    h("footer", problem, cancel, confirm),
  );
  const element = h(
    wide ? "dialog.wide" : "dialog",
    { "aria-labelledby": "dialog-title", onclose },
    form,
  );
  const { signal } = open;
  for (const name of ["up", "down"]) live.addEventListener(name, update, { signal });
  live.addEventListener("erasure", () => (outdate(0), closeIfErased()), { signal });
  document.querySelector("dialog")?.close();
  document.body.append(element);
  element.showModal();
  // The second half of a double click must not land on one of its buttons.
  once(() => {});
  if (preview) fill(foreseen, h("p.faint", "Working out what would change…"));
  outdate(0);
  update();
}
