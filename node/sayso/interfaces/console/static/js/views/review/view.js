// Review: a queue on one side, and on the other all that is known of the item in hand.

import { address, offsetIn, remember } from "../../core/address.js";
import { call } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { count } from "../../core/format.js";
import { keep } from "../../core/loader.js";
import { button, heading } from "../../parts/controls.js";
import { banner, toast } from "../../parts/notices.js";
import { pageKeys, pager, readPage } from "../../parts/table.js";
import { checklist } from "./checklist.js";
import { QUEUES } from "./queues.js";

const PAGE = 50;
// An author can replace a claim, and so put another under a key that is on its way down.
const UNREAD_MS = 800;
const READ_ONLY = "This is an agent's token, which can read but decide nothing.";

export function review({ state, keys, signal, mayDecide }) {
  const name = Object.hasOwn(QUEUES, state.queue) ? state.queue : "pending";
  const queue = QUEUES[name];
  const [tabs, region, detail] = [
    h("nav.tabs", { "aria-label": "Queues" }),
    h("div.queue"),
    h("div"),
  ];
  const aside = h("aside.panel.detail", { "aria-label": "Details", hidden: true }, detail);
  const chosen = h("span.chosen", { role: "status" });

  const list = checklist(region, queue, () => {
    chosen.textContent = list.marked().length ? `${count(list.marked().length)} selected` : "";
    aside.hidden = !list.current();
    buttons.forEach((each) => (each.disabled = !mayDecide || !list.current()));
    if (list.current() !== inspected) ((inspected = list.current()), inspect());
  });

  let [acting, expected, swapped] = [false, false, -Infinity];
  const reread = () => ((expected = true), reload());
  async function act(action) {
    if (!mayDecide) return toast("bad", READ_ONLY);
    // Until the queue has been read again, the cursor is still on what was just decided.
    if (acting || region.ariaBusy || !list.current()) return;
    if (performance.now() < swapped + UNREAD_MS) {
      return toast(
        "bad",
        "The queue has just changed, so nothing was done. Have a look, and repeat.",
      );
    }
    acting = true;
    await action.run(list.marked().length ? list.marked() : [list.current()], reread);
    acting = false;
  }
  const buttons = queue.actions.map((each) =>
    button(each.label, {
      key: each.key,
      tone: each.tone,
      disabled: true,
      onclick: () => act(each),
    }),
  );

  let inspected;
  const inspect = keep(detail, {
    signal,
    load: async () => inspected && queue.inspect(inspected, signal),
    draw: (found) => found && queue.detail(found),
  });

  const reload = keep(region, {
    signal,
    load: () =>
      readPage(
        offsetIn(state),
        PAGE,
        (page) => read(page, signal),
        (all) => all.totals[name],
      ),
    draw(page) {
      fill(
        tabs,
        Object.keys(QUEUES).map((each) => tab(each, page.totals[each], each === name)),
      );
      const turn = (offset) => (remember(state, { offset }), reread());
      const inHand = [list.current(), ...list.marked()].filter(Boolean).map(queue.key);
      const present = new Set(page[name].map(queue.key));
      if (!expected && inHand.some((each) => !present.has(each))) swapped = performance.now();
      expected = false;
      return [list.draw(page[name]) ?? queue.empty(page.totals), pager(page, turn)];
    },
    drawn: list.settle,
  });

  keys([
    ...list.keys,
    ...queue.actions.map((each) => ({ keys: [each.key], help: each.label, run: () => act(each) })),
    {
      keys: ["w"],
      help: "Open its provenance",
      run: () => detail.querySelector("a.trace")?.click(),
    },
    {
      keys: ["q"],
      help: "Next queue",
      run: () => (tabs.querySelector("[aria-current] + a") ?? tabs.firstChild)?.click(),
    },
    ...pageKeys(region),
  ]);
  return [
    heading("Review", "Nothing is believed until you or your policy say so."),
    !mayDecide && banner("warn", READ_ONLY),
    tabs,
    h(
      "div.split",
      h(
        "section.panel",
        { "aria-label": queue.title },
        h("header.actions", list.markAll, chosen, h("div.row", buttons)),
        region,
      ),
      aside,
    ),
  ];
}

async function read(page, signal) {
  const [waiting, { entries }] = await Promise.all([
    call("pending", page, signal),
    call("voices", {}, signal),
  ]);
  return {
    pending: waiting.pending,
    contested: waiting.contested,
    voices: entries.slice(page.offset, page.offset + page.limit),
    totals: {
      pending: waiting.total_pending,
      contested: waiting.total_contested,
      voices: entries.length,
    },
  };
}

const tab = (name, total, current) =>
  h(
    "a",
    {
      href: address("review", { queue: name }),
      "aria-current": current && "page",
      "data-key": name,
    },
    QUEUES[name].title,
    h("span.tally", count(total)),
  );
