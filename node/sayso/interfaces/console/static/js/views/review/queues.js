// What each queue lists, shows of one item, and can do.
//
// `read` gives a page's `items` and their `total`. An action's `run` takes the chosen items, and
// `{me, done}`. Only a queue with a `label` lets several be chosen.

import { erase } from "../../acts/erase.js";
import { drop } from "../../acts/retract.js";
import { authorOf, changeTrust } from "../../acts/trust.js";
import { confirmNotes, decide, resolve, settleChallenge, takeBack } from "../../acts/verdicts.js";
import { correct } from "../../acts/write.js";
import { address } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { age, because, count, plural, prose, sentence } from "../../core/format.js";
import { areaName } from "../../parts/areas.js";
import { badge, dotted } from "../../parts/controls.js";
import { attempt, empty } from "../../parts/notices.js";
import { about, keyOf, rivals, sides, value, verdictBadge } from "../../parts/values.js";
import * as details from "./details.js";

const RULINGS_IN_A_ROW = 3;

const line = (main, meta, aside) => [h("div.main", main, h("small", meta)), h("div.aside", aside)];
const link = (text, ...to) => h("a.button", { href: address(...to) }, text);

const fromPending = (name) => async (page, signal) => {
  const found = await call("pending", page, signal);
  return { items: found[name], total: found[`total_${name}`], contested: found.total_contested };
};

const ofAuthors =
  (operation) =>
  (items, { done }) =>
    changeTrust(operation, items.map(authorOf), done);

const ofEntries =
  (operation) =>
  (entries, { done }) =>
    changeTrust(
      operation,
      entries.map((entry) => ({ ...authorOf({ ...entry, author: entry.who }), entry })),
      done,
    );

const ACCEPT = { label: "Accept", key: "a", run: (items, by) => decide(items, "accept", by) };
const BLOCK = { label: "Block author", key: "b", run: ofAuthors("block") };
const ERASE = {
  label: "Erase",
  key: "e",
  onlyOne: true,
  run: ([item], by) => attempt(() => erase(item, by)),
};

const PROPOSALS = {
  key: (each) => each.proposal,
  label: (each) => `${each.subject} ${each.predicate}, from ${each.author}`,
  row: (each) =>
    line(
      h("p", about(each), " ", value(each.value)),
      dotted(h("bdi", each.author), areaName(each.area), because(each)),
      age(each.time),
    ),
  explains: true,
  detail: details.proposalDetail,
};

const DISPUTES = {
  key: keyOf,
  label: (each) => `${each.subject} ${each.predicate}`,
  row: (each) =>
    line(
      [h("p", about(each)), rivals(each)],
      dotted(areaName(each.area), plural(sides(each).length, "value")),
      age(each.time),
    ),
  explains: true,
  detail: details.disputeDetail,
  actions: [{ label: "Resolve", key: "v", tone: "primary", run: resolve }],
};

export const QUEUES = {
  pending: {
    ...PROPOSALS,
    title: "Pending",
    read: fromPending("pending"),
    actions: [
      { ...ACCEPT, tone: "primary" },
      { label: "Reject", key: "r", run: (items, by) => decide(items, "reject", by) },
      { label: "Trust author", key: "t", run: ofAuthors("trust") },
      BLOCK,
      ERASE,
    ],
    empty: ({ contested }) =>
      empty(
        "Nothing awaits a verdict",
        "A claim from a node that you do not trust yet will appear here as it arrives.",
        contested
          ? link(`Settle ${plural(contested, "dispute")}`, "review", { queue: "contested" })
          : link("See who is linked", "network"),
      ),
  },
  contested: {
    ...DISPUTES,
    title: "Contested",
    read: fromPending("contested"),
    empty: () =>
      empty(
        "Nothing is contested",
        "When voices of equal weight disagree, their values wait here for you to choose.",
        link("See the beliefs", "beliefs"),
      ),
  },
  disputed: {
    ...DISPUTES,
    title: "With dissent",
    read: fromPending("disputed"),
    empty: () =>
      empty(
        "No belief has dissent",
        "When two voices outweigh a third, the belief is listed here.",
      ),
  },
  challenged: {
    title: "Challenged",
    read: fromPending("challenged"),
    key: keyOf,
    row: (each) =>
      line(
        [h("p", about(each)), rivals(each)],
        dotted(h("bdi", each.author), areaName(each.area)),
        age(each.time),
      ),
    detail: details.challengeDetail,
    actions: [
      {
        label: "Settle",
        key: "v",
        tone: "primary",
        run: ([note], by) => settleChallenge(note, by),
      },
    ],
    empty: () =>
      empty(
        "No note is challenged",
        "When one author corrects another's note, both are listed here.",
      ),
  },
  similar: {
    title: "Similar",
    isSlow: true,
    async read(page, signal) {
      const { pairs, total, compared, notes, notice } = await call("similar", page, signal);
      const partial =
        compared < notes && `The newest ${count(compared)} of ${count(notes)} notes were compared.`;
      return { items: pairs, total, remark: dotted(partial, notice && prose(sentence(notice))) };
    },
    key: (each) => `${each.older.id} ${each.newer.id}`,
    row: ({ older, newer, likeness, opinion }) =>
      line(
        h(
          "div.rivals",
          [older, newer].map((each) =>
            h("div.rival", value(each.value), h("small", h("bdi", each.author))),
          ),
        ),
        dotted(areaName(newer.area), opinion && "A reasoner found them at odds"),
        `${likeness}% alike`,
      ),
    detail: details.pairDetail,
    actions: [
      {
        label: "Keep both",
        key: "a",
        tone: "primary",
        run: ([{ older, newer }], by) => confirmNotes([older, newer], "Kept both notes", by),
      },
      { label: "Drop the older", key: "o", run: ([pair], by) => drop(pair.older, by) },
      { label: "Drop the newer", key: "n", run: ([pair], by) => drop(pair.newer, by) },
    ],
    empty: () =>
      empty(
        "No two notes are alike",
        "Notes that may repeat or contradict each other are listed here.",
      ),
  },
  changed: {
    title: "Changed code",
    isSlow: true,
    forOperators: true,
    // A file that changes writes nothing to the journal.
    every: 10000,
    async read(page, signal) {
      const { notes, total, unchecked } = await call("changed citations", page, signal);
      const remark =
        unchecked > 0 &&
        `Not checked: ${plural(unchecked, "note")}, as for code that is not on this machine.`;
      return { items: notes, total, remark };
    },
    key: keyOf,
    row: (each) =>
      line(
        h("p", about(each), " ", value(each.value)),
        dotted(
          h("bdi", each.author),
          h("bdi", each.repository),
          [...each.changed, ...each.gone].join(", "),
        ),
        badge("warn", each.changed.length ? "Changed" : "Gone"),
      ),
    detail: details.changedDetail,
    actions: [
      {
        label: "Still holds",
        key: "a",
        tone: "primary",
        run: (notes, by) => confirmNotes(notes, "Kept the note", by),
      },
      { label: "Correct", key: "c", run: ([note], by) => attempt(() => correct(note, by)) },
      { label: "Drop", key: "r", run: ([note], by) => drop(note, by) },
    ],
    empty: () =>
      empty(
        "No cited code has changed",
        "A note that cites a file is listed here once those lines change.",
      ),
  },
  decided: {
    title: "Decided",
    async read(page, signal) {
      const { decisions, total } = await call("decisions", page, signal);
      return { items: decisions, total };
    },
    key: (each) => each.id,
    label: ({ rulings: [first] }) => `The decision on ${first.subject} ${first.predicate}`,
    row: ({ rulings, total, by, reason, time }) =>
      line(
        rulings
          .slice(0, RULINGS_IN_A_ROW)
          .map((each) =>
            h("p", verdictBadge(each.verdict), " ", about(each), " ", value(each.value)),
          ),
        dotted(
          total > RULINGS_IN_A_ROW && `And ${count(total - RULINGS_IN_A_ROW)} more`,
          ["By ", h("bdi", by)],
          reason,
        ),
        age(time),
      ),
    detail: details.decisionDetail,
    actions: [
      {
        label: "Undo",
        key: "u",
        run: (decisions, by) =>
          takeBack(
            decisions.map((each) => each.id),
            decisions.flatMap((each) => each.rulings),
            by,
          ),
      },
    ],
    empty: () =>
      empty(
        "Nothing has been decided by hand",
        "What you accept, reject or resolve is listed here.",
      ),
  },
  rejected: {
    ...PROPOSALS,
    title: "Rejected",
    async read(page, signal) {
      const { rejected, total } = await call("decisions", { ...page, rejected: true }, signal);
      return { items: rejected, total };
    },
    actions: [
      {
        label: "Undo",
        key: "u",
        suits: (each) => ["manual", "reasoner"].includes(each.rule),
        run: (items, by) =>
          takeBack(
            items.map((each) => each.proposal),
            items,
            by,
          ),
      },
      { ...ACCEPT, suits: (each) => each.rule !== "blocked" },
      { ...BLOCK, suits: (each) => each.rule !== "blocked" },
      ERASE,
    ],
    empty: () =>
      empty("Nothing is rejected", "What you, a block or a rule turn down stays on record here."),
  },
  voices: {
    title: "Voices",
    async read({ offset, limit }, signal) {
      const { entries } = await call("voices", {}, signal);
      return { items: entries.slice(offset, offset + limit), total: entries.length };
    },
    key: (each) => JSON.stringify([each.node, each.actor, each.area, each.blocked]),
    label: (each) => `${each.who} in ${each.area}`,
    row: (each) =>
      line(
        h("p", h("bdi.subject", each.who)),
        each.area === "*" ? "In every area" : ["In ", areaName(each.area)],
        each.blocked ? badge("bad", "Blocked") : badge("good", `Weight ${count(each.weight)}`),
      ),
    detail: details.voiceDetail,
    actions: [
      { label: "Set weight", key: "t", run: ofEntries("trust") },
      { label: "Block", key: "b", run: ofEntries("block") },
      { label: "Remove", key: "u", run: ofEntries("untrust") },
    ],
    empty: () =>
      empty("Nobody is trusted", "Trust the author of a pending claim, or a node under Network."),
  },
};
