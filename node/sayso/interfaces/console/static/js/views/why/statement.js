// The value that Why was opened on, whole, and what can be done about it.

import { erase } from "../../acts/erase.js";
import { retract } from "../../acts/retract.js";
import { resolve, settleChallenge } from "../../acts/verdicts.js";
import { correct } from "../../acts/write.js";
import { whyOf } from "../../core/address.js";
import { isLive, isNote, isOwn, isSame } from "../../core/claims.js";
import { h } from "../../core/dom.js";
import { badge, button } from "../../parts/controls.js";
import { attempt } from "../../parts/notices.js";
import { opposing, value } from "../../parts/values.js";

const HELP = { c: "Correct or challenge", x: "Retract", e: "Erase", v: "Settle its dispute" };

export const statementKeys = (region) =>
  Object.entries(HELP).map(([key, help]) => ({
    keys: [key],
    help,
    run: () => region.querySelector(`.statement [aria-keyshortcuts=${key}]`)?.click(),
  }));

/** Without an id in the address, it is about the one belief, or about the only value on record. */
function chosenGrounds({ beliefs, proposals }, id) {
  const [belief] = beliefs;
  const isOneBelief = !id && beliefs.length === 1 && belief.status === "believed";
  const chosen = isOneBelief ? belief : proposals[0];
  const grounds = proposals.filter(
    (each) => each.area === chosen.area && isSame(each.value, chosen.value),
  );
  return id || isOneBelief || grounds.length === proposals.length ? grounds : [];
}

/** Also gives the `grounds` of the value that it shows, which the graph need not show whole. */
export function statement(explanation, { me, state }) {
  const { subject, predicate, beliefs } = explanation;
  const grounds = chosenGrounds(explanation, state.id);
  const item = grounds.length > 0 && { ...grounds[0], subject, predicate };
  const belief = beliefs.find(
    (each) =>
      each.status === "believed" && each.area === item.area && isSame(each.value, item.value),
  );
  const disputes = beliefs.filter((each) => each.dissent.length > 0);
  const live = grounds.filter(isLive);
  const hasOwn = (among) => among.some((each) => isOwn(each, me));
  const isRecord = predicate.startsWith("sayso.");

  // A correction is another claim, so the page goes on to that.
  const goTo = (link) => state.id && location.replace(link);
  const act = (label, key, run, tone) => button(label, { key, tone, onclick: () => attempt(run) });
  const actions = [
    hasOwn(live)
      ? !isRecord && act("Correct", "c", () => correct(item, { me, done: goTo }))
      : live.length > 0 &&
        !isRecord &&
        (isNote(item) || !item.many) &&
        act("Challenge", "c", () => correct(item, { me })),
    hasOwn(live) && act("Retract", "x", () => retract(item, { me })),
    item &&
      (me.mayDecide || hasOwn(grounds)) &&
      act("Erase", "e", () => erase(item, { me, withOthers: true })),
    me.mayDecide &&
      disputes.length === 1 &&
      act("Resolve", "v", () => resolve(disputes, {}), "primary"),
    me.mayDecide &&
      belief?.opposing.length > 0 &&
      act("Settle", "v", () => settleChallenge(belief, {}), "primary"),
  ].filter((each) => each && !state.time);

  const link = (other) => whyOf({ ...other, area: belief.area, many: true });
  const element =
    (item || actions.length > 0) &&
    h(
      "div.statement",
      item && h("p.lead", value(item.value, { whole: true })),
      belief?.opposing.length > 0 && h("div.rivals", opposing(belief, link)),
      h(
        "div.row",
        item && (belief ? badge("good", "Believed") : badge("", "Not believed")),
        !item && h("span.faint", "Open a proposal to correct, retract or erase it."),
        h("div.row.beside", actions),
      ),
    );
  return { element, grounds };
}
