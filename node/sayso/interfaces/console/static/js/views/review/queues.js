// What each queue lists, shows of one item, and can do.

import { address } from "../../core/address.js";
import { h } from "../../core/dom.js";
import { age, count, plural, sentence } from "../../core/format.js";
import { badge } from "../../parts/controls.js";
import { empty } from "../../parts/notices.js";
import { about, keyOf, rivals, sides, value } from "../../parts/values.js";
import { contestedDetail, explain, pendingDetail, voiceDetail } from "./details.js";
import { changeTrust } from "./trust.js";
import { decide, resolve } from "./verdicts.js";

const line = (main, meta, aside) => [h("div.main", main, h("small", meta)), h("div.aside", aside)];

// An actor's name may hold an @, and a nickname may not.
const authorOf = ({ author, node, area }) => ({
  node,
  area,
  name: author.slice(author.lastIndexOf("@") + 1),
  actor: author.slice(0, Math.max(0, author.lastIndexOf("@"))),
});

const ofAuthors = (operation) => (items, done) => changeTrust(operation, items.map(authorOf), done);

const ofEntries = (operation) => (entries, done) =>
  changeTrust(
    operation,
    entries.map((entry) => ({ ...authorOf({ ...entry, author: entry.who }), entry })),
    done,
  );

export const QUEUES = {
  pending: {
    title: "Pending",
    key: (each) => each.proposal,
    label: (each) => `${each.subject} ${each.predicate}, from ${each.author}`,
    row: (each) =>
      line(
        h("p", about(each), " ", value(each.value)),
        [h("bdi", each.author), ` · ${each.area} · ${sentence(each.reason)}`],
        age(each.time),
      ),
    inspect: explain,
    detail: pendingDetail,
    actions: [
      {
        label: "Accept",
        key: "a",
        tone: "primary",
        run: (items, done) => decide(items, "accept", done),
      },
      { label: "Reject", key: "r", run: (items, done) => decide(items, "reject", done) },
      { label: "Trust author", key: "t", run: ofAuthors("trust") },
      { label: "Block author", key: "b", run: ofAuthors("block") },
    ],
    empty: ({ contested }) =>
      empty(
        "Nothing awaits a verdict",
        "A claim from a node that you do not trust yet will appear here as it arrives.",
        contested
          ? h(
              "a.button",
              { href: address("review", { queue: "contested" }) },
              `Settle ${plural(contested, "dispute")}`,
            )
          : h("a.button", { href: address("network") }, "See who is linked"),
      ),
  },
  contested: {
    title: "Contested",
    key: keyOf,
    label: (each) => `${each.subject} ${each.predicate}`,
    row: (each) =>
      line(
        [h("p", about(each)), rivals(each)],
        `${each.area} · ${plural(sides(each).length, "value")}`,
        age(each.time),
      ),
    inspect: explain,
    detail: contestedDetail,
    actions: [{ label: "Resolve", key: "v", tone: "primary", run: resolve }],
    empty: () =>
      empty(
        "Nothing is contested",
        "When voices of equal weight disagree, their values wait here for you to choose.",
        h("a.button", { href: address("beliefs") }, "See the beliefs"),
      ),
  },
  voices: {
    title: "Voices",
    key: (each) => JSON.stringify([each.node, each.actor, each.area]),
    label: (each) => `${each.who} in ${each.area}`,
    row: (each) =>
      line(
        h("p", h("bdi.subject", each.who)),
        each.area === "*" ? "In every area" : `In ${each.area}`,
        each.blocked ? badge("bad", "Blocked") : badge("good", `Weight ${count(each.weight)}`),
      ),
    inspect: async (entry) => entry,
    detail: voiceDetail,
    actions: [
      { label: "Set weight", key: "t", run: ofEntries("trust") },
      { label: "Block", key: "b", run: ofEntries("block") },
      { label: "Remove", key: "u", run: ofEntries("untrust") },
    ],
    empty: () =>
      empty("Nobody is trusted", "Trust the author of a pending claim, or run `sayso trust WHO`."),
  },
};
