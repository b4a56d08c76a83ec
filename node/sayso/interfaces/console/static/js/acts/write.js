// Writing a note or a claim: a new one, or one in place of another or against it.

import { address, whyOf } from "../core/address.js";
import { groundsOf, isLive, isNote, isOwn, isSame } from "../core/claims.js";
import { h } from "../core/dom.js";
import { prose, sentence, validity } from "../core/format.js";
import { areaName, areaOf } from "../parts/areas.js";
import { field, segments } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import {
  areaInput,
  checkbox,
  optional,
  suggesting,
  textArea,
  valueInput,
} from "../parts/fields.js";
import { banner, toast, undo } from "../parts/notices.js";
import { about, value } from "../parts/values.js";
import { newSession } from "./session.js";
import { undoDecisions } from "./verdicts.js";

const KINDS = [
  ["note", "A note", "A lesson, in prose"],
  ["claim", "A claim", "One fact, which can have rivals"],
];
const DEFAULT_SUBJECT = "notes";

/** Signs things, and once one is refused as a secret offers to sign it all the same. */
function signer() {
  const [allowed, element] = checkbox("It is no secret: sign it all the same");
  element.hidden = true;
  const sign = (send, operation, parameters) =>
    send(operation, { ...parameters, allow_secret: allowed.checked }).catch((error) => {
      if (error.code !== "secret") throw error;
      element.hidden = false;
      throw new Error(error.message.replace("add --allow-secret", "tick the box"));
    });
  return { element, sign };
}

/** `said` is the statement, and `result` the node's answer. Returns its address in Why. */
function report(verb, said, result, takeBack) {
  const link = whyOf({ ...said, area: result.area, proposal: result.proposal });
  const remarks = [
    !result.believed && " It is not what this node believes.",
    result.notice && [" ", prose(sentence(result.notice)), "."],
    !isNote(said) &&
      result.similar.length > 0 && [" There is also ", about(result.similar[0]), "."],
  ];
  toast(
    "good",
    [`${verb} `, about(said), " in ", areaName(result.area), ".", remarks],
    undo(takeBack),
    h("a", { href: link }, "See why"),
    isNote(said) &&
      result.similar.length > 0 &&
      h("a", { href: address("review", { queue: "similar" }) }, "See similar notes"),
  );
  return link;
}

export function write(startingArea = "general") {
  const [secrets, session] = [signer(), newSession()];
  const text = textArea("", { autofocus: true });
  const area = areaInput(startingArea, { required: true });
  const [topic, topics] = suggesting("subject", { placeholder: "Optional" });
  const [subject, subjects] = suggesting("subject", { required: true });
  const [predicate, predicates] = suggesting("predicate", { required: true });
  const typed = valueInput("Value");
  const [many, manyLabel] = checkbox("It is one of several values, and replaces none");
  const forms = {
    note: h("fieldset", field("Note", text), field("About", topic), topics),
    claim: h(
      "fieldset",
      h("div.fields", field("Subject", subject), field("Predicate", predicate)),
      [subjects, predicates, typed.element, manyLabel],
    ),
  };
  function choose(kind) {
    for (const [name, form] of Object.entries(forms)) form.hidden = form.disabled = name !== kind;
  }

  async function sign(verb, operation, said, parameters) {
    const stated = { ...parameters, area: areaOf(area.value.trim()) };
    const result = await session.run((send) => secrets.sign(send, operation, stated));
    report(verb, said, result, () => session.takeBack(result.replaced.length > 0));
  }

  function note() {
    const said = { subject: optional(topic) ?? DEFAULT_SUBJECT, predicate: "note", many: true };
    return sign("Noted", "note", said, { text: text.value, about: said.subject });
  }

  function claim() {
    const said = { subject: subject.value.trim(), predicate: predicate.value.trim() };
    return sign("Claimed", "claim", said, { ...said, value: typed.read(), also: many.checked });
  }

  choose("note");
  dialog({
    title: "Write",
    body: [
      segments("Kind", KINDS, "note", choose),
      Object.values(forms),
      field("Project or area", area),
      secrets.element,
    ],
    verb: "Sign it",
    act: () => (forms.note.hidden ? claim() : note()),
  });
}

/** The caller's own claims to the item's value are withdrawn, and those of others challenged. */
export async function correct(item, { me, done }) {
  const live = (await groundsOf(item)).filter(isLive);
  if (!live.length) throw new Error("that has been withdrawn or erased meanwhile.");
  const own = live.filter((each) => isOwn(each, me));
  const others = [
    ...new Set(live.filter((each) => !own.includes(each)).map((each) => each.signer.author)),
  ];
  const { subject, predicate, area } = item;
  const said = { subject, predicate, area, many: live[0].many };
  const [verb, past] = own.length ? ["Correct", "Corrected"] : ["Challenge", "Challenged"];
  const [secrets, session] = [signer(), newSession()];
  const [old] = [...own, ...live];
  const cited = [...new Set(own.flatMap((each) => each.evidence.flatMap((seen) => seen.cites)))];
  const text = textArea(own.length ? item.value : "", { rows: 8 });
  const typed = valueInput("New value", [item.value], own.length ? item.value : "");
  const [settles, settlesLabel] = checkbox("Also settle it on this node, for the new value", true);
  const maySettle = me.mayDecide && others.length > 0 && !said.many;

  async function act() {
    const fresh = isNote(said) ? text.value.trim() : typed.read();
    if (isSame(fresh, item.value)) throw new Error("that is what it says already.");
    const { valid_from, valid_until } = old;
    const note = { text: fresh, replaces: old.proposal, valid_from };
    const claim = { subject, predicate, area, value: fresh };
    const terms = { also: said.many, overrule: true, valid_from, valid_until };
    const settlements = [];
    const result = await session.run(async (send) => {
      const made = await (isNote(said)
        ? secrets.sign(send, "note", note)
        : secrets.sign(send, "claim", { ...claim, ...terms }));
      // A claim replaces only what the same actor has said.
      for (const each of own) await send("retract", { id: each.proposal });
      if (maySettle && settles.checked) settlements.push(await send("resolve", claim));
      const isBelieved = (each) => isSame(each.value, fresh);
      return { ...made, believed: settlements[0]?.beliefs.some(isBelieved) ?? made.believed };
    });
    async function takeBack() {
      await undoDecisions(settlements);
      return session.takeBack(own.length > 0);
    }
    const link = report(past, said, result, takeBack);
    done?.(link);
  }

  const whose = others.join(", ");
  const fate = isNote(said)
    ? `The note of ${whose} is marked as challenged, until it is withdrawn or that is settled.`
    : `The claim of ${whose} stays on record.`;
  dialog({
    title: [`${verb} `, about(item)],
    body: [
      !own.length && h("blockquote", value(item.value, { whole: true })),
      isNote(said) ? field(own.length ? "Note" : "What is right instead", text) : typed.element,
      h(
        "p.faint",
        own.length > 0 && "The old one is withdrawn, on other nodes too. ",
        others.length > 0 && fate,
        validity(old) && ` Like the old one, it holds ${validity(old)}.`,
      ),
      cited.length > 0 &&
        banner(
          "warn",
          `The new note will not cite ${cited.join(", ")}. Only a command in the repository can cite code.`,
        ),
      maySettle && settlesLabel,
      secrets.element,
    ],
    quotes: [item],
    verb,
    wide: isNote(said),
    act,
  });
}
