// Taking a note or a claim out of what is believed. Its text stays on record.

import { call } from "../core/api.js";
import { groundsOf, isLive, isNote, isOwn } from "../core/claims.js";
import { h } from "../core/dom.js";
import { field } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { input, optional } from "../parts/fields.js";
import { attempt, toast, undo } from "../parts/notices.js";
import { about, value } from "../parts/values.js";
import { undoDecisions } from "./verdicts.js";

/** A retraction cannot be withdrawn, so undoing one is to make the claim again. */
export async function sayAgain(said) {
  const { subject, predicate, area, valid_from, valid_until } = said;
  const shared = { area, valid_from, allow_secret: true };
  await (isNote({ many: false, ...said })
    ? call("note", { ...shared, text: said.value, about: subject })
    : call("claim", {
        ...shared,
        subject,
        predicate,
        value: said.value,
        also: said.many,
        valid_until,
      }));
  return "Undone: it is claimed again, in your name";
}

export async function retract(item, { me, done }) {
  const live = (await groundsOf(item)).filter(isLive);
  const own = live.filter((each) => isOwn(each, me));
  if (!own.length) throw new Error("no claim of yours to that is still live.");
  const reason = input({ placeholder: "Optional. Other nodes can read it." });
  async function act() {
    for (const each of own) await call("retract", { id: each.proposal, reason: optional(reason) });
    done?.();
    toast(
      "good",
      ["Retracted ", about(item), live.length > own.length && ". Others still claim it."],
      undo(() => sayAgain({ ...own[0], predicate: item.predicate })),
    );
  }
  dialog({
    title: ["Retract ", about(item)],
    body: [
      h("blockquote", value(item.value)),
      h(
        "p.faint",
        "It stops counting, on other nodes too. The text stays on record: erase a secret.",
      ),
      field("Reason", reason),
    ],
    quotes: [item],
    verb: "Retract",
    tone: "danger",
    act,
  });
}

/** Retracts what this node has said of a note, and rejects what other nodes have. */
export const drop = (note, { me, done }) =>
  attempt(async () => {
    const live = (await groundsOf(note)).filter(isLive);
    const [own, rejections] = [live.filter((each) => isOwn(each, me)), []];
    for (const { proposal: id } of own) await call("retract", { id });
    for (const { proposal: id } of live.filter((each) => !own.includes(each))) {
      rejections.push(await call("decide", { id, verdict: "reject" }));
    }
    done?.();
    async function takeBack() {
      const words = await undoDecisions(rejections);
      return own.length ? sayAgain({ ...own[0], predicate: note.predicate }) : words;
    }
    toast("good", [own.length ? "Retracted " : "Rejected ", about(note)], undo(takeBack));
  });
