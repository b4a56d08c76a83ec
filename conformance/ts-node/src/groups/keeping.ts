// What a keeper's next list and its removals have to say, as pure functions (GRP-20 to GRP-25).

import type { Hex } from "../format/bytes.js";
import type { Contents } from "../format/content.js";
import { epochName, listProof } from "./epochs.js";
import { requestProof } from "./invitation.js";
import { hasRead, markOf, marksIn } from "./records.js";
import { leaversAmong, type Roster } from "./roster.js";

export const MAX_MEMBERS = 500;
export const MAX_REMOVALS = 1024;
const MAX_HEADS = 512;

/** `marks` are those of the removals that had been read when it was made (GRP-21). */
export type Issued = { key: Buffer; expires: number; marks: Hex[] };

/** What a keeper knows beyond the records. */
export type Notes = {
  /** The invitations that it has not closed, by hash. */
  invitations: Record<Hex, Issued>;
  /** The revoked keys of members that its epoch is newer than, each after its node's id. */
  revoked: string[];
  /** It has met records of its own that it had lost, and has yet to sign a list that merges them. */
  isRecovering: boolean;
  /** It has founded the group, and has yet to start an epoch. */
  isFounding: boolean;
};

export type Situation = {
  area: string;
  roster: Roster;
  notes: Notes;
  epochs: ReadonlyMap<Hex, Buffer>;
  /** To use if a new epoch is called for. */
  spareEpoch: Buffer;
  signer: { key: Hex; generation: number };
  revokedKeysOf(node: Hex): Hex[];
  /** The floor that the node's card and its revoked keys call for. */
  leastFloorOf(node: Hex): number;
  now: number;
};

/** `notes` hold once the list is signed. There is no list if none is called for. */
export type Plan = { notes: Notes; list?: Contents["group-list"]; epoch?: Buffer };

export function planList(situation: Situation): Plan {
  const { roster, notes, signer, now } = situation;
  const { best, lists, removals } = roster;
  const counter = counterAfter(roster, signer.generation, now);
  if (counter === undefined) return { notes };

  const mayMerge = notes.isRecovering && lists.every((list) => hasRead(removals, list));
  const sources = [...(best ? [best] : []), ...(mayMerge ? lists : [])];
  const undone = new Set(sources.flatMap((list) => list.undone));
  const leavers = leaversAmong(removals, undone);
  const listed = sources.flatMap((list) => Object.keys(list.members));
  const staying = [...new Set([roster.keeper, ...listed])].filter((node) => !leavers.has(node));
  const members = new Set(staying.slice(0, MAX_MEMBERS));
  const invitations = admit(situation, members, undone);

  const marks = removals.map(markOf);
  const revoked = [...members].flatMap((node) => situation.revokedKeysOf(node).map((key) => node + key));
  const mustRenew =
    notes.isFounding || !roster.isCurrent || !revoked.every((key) => notes.revoked.includes(key));
  const reusable = mustRenew ? undefined : reusableEpoch(situation, members, marks);
  const next = { invitations, revoked, isRecovering: notes.isRecovering && !mayMerge, isFounding: false };

  const isCalledFor =
    !best ||
    mustRenew ||
    // A best list that marks an unread removal is better left until that removal has come.
    (!reusable && hasRead(removals, best)) ||
    !isSame(members, Object.keys(best.members)) ||
    marks.some((mark) => undone.has(mark) && !best.undone.includes(mark)) ||
    Object.keys(invitations).some((hash) => best.invitations[hash] === undefined) ||
    Object.entries(best.invitations).some(([hash, expires]) => now <= expires && !invitations[hash]);
  // Floors alone call for no list, so a merge waits for the next one, or it would lose them (GRP-24).
  if (!isCalledFor) return { notes: { ...next, isRecovering: notes.isRecovering } };

  const epoch = reusable ?? situation.spareEpoch;
  const floorOf = (node: Hex) =>
    sources.reduce((floor, list) => Math.max(floor, list.members[node] ?? 1), situation.leastFloorOf(node));
  const list = {
    counter,
    members: Object.fromEntries([...members].map((node) => [node, floorOf(node)])),
    epoch: epochName(epoch),
    proof: listProof(epoch, signer.key),
    invitations: Object.fromEntries(
      Object.entries(invitations).map(([hash, { expires }]) => [hash, expires]),
    ),
    removals: marks.filter((mark) => !undone.has(mark)),
    undone: marks.filter((mark) => undone.has(mark)),
  };
  return { notes: next, list, epoch };
}

/**
 * The counter that makes a list of this generation the best, if any does. It is at least the time,
 * so that a list which the keeper has forgotten does not outrank this one (GRP-32).
 */
function counterAfter({ best }: Roster, generation: number, now: number): number | undefined {
  const lead = (best?.emission.generation ?? 0) - generation;
  const counter = Math.max((best?.counter ?? 0) + 1, now);
  if (lead <= 0 && Number.isSafeInteger(counter)) return counter;
  return lead < 0 ? Math.max(1, now) : undefined;
}

/** Adds to `members` and `undone` (GRP-20, GRP-21), and returns the invitations that stay open. */
function admit({ area, roster, notes, now }: Situation, members: Set<Hex>, undone: Set<Hex>) {
  const isListed = (hash: Hex) => roster.best?.invitations[hash] !== undefined;
  // One that has never been listed goes in even if it has expired, so that the hub can say why it fails.
  const open = new Map(
    Object.entries(notes.invitations).filter(([hash, { expires }]) => now <= expires || !isListed(hash)),
  );
  const leavers = leaversAmong(roster.removals, undone);
  for (const [node, { invitation = "", proof, leave }] of roster.requests) {
    const issued = open.get(invitation);
    if (leave || !issued || !isListed(invitation) || proof !== requestProof(issued.key, area, node)) continue;
    const marks = leavers.get(node)?.map(markOf) ?? [];
    const hasRoom = members.size < MAX_MEMBERS && members.size + roster.removals.length < MAX_REMOVALS;
    if (!(hasRoom || members.has(node)) || !marks.every((mark) => issued.marks.includes(mark))) continue;
    members.add(node);
    open.delete(invitation);
    for (const mark of marks) undone.add(mark);
  }
  return Object.fromEntries(open);
}

/** The best list's epoch, unless any list that has it marks other removals, or has a node that is now out. */
function reusableEpoch({ roster: { best, read }, epochs }: Situation, members: Set<Hex>, marks: Hex[]) {
  const suits = (list: Contents["group-list"]) =>
    isSame(new Set(marksIn(list)), marks) && Object.keys(list.members).every((node) => members.has(node));
  const epoch = best && epochs.get(best.epoch);
  return epoch && read.lists.filter((list) => list.epoch === best.epoch).every(suits) ? epoch : undefined;
}

const isSame = (set: Set<Hex>, list: Hex[]) =>
  set.size === list.length && list.every((each) => set.has(each));

/** The fewest heads that keep all of a node's lasting emissions, or else those of its longest streams (GRP-22). */
export function headsFor({ emissions }: Roster, node: Hex): Hex[] {
  const lasting = emissions.filter((each) => each.node === node && each.expires === undefined);
  const parents = new Set(lasting.map(({ prev }) => prev));
  const heads = lasting.filter(({ id }) => !parents.has(id)).sort((a, b) => b.seq - a.seq);
  return heads.slice(0, MAX_HEADS).map(({ id }) => id);
}
