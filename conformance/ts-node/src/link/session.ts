// A connection after its handshake: it deals frames to the two halves, and watches the clock.

import { setImmediate as yieldToOthers } from "node:timers/promises";
import type { Hex } from "../format/bytes.js";
import { Fault } from "../format/fault.js";
import type { Standing } from "../journal/standing.js";
import { MINUTE, SECOND } from "../time.js";
import type { Channel } from "./channel.js";
import { type Frame, outOfTurn } from "./frames.js";
import type { Peer } from "./handshake.js";
import type { Access } from "./links.js";
import { type Intake, Receiver } from "./receiver.js";
import { type Handover, Sender } from "./sender.js";

const PING_AFTER = 30 * SECOND;
const GIVE_UP_AFTER = 90 * SECOND;
const ASK_FOR_BODIES_EVERY = 5 * MINUTE;
const RESTART_AFTER_HOLDING_BACK = MINUTE;

export type Host = Intake & { readonly standing: Standing; settle(): void };

export class Session {
  private readonly receiver: Receiver;
  /** There is none until the peer has subscribed. */
  private sender?: Sender;
  private isAnswering = false;
  /** The `sync` frames that this side has sent. Each one's token is its place here. */
  private readonly syncs: { purpose: string; done?: () => void }[] = [];
  private lastPing = 0;
  private lastAskedForBodies = 0;

  constructor(
    readonly channel: Channel,
    readonly peer: Peer,
    private readonly access: Access,
    private readonly node: Host,
  ) {
    this.receiver = new Receiver(channel, node, peer.node, access);
  }

  get takesParcels(): boolean {
    return this.channel.isOpen && !this.isRevoked && this.peer.speaksMail && this.sender !== undefined;
  }

  private get isRevoked(): boolean {
    return this.node.standing.isRevoked(this.peer.node, this.peer.key);
  }

  /** Resolves when the connection has ended, for whatever reason. */
  async run(): Promise<void> {
    try {
      this.receiver.subscribe();
      this.tick(Date.now());
      for (;;) {
        this.node.settle();
        await yieldToOthers(); // SYNC-25
        const frame = await this.channel.next();
        this.isAnswering = true;
        await this.handle(frame);
        this.isAnswering = false;
      }
    } catch (error) {
      this.channel.close(error);
    }
  }

  hand(handover: Handover): void {
    this.sender?.hand(handover);
  }

  /** See `Sender.owe`. Does nothing until the peer has subscribed. */
  owe(id: Hex, arrived: () => void): void {
    this.sender?.owe(id, arrived);
  }

  /** Calls `done` when the peer has sent all that is due (SYNC-26). It asks only once for each purpose. */
  sync(purpose: string, done: () => void): void {
    if (this.syncs.some((each) => each.purpose === purpose)) return;
    this.channel.send({ type: "sync", token: this.syncs.push({ purpose, done }) - 1 });
  }

  /** Passes on what has changed. `bodyNews` lists emissions whose bodies may have appeared or gone missing. */
  pump(bodyNews: Hex[], now: number): void {
    if (this.isRevoked) {
      // The frame in hand may be the one that brought the news, and is acknowledged first (REV-8).
      if (!this.isAnswering) this.channel.close(new Fault("revoked", "your key is revoked"));
      return;
    }
    this.receiver.wantBodies(bodyNews);
    this.sender?.offerAgain(bodyNews.filter((id) => this.node.journal.get(id)?.body));
    this.sender?.pump(now);
  }

  tick(now: number): void {
    const { channel, receiver } = this;
    const silence = now - channel.lastHeard;
    if (silence > GIVE_UP_AFTER) channel.close(new Fault("timeout", "you were silent for too long"));
    if (silence > PING_AFTER && now - this.lastPing > PING_AFTER) {
      this.lastPing = now;
      channel.send({ type: "ping", token: now });
    }
    if (now - (receiver.heldBackSince ?? now) > RESTART_AFTER_HOLDING_BACK) {
      channel.close(new Fault("link-changed", "dial again, and offer what was over quota"));
    }
    if (now - this.lastAskedForBodies > ASK_FOR_BODIES_EVERY) {
      this.lastAskedForBodies = now;
      receiver.wantBodies(this.node.journal.all().map(({ id }) => id));
    }
  }

  private onSynced(token: number): void {
    const asked = this.syncs[token];
    asked?.done?.();
    if (asked) asked.done = undefined;
  }

  private handle(frame: Frame): Promise<void> | void {
    const { channel, receiver, sender } = this;
    if (frame.type === "ping") return channel.send({ type: "pong", token: frame.token });
    if (frame.type === "pong") return;
    if (!sender) {
      if (frame.type !== "subscribe") throw outOfTurn(frame); // SYNC-1
      const audience = { peer: this.peer.node, read: this.access.read, subscribed: frame.areas };
      this.sender = new Sender(channel.send, this.node.journal, audience, frame.cursor);
      return;
    }
    switch (frame.type) {
      case "offer":
        return receiver.onOffer(frame);
      case "send":
        return receiver.onSend(frame);
      case "carry":
        if (!this.peer.speaksMail) throw outOfTurn(frame);
        return receiver.onCarry(frame);
      case "want":
        return sender.onWant(frame);
      case "ack":
        return sender.onAck(frame);
      case "sync":
        return sender.onSync(frame);
      case "synced":
        return this.onSynced(frame.token);
      default:
        throw outOfTurn(frame);
    }
  }
}
