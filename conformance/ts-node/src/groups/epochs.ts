// Epochs: their names, a list's proof that it knows one, and their sealing to a member (GRP-14).

import { createHmac } from "node:crypto";
import { type Hex, hash, hex, unhex } from "../format/bytes.js";
import { encode } from "../format/cbor.js";
import { openWith, sealTo } from "../routing/seal.js";

export const EPOCH_SIZE = 32;

export function epochName(epoch: Buffer): Hex {
  return hex(hash(encode(["sayso/1 epoch", epoch])).subarray(0, 16));
}

export function listProof(epoch: Buffer, signingKey: Hex): Hex {
  return createHmac("sha256", epoch)
    .update(encode(["sayso/1 list", unhex(signingKey)]))
    .digest("hex");
}

const infoOf = (area: string) => hash(encode(["sayso/1 keys", area]));

/** Gives nothing for a `seal` that is no usable key, so that one bad card holds up nobody else. */
export function sealEpochs(epochs: Buffer[], area: string, seal: Hex): Promise<string | undefined> {
  return sealTo(seal, infoOf(area), Buffer.concat(epochs)).catch(() => undefined);
}

/** The keys in `sealed` that have the names given for their places. */
export async function openEpochs(
  sealed: string,
  names: Hex[],
  area: string,
  secret: Buffer,
): Promise<Buffer[]> {
  const joined = (await openWith(secret, infoOf(area), sealed)) ?? Buffer.alloc(0);
  return names.flatMap((name, index) => {
    const epoch = joined.subarray(index * EPOCH_SIZE, (index + 1) * EPOCH_SIZE);
    return epoch.length === EPOCH_SIZE && epochName(epoch) === name ? [epoch] : [];
  });
}
