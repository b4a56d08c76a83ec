// The fixed COSE_Sign1 layout, and the fields of its payload (emissions.md).

import { unhex } from "./bytes.js";
import { decode, encode, isMap, Reader } from "./cbor.js";
import { Fault } from "./fault.js";
import * as names from "./names.js";
import * as is from "./shape.js";
import type { KeyPair, Labelled } from "./signature.js";

const OPENING = unhex("d2845826");
const PROTECTED_START = unhex("a20132045820");
const EMPTY_MAP = unhex("a0");
const SIGNATURE_HEAD = unhex("5840");

const payloadShape = is.map(
  {
    v: is.oneOf(1),
    kind: names.kind,
    node: is.bytes32,
    grant: is.grant,
    actor: names.actor,
    stream: is.bytes16,
    seq: is.positive,
    time: is.natural,
    body: is.bytes32,
  },
  {
    session: names.session,
    prev: is.bytes32,
    expires: is.natural,
    area: names.area,
    to: is.bytes32,
    to_actor: names.actor,
    withdraws: is.list(is.bytes32, 1, 256),
  },
);

export type Payload = is.Shaped<typeof payloadShape>;
export type Envelope = { key: Buffer; payload: Payload; signed: Labelled; signature: Buffer };

const badEnvelope = (text: string) => new Fault("bad-envelope", text);

function toBeSigned(key: Buffer, payload: Buffer): Labelled {
  return ["Signature1", Buffer.concat([PROTECTED_START, key]), Buffer.alloc(0), payload];
}

export function writeEnvelope(signer: KeyPair, fields: Payload): Buffer {
  const key = signer.publicKey;
  const payload = encode(fields);
  const signature = signer.sign(toBeSigned(key, payload));
  return Buffer.concat([OPENING, PROTECTED_START, key, EMPTY_MAP, encode(payload), encode(signature)]);
}

/** Checks the form of an envelope (EM-3 to EM-6), but not its signatures. */
export function readEnvelope(bytes: Buffer): Envelope {
  const reader = new Reader(bytes);
  const expect = (fixed: Buffer) => {
    for (const byte of fixed) {
      if (reader.take(1)[0] !== byte) throw badEnvelope("this is not the layout of an envelope");
    }
  };
  expect(OPENING);
  expect(PROTECTED_START);
  const key = reader.take(32);
  expect(EMPTY_MAP);
  const payload = reader.byteString();
  if (!payload) throw badEnvelope("the payload is not a definite byte string");
  expect(SIGNATURE_HEAD);
  const signature = reader.take(64);
  if (!reader.atEnd) throw new Fault("non-canonical", "bytes follow the signature");
  return { key, payload: readPayload(payload), signed: toBeSigned(key, payload), signature };
}

function readPayload(bytes: Buffer): Payload {
  const payload = decode(bytes);
  if (isMap(payload) && Number.isSafeInteger(payload.v) && payload.v !== 1) {
    throw new Fault("unsupported-version", `version ${payload.v} is not supported`);
  }
  if (!payloadShape(payload)) throw badEnvelope("a field is missing or malformed");
  const has = (field: keyof Payload) => payload[field] !== undefined;
  if (has("prev") !== payload.seq > 1) throw badEnvelope("prev belongs with a seq above 1, and only there");
  if (has("area") === has("to")) throw badEnvelope("exactly one of area and to is needed");
  if (has("to") && !has("expires")) throw badEnvelope("to needs expires");
  if (has("to_actor") && !has("to")) throw badEnvelope("to_actor needs to");
  if (!suitsKind(payload)) throw badEnvelope(`the destination or expiry is wrong for ${payload.kind}`);
  return payload;
}

/** The table of kinds (EM-6). */
export function suitsKind({ kind, area, expires }: Pick<Payload, "kind" | "area" | "expires">): boolean {
  switch (kind) {
    case "observation":
    case "proposal":
    case "retraction":
    case "adjudication":
    case "erasure":
      return area !== undefined && area !== names.NETWORK_AREA && expires === undefined;
    case "revocation":
    case "card":
      return area === names.NETWORK_AREA && expires === undefined;
    case "mail":
    case "receipt":
      return area === undefined;
    default:
      return area !== names.NETWORK_AREA;
  }
}
