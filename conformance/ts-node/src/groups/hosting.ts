// Whom a hub grants a group, as pure functions (GRP-27 to GRP-29).

import type { Hex } from "../format/bytes.js";
import type { Roster } from "./roster.js";

/** A node that has shown an invitation's secret. */
export type Use = { usedBy: Hex; linkRemoved?: boolean };

export type Hosted = {
  area: string;
  keeper: Hex;
  cap: number;
  /** In the order in which they were granted the group. */
  granted: Hex[];
  /** By the invitation's hash. */
  uses: Record<Hex, Use>;
  /** The nodes that have lost the grant: when, and which of their removals they are known to have (GRP-30). */
  parted: Record<Hex, { at: number; acknowledged: Hex[] }>;
};

export function whomToGrant(
  hosted: Hosted,
  roster: Roster,
  mayLink: (node: Hex) => boolean,
  now: number,
): Hex[] {
  const joiners = Object.entries(roster.best?.invitations ?? {}).flatMap(([hash, expires]) => {
    const use = hosted.uses[hash];
    return use && !use.linkRemoved && now <= expires ? [use.usedBy] : [];
  });
  const entitled = new Set([...joiners, ...roster.members.keys()]);
  const inTurn = new Set([
    hosted.keeper,
    ...hosted.granted.filter((node) => entitled.has(node)),
    ...entitled,
  ]);
  return [...inTurn].filter(mayLink).slice(0, hosted.cap);
}

/** The expiry of an invitation that any list has had, and whether it is still open. */
export function findInvitation(
  { best, read }: Roster,
  hash: Hex,
): { expires: number; isOpen: boolean } | undefined {
  const open = best?.invitations[hash];
  const expires = open ?? read.lists.findLast((list) => hash in list.invitations)?.invitations[hash];
  return expires === undefined ? undefined : { expires, isOpen: open !== undefined };
}

/** The ids of the removals that a node without the grant is still to be sent (GRP-30). */
export function owedTo(node: Hex, { parted }: Hosted, { leavers }: Roster): Hex[] {
  const parting = parted[node];
  const ids = leavers.get(node)?.map(({ emission }) => emission.id) ?? [];
  return parting ? ids.filter((id) => !parting.acknowledged.includes(id)) : [];
}
