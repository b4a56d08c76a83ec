// Members, leavers and what is kept: a pure function of a group area and of standing (GRP-3).

import { groupBy } from "../collections.js";
import type { Hex } from "../format/bytes.js";
import type { Emission } from "../format/emission.js";
import { isBetter } from "../journal/journal.js";
import type { Standing } from "../journal/standing.js";
import {
  type List,
  markOf,
  marksIn,
  type Records,
  type Removal,
  type Request,
  readRecords,
} from "./records.js";

/** Its own `lists`, `removals` and `keys` are those that have standing. */
export type Roster = Omit<Records, "requests"> & {
  keeper: Hex;
  /** The whole group area. */
  emissions: Emission[];
  /** The records whatever their standing. */
  read: Records;
  best?: List;
  /** Whether the best list marks every removal, and its key is not revoked (GRP-9). */
  isCurrent: boolean;
  /** With their floors. */
  members: Map<Hex, number>;
  /** With their removals in force. */
  leavers: Map<Hex, Removal[]>;
  /** The best request of each node. */
  requests: Map<Hex, Request>;
};

function bestOf<T extends List | Request>(records: T[]): T | undefined {
  return records.reduce<T | undefined>(
    (best, each) => (best && !isBetter(each, best) ? best : each),
    undefined,
  );
}

export function rosterOf(emissions: Emission[], keeper: Hex, standing: Standing): Roster {
  const read = readRecords(emissions, keeper);
  const stands = ({ emission }: { emission: Emission }) => standing.has(emission);
  const lists = read.lists.filter(stands);
  const removals = read.removals.filter(stands);
  const best = bestOf(lists);
  const leavers = leaversAmong(removals, new Set(best?.undone));
  const marked = new Set(best && marksIn(best));
  const requests = groupBy(read.requests.filter(stands), ({ emission }) => emission.node);
  return {
    keeper,
    emissions,
    read,
    lists,
    removals,
    keys: read.keys.filter(stands),
    best,
    isCurrent:
      best !== undefined &&
      !standing.isRevoked(keeper, best.emission.key) &&
      removals.every((removal) => marked.has(markOf(removal))),
    members: new Map(Object.entries(best?.members ?? {}).filter(([node]) => !leavers.has(node))),
    leavers,
    requests: new Map([...requests].map(([node, all]) => [node, bestOf(all) as Request])),
  };
}

export function leaversAmong(removals: Removal[], undone: Set<Hex>): Map<Hex, Removal[]> {
  const inForce = removals.filter((removal) => !undone.has(markOf(removal)));
  return groupBy(inForce, ({ node }) => node);
}

export function keptIn({ emissions, leavers }: Roster): Set<Hex> {
  const held = new Map(emissions.map((emission) => [emission.id, emission]));
  const kept = new Set<Hex>();
  for (const [leaver, removals] of leavers) {
    if (removals.some(({ heads }) => heads.length === 0)) continue;
    for (const head of removals.flatMap(({ heads }) => heads)) {
      let next = held.get(head);
      for (; next?.node === leaver && !kept.has(next.id); next = held.get(next.prev ?? "")) kept.add(next.id);
    }
  }
  return kept;
}

/** The sealed emissions of members, and the kept ones of leavers. */
export function vouchedIn(roster: Roster): Emission[] {
  const kept = keptIn(roster);
  return roster.emissions.filter(
    ({ kind, node, id }) => kind === "sealed" && (roster.members.has(node) || kept.has(id)),
  );
}

export const hasAskedToLeave = ({ requests }: Roster, node: Hex) => requests.get(node)?.leave === true;

/** GRP-9, but for holding the epoch. */
export function maySeal(roster: Roster, node: Hex): boolean {
  return roster.isCurrent && roster.members.has(node) && !hasAskedToLeave(roster, node);
}
