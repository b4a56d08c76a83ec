// The tabs of the queues, each with its count.

import { address } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count } from "../../core/format.js";
import { keep } from "../../core/loader.js";

const FIRST = { limit: 1, offset: 0 };
// A count that is slow to work out is kept for this long, unless its own queue is open.
const SLOW_COUNT_MS = 60_000;
const totals = new Map();
const lastCounted = new Map();

/** Gives the element, and `tell(total)` for the open queue to report its own count. */
export function queueTabs(queues, open, signal) {
  const tallies = Object.fromEntries(Object.keys(queues).map((name) => [name, h("span.tally")]));
  const tab = ([name, { title }]) =>
    h(
      "a",
      { href: address("review", { queue: name }), "aria-current": name === open && "page" },
      title,
      tallies[name],
    );
  function set(name, total) {
    totals.set(name, total);
    tallies[name].textContent = total === undefined ? "" : count(total);
  }

  async function load() {
    const waiting = await call("pending", FIRST, signal);
    for (const [name, queue] of Object.entries(queues)) {
      if (name === open || queue.isSlow) continue;
      set(name, waiting[`total_${name}`] ?? (await queue.read(FIRST, signal)).total);
    }
  }

  async function countSlowly() {
    for (const [name, queue] of Object.entries(queues)) {
      if (name === open || !queue.isSlow || Date.now() < lastCounted.get(name) + SLOW_COUNT_MS)
        continue;
      lastCounted.set(name, Date.now());
      set(name, (await queue.read(FIRST)).total);
    }
  }

  for (const name of Object.keys(queues)) set(name, totals.get(name));
  keep(h("span"), { signal, load, draw: () => null, failed: () => null });
  // A count that is missing is no fault: its queue says what is wrong when it is opened.
  countSlowly().catch(() => {});
  const element = h("nav.tabs", { "aria-label": "Queues" }, Object.entries(queues).map(tab));
  return { element, tell: (total) => set(open, total) };
}
