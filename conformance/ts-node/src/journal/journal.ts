// The emissions of areas, in the order in which they were stored, and what they do to each other.

import { ensure } from "../collections.js";
import { type Hex, hash, unhex } from "../format/bytes.js";
import type { Contents } from "../format/content.js";
import {
  contentOf,
  type Emission,
  isControl,
  isErasable,
  isExpired,
  itemOf,
  restoreItem,
} from "../format/emission.js";
import { Fault, type Stored } from "../format/fault.js";
import { isLocal } from "../format/names.js";
import type { Item } from "../format/shape.js";
import { DAY } from "../time.js";
import type { Standing } from "./standing.js";
import type { Store, Table } from "./store.js";

export type Card = Contents["card"] & { emission: Emission };

/** A row's key is its position. A forgotten emission leaves its id, so that cursors stay good. */
type Row = { id: Hex; item?: Item; hiddenSince?: number };

/** How long the body of an erased emission is kept, in case the erasure was a thief's (ERA-6). */
const GRACE_PERIOD = 30 * DAY;

export class Journal {
  /** Rises whenever `cards` changes. */
  cardChanges = 0;
  /** Rises whenever an emission or a body comes, or an emission is forgotten. */
  changes = 0;
  private readonly table: Table<Row>;
  private readonly entries: { emission?: Emission; runningHash: Buffer }[] = [];
  private readonly positions = new Map<Hex, number>();
  private readonly erasuresOf = new Map<Hex, Emission[]>();
  private readonly withdrawalsOf = new Map<Hex, Emission[]>();
  private readonly bestCards = new Map<Hex, Card>();
  private readonly erased = new Set<Hex>();
  private erasuresMayHaveChanged = true;
  private bodyNews: Hex[] = [];

  constructor(
    store: Store,
    private readonly standing: Standing,
  ) {
    this.table = store.table("journal");
    for (const { id, item } of this.table.rows.values()) this.append(id, item && restoreItem(item));
  }

  get length(): number {
    return this.entries.length;
  }

  /** The best card of each node. No other is held (CARD-2). */
  get cards(): ReadonlyMap<Hex, Card> {
    return this.bestCards;
  }

  at(position: number): Emission | undefined {
    return this.entries[position]?.emission;
  }

  get(id: Hex): Emission | undefined {
    return this.at(this.positions.get(id) ?? -1);
  }

  all(): Emission[] {
    return this.entries.flatMap(({ emission }) => emission ?? []);
  }

  inArea(area: string): Emission[] {
    return this.all().filter((emission) => emission.area === area);
  }

  /** A hash of the first `length` ids, which tells this journal from a rolled-back one (SYNC-20). */
  runningHash(length: number): Buffer {
    return this.entries[length - 1]?.runningHash ?? Buffer.alloc(32);
  }

  /** Takes in a checked emission of an area. */
  add(emission: Emission): Stored {
    const held = this.get(emission.id);
    if (held) return this.supplyBody(held, emission.body);
    const card = contentOf(emission, "card");
    if (card) this.makeWayFor({ ...card, emission });
    this.table.set(String(this.length), { id: emission.id, item: itemOf(emission) });
    this.append(emission.id, emission);
    return "stored";
  }

  isErased(target: Emission): boolean {
    return isErasable(target) && this.anyActsOn(target, this.erasuresOf);
  }

  isWithdrawn(target: Emission): boolean {
    return this.anyActsOn(target, this.withdrawalsOf);
  }

  isMissingBody(emission: Emission): boolean {
    return emission.body === null && !this.isErased(emission);
  }

  /** The emission as it may leave this node, if it may at all (ID-6, EM-24, ERA-1, ERA-2). */
  outgoingItem(emission: Emission, now: number): Item | undefined {
    if (emission.area === undefined || isLocal(emission.area) || isExpired(emission, now)) return undefined;
    return [emission.envelope, this.isErased(emission) ? null : emission.body];
  }

  /** The ids whose bodies came late, or stopped being erased, since the last call (EM-12, ERA-7). */
  takeBodyNews(): Hex[] {
    for (const id of this.erasuresMayHaveChanged ? this.erasuresOf.keys() : []) {
      const target = this.get(id);
      if (target && this.isErased(target)) this.erased.add(id);
      else if (this.erased.delete(id)) this.bodyNews.push(id);
    }
    this.erasuresMayHaveChanged = false;
    return this.bodyNews.splice(0);
  }

  /** The bytes leave the disk when the store is next compacted. */
  destroyBody(emission: Emission): void {
    emission.body = null;
    this.save(emission);
  }

  /** Forgets what has expired, and destroys bodies whose grace is over. Says whether it destroyed any. */
  sweep(now: number): boolean {
    let destroyed = false;
    for (const emission of this.all()) {
      const hiddenSince = this.table.get(this.rowKey(emission))?.hiddenSince;
      const isHidden = emission.body !== null && this.isErased(emission);
      if (isExpired(emission, now)) this.forget(emission);
      else if (isHidden !== (hiddenSince !== undefined)) this.save(emission, isHidden ? now : undefined);
      else if (hiddenSince !== undefined && now > hiddenSince + GRACE_PERIOD) {
        this.destroyBody(emission);
        destroyed = true;
      }
    }
    return destroyed;
  }

  /** Only an emission with standing, of the same node and area, erases or withdraws (ERA-4, CLAIM-5). */
  private anyActsOn(target: Emission, index: Map<Hex, Emission[]>): boolean {
    const acts = (each: Emission) =>
      each.node === target.node && each.area === target.area && this.standing.has(each);
    return index.get(target.id)?.some(acts) ?? false;
  }

  private supplyBody(held: Emission, body: Buffer | null): Stored {
    if (body === null || !this.isMissingBody(held)) return "duplicate";
    held.body = body;
    this.changes++;
    this.save(held);
    this.bodyNews.push(held.id);
    return "stored";
  }

  private makeWayFor(card: Card): void {
    const { node, key } = card.emission;
    if (this.standing.isRevoked(node, key)) throw new Fault("revoked", "the card's key is revoked");
    const best = this.bestCards.get(node);
    if (best && !isBetter(card, best)) throw new Fault("superseded", "a better card is held");
    if (best) this.forget(best.emission);
  }

  private append(id: Hex, emission: Emission | undefined): void {
    this.entries.push({ emission, runningHash: hash(this.runningHash(this.length), unhex(id)) });
    if (!emission) return;
    this.changes++;
    this.positions.set(id, this.length - 1);
    this.standing.addEmission(emission);

    for (const target of emission.expires === undefined ? emission.withdraws : []) {
      ensure(this.withdrawalsOf, target, () => []).push(emission);
    }
    for (const target of contentOf(emission, "erasure")?.targets ?? []) {
      ensure(this.erasuresOf, target, () => []).push(emission);
    }
    const card = contentOf(emission, "card");
    if (card) this.setCard(emission.node, { ...card, emission });
    const part = contentOf(emission, "revocation");
    if (part) {
      this.standing.addRevocationPart(part);
      const best = this.bestCards.get(part.node)?.emission;
      if (best && this.standing.isRevoked(best.node, best.key)) this.forget(best); // CARD-3
    }
    this.erasuresMayHaveChanged ||=
      isControl(emission) || this.erasuresOf.has(id) || this.standing.isRevoked(emission.node, emission.key);
  }

  private forget(emission: Emission): void {
    const entry = this.entries[this.positions.get(emission.id) ?? -1];
    if (!entry) return;
    this.table.set(this.rowKey(emission), { id: emission.id });
    entry.emission = undefined;
    this.changes++;
    this.positions.delete(emission.id);
    this.standing.removeEmission(emission);
    if (emission.kind === "card") this.setCard(emission.node, undefined);
  }

  private setCard(node: Hex, card: Card | undefined): void {
    if (card) this.bestCards.set(node, card);
    else this.bestCards.delete(node);
    this.cardChanges++;
  }

  private save(emission: Emission, hiddenSince?: number): void {
    this.table.set(this.rowKey(emission), { id: emission.id, item: itemOf(emission), hiddenSince });
  }

  private rowKey(emission: Emission): string {
    return String(this.positions.get(emission.id));
  }
}

type Counted = { emission: Emission; counter: number };

/** The order of one node's cards, and of its lists and its requests in a group. */
export function isBetter(a: Counted, b: Counted): boolean {
  const lead = a.emission.generation - b.emission.generation || a.counter - b.counter;
  return lead === 0 ? a.emission.id > b.emission.id : lead > 0;
}
