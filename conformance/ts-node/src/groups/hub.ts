// The groups that this node hosts: it takes their tickets and invitations, and keeps its links true to their lists.

import { randomBytes } from "node:crypto";
import { ensure } from "../collections.js";
import { addressFields } from "../format/address.js";
import { type Hex, hash, hex, unhex } from "../format/bytes.js";
import { Fault } from "../format/fault.js";
import { writeTicket } from "../format/ticket.js";
import type { Store, Table } from "../journal/store.js";
import { isFirstUse, type TicketState } from "../link/links.js";
import type { SaysoNode } from "../node.js";
import { DAY } from "../time.js";
import { findInvitation, type Hosted, owedTo, whomToGrant } from "./hosting.js";
import { invitationHash } from "./invitation.js";
import { groupArea, requireGroupName } from "./names.js";

const LONGEST_FAREWELL = 30 * DAY;

export class Hub {
  /** By the hash of the secret. */
  private readonly tickets: Table<TicketState & { name: string; cap: number }>;
  /** By group area. */
  private readonly hosted: Table<Hosted>;

  constructor(
    store: Store,
    private readonly node: SaysoNode,
  ) {
    this.tickets = store.table("hosting tickets");
    this.hosted = store.table("hosted groups");
  }

  host(name: string, cap: number, expires: number): string {
    const { identity, endpoint } = this.node;
    requireGroupName(name);
    const secret = randomBytes(16);
    this.tickets.set(hex(hash(secret)), { name, cap, expires });
    return writeTicket({
      node: unhex(identity.node),
      ...addressFields([endpoint]),
      secret,
      expires,
      group: name,
    });
  }

  /** Says whether the secret is a hosting ticket's or an invitation's. Throws if it is, and is no good. */
  redeem(secret: Buffer, joiner: Hex, now: number): boolean {
    this.refresh(now);
    const isKnown =
      this.redeemTicket(hex(hash(secret)), joiner, now) ||
      [...this.hosted.rows.values()].some((hosted) => this.redeemInvitation(hosted, secret, joiner, now));
    this.refresh(now);
    return isKnown;
  }

  /** LINK-17. */
  noticeUnlink(peer: Hex): void {
    for (const [key, ticket] of this.tickets.rows) {
      if (ticket.usedBy === peer) this.tickets.set(key, { ...ticket, linkRemoved: true });
    }
    for (const hosted of this.hosted.rows.values()) {
      const uses = Object.entries(hosted.uses).map(([key, use]) => [
        key,
        use.usedBy === peer ? { ...use, linkRemoved: true } : use,
      ]);
      const { [peer]: _gone, ...parted } = hosted.parted;
      this.hosted.set(hosted.area, { ...hosted, uses: Object.fromEntries(uses), parted });
    }
  }

  /** Makes the links follow the lists (GRP-27, GRP-29), and hands leavers their removals (GRP-30). */
  refresh(now: number): void {
    const { links, network, rosters } = this.node;
    const grants = new Map<Hex, string[]>();
    const owed: { peer: Hex; area: string; id: Hex }[] = [];
    for (const earlier of this.hosted.rows.values()) {
      const hosted = this.regrant(earlier, now);
      const { area } = hosted;
      for (const peer of hosted.granted) ensure(grants, peer, () => []).push(area);
      for (const peer of Object.keys(hosted.parted)) {
        owed.push(...owedTo(peer, hosted, rosters.of(hosted)).map((id) => ({ peer, area, id })));
      }
    }
    for (const { peer } of owed) ensure(grants, peer, () => []);

    for (const peer of links.replaceGrants(grants)) {
      if (links.get(peer))
        network.fail(peer, new Fault("link-changed", "the groups on this link have changed"));
      else network.fail(peer, new Fault("not-linked", "no group keeps this link any more"));
    }
    for (const { peer, area, id } of owed) {
      for (const session of network.sessionsWith(peer))
        session.owe(id, () => this.acknowledge(area, peer, id));
    }
  }

  private regrant(hosted: Hosted, now: number): Hosted {
    const { identity, rosters } = this.node;
    const roster = rosters.of(hosted);
    const mayLink = (node: Hex) => node !== identity.node;
    const granted = whomToGrant(hosted, roster, mayLink, now);
    const isGranted = new Set(granted);
    // One that is no leaver is remembered too, as its removal may come after the list that left it out.
    const parted = Object.entries(hosted.parted).filter(([node, { at, acknowledged }]) => {
      const isTold = acknowledged.length > 0 && owedTo(node, hosted, roster).length === 0;
      return !isGranted.has(node) && !isTold && now - at <= LONGEST_FAREWELL;
    });
    if (String(granted) === String(hosted.granted) && parted.length === Object.keys(hosted.parted).length) {
      return hosted;
    }
    for (const node of hosted.granted)
      if (!isGranted.has(node)) parted.push([node, { at: now, acknowledged: [] }]);
    return this.hosted.set(hosted.area, { ...hosted, granted, parted: Object.fromEntries(parted) });
  }

  private acknowledge(area: string, peer: Hex, id: Hex): void {
    const hosted = this.hosted.get(area);
    const parting = hosted?.parted[peer];
    if (!hosted || !parting) return;
    const parted = { ...hosted.parted, [peer]: { ...parting, acknowledged: [...parting.acknowledged, id] } };
    this.hosted.set(area, { ...hosted, parted });
  }

  private redeemTicket(key: Hex, keeper: Hex, now: number): boolean {
    const ticket = this.tickets.get(key);
    if (ticket && isFirstUse(ticket, keeper, now)) {
      const area = groupArea(keeper, ticket.name);
      const hosted = this.hosted.get(area) ?? { area, keeper, granted: [], uses: {}, parted: {} };
      this.tickets.set(key, { ...ticket, usedBy: keeper });
      this.hosted.set(area, { ...hosted, cap: ticket.cap });
    }
    return ticket !== undefined;
  }

  /** GRP-28. */
  private redeemInvitation(hosted: Hosted, secret: Buffer, joiner: Hex, now: number): boolean {
    const key = invitationHash(hosted.area, secret);
    const invitation = findInvitation(this.node.rosters.of(hosted), key);
    if (!invitation) return false;
    const isGranted = hosted.granted.includes(joiner);
    const isFirst = isFirstUse({ ...invitation, ...hosted.uses[key] }, joiner, now);
    if (!isFirst && isGranted) return true;
    if (!isFirst || !invitation.isOpen) throw new Fault("ticket-used", "the invitation is spent");
    if (!isGranted && hosted.granted.length >= hosted.cap) {
      throw new Fault("group-full", `this hub hosts no more than ${hosted.cap} nodes of the group`);
    }
    this.hosted.set(hosted.area, { ...hosted, uses: { ...hosted.uses, [key]: { usedBy: joiner } } });
    return true;
  }
}
