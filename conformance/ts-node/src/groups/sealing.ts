// Sealing an emission under an epoch, and opening it (GRP-8, GRP-10, GRP-11).

import { createCipheriv, createDecipheriv, hkdfSync } from "node:crypto";
import { type Hex, readBase64url, unhex } from "../format/bytes.js";
import { encode, type ValueMap } from "../format/cbor.js";
import { type Contents, SALT_SIZE } from "../format/content.js";
import { contentOf, type Emission, isControl, isRecord } from "../format/emission.js";
import { suitsKind } from "../format/envelope.js";
import * as names from "../format/names.js";
import type { Place } from "../journal/author.js";
import { epochName } from "./epochs.js";
import { groupNameOf } from "./names.js";

export type Inner = { area: string; kind: string; content: ValueMap };

const CIPHER = "aes-256-gcm";
/** Each body has a key of its own, so the nonce need not vary. */
const NONCE = Buffer.alloc(12);
const TAG_SIZE = 16;

function keyFor(epoch: Buffer, salt: Buffer, { node, actor, area, stream, seq }: Place): Buffer {
  const info = encode(["sayso/1 sealed", unhex(node), actor, area ?? null, unhex(stream), seq]);
  return Buffer.from(hkdfSync("sha256", epoch, salt, info, 32));
}

export function seal(inner: Inner, epoch: Buffer, salt: Buffer, place: Place): Contents["sealed"] {
  const cipher = createCipheriv(CIPHER, keyFor(epoch, salt, place), NONCE);
  const plaintext = Buffer.concat([Buffer.from(`${inner.area} ${inner.kind} `), encode(inner.content)]);
  const sealed = Buffer.concat([cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
  return { epoch: epochName(epoch), sealed: sealed.toString("base64url") };
}

/** The emission with its inner area, kind and content, or nothing if it stays unopened. The content may be bad. */
export function open(
  emission: Emission,
  group: string,
  epochs: ReadonlyMap<Hex, Buffer>,
): Emission | undefined {
  const outer = contentOf(emission, "sealed");
  const epoch = outer && epochs.get(outer.epoch);
  const sealed = outer && readBase64url(outer.sealed);
  if (!emission.body || !epoch || !sealed) return undefined;
  const salt = emission.body.subarray(0, SALT_SIZE);
  const plaintext = decrypt(keyFor(epoch, salt, emission), sealed);
  // Latin-1 has a character for every byte, so the heading's length is also its size.
  const [heading, area, kind] = /^([^ ]+) ([^ ]+) /.exec(plaintext?.toString("latin1") ?? "") ?? [];
  if (!plaintext || !heading || !names.area(area) || !names.kind(kind)) return undefined;

  const content = plaintext.subarray(heading.length);
  const inner = { ...emission, area, kind, body: Buffer.concat([salt, content]) };
  const mayBeSealed = kind !== "sealed" && !isRecord(inner) && suitsKind(inner) && !isControl(inner);
  return mayBeSealed && groupNameOf(area) === group ? inner : undefined;
}

function decrypt(key: Buffer, sealed: Buffer): Buffer | undefined {
  const decipher = createDecipheriv(CIPHER, key, NONCE, { authTagLength: TAG_SIZE });
  try {
    decipher.setAuthTag(sealed.subarray(-TAG_SIZE));
    return Buffer.concat([decipher.update(sealed.subarray(0, -TAG_SIZE)), decipher.final()]);
  } catch {
    return undefined;
  }
}
