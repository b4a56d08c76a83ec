// Review: a queue on one side, and on the other all that is known of the item in hand.

import { offsetIn, remember } from "../../core/address.js";
import { explain } from "../../core/claims.js";
import { h } from "../../core/dom.js";
import { count } from "../../core/format.js";
import { keep } from "../../core/loader.js";
import { button, heading } from "../../parts/controls.js";
import { banner, toast } from "../../parts/notices.js";
import { pageKeys, pager, readPage } from "../../parts/table.js";
import { checklist } from "./checklist.js";
import { QUEUES } from "./queues.js";
import { queueTabs } from "./tabs.js";

const PAGE = 50;
// An author can replace a claim, and so put another under a key that is on its way down.
const UNREAD_MS = 800;
const READ_ONLY = "This is an agent's token, which can decide nothing.";

export function review({ me, state, place, keys, signal }) {
  const queues = Object.fromEntries(
    Object.entries(QUEUES).filter(([, each]) => me.mayDecide || !each.forOperators),
  );
  const name = Object.hasOwn(queues, state.queue) ? state.queue : "pending";
  const queue = queues[name];
  const tabs = queueTabs(queues, name, signal);
  const [region, detail] = [h("div.queue", { "data-scrolls": true }), h("div")];
  const aside = h("aside.panel.detail", { "aria-label": "Details", hidden: true }, detail);
  const selection = h("span.chosen", { role: "status" });

  const chosen = () => (list.marked().length ? list.marked() : [list.current()].filter(Boolean));
  const fits = ({ onlyOne, suits = () => true }) =>
    chosen().length > 0 && !(onlyOne && chosen().length > 1) && chosen().every(suits);

  const list = checklist(region, queue, place, () => {
    selection.textContent = list.marked().length ? `${count(list.marked().length)} selected` : "";
    aside.hidden = !list.current();
    buttons.forEach((each, at) => (each.disabled = !me.mayDecide || !fits(queue.actions[at])));
    if (list.current() !== inspected) ((inspected = list.current()), inspect());
  });

  let [acting, expected, swapped] = [false, false, -Infinity];
  const reread = () => ((expected = true), reload());
  async function act(action) {
    if (!me.mayDecide) return toast("bad", READ_ONLY);
    // Until the queue has been read again, the cursor is still on what was just decided.
    if (acting || expected || !fits(action)) return;
    if (performance.now() < swapped + UNREAD_MS) {
      return toast(
        "bad",
        "The queue has just changed, so nothing was done. Have a look, and repeat.",
      );
    }
    acting = true;
    await action.run(chosen(), { me, done: reread });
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
    async load() {
      const item = inspected;
      return item && { item, why: queue.explains && (await explain(item, signal)) };
    },
    draw: (found) => found && queue.detail(found),
  });

  const reload = keep(region, {
    signal,
    every: queue.every,
    load: () => readPage(offsetIn(state), PAGE, (page) => queue.read(page, signal)),
    draw(page) {
      tabs.tell(page.total);
      const turn = (offset) => (remember(state, { offset }), reread());
      const inHand = [list.current(), ...list.marked()].filter(Boolean).map(queue.key);
      const present = new Set(page.items.map(queue.key));
      if (!expected && inHand.some((each) => !present.has(each))) swapped = performance.now();
      expected = false;
      return [
        list.draw(page.items) ?? queue.empty(page),
        pager(page, turn),
        page.remark?.length > 0 && h("p.remark", page.remark),
      ];
    },
    drawn: list.settle,
  });

  const nextTab = () => tabs.element.querySelector("[aria-current] + a") ?? tabs.element.firstChild;
  keys([
    ...list.keys,
    ...queue.actions.map((each) => ({ keys: [each.key], help: each.label, run: () => act(each) })),
    {
      keys: ["w"],
      help: "Open its provenance",
      run: () => detail.querySelector("a.trace")?.click(),
    },
    { keys: ["q"], help: "Next queue", run: () => nextTab().click() },
    ...pageKeys(region),
  ]);
  return [
    heading("Review", "Nothing is believed until you or your policy say so."),
    !me.mayDecide && banner("warn", READ_ONLY),
    tabs.element,
    h(
      "div.split",
      h(
        "section.panel",
        { "aria-label": queue.title },
        h("header.actions", list.markAll, selection, h("div.row", buttons)),
        region,
      ),
      aside,
    ),
  ];
}
