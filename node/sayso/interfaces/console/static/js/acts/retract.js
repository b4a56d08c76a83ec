// Taking a note or a claim out of what is believed. Its text stays on record.

import { groundsOf, isLive, isOwn } from "../core/claims.js";
import { h } from "../core/dom.js";
import { field } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { input, optional } from "../parts/fields.js";
import { attempt, toast, undo } from "../parts/notices.js";
import { about, value } from "../parts/values.js";
import { newSession } from "./session.js";
import { undoDecisions } from "./verdicts.js";

export async function retract(item, { me, done }) {
  const live = (await groundsOf(item)).filter(isLive);
  const own = live.filter((each) => isOwn(each, me));
  if (!own.length) throw new Error("no claim of yours to that is still live.");
  const reason = input({ placeholder: "Optional. Other nodes can read it." });
  const session = newSession();
  async function act() {
    await session.run(async (send) => {
      for (const { proposal: id } of own) await send("retract", { id, reason: optional(reason) });
    });
    done?.();
    toast(
      "good",
      ["Retracted ", about(item), live.length > own.length && ". Others still claim it."],
      undo(() => session.takeBack(true)),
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
    const session = newSession();
    await session.run(async (send) => {
      for (const { proposal: id } of own) await send("retract", { id });
      for (const { proposal: id } of live.filter((each) => !own.includes(each))) {
        rejections.push(await send("decide", { id, verdict: "reject" }));
      }
    });
    done?.();
    async function takeBack() {
      await undoDecisions(rejections);
      if (own.length) return session.takeBack(true);
    }
    toast("good", [own.length ? "Retracted " : "Rejected ", about(note)], undo(takeBack));
  });
