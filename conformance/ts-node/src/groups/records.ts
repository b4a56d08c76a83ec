// Reads the four kinds of record out of a group area.

import type { Hex } from "../format/bytes.js";
import type { Contents } from "../format/content.js";
import { contentOf, type Emission, type RECORD_KINDS } from "../format/emission.js";

type Kind = (typeof RECORD_KINDS)[number];
type RecordOf<K extends Kind> = Contents[K] & { emission: Emission };

export type List = RecordOf<"group-list">;
export type Removal = RecordOf<"group-removal">;
export type Request = RecordOf<"group-request">;
export type Keys = RecordOf<"group-keys">;
export type Records = { lists: List[]; removals: Removal[]; requests: Request[]; keys: Keys[] };

/** A record's body never changes once it is here, and checking a long list against its schema is slow. */
const parsed = new WeakMap<Emission, object | undefined>();

function ofKind<K extends Kind>(emissions: Emission[], kind: K): RecordOf<K>[] {
  return emissions.flatMap((emission) => {
    if (emission.kind !== kind || emission.expires !== undefined || !emission.body) return [];
    if (!parsed.has(emission)) {
      const content = contentOf(emission, kind);
      parsed.set(emission, content && { ...content, emission });
    }
    return (parsed.get(emission) as RecordOf<K> | undefined) ?? [];
  });
}

/** All that have been read and are not ignored, with standing or without. */
export function readRecords(emissions: Emission[], keeper: Hex): Records {
  const keepers = emissions.filter(({ node }) => node === keeper);
  return {
    lists: ofKind(keepers, "group-list"),
    removals: ofKind(keepers, "group-removal").filter(({ node }) => node !== keeper),
    requests: ofKind(emissions, "group-request"),
    keys: ofKind(emissions, "group-keys"),
  };
}

export const markOf = ({ emission }: Removal): Hex => emission.id.slice(0, 16);

export const marksIn = ({ removals, undone }: Contents["group-list"]): Hex[] => [...removals, ...undone];

/** Whether every removal that the list marks is among these. */
export function hasRead(removals: Removal[], list: Contents["group-list"]): boolean {
  const read = new Set(removals.map(markOf));
  return marksIn(list).every((mark) => read.has(mark));
}
