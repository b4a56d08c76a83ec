// The groups that this node keeps: its operator's acts, and the notes from which its lists are planned.

import { randomBytes } from "node:crypto";
import { addressFields } from "../format/address.js";
import { type Hex, unhex } from "../format/bytes.js";
import { encode } from "../format/cbor.js";
import { Fault } from "../format/fault.js";
import type { Ticket } from "../format/ticket.js";
import type { Store, Table } from "../journal/store.js";
import type { SaysoNode } from "../node.js";
import type { Followed } from "./follower.js";
import { invitationHash, writeInvitation } from "./invitation.js";
import { headsFor, MAX_REMOVALS, type Notes, type Plan, planList } from "./keeping.js";
import { groupArea } from "./names.js";
import { markOf } from "./records.js";
import { hasAskedToLeave } from "./roster.js";

const MAX_INVITATIONS = 100;
const NO_NOTES: Notes = { invitations: {}, revoked: [], isRecovering: false, isFounding: false };

export class Keeper {
  /** By group area. */
  private readonly notes: Table<Notes>;
  /** The group areas in which it signs nothing until it has synced with the hub (GRP-26). */
  private readonly unsynced: Table<true>;
  /** The lists and removals that it wrote or has reckoned with. Any other had been lost (GRP-25). */
  private readonly known: Table<true>;

  constructor(
    store: Store,
    private readonly node: SaysoNode,
  ) {
    this.notes = store.table("keeper's notes");
    this.unsynced = store.table("unsynced groups");
    this.known = store.table("known records");
  }

  /** Founding a group again moves it to another hub, or takes it up after a restore. */
  async found(name: string, ticket: Ticket): Promise<string> {
    const self = this.node.identity.node;
    const area = groupArea(self, name);
    if (ticket.group !== undefined && ticket.group !== name && ticket.group !== area) {
      throw new Fault("bad-group", "the ticket is for hosting another group");
    }
    await this.node.follower.attach({ name, area, keeper: self }, ticket);
    this.amend(area, { invitations: {}, isFounding: true });
    this.unsynced.set(area, true);
    return area;
  }

  async invite(name: string, expires: number): Promise<string> {
    const group = this.require(name);
    const { area, keeper, hub, endpoints } = group;
    const { invitations } = this.notesOf(area);
    if (Object.keys(invitations).length >= MAX_INVITATIONS) {
      throw new Fault("too-many-invitations", `${MAX_INVITATIONS} invitations are open already`);
    }
    const [secret, key] = [randomBytes(16), randomBytes(16)];
    const hash = invitationHash(area, secret);
    const marks = this.node.rosters.of(group).removals.map(markOf);
    this.amend(area, { invitations: { ...invitations, [hash]: { key, expires, marks } } });
    await this.node.duties.catchUp();
    if (!this.node.rosters.of(group).lists.some((list) => hash in list.invitations)) {
      const { [hash]: _unlisted, ...others } = this.notesOf(area).invitations;
      this.amend(area, { invitations: others });
      throw new Fault(
        "no-list",
        "no list could be signed: the keys may be revoked, or older than the best list's",
      );
    }
    return writeInvitation({
      name,
      keeper: unhex(keeper),
      node: unhex(hub),
      ...addressFields(endpoints),
      secret,
      expires,
      key,
    });
  }

  remove(name: string, node: Hex, drop: boolean): void {
    const group = this.require(name);
    const { members, leavers, removals } = this.node.rosters.of(group);
    if (node === group.keeper) throw new Fault("own-group", "a keeper cannot be removed");
    if (!members.has(node) && !(drop && leavers.has(node))) throw new Fault("not-member", "it is no member");
    // A second removal of a leaver must leave room for removing each member.
    if (removals.length + (members.has(node) ? 0 : members.size) >= MAX_REMOVALS) {
      throw new Fault("too-many-removals", "a list has no room to mark another removal");
    }
    this.writeRemoval(group, node, drop);
  }

  /** Asks the hub to say when it has sent all that it has, for each group that waits for that. */
  seekSync(): void {
    for (const { area, hub } of this.node.follower.groups.filter(({ area }) => this.unsynced.get(area))) {
      for (const session of this.node.network.sessionsWith(hub)) {
        session.sync(area, () => {
          this.unsynced.delete(area);
          this.node.duties.start();
        });
      }
    }
  }

  /** Removes those who ask to leave, and plans the next list. Gives nothing if it may not act as keeper. */
  prepare(group: Followed, spareEpoch: Buffer, now: number): Plan | undefined {
    const { card, identity, keyring, rosters, standing } = this.node;
    const { area } = group;
    if (group.keeper !== identity.node || this.unsynced.get(area)) return undefined;
    const found = rosters.of(group);
    const lost = [...found.lists, ...found.removals].filter(({ emission }) => !this.known.get(emission.id));
    for (const { emission } of lost) this.known.set(emission.id, true);
    if (lost.length > 0) this.amend(area, { invitations: {}, isRecovering: true });

    const leaving = [...found.members.keys()].filter(
      (node) => node !== group.keeper && hasAskedToLeave(found, node),
    );
    for (const node of leaving.slice(0, Math.max(0, MAX_REMOVALS - found.removals.length))) {
      this.writeRemoval(group, node, false);
    }
    return planList({
      area,
      roster: rosters.of(group),
      notes: this.notesOf(area),
      epochs: keyring.epochsOf(area),
      spareEpoch,
      signer: { key: identity.key, generation: identity.grant[0] },
      revokedKeysOf: (node) => standing.revokedKeysOf(node),
      leastFloorOf: (node) => {
        const aboveRevoked = Math.min(standing.lastRevokedGeneration(node) + 1, Number.MAX_SAFE_INTEGER);
        return Math.max(aboveRevoked, card.bestOrComing(node)?.generation ?? 1);
      },
      now,
    });
  }

  carryOut(group: Followed, { notes, list, epoch }: Plan): void {
    if (epoch) this.node.keyring.keep(group.area, epoch);
    if (list) this.known.set(this.node.follower.write(group, "group-list", list).id, true);
    if (!encode(notes).equals(encode(this.notesOf(group.area)))) this.amend(group.area, notes);
  }

  private writeRemoval(group: Followed, node: Hex, drop: boolean): void {
    const heads = drop ? [] : headsFor(this.node.rosters.of(group), node);
    this.known.set(this.node.follower.write(group, "group-removal", { node, heads }).id, true);
  }

  private require(name: string): Followed {
    const group = this.node.follower.require(name);
    if (group.keeper !== this.node.identity.node) throw new Fault("not-keeper", `another node keeps ${name}`);
    if (this.unsynced.get(group.area)) throw new Fault("no-list", "the first sync with the hub is not over");
    return group;
  }

  private notesOf(area: string): Notes {
    return this.notes.get(area) ?? NO_NOTES;
  }

  private amend(area: string, changes: Partial<Notes>): void {
    this.notes.set(area, { ...this.notesOf(area), ...changes });
  }
}
