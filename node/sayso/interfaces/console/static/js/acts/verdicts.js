// Accepting, rejecting and resolving, for one item or many, and undoing that.

import { whyOf } from "../core/address.js";
import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, plural } from "../core/format.js";
import { button, field } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { input, option, optional, valueInput } from "../parts/fields.js";
import { attempt, toast, undo } from "../parts/notices.js";
import { about, listing, sides, value, voices } from "../parts/values.js";
import { erase } from "./erase.js";
import { authorOf, changeTrust } from "./trust.js";

const VERBS = { accept: ["Accept", "Accepted"], reject: ["Reject", "Rejected"] };

/** Stops at the first refusal. Each result is added to `results`, so a retry goes on from there. */
async function inTurn(items, results, act, done) {
  try {
    while (results.length < items.length) results.push(await act(items[results.length]));
  } catch (error) {
    if (results.length)
      error.message += ` (${count(results.length)} of ${count(items.length)} done)`;
    throw error;
  } finally {
    done?.();
  }
}

/** A decision that a later one has overruled in full has nothing left to undo. */
const undoDecision = (id) =>
  call("decide", { id, verdict: "undo" }).catch((error) => {
    if (error.code !== "not-decided") throw error;
  });

export async function undoDecisions(results) {
  for (const { decision } of results) await undoDecision(decision);
}

const summary = (items, noun) => (items.length > 1 ? plural(items.length, noun) : about(items[0]));
const seeWhy = (items) => items.length === 1 && h("a", { href: whyOf(items[0]) }, "See why");
const reasonInput = () => input({ placeholder: "Optional. It stays on this node." });

/** Each item has a `proposal`, with its statement, `author` and `node`. */
export async function decide(items, verdict, { me, done }) {
  const [verb, past] = VERBS[verdict];
  const [reason, results] = [reasonInput(), []];
  async function act() {
    const one = (each) => call("decide", { id: each.proposal, verdict, reason: optional(reason) });
    await inTurn(items, results, one, done);
    const isOurs = items.some((each) => each.node === me.node);
    const remains = `, on this node. The text stays on record${isOurs ? ", and still goes to peers" : ""}.`;
    toast(
      "good",
      [`${past} `, summary(items, "claim"), verdict === "reject" && remains],
      undo(() => undoDecisions(results)),
      verdict === "reject" ? afterRejecting(items, me) : seeWhy(items),
    );
  }
  if (items.length === 1) return attempt(act);
  dialog({
    title: `${verb} ${plural(items.length, "claim")}`,
    body: [field("Reason", reason), listing(items)],
    quotes: items,
    verb,
    act,
  });
}

function afterRejecting(items, me) {
  const authors = items.filter((each) => each.node !== me.node).map(authorOf);
  const names = [...new Set(authors.map((each) => each.name))];
  const offer = (label, run) => button(label, { tone: "small", onclick: run });
  return [
    names.length > 0 &&
      offer(`Block ${names.length > 1 ? "the authors" : names[0]}`, () =>
        changeTrust("block", authors),
      ),
    items.length === 1 && offer("Erase", () => attempt(() => erase(items[0], { me }))),
  ];
}

/** Takes back verdicts by hand: `ids` name decisions or proposals, and `rulings` is what they did. */
export async function takeBack(ids, rulings, { done }) {
  const results = [];
  async function act() {
    await inTurn(ids, results, (id) => call("decide", { id, verdict: "undo" }), done);
    const undone = results.flatMap((each) => each.undone).length;
    toast("good", `Undid the verdicts on ${plural(undone, "claim")}`, seeWhy(rulings));
  }
  if (rulings.length === 1) return attempt(act);
  dialog({
    title: `Undo ${plural(ids.length, "decision")}`,
    body: [
      h(
        "p.faint",
        "These verdicts end. Undoing a decision also puts back those that it overruled.",
      ),
      listing(rulings),
    ],
    quotes: rulings,
    verb: "Undo",
    act,
  });
}

/** One dispute is settled for a value, and several for whatever one voice says in each. */
export function resolve(disputes, { done }) {
  const reason = reasonInput();
  const other = valueInput(
    "Another value",
    sides(disputes[0]).map((side) => side.value),
  );
  other.text.required = false;
  let [chosen, results] = [[], []];
  const choose = (pairs) => () => {
    [chosen, results] = [pairs, []];
    other.text.required = pairs[0].side === undefined;
  };

  function byValue([dispute]) {
    const own = option(choose([{ dispute }]), "None of these, but a claim of my own");
    other.text.addEventListener("input", () => own.firstChild.click());
    const offer = (side) =>
      option(
        choose([{ dispute, side }]),
        value(side.value, { whole: true }),
        h("small", voices(side.voices)),
      );
    return [sides(dispute).map(offer), own, other.element];
  }

  function byVoice() {
    const names = new Set(disputes.flatMap((each) => sides(each).flatMap((side) => side.voices)));
    return [...names].sort().map((name) => {
      // A voice that is split against itself settles nothing.
      const pairs = disputes.flatMap((dispute) => {
        const taken = sides(dispute).filter((side) => side.voices.includes(name));
        return taken.length === 1 ? [{ dispute, side: taken[0] }] : [];
      });
      const reach = `settles ${count(pairs.length)} of ${count(disputes.length)}`;
      return (
        pairs.length > 0 &&
        option(choose(pairs), "Side with ", h("bdi.subject", name), h("small", reach))
      );
    });
  }

  async function act() {
    if (!chosen.length) {
      throw new Error("no voice takes one side in these: resolve them one at a time.");
    }
    const one = ({ dispute: { subject, predicate, area }, side }) =>
      call("resolve", {
        subject,
        predicate,
        area,
        value: side ? side.value : other.read(),
        reason: optional(reason),
      });
    await inTurn(chosen, results, one, done);
    const settled = chosen.map((each) => each.dispute);
    const left = results.flatMap((each) => each.passed_over).length;
    toast(
      "good",
      [
        "Resolved ",
        summary(settled, "dispute"),
        left > 0 && `. Not accepted: ${plural(left, "claim")} to that value by strangers.`,
      ],
      undo(() => undoDecisions(results)),
      seeWhy(settled),
    );
  }

  const many = disputes.length > 1;
  dialog({
    title: ["Resolve ", summary(disputes, "dispute")],
    body: [
      h(
        "p.faint",
        "Claims to other values are rejected, and stay on record. No stranger's is accepted.",
      ),
      h(
        "div.options",
        { role: "radiogroup", "aria-label": "What to believe" },
        many ? byVoice() : byValue(disputes),
      ),
      field("Reason", reason),
    ],
    quotes: disputes,
    verb: "Resolve",
    act,
  });
}

/** A note and those that oppose it. To accept one rejects those that oppose that one. */
export function settleChallenge(note, { done }) {
  const reason = reasonInput();
  const notes = [note, ...note.opposing.map((each) => ({ ...each, area: note.area, many: true }))];
  let chosen;
  const offer = (each) =>
    option(
      () => (chosen = each),
      value(each.value, { whole: true }),
      h(
        "small",
        h("bdi", each.author),
        each.challenged_by.length ? ", challenged" : ", the challenger",
      ),
    );
  async function act() {
    const result = await call("decide", {
      id: chosen.id,
      verdict: "accept",
      reason: optional(reason),
    });
    done?.();
    toast(
      "good",
      ["Settled the challenge on ", about(note)],
      undo(() => undoDecisions([result])),
      seeWhy([chosen]),
    );
  }
  dialog({
    title: "Which note stands?",
    body: [
      h("p.faint", "The notes that oppose it are rejected on this node, and stay on record."),
      h(
        "div.options",
        { role: "radiogroup", "aria-label": "The note that stands" },
        notes.map(offer),
      ),
      field("Reason", reason),
    ],
    quotes: notes,
    verb: "Settle",
    wide: true,
    act,
  });
}

/** Accepts notes by hand, which takes them off the lists of similar notes and of changed code. */
export const confirmNotes = (notes, words, { done }) =>
  attempt(async () => {
    if (notes.some((each) => each.opposing.length)) {
      throw new Error("there is a challenge on that: settle it first, under Challenged.");
    }
    const results = [];
    await inTurn(notes, results, ({ id }) => call("decide", { id, verdict: "accept" }), done);
    toast(
      "good",
      words,
      undo(() => undoDecisions(results)),
    );
  });
