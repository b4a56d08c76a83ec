// One connection's sending half: it offers the journal, answers wants and hands over parcels.
// It offers before it sends. That costs a round trip, and keeps one path for everything.

import { takeFrom } from "../collections.js";
import { type Hex, hex, unhex } from "../format/bytes.js";
import type { Emission } from "../format/emission.js";
import { Fault, type Outcome } from "../format/fault.js";
import { carries } from "../format/names.js";
import type { Item } from "../format/shape.js";
import type { Journal } from "../journal/journal.js";
import { type Audience, makeCursor, positionOf } from "./cursor.js";
import {
  type Frame,
  type FrameOf,
  MAX_FRAME_SIZE,
  MAX_LIST_LENGTH,
  outOfTurn,
  type Parcel,
} from "./frames.js";

const WINDOW = 8; // SYNC-23
const MAX_UNANSWERED = 64;
/** Each offer brings a want, so offers pause while this many wait for a slow peer's acks. */
const BACKLOG_OF_WANTS = 16;
/** Leaves room in a frame for one more item of the largest size, all the heads, and a full `gone`. */
const FULL_FRAME = MAX_FRAME_SIZE - 128 * 1024;

/** A want has a `cursor` if it answers an offer, and is otherwise outright. */
type Want = { ids: Set<Hex>; cursor?: Buffer };
/** `load` is called as the parcel leaves, and gives nothing if it need not go after all. */
export type Handover = { load(): Parcel | undefined; answered(outcome: Outcome): void };

/** A first-in, first-out queue that counts, so that `sync` can wait for all that is in it now. */
class Queue<T> {
  private readonly items: T[] = [];
  added = 0;

  get length(): number {
    return this.items.length;
  }

  get finished(): number {
    return this.added - this.items.length;
  }

  get first(): T | undefined {
    return this.items[0];
  }

  add(item: T): number {
    this.items.push(item);
    return ++this.added;
  }

  shift(): T | undefined {
    return this.items.shift();
  }

  *drained(): Generator<void> {
    for (const target = this.added; this.finished < target; ) yield;
  }
}

export class Sender {
  private position: number;
  /** Ids behind `position` whose bodies the peer may lack. */
  private readonly toOfferAgain = new Set<Hex>();
  /** What the peer gets whatever it may read, each with whom to tell once the peer has it. */
  private readonly owed = new Map<Hex, () => void>();
  /** The position that each unanswered offer reaches, and the owed ids in it. */
  private readonly offers = new Queue<{ reach: number; owed: Hex[] }>();
  private readonly wants = new Queue<Want>();
  private outrightWants = 0;
  private readonly handovers = new Queue<Handover>();
  private readonly unacknowledged = new Queue<{ count: number; handovers?: Handover[]; ids?: Hex[] }>();
  private readonly syncs = new Queue<Generator<void>>();

  constructor(
    private readonly send: (frame: Frame) => void,
    private readonly journal: Journal,
    private readonly audience: Audience,
    cursor: Buffer | undefined,
  ) {
    this.position = positionOf(journal, audience, cursor);
  }

  onWant(frame: FrameOf<"want">): void {
    let cursor: Buffer | undefined;
    const ids = new Set(frame.ids.map(hex));
    if (frame.offer !== undefined) {
      const offer = this.offers.shift();
      if (!offer || frame.offer !== this.offers.finished) throw outOfTurn(frame);
      // Wants are answered in order, so the cursor is true once this one has been (SYNC-16).
      cursor = makeCursor(this.journal, this.audience, offer.reach);
      // A peer wants all that it lacks, so it has the rest (SYNC-6).
      for (const id of offer.owed) if (!ids.has(id)) this.owed.get(id)?.();
    } else if (++this.outrightWants > MAX_UNANSWERED) throw new Fault("flooding", "too many wants at once");
    this.wants.add({ ids, cursor });
  }

  onAck(frame: FrameOf<"ack">): void {
    const sent = this.unacknowledged.shift();
    if (!sent || frame.number !== this.unacknowledged.finished) throw outOfTurn(frame);
    if (frame.results.length !== sent.count) throw new Fault("bad-frame", "the count of results is wrong");
    for (const [index, outcome] of frame.results.entries()) {
      sent.handovers?.[index]?.answered(outcome);
      if (outcome[0] !== "refused") this.owed.get(sent.ids?.[index] ?? "")?.();
    }
  }

  onSync({ token }: FrameOf<"sync">): void {
    this.syncs.add(this.answerSync(token, this.journal.length));
    if (this.syncs.length > MAX_UNANSWERED) throw new Fault("flooding", "too many syncs at once");
  }

  hand(handover: Handover): void {
    this.handovers.add(handover);
  }

  /** Offers and sends an emission although the peer may not read its area, if it subscribes to that (GRP-30). */
  owe(id: Hex, arrived: () => void): void {
    if (!this.owed.has(id)) this.toOfferAgain.add(id);
    this.owed.set(id, arrived);
  }

  offerAgain(ids: Hex[]): void {
    for (const id of ids) this.toOfferAgain.add(id);
  }

  /** Sends all that the windows allow. Everything in the journal must be durable by now. */
  pump(now: number): void {
    // Taking turns, so that neither lane starves the other.
    while (this.unacknowledged.length < WINDOW && this.wants.length + this.handovers.length > 0) {
      if (this.wants.first) this.answerWant(this.wants.first, now);
      if (this.unacknowledged.length < WINDOW) this.carry();
    }
    while (this.mayOffer && this.hasMoreToOffer(this.journal.length)) this.offer(now);
    while (this.syncs.first?.next().done) this.syncs.shift();
  }

  /** Each stage feeds the next, so waiting for each in turn covers all that was due (SYNC-26). */
  private *answerSync(token: number, journalLength: number): Generator<void> {
    while (this.hasMoreToOffer(journalLength)) yield;
    yield* this.offers.drained();
    yield* this.wants.drained();
    yield* this.handovers.drained();
    yield* this.unacknowledged.drained();
    this.send({ type: "synced", token });
  }

  private get mayOffer(): boolean {
    return this.offers.length < WINDOW && this.wants.length < BACKLOG_OF_WANTS;
  }

  private hasMoreToOffer(journalLength: number): boolean {
    return this.position < journalLength || this.toOfferAgain.size > 0;
  }

  private offer(now: number): void {
    const ids = new Set<Hex>();
    const consider = (emission: Emission | undefined) => {
      if (emission && this.isDue(emission, now)) ids.add(emission.id);
    };
    while (ids.size < MAX_LIST_LENGTH && this.position < this.journal.length) {
      consider(this.journal.at(this.position++));
    }
    for (const id of takeFrom(this.toOfferAgain, MAX_LIST_LENGTH - ids.size)) consider(this.journal.get(id));
    if (ids.size === 0) return;
    const number = this.offers.add({
      reach: this.position,
      owed: [...ids].filter((id) => this.owed.has(id)),
    });
    this.send({ type: "offer", number, ids: [...ids].map(unhex) });
  }

  private isDue(emission: Emission, now: number): boolean {
    return (
      this.readable(emission, now) !== undefined && carries(this.audience.subscribed, emission.area ?? "")
    );
  }

  /** The item, if the peer may have it (SYNC-4). */
  private readable(emission: Emission | undefined, now: number): Item | undefined {
    if (emission?.area === undefined) return undefined;
    const isOwed = this.owed.has(emission.id) && carries(this.audience.subscribed, emission.area);
    const mayRead = isOwed || carries(this.audience.read, emission.area);
    return mayRead ? this.journal.outgoingItem(emission, now) : undefined;
  }

  /** Sends one frame of the answer (SYNC-7, SYNC-8). */
  private answerWant(want: Want, now: number): void {
    const items: Item[] = [];
    const ids: Hex[] = [];
    const gone: Buffer[] = [];
    let size = 0;
    for (const id of want.ids) {
      if (size > FULL_FRAME) break;
      want.ids.delete(id);
      const item = this.readable(this.journal.get(id), now);
      if (item) {
        items.push(item);
        ids.push(id);
        size += item[0].length + (item[1]?.length ?? 0);
      } else gone.push(unhex(id));
    }
    const isLast = want.ids.size === 0;
    if (isLast) this.wants.shift();
    if (isLast && !want.cursor) this.outrightWants--;
    this.send({
      type: "send",
      number: this.unacknowledged.add({ count: items.length, ids }),
      items,
      gone: gone.length > 0 ? gone : undefined,
      cursor: isLast ? want.cursor : undefined,
    });
  }

  private carry(): void {
    const parcels: Parcel[] = [];
    const handovers: Handover[] = [];
    for (let size = 0; size <= FULL_FRAME && parcels.length < MAX_LIST_LENGTH; ) {
      const handover = this.handovers.shift();
      if (!handover) break;
      const parcel = handover.load();
      if (!parcel) continue;
      parcels.push(parcel);
      handovers.push(handover);
      size += parcel[0].length + parcel[1].length;
    }
    if (parcels.length === 0) return;
    this.send({
      type: "carry",
      number: this.unacknowledged.add({ count: parcels.length, handovers }),
      parcels,
    });
  }
}
