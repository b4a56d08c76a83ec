// An emission, and the checks of admission that need nothing but the item and a clock.

import { SKEW_MARGIN } from "../time.js";
import { type Hex, hash, hex } from "./bytes.js";
import { type Contents, readContent } from "./content.js";
import { type Envelope, readEnvelope } from "./envelope.js";
import { Fault } from "./fault.js";
import { isLocal } from "./names.js";
import { isSoundPart } from "./revocation.js";
import type { Item } from "./shape.js";
import { isGranted, verifies } from "./signature.js";

const MAX_ITEM_SIZE = 65_536;
const CONTROL_KINDS = ["erasure", "revocation", "card", "receipt"] as const;
export const RECORD_KINDS = ["group-list", "group-removal", "group-request", "group-keys"] as const;

export type Emission = {
  readonly id: Hex;
  /** The exact bytes that were received (EM-15). */
  readonly envelope: Buffer;
  body: Buffer | null;
  readonly kind: string;
  readonly node: Hex;
  readonly key: Hex;
  readonly generation: number;
  readonly actor: string;
  readonly stream: Hex;
  readonly seq: number;
  readonly prev?: Hex;
  readonly time: number;
  readonly expires?: number;
  readonly area?: string;
  readonly to?: Hex;
  readonly toActor?: string;
  readonly withdraws: Hex[];
};

function assemble([envelope, body]: Item, { key, payload }: Envelope): Emission {
  return {
    id: hex(hash(envelope)),
    // Copies, because a slice would keep its whole frame or packet in memory.
    envelope: Buffer.from(envelope),
    body: body && Buffer.from(body),
    kind: payload.kind,
    node: hex(payload.node),
    key: hex(key),
    generation: payload.grant[0],
    actor: payload.actor,
    stream: hex(payload.stream),
    seq: payload.seq,
    prev: payload.prev && hex(payload.prev),
    time: payload.time,
    expires: payload.expires,
    area: payload.area,
    to: payload.to && hex(payload.to),
    toActor: payload.to_actor,
    withdraws: payload.withdraws?.map(hex) ?? [],
  };
}

/** Reads an item from this node's own store, where it was put after being checked. */
export function restoreItem(item: Item): Emission {
  return assemble(item, readEnvelope(item[0]));
}

/** EM-2 to EM-11, and REV-1. */
export function checkItem(item: Item): Emission {
  const [bytes, body] = item;
  if (bytes.length + (body?.length ?? 0) > MAX_ITEM_SIZE) {
    throw new Fault("too-large", `envelope and body exceed ${MAX_ITEM_SIZE} bytes`);
  }
  const envelope = readEnvelope(bytes);
  const { key, payload, signed, signature } = envelope;
  if (!isGranted(payload.node, key, payload.grant))
    throw new Fault("bad-grant", "the root did not grant this key");
  if (!verifies(key, signed, signature))
    throw new Fault("bad-signature", "the key did not sign this envelope");
  if (body && !hash(body).equals(payload.body)) throw new Fault("body-mismatch", "this body was not signed");

  const emission = assemble(item, envelope);
  if (isControl(emission) && !readContent(emission.kind, body))
    throw new Fault("bad-body", `this is not the body of a ${emission.kind}`);
  const part = contentOf(emission, "revocation");
  if (part && !isSoundPart(part)) throw new Fault("bad-revocation", "the root did not sign such a part");
  return emission;
}

/** The checks for an item that comes from outside, by link or packet (ID-7, EM-23). */
export function checkArrival(item: Item, now: number): Emission {
  const emission = checkItem(item);
  if (emission.area && isLocal(emission.area))
    throw new Fault("local-area", "this area never leaves its node");
  if (isExpired(emission, now)) throw new Fault("expired", "the emission has expired");
  return emission;
}

/** The content, if the emission is of this kind and its body is at hand and well formed. */
export function contentOf<K extends keyof Contents>(emission: Emission, kind: K): Contents[K] | undefined {
  return emission.kind === kind ? readContent(kind, emission.body) : undefined;
}

export function isControl(
  emission: Emission,
): emission is Emission & { kind: (typeof CONTROL_KINDS)[number] } {
  return CONTROL_KINDS.some((kind) => kind === emission.kind);
}

/** Whether it is of a kind in which a group keeps its affairs. */
export function isRecord(emission: Emission): boolean {
  return RECORD_KINDS.some((kind) => kind === emission.kind);
}

/** ERA-4, GRP-4. */
export function isErasable(emission: Emission): boolean {
  return !isRecord(emission) && !isControl(emission);
}

export function isExpired(emission: Emission, now: number): boolean {
  return emission.expires !== undefined && now > emission.expires + SKEW_MARGIN;
}

/** A stream is identified by its node and signing key as well as by its random id. */
export function streamOf({ node, key, stream }: Emission): string {
  return node + key + stream;
}

export function itemOf({ envelope, body }: Emission): Item {
  return [envelope, body];
}
