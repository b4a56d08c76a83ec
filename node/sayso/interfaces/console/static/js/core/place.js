// Where the person was in each entry of the tab's history, so that Back and reload return there.

import { focusKey, keyed } from "./dom.js";
import { settled } from "./loader.js";

const KEPT_AS = "sayso-places";
const MOST_KEPT = 50;
const kept = JSON.parse(sessionStorage.getItem(KEPT_AS) ?? "{}");
const places = new Map(kept.places);
let present = kept.present ?? {};
let noteScroll = () => {};

// A link to the very address that is open empties its entry's state, and so may a reload.
function mendEntry() {
  if (!places.has(history.state) && location.hash === present.hash) {
    history.replaceState(present.entry, "");
  }
}

sessionStorage.removeItem(KEPT_AS);
history.scrollRestoration = "manual";
addEventListener("pagehide", () => {
  noteScroll();
  sessionStorage.setItem(
    KEPT_AS,
    JSON.stringify({ present, places: [...places].slice(-MOST_KEPT) }),
  );
});

addEventListener("popstate", mendEntry);
mendEntry();

/** Changes the address of the present entry. */
export function rewriteAddress(hash) {
  history.replaceState(history.state, "", hash);
  present.hash = location.hash;
}

/** Leaves the last place, and gives that of the present entry. A view may add its selection. */
export function enterPlace() {
  noteScroll();
  noteScroll = () => {};
  if (!places.has(history.state)) {
    history.replaceState(Math.random(), "");
    places.set(history.state, {});
  }
  present = { entry: history.state, hash: location.hash };
  return places.get(history.state);
}

/** Returns to the place once the view has its data, and follows the person from then on. */
export async function restorePlace(view, place, signal) {
  const { scroll = 0, inner = 0, focus } = place;
  const scroller = view.querySelector("[data-scrolls]") ?? {};
  const start = document.activeElement;
  view.addEventListener("focusin", ({ target }) => (place.focus = focusKey(target)));
  scrollTo(0, 0);
  await settled(view);
  if (signal.aborted) return;
  // Whoever has begun to work in the meantime is not moved.
  if (document.activeElement === start && !scrollY) {
    if (focus) keyed(view, focus)?.focus({ preventScroll: true });
    scroller.scrollTop = inner;
    scrollTo(0, scroll);
  }
  noteScroll = () => Object.assign(place, { scroll: scrollY, inner: scroller.scrollTop });
}
