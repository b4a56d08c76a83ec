// Writing a note or a claim: a new one, or one in place of another or against it.

import { address, whyOf } from "../core/address.js";
import { call } from "../core/api.js";
import { groundsOf, isLive, isNote, isOwn, isSame } from "../core/claims.js";
import { h } from "../core/dom.js";
import { prose, sentence } from "../core/format.js";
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
import { toast, undo } from "../parts/notices.js";
import { about, value } from "../parts/values.js";
import { sayAgain } from "./retract.js";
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
  const sign = (operation, parameters) =>
    call(operation, { ...parameters, allow_secret: allowed.checked }).catch((error) => {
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

/** Withdraws a new claim, and states again the values of this actor's that it replaced. */
async function unsay(said, result) {
  await call("retract", { id: result.proposal });
  for (const each of result.replaced) await sayAgain({ ...said, area: result.area, value: each });
}

export function write(startingArea = "general") {
  const secrets = signer();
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

  async function note(where) {
    const said = { subject: optional(topic) ?? DEFAULT_SUBJECT, predicate: "note", many: true };
    const result = await secrets.sign("note", {
      text: text.value,
      about: said.subject,
      area: where,
    });
    report("Noted", said, result, () => unsay(said, result));
  }

  async function claim(where) {
    const said = { subject: subject.value.trim(), predicate: predicate.value.trim() };
    const stated = { ...said, value: typed.read(), area: where, also: many.checked };
    const result = await secrets.sign("claim", stated);
    report("Claimed", said, result, () => unsay(said, result));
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
    act: () => (forms.note.hidden ? claim : note)(areaOf(area.value.trim())),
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
  const secrets = signer();
  const text = textArea(own.length ? item.value : "", { rows: 8 });
  const typed = valueInput("New value", [item.value], own.length ? item.value : "");
  const [settles, settlesLabel] = checkbox("Also settle it on this node, for the new value", true);
  const maySettle = me.mayDecide && others.length > 0 && !said.many;

  async function act() {
    const fresh = isNote(said) ? text.value.trim() : typed.read();
    if (isSame(fresh, item.value)) throw new Error("that is what it says already.");
    const result = await (isNote(said)
      ? secrets.sign("note", { text: fresh, replaces: live[0].proposal })
      : secrets.sign("claim", {
          subject,
          predicate,
          area,
          value: fresh,
          also: said.many,
          overrule: true,
        }));
    // A claim replaces only what the same actor has said.
    for (const each of own) await call("retract", { id: each.proposal });
    const settlements = [];
    if (maySettle && settles.checked) {
      settlements.push(await call("resolve", { subject, predicate, area, value: fresh }));
      result.believed = true;
    }
    async function takeBack() {
      await undoDecisions(settlements);
      const replaced = result.replaced.filter((each) => !isSame(each, item.value));
      await unsay(said, { ...result, replaced });
      if (own.length) return sayAgain({ ...own[0], ...said });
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
