// Follows the event stream. EventSource cannot send a token, so this reads it with fetch.

import { request } from "./api.js";

const LONGEST_PAUSE_MS = 5000;

/** Says "change" when anything may be out of date, and "up" or "down" for the connection. */
export const live = new EventTarget();

export const changed = () => live.dispatchEvent(new Event("change"));

/** A browser opens six connections to a server at most, so a hidden tab gives its own back. */
export function follow(signal) {
  let visible;
  function adjust() {
    visible?.abort();
    visible = new AbortController();
    if (!document.hidden) listen(AbortSignal.any([signal, visible.signal]));
  }
  document.addEventListener("visibilitychange", adjust, { signal });
  adjust();
}

async function listen(signal) {
  for (let pause = 250; !signal.aborted; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    try {
      const response = await request("events", { signal });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      live.dispatchEvent(new Event("up"));
      pause = 250;
      // Views read their own page again, so it is enough to know that some event came. The one
      // that opens each stream thereby makes up for all that was missed.
      for (let read; !(read = await reader.read()).done;) {
        if (/[^:\n]/.test(read.value)) changed();
      }
    } catch {
      // The badge says so, and the loop tries again.
    }
    if (!signal.aborted) live.dispatchEvent(new Event("down"));
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
