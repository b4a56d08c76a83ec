// Follows the event stream. EventSource cannot send a token, so this reads it with fetch.

import { request, requests } from "./api.js";

const LONGEST_PAUSE_MS = 2000;
// The server says something every 5 seconds.
const SILENCE_MS = 12000;

/**
 * Says "change" when anything may be out of date, and "up" or "down" for the connection. It says
 * "erasure" when text has been erased, or may have been while no stream was open.
 */
export const live = new EventTarget();
const say = (name) => live.dispatchEvent(new Event(name));

export const connection = { isDown: false, lastHeard: Date.now(), lastErasure: 0 };
export const changed = () => say("change");

function turn(isDown) {
  const isNews = connection.isDown !== isDown;
  connection.isDown = isDown;
  if (isNews || !isDown) say(isDown ? "down" : "up");
}

/** A browser opens six connections to a server at most, so a hidden tab gives its own back. */
export function follow(signal) {
  let visible;
  function adjust() {
    visible?.abort();
    visible = new AbortController();
    if (!document.hidden) listen(AbortSignal.any([signal, visible.signal]));
  }
  connection.isDown = false;
  document.addEventListener("visibilitychange", adjust, { signal });
  adjust();
}

async function listen(signal) {
  for (let pause = 250; !signal.aborted; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const stream = new AbortController();
    let silence;
    function expectMore() {
      clearTimeout(silence);
      silence = setTimeout(() => stream.abort(), SILENCE_MS);
    }
    requests.addEventListener("offline", () => stream.abort(), { signal: stream.signal });
    try {
      expectMore();
      for await (const names of eventNames(AbortSignal.any([signal, stream.signal]))) {
        expectMore();
        connection.lastHeard = Date.now();
        if (names.includes("ready")) {
          pause = 250;
          turn(false);
        }
        // Views read their own page again, so it is enough to know that some event came.
        if (names.includes("ready") || names.includes("erasure")) {
          connection.lastErasure = Date.now();
          say("erasure");
        } else if (names.length) changed();
      }
    } catch {
      // The page says so, and the loop tries again.
    }
    clearTimeout(silence);
    stream.abort();
    if (!signal.aborted) turn(true);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/** Gives the names of the events that are complete, each time that bytes arrive. */
async function* eventNames(signal) {
  const response = await request("events", { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let read, rest = ""; !(read = await reader.read()).done;) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    yield lines.filter((each) => each.startsWith("event: ")).map((each) => each.slice(7));
  }
}
