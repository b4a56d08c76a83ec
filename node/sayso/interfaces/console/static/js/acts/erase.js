// Erasing text for good: one note or claim, or a text wherever it stands.

import { call } from "../core/api.js";
import { groundsOf, isOwn } from "../core/claims.js";
import { h } from "../core/dom.js";
import { age, count, plural, sentence } from "../core/format.js";
import { changed } from "../core/live.js";
import { areaName } from "../parts/areas.js";
import { button, field } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { checkbox, input } from "../parts/fields.js";
import { banner, toast } from "../parts/notices.js";
import { about, value } from "../parts/values.js";

const MOST_LISTED = 20;
const NO_WAY_BACK = "This cannot be undone.";

/** Adds up the results of several erasures. */
const together = (results) => ({
  isAsked: results.some((each) => each.erased.length),
  isOnlyHere: results.some((each) => each.erased_here.length),
  holders: [
    ...new Set(results.flatMap((each) => [...each.peers, ...(each.packed ? ["a packet"] : [])])),
  ],
  isScrubbed: results.every((each) => each.scrubbed),
  found: results.flatMap((each) => each.found).slice(0, MOST_LISTED),
  total: results.reduce((sum, each) => sum + each.total_found, 0),
});

const warning = ({ holders }) =>
  holders.length > 0 && `Already had it: ${holders.join(", ")}. If it was a secret, change it.`;

function row({ kind, author, area, time, content }) {
  const said = content?.statement;
  return h(
    "li",
    said ? [about(said), " ", value(said.value)] : sentence(kind),
    h("small", h("bdi", author), area && [" · ", areaName(area)], " · ", age(time)),
  );
}

function foreseen(results) {
  const all = together(results);
  const rest = all.total - all.found.length;
  return h(
    "section",
    h("h3", `${plural(all.total, "entry", "entries")} would be erased`),
    h("ul.listing", all.found.map(row), rest > 0 && h("li.faint", `And ${count(rest)} more.`)),
    all.isAsked && h("p", "Other nodes are asked to erase what this node wrote."),
    all.isOnlyHere && h("p", "What came from elsewhere, or never left, goes from this node only."),
    warning(all) && banner("warn", warning(all)),
  );
}

function report(results) {
  const all = together(results);
  const words = [
    all.isAsked ? "Erased, and other nodes are asked to as well." : "Erased from this node.",
    warning(all),
    !all.isScrubbed && "It may still be in the node's files for a while.",
  ].filter(Boolean);
  toast(words.length > 1 ? "warn" : "good", words.join(" "));
  changed();
}

/** Erases a proposal, and if the person likes the others of its value, also any that have ended. */
export async function erase(item, { me, done, withOthers = false }) {
  const grounds = (await groundsOf(item)).filter((each) => me.mayDecide || isOwn(each, me));
  if (!grounds.length) throw new Error("there is nothing of yours left to erase in that.");
  const first = grounds.find((each) => each.proposal === item.proposal) ?? grounds[0];
  const others = plural(grounds.length - 1, "other claim");
  const [takesAll, takesAllLabel] = checkbox(
    `Also erase the ${others} to the same value`,
    withOthers,
  );
  async function eraseAll(dry_run) {
    const results = [];
    for (const each of takesAll.checked ? grounds : [first]) {
      results.push(await call("erase", { id: each.proposal, local: !isOwn(each, me), dry_run }));
    }
    return results;
  }
  const widen = button("Erase a text wherever it stands", {
    tone: "small",
    onclick: () => eraseText(),
  });
  dialog({
    title: ["Erase ", about(item)],
    body: [
      h("p.faint", NO_WAY_BACK),
      grounds.length > 1 && takesAllLabel,
      me.mayDecide && h("div.row", widen),
    ],
    preview: async () => foreseen(await eraseAll(true)),
    quotes: [item],
    verb: "Erase",
    tone: "danger",
    act: async () => (report(await eraseAll(false)), done?.()),
  });
}

/** `done` is given the text. */
export function eraseText(done) {
  const text = input({ required: true, minlength: 4, autofocus: true });
  const send = (dry_run) => call("erase matching", { text: text.value.trim(), dry_run });
  async function preview() {
    if (!text.value.trim()) return null;
    const result = await send(true);
    if (!result.total_found) throw new Error("nothing here holds that text.");
    return foreseen([result]);
  }
  dialog({
    title: "Erase a text wherever it stands",
    body: [
      field("The text, exactly", text),
      h(
        "p.faint",
        `Every claim and message that holds it goes, and any entry of the policy. ${NO_WAY_BACK}`,
      ),
    ],
    preview,
    verb: "Erase",
    tone: "danger",
    act: async () => (report([await send(false)]), done?.(text.value.trim())),
  });
}
