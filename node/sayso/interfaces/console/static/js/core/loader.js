// Keeps one region of the page up to date, with one request in flight at most.

import { fill } from "./dom.js";
import { live } from "./live.js";
import { failure } from "../parts/notices.js";

const SHORTEST_PAUSE_MS = 250;
// However fast changes come, a region keeps the node busy for a fifth of the time at most.
const REST_PER_WORK = 4;

/**
 * Draws `draw(await load())` into the region, and again whenever the node changes, or `every` so
 * many milliseconds. Returns a function that does so at once, for when the question has changed.
 */
export function keep(region, { load, draw, drawn, failed, signal, every, wanted = () => true }) {
  let shown, timer, running, asked, stale;
  let pause = SHORTEST_PAUSE_MS;

  async function run() {
    clearTimeout(timer);
    running = true;
    timer = asked = stale = false;
    const began = performance.now();
    const answer = await load(signal).then(
      (data) => ({ data }),
      (error) => ({ error }),
    );
    running = false;
    if (signal.aborted) return;
    if (asked) return run();
    pause = Math.max(SHORTEST_PAUSE_MS, REST_PER_WORK * (performance.now() - began));
    region.removeAttribute("aria-busy");
    show(answer);
    if (stale) soon();
  }

  function show({ data, error }) {
    // What was last known is worth more than an error while the node restarts.
    if (error?.code === "unreachable" && shown) return;
    const text = error ? "" : JSON.stringify(data);
    if (error) fill(region, (failed ?? failure)(error, now));
    else if (text !== shown) {
      fill(region, draw(data));
      drawn?.(data);
    }
    shown = text;
  }

  function soon() {
    if (!wanted() || signal.aborted) return;
    stale = true;
    if (!running && !timer && !document.hidden) timer = setTimeout(run, pause);
  }

  function now() {
    shown &&= "-";
    asked = true;
    region.setAttribute("aria-busy", "true");
    if (!running) run();
  }

  live.addEventListener("change", soon, { signal });
  document.addEventListener("visibilitychange", () => stale && soon(), { signal });
  const poll = every && setInterval(soon, every);
  signal.addEventListener("abort", () => (clearInterval(poll), clearTimeout(timer)));
  now();
  return now;
}
