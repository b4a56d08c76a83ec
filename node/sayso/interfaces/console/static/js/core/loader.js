// Keeps one region of the page up to date, with one request in flight at most.

import { fill } from "./dom.js";
import { connection, live } from "./live.js";
import { failure } from "../parts/notices.js";

const SHORTEST_PAUSE_MS = 250;
// However fast changes come, a region keeps the node busy for a fifth of the time at most.
const REST_PER_WORK = 4;
const loads = new EventTarget();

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
      (data) => ({ data, text: JSON.stringify([data, connection.isDown]) }),
      (error) => ({ error }),
    );
    running = false;
    if (signal.aborted) return;
    if (asked) return run();
    pause = Math.max(SHORTEST_PAUSE_MS, REST_PER_WORK * (performance.now() - began));
    region.removeAttribute("aria-busy");
    // While the node is down, what it last said stays, and the page marks it as old.
    const isKept = answer.error ? answer.error.code === "offline" : answer.text === shown?.text;
    if (!(isKept && shown && !shown.error)) show(answer);
    loads.dispatchEvent(new Event("done"));
    if (stale) soon();
  }

  function show(answer) {
    shown = answer;
    fill(region, answer.error ? (failed ?? failure)(answer.error, ask) : draw(answer.data));
    if (!answer.error) drawn?.(answer.data);
  }

  function soon() {
    if (!wanted() || signal.aborted) return;
    stale = true;
    if (!running && !timer && !document.hidden) timer = setTimeout(run, pause);
  }

  function now() {
    asked = true;
    region.setAttribute("aria-busy", "true");
    if (!running) run();
  }

  function ask() {
    shown = undefined;
    now();
  }

  live.addEventListener("change", soon, { signal });
  live.addEventListener("erasure", now, { signal });
  // A region may show states that are known only while the node answers.
  live.addEventListener("down", () => shown && show({ ...shown, text: "old" }), { signal });
  const poll = every && setInterval(soon, every);
  signal.addEventListener("abort", () => (clearInterval(poll), clearTimeout(timer)));
  now();
  return ask;
}

/** Resolves when no region inside the element is waiting for its data. */
export async function settled(element) {
  while (element.isConnected && element.querySelector("[aria-busy]")) {
    await new Promise((resolve) => loads.addEventListener("done", resolve, { once: true }));
  }
}
