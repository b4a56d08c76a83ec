// The groups that this node follows: joining and leaving, and what it seals, opens and vouches for.

import type { Lens } from "../beliefs/reasoner.js";
import { addressesIn } from "../format/address.js";
import { type Hex, hex } from "../format/bytes.js";
import { encode, type ValueMap } from "../format/cbor.js";
import { type Contents, decodeContent } from "../format/content.js";
import { type Emission, isRecord } from "../format/emission.js";
import { Fault } from "../format/fault.js";
import type { Ticket } from "../format/ticket.js";
import type { Draft } from "../journal/author.js";
import type { Store, Table } from "../journal/store.js";
import { PeerFault } from "../link/frames.js";
import { withAreas } from "../link/links.js";
import type { SaysoNode } from "../node.js";
import { areaOf, type Invitation, invitationHash, requestProof } from "./invitation.js";
import { groupNameOf } from "./names.js";
import { markOf } from "./records.js";
import { hasAskedToLeave, maySeal, vouchedIn } from "./roster.js";
import { open, seal } from "./sealing.js";

export type Group = { name: string; area: string; keeper: Hex };
export type Followed = Group & {
  hub: Hex;
  /** The hub's URLs and endpoints, in the order of dialling. */
  endpoints: string[];
  review?: boolean;
  /** The members and leavers that there were when this node first became a member (GRP-7). */
  firstMet?: Hex[];
  approved?: Hex[];
  /** The marks of the removals that it had read when it last joined. */
  joinedAfter?: Hex[];
};

export class Follower implements Lens {
  /** By name. */
  private readonly table: Table<Followed>;

  constructor(
    store: Store,
    private readonly node: SaysoNode,
  ) {
    this.table = store.table("followed groups");
  }

  get groups(): Followed[] {
    return [...this.table.rows.values()];
  }

  require(name: string): Followed {
    const group = this.table.get(name);
    if (!group) throw new Fault("no-group", `this node follows no group named ${name}`);
    return group;
  }

  stateOf(group: Followed): "member" | "waiting" | "removed" {
    const roster = this.node.rosters.of(group);
    const self = this.node.identity.node;
    const isCutOff = roster.leavers.get(self)?.some((each) => !group.joinedAfter?.includes(markOf(each)));
    if (isCutOff || hasAskedToLeave(roster, self)) return "removed";
    return roster.members.has(self) ? "member" : "waiting";
  }

  /** Pairs with the hub, opens the group area to it and no other, and follows the group (GRP-2, GRP-19). */
  async attach(group: Group, ticket: Ticket): Promise<void> {
    const { links, network } = this.node;
    const earlier = this.table.get(group.name);
    if (earlier && (earlier.area !== group.area || earlier.keeper !== group.keeper)) {
      throw new Fault("group-exists", `this node follows a group named ${group.name}, with another keeper`);
    }
    this.requireSoundKey();
    const hub = hex(ticket.node);
    if (!links.hasRoomFor(hub, group.area)) throw new Fault("link-full", "the link has the most patterns");
    const access = withAreas(links.chosenFor(hub), [group.area]);
    const endpoints = addressesIn(ticket);
    await network.join(ticket, access).catch((error) => {
      // A hub without this profile knows no invitations, and its operator makes the links.
      if (!(error instanceof PeerFault && error.code === "bad-ticket" && links.get(hub))) throw error;
      network.adopt(hub, { ...access, endpoints: links.get(hub)?.endpoints ?? endpoints });
    });
    this.update(group.name, { ...group, hub, endpoints });
  }

  async join(invitation: Invitation, review: boolean | undefined): Promise<string> {
    const { identity, rosters } = this.node;
    const { name, secret, key } = invitation;
    const keeper = hex(invitation.keeper);
    const area = areaOf(invitation);
    if (keeper === identity.node && this.table.get(name) === undefined) {
      throw new Fault("own-group", "a keeper takes up its group by founding it");
    }
    await this.attach({ name, area, keeper }, invitation);
    const group = this.require(name);
    this.update(name, {
      review: review ?? group.review,
      joinedAfter: rosters.of(group).removals.map(markOf),
    });
    this.request(group, {
      invitation: invitationHash(area, secret),
      proof: requestProof(key, area, identity.node),
    });
    return area;
  }

  leave(name: string): void {
    const group = this.require(name);
    if (group.keeper === this.node.identity.node) throw new Fault("own-group", "a keeper cannot leave");
    this.request(group, { leave: true });
  }

  approve(name: string, node: Hex): void {
    this.update(name, { approved: [...new Set(this.require(name).approved).add(node)] });
  }

  /** Signs a record, and stores it. */
  write<K extends keyof Contents>({ area }: Group, kind: K, content: Contents[K]): Emission {
    this.requireSoundKey();
    const record = this.node.author.emit({ kind, area, content });
    this.node.journal.add(record);
    this.noticeArrival(record);
    return record;
  }

  /** For each emission as it is stored, since the very next may add a member that is under review (GRP-7). */
  noticeArrival(emission: Emission): void {
    if (emission.kind === "sealed") return;
    for (const group of this.groups) {
      if (group.firstMet || (isRecord(emission) && emission.area !== group.area)) continue;
      const { members, leavers } = this.node.rosters.of(group);
      if (!members.has(this.node.identity.node)) continue;
      this.update(group.name, { firstMet: [...members.keys(), ...leavers.keys()] });
    }
  }

  /** The draft as it may go out: sealed, if its area is an inner one (GRP-8, GRP-9). */
  wrap(draft: Draft & { area: string; content: ValueMap }): Draft {
    const { identity, keyring, rosters } = this.node;
    const { area, kind, content } = draft;
    const group = this.table.get(groupNameOf(area));
    if (!group) return draft;
    const roster = rosters.of(group);
    const epoch = keyring.epochsOf(group.area).get(roster.best?.epoch ?? "");
    if (!epoch || !maySeal(roster, identity.node)) {
      throw new Fault(
        "no-key",
        `this node is no member of ${group.name}, or lacks its current list or epoch`,
      );
    }
    if (!decodeContent(kind, encode(content)))
      throw new Fault("bad-body", `the content breaks the schema of ${kind}`);
    return {
      ...draft,
      kind: "sealed",
      area: group.area,
      content: (salt, place) => seal({ area, kind, content }, epoch, salt, place),
    };
  }

  /** Nothing opened is kept, so an erasure leaves no copy (GRP-12). */
  open(emission: Emission): Emission | undefined {
    const group = this.groups.find(({ area }) => area === emission.area);
    return group && open(emission, group.name, this.node.keyring.epochsOf(group.area));
  }

  vouched(): Set<Hex> {
    const vouched = this.groups.flatMap((group) => {
      const passed = new Set([...(group.firstMet ?? []), ...(group.approved ?? [])]);
      return vouchedIn(this.node.rosters.of(group)).filter(({ node }) => !group.review || passed.has(node));
    });
    return new Set(vouched.map(({ id }) => id));
  }

  /** The heads of the removals of this node. The members may hold nothing that it wrote after them. */
  cutOffAt(): Set<Hex> {
    const { identity, rosters } = this.node;
    const removals = this.groups.flatMap((group) => rosters.of(group).removals);
    return new Set(removals.filter(({ node }) => node === identity.node).flatMap(({ heads }) => heads));
  }

  private request(group: Group, fields: Omit<Contents["group-request"], "counter">): void {
    const { identity, rosters } = this.node;
    const counter = (rosters.of(group).requests.get(identity.node)?.counter ?? 0) + 1;
    this.write(group, "group-request", { ...fields, counter });
  }

  private requireSoundKey(): void {
    const { identity, standing } = this.node;
    if (standing.isRevoked(identity.node, identity.key)) throw new Fault("revoked", "rotate the keys first");
  }

  private update(name: string, changes: Partial<Followed>): void {
    this.table.set(name, { ...this.table.get(name), ...changes } as Followed);
  }
}
