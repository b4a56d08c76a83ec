// What lasts between connections: links, the tickets that make them, and peers' cursors.

import { randomBytes } from "node:crypto";
import { type Hex, hash, hex } from "../format/bytes.js";
import { Fault } from "../format/fault.js";
import { MAX_PATTERNS } from "../format/names.js";
import type { Store, Table } from "../journal/store.js";

/** The areas that the peer may read, and those that it may write. */
export type Access = { read: string[]; write: string[] };
/** `endpoints` is there if this node joined the peer, and so is the one to dial. It has the URLs too, first. */
export type Link = Access & { endpoints?: string[]; joinedAt?: number };
export type TicketState = { expires: number; usedBy?: Hex; linkRemoved?: boolean };
type Invitation = Access & TicketState;

/** A list that has the most patterns takes no more, though the other list may. */
export function withAreas(access: Access | undefined, areas: string[]): Access {
  const add = (patterns: string[] = []) =>
    [...patterns, ...areas.filter((area) => !patterns.includes(area))].slice(0, MAX_PATTERNS);
  return { read: add(access?.read), write: add(access?.write) };
}

/** False for the same joiner again. Throws if the ticket is no good (LINK-16 to LINK-18). */
export function isFirstUse(ticket: TicketState, joiner: Hex, now: number): boolean {
  if (ticket.usedBy === joiner && !ticket.linkRemoved) return false;
  if (ticket.usedBy) throw new Fault("ticket-used", "the ticket is spent");
  if (now > ticket.expires) throw new Fault("ticket-expired", "the ticket is too old");
  return true;
}

export class Links {
  private readonly links: Table<Link>;
  /** The group areas that this node, as a hub, adds to a link. Apart, so that no list touches the rest (GRP-29). */
  private readonly grants: Table<string[]>;
  /** By the hash of the secret, so that the time of a look-up says nothing about any secret. */
  private readonly invitations: Table<Invitation>;
  readonly cursors: Table<Buffer>;

  constructor(store: Store) {
    this.links = store.table("links");
    this.grants = store.table("grants");
    this.invitations = store.table("invitations");
    this.cursors = store.table("cursors");
  }

  get peers(): Hex[] {
    return [...new Set([...this.links.rows.keys(), ...this.grants.rows.keys()])];
  }

  /** The first peer that this node joined. */
  get uplink(): Hex | undefined {
    const joined = [...this.links.rows].filter(([, link]) => link.joinedAt !== undefined);
    return joined.sort(([, a], [, b]) => (a.joinedAt ?? 0) - (b.joinedAt ?? 0))[0]?.[0];
  }

  get(peer: Hex): Link | undefined {
    const [chosen, areas] = [this.chosenFor(peer), this.grants.get(peer)];
    return areas ? { ...chosen, ...withAreas(chosen, areas) } : chosen;
  }

  /** The link as the operator made it, without grants. */
  chosenFor(peer: Hex): Link | undefined {
    return this.links.get(peer);
  }

  hasRoomFor(peer: Hex, area: string): boolean {
    const { read, write } = withAreas(this.get(peer), [area]);
    return read.includes(area) && write.includes(area);
  }

  /** A peer with an empty list has a link and no area. Returns the peers whose links this changes or ends. */
  replaceGrants(grants: ReadonlyMap<Hex, string[]>): Hex[] {
    return [...new Set([...this.grants.rows.keys(), ...grants.keys()])].filter((peer) => {
      const areas = grants.get(peer);
      if (areas?.join() === this.grants.get(peer)?.join()) return false;
      const before = JSON.stringify(this.get(peer));
      if (areas) this.grants.set(peer, areas);
      else this.grants.delete(peer);
      if (!this.get(peer)) this.cursors.delete(peer);
      return JSON.stringify(this.get(peer)) !== before;
    });
  }

  require(peer: Hex): Link {
    const link = this.get(peer);
    if (!link) throw new Fault("not-linked", "there is no such link");
    return link;
  }

  /** Makes or changes a link. */
  put(peer: Hex, changes: Link): void {
    this.links.set(peer, { ...this.chosenFor(peer), ...changes });
  }

  remove(peer: Hex): void {
    this.links.delete(peer);
    this.grants.delete(peer);
    this.cursors.delete(peer);
    for (const [key, invitation] of this.invitations.rows) {
      if (invitation.usedBy === peer) this.invitations.set(key, { ...invitation, linkRemoved: true });
    }
  }

  /** Returns the secret of a new ticket. */
  invite(access: Access, expires: number): Buffer {
    const secret = randomBytes(16);
    this.invitations.set(hex(hash(secret)), { ...access, expires });
    return secret;
  }

  /** Uses a ticket, and says whether that made or changed the link (LINK-15 to LINK-18). */
  redeem(secret: Buffer, joiner: Hex, now: number): boolean {
    const key = hex(hash(secret));
    const invitation = this.invitations.get(key);
    if (!invitation) throw new Fault("bad-ticket", "the ticket is unknown");
    if (!isFirstUse(invitation, joiner, now)) return false;
    this.invitations.set(key, { ...invitation, usedBy: joiner });
    this.put(joiner, { read: invitation.read, write: invitation.write });
    return true;
  }
}
