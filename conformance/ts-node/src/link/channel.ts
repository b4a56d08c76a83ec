// Frames over one TLS socket.

import type { TLSSocket } from "node:tls";
import { Fault } from "../format/fault.js";
import { describe, log } from "../log.js";
import { SECOND } from "../time.js";
import {
  type Frame,
  type FrameOf,
  type FrameType,
  LENGTH_SIZE,
  MAX_FRAME_SIZE,
  MAX_HANDSHAKE_FRAME_SIZE,
  outOfTurn,
  PeerFault,
  readFrame,
  writeFrame,
} from "./frames.js";

/** Far above what SYNC-23 lets this side have in flight, so only a peer that never reads gets there. */
const MAX_UNSENT = 32 * MAX_FRAME_SIZE;
export const LINGER = 2 * SECOND;

/** The connection ended with no complaint from either side. */
export class Closed extends Error {}

export class Channel {
  lastHeard = Date.now();
  private ending?: Error;
  private wake = () => {};

  constructor(private readonly socket: TLSSocket) {
    socket.setNoDelay(true);
    socket.on("readable", () => {
      this.lastHeard = Date.now();
      if (this.ending) this.discardInput();
      this.wake();
    });
    for (const event of ["end", "error", "close"]) socket.on(event, () => this.close());
  }

  get isOpen(): boolean {
    return this.ending === undefined;
  }

  /** Throws whatever ended the connection, if anything has. */
  requireOpen(): void {
    if (this.ending) throw this.ending;
  }

  readonly send = (frame: Frame): void => {
    if (!this.isOpen) return;
    this.socket.write(writeFrame(frame));
    if (frame.type !== "error" && this.socket.writableLength > MAX_UNSENT) {
      this.close(new Fault("flooding", "you ask, and do not read the answers"));
    }
  };

  /** The next frame of a known type. Throws whatever ended the connection, or ought to. */
  async next(limit = MAX_FRAME_SIZE): Promise<Frame> {
    for (;;) {
      const length = (await this.read(LENGTH_SIZE)).readUInt32BE();
      if (length > limit) throw new Fault("frame-too-large", `a frame may have ${limit} bytes here`); // LINK-4
      const frame = readFrame(await this.read(length));
      if (frame?.type === "error") throw new PeerFault(frame.code, frame.text);
      if (frame) return frame;
    }
  }

  /** The next step of the handshake. */
  async expect<T extends FrameType>(type: T): Promise<FrameOf<T>> {
    const frame = await this.next(MAX_HANDSHAKE_FRAME_SIZE);
    if (frame.type !== type) throw outOfTurn(frame);
    return frame as FrameOf<T>;
  }

  /** Closes, and first sends `error` if the reason is this side's complaint or fault. */
  close(reason: unknown = new Closed("the connection closed")): void {
    if (!this.isOpen) return;
    if (!(reason instanceof Closed || reason instanceof PeerFault)) {
      if (!(reason instanceof Fault)) log(`a connection failed: ${describe(reason)}`);
      const fault = reason instanceof Fault ? reason : new Fault("unavailable", "a fault on this side");
      this.send({ type: "error", code: fault.code, text: fault.wireText });
    }
    this.ending = reason instanceof Error ? reason : new Error(describe(reason));
    // Closing with input unread would reset the connection, and the peer might never see the error.
    this.socket.end();
    this.discardInput();
    setTimeout(() => this.socket.destroy(), LINGER).unref();
    this.wake();
  }

  /** Takes from the socket only what is asked for, so that TCP slows a peer that is ahead. */
  private async read(length: number): Promise<Buffer> {
    const pieces: Buffer[] = [];
    for (let needed = length; needed > 0; ) {
      this.requireOpen();
      const piece: Buffer | null = this.socket.read(Math.min(needed, this.socket.readableLength || 1));
      if (piece) {
        pieces.push(piece);
        needed -= piece.length;
      } else {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
      }
    }
    return Buffer.concat(pieces);
  }

  private discardInput(): void {
    while (this.socket.read() !== null);
  }
}
