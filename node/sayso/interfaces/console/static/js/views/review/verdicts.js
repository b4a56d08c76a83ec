// Accepting, rejecting and resolving, for one item or many.

import { whyOf } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, plural } from "../../core/format.js";
import { changed } from "../../core/live.js";
import { field } from "../../parts/controls.js";
import { dialog } from "../../parts/dialog.js";
import { complain, toast } from "../../parts/notices.js";
import { about, sides, value, voices } from "../../parts/values.js";

const VERBS = { accept: ["Accept", "Accepted"], reject: ["Reject", "Rejected"] };

/** Stops at the first refusal. What was done is taken off the list, so a retry goes on from it. */
async function inTurn(remaining, total, act, done) {
  try {
    for (; remaining.length; remaining.shift()) await act(remaining[0]);
  } catch (error) {
    if (remaining.length < total)
      error.message += ` (${count(total - remaining.length)} of ${count(total)} done)`;
    throw error;
  } finally {
    changed();
    done?.();
  }
}

function report(verb, items, noun) {
  const what =
    items.length > 1
      ? plural(items.length, noun)
      : [about(items[0]), h("a", { href: whyOf(items[0]) }, "See why")];
  toast("good", `${verb} `, what);
}

const reasonInput = () => h("input", { placeholder: "Optional. It stays on this node." });

export async function decide(items, verdict, done) {
  const [verb, past] = VERBS[verdict];
  const [reason, remaining] = [reasonInput(), [...items]];
  async function act() {
    const one = (each) =>
      call("decide", { id: each.proposal, verdict, reason: reason.value || undefined });
    await inTurn(remaining, items.length, one, done);
    report(past, items, "claim");
  }
  if (items.length === 1) return act().catch(complain);
  const listed = items.map((each) => h("li", about(each), " ", value(each.value)));
  dialog({
    title: `${verb} ${plural(items.length, "claim")}`,
    body: [field("Reason", reason), h("ul.listing", { tabindex: 0 }, listed)],
    verb,
    act,
  });
}

const option = (at, onchange, ...content) =>
  h(
    "label.option",
    h("input", { type: "radio", name: "choice", required: true, value: at, onchange }),
    h("div", content),
  );

/** One dispute is settled for a value, and several for whatever one voice says in each. */
export function resolve(disputes, done) {
  const reason = reasonInput();
  const other = h("input", {
    "aria-label": "Another value",
    placeholder: "Another value, as your own claim",
  });
  let chosen = [];
  let remaining = [];
  const choose = (pairs) => () => {
    [chosen, remaining] = [pairs, [...pairs]];
    other.required = pairs[0].side === undefined;
  };

  function byValue([dispute]) {
    const own = option("other", choose([{ dispute }]), other);
    other.addEventListener("input", () => own.firstChild.click());
    const offer = (side, at) =>
      option(
        at,
        choose([{ dispute, side }]),
        value(side.value, { whole: true }),
        h("small", voices(side.voices)),
      );
    return [sides(dispute).map(offer), own];
  }

  function byVoice() {
    const names = new Set(disputes.flatMap((each) => sides(each).flatMap((side) => side.voices)));
    return [...names].sort().map((name, at) => {
      // A voice that is split against itself settles nothing.
      const pairs = disputes.flatMap((dispute) => {
        const taken = sides(dispute).filter((side) => side.voices.includes(name));
        return taken.length === 1 ? [{ dispute, side: taken[0] }] : [];
      });
      const reach = `settles ${count(pairs.length)} of ${count(disputes.length)}`;
      return (
        pairs.length > 0 &&
        option(at, choose(pairs), "Side with ", h("bdi.subject", name), h("small", reach))
      );
    });
  }

  async function act() {
    if (!chosen.length)
      throw new Error("no voice takes one side in these: resolve them one at a time.");
    const one = ({ dispute: { subject, predicate, area }, side }) =>
      call("resolve", {
        subject,
        predicate,
        area,
        value: side ? side.value : other.value,
        reason: reason.value || undefined,
      });
    await inTurn(remaining, chosen.length, one, done);
    report(
      "Resolved",
      chosen.map((each) => each.dispute),
      "dispute",
    );
  }

  const many = disputes.length > 1;
  dialog({
    title: ["Resolve ", many ? plural(disputes.length, "dispute") : about(disputes[0])],
    body: [
      h("p.faint", "The rival proposals are rejected, and stay on record."),
      h(
        "div.options",
        { role: "radiogroup", "aria-label": "What to believe" },
        many ? byVoice() : byValue(disputes),
      ),
      field("Reason", reason),
    ],
    verb: "Resolve",
    act,
  });
}
