// A note's two optional fields, and the challenges that are open (NOTE-2).
// This reads verdicts and beliefs and feeds nothing back, so the fields cannot change them (NOTE-1).

import { compareTexts, type Hex } from "../format/bytes.js";
import { isSound } from "../format/citation.js";
import { type Contents, meetsSchema, type Statement } from "../format/content.js";
import { contentOf } from "../format/emission.js";
import type { Belief } from "./fold.js";
import type { Claim, Verdict } from "./policy.js";

type Note = { area: string; subject: string; text: string };
export type Challenge = { challenger: Note; challenged: Note };

function isNote(statement: Statement): statement is Statement & { value: string } {
  return statement.predicate === "note" && typeof statement.value === "string" && statement.many === true;
}

/** Each field is checked alone, so that a bad one does not cost the other. */
export function annotationsOf(observation: Contents["observation"] | undefined) {
  const read = <K extends keyof Contents["annotations"]>(name: K) => {
    if (observation?.[name] === undefined || !isNote(observation.statement)) return undefined;
    const alone: unknown = { [name]: observation[name] };
    return meetsSchema("annotations", alone) ? alone[name] : undefined;
  };
  return { challenges: read("challenges") ?? [], cites: read("cites")?.filter(isSound) ?? [] };
}

/**
 * One for each two notes, in an order that does not depend on arrival.
 * `named` must find withdrawn claims too, or an author could shake a challenge off by saying the same again.
 */
export function openChallenges(
  verdicts: Verdict[],
  beliefs: Belief[],
  named: (id: Hex) => Claim | undefined,
): Challenge[] {
  const believed = new Set(
    beliefs
      .filter(({ predicate, status }) => predicate === "note" && status === "believed")
      .map(({ area, subject, value }) => JSON.stringify([area, subject, value])),
  );
  const keyOf = ({ area, subject, text }: Note) => JSON.stringify([area, subject, text]);
  const believedNote = (claim: Claim | undefined): Note | undefined => {
    if (!claim || !isNote(claim.statement)) return undefined;
    const note = { area: claim.area, subject: claim.statement.subject, text: claim.statement.value };
    return believed.has(keyOf(note)) ? note : undefined;
  };

  const open = new Map<string, Challenge>();
  // Only an accepted proposal has support.
  for (const witness of new Set(
    verdicts.flatMap(({ support }) => support.flatMap((each) => each.witness ?? [])),
  )) {
    const challenger = believedNote(witness);
    if (!challenger) continue;
    for (const id of annotationsOf(contentOf(witness.emission, "observation")).challenges) {
      const challenged = believedNote(named(id));
      if (challenged?.area !== challenger.area || keyOf(challenged) === keyOf(challenger)) continue;
      open.set(keyOf(challenger) + keyOf(challenged), { challenger, challenged });
    }
  }
  return [...open].sort(([a], [b]) => compareTexts(a, b)).map(([, challenge]) => challenge);
}
