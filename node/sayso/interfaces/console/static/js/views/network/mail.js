// Mail: what came for the person, what became of what this node sent, and what waits here.

import { sendMail } from "../../acts/messages.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { age, count, plural, prose, sentence, shortId } from "../../core/format.js";
import { badge, button, dotted, entry, panel, panelWith, rowButton } from "../../parts/controls.js";
import { attempt, empty } from "../../parts/notices.js";
import { value } from "../../parts/values.js";

const STATES = {
  queued: ["warn", "Waiting"],
  delivered: ["good", "Delivered"],
  expired: ["bad", "Expired"],
  unreadable: ["bad", "Unreadable"],
};

// A reason may start with a node's name, which keeps its case.
const because = (reason) => ["Because ", prose(reason)];

export const CUSTODY = {
  title: "Mail in custody",
  items: "parcels",
  none: [
    "No mail waits here",
    "Mail stays until the next hop takes it, and your own until its receipt comes.",
  ],
  columns: [
    ["To", (each) => h("bdi.subject", each.to)],
    ["From", (each) => h("bdi", each.from)],
    ["Kind", (each) => sentence(each.kind)],
    ["Waits", (each) => because(each.waiting)],
    ["Retries", (each) => count(each.attempts), "number"],
    ["Expires", (each) => age(each.expires), "when"],
  ],
};

export async function readMail(me, limit, signal) {
  const [inbox, outbox] = await Promise.all([
    call("inbox", {}, signal),
    call("outbox", { everyone: me.mayDecide, limit }, signal),
  ]);
  return {
    received: inbox.messages.slice(0, limit),
    unread: inbox.messages.length,
    withheld: inbox.withheld,
    outbox,
  };
}

const received = (each) =>
  entry(
    h("p", value(each.text, { whole: true })),
    dotted(h("bdi", each.from), !each.trusted && "a stranger", age(each.time)),
    h(
      "div.row",
      rowButton("Reply", `to ${each.id.slice(0, 8)}`, () => sendMail(each.from)),
      rowButton("Done", `with ${each.id.slice(0, 8)}`, () =>
        attempt(() => call("ack", { ids: [each.id] })),
      ),
    ),
  );

const sent = (each) =>
  entry(
    [
      h(
        "p",
        h("bdi", each.actor),
        " to ",
        h("bdi.subject", each.to),
        each.text && [": ", value(each.text)],
      ),
      each.waiting && h("p.faint", because(each.waiting)),
    ],
    dotted(
      shortId(each.id),
      age(each.time),
      each.status === "queued" && ["expires ", age(each.expires)],
    ),
    badge(...STATES[each.status]),
  );

export function mailPanels({ received: messages, unread, withheld, outbox }, showMore) {
  const more = (name, shown, total) =>
    total > shown &&
    h(
      "footer.pager",
      `${count(shown)} of ${count(total)}`,
      button("Show more", { tone: "small", "data-key": name, onclick: showMore }),
    );
  return [
    panel(
      "Inbox",
      unread,
      unread
        ? h("ul.entries", messages.map(received))
        : empty("No mail for you", "Each actor reads only its own."),
      withheld > 0 &&
        h(
          "p.remark",
          `${plural(withheld, "message")} withheld, as the author is blocked or revoked.`,
        ),
      more("inbox", messages.length, unread),
    ),
    panelWith(
      button("Send mail", { tone: "small", onclick: () => sendMail() }),
      "Sent mail",
      outbox.total,
      outbox.total
        ? h("ul.entries", outbox.messages.toReversed().map(sent))
        : empty("Nothing has been sent", "Mail is listed here until 30 days after it expires."),
      more("outbox", outbox.messages.length, outbox.total),
    ),
  ];
}
