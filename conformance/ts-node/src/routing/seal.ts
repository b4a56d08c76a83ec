// Sealing and opening with HPKE: letters (MAIL-9), and any other bytes in the same layout.

import { type Hex, hash, readBase64url, unhex } from "../format/bytes.js";
import { encode } from "../format/cbor.js";
import { type Contents, decodeContent } from "../format/content.js";

/** From the envelope. It is bound into the seal, so that nobody can sign another's letter as their own. */
export type Addressing = { node: Hex; actor: string; to: Hex; toActor?: string };

const ENCAPSULATED_KEY_SIZE = 32;

/** Loaded on first use, as many runs of a node never see mail. */
async function loadSuite() {
  const { CipherSuite, DhkemX25519HkdfSha256, HkdfSha256, Aes128Gcm } = await import("@hpke/core");
  return new CipherSuite({ kem: new DhkemX25519HkdfSha256(), kdf: new HkdfSha256(), aead: new Aes128Gcm() });
}

const toArrayBuffer = (bytes: Buffer): ArrayBuffer => new Uint8Array(bytes).buffer;

export async function sealTo(seal: Hex, info: Buffer, plaintext: Buffer): Promise<string> {
  const suite = await loadSuite();
  const recipientPublicKey = await suite.kem.deserializePublicKey(toArrayBuffer(unhex(seal)));
  const { enc, ct } = await suite.seal(
    { recipientPublicKey, info: toArrayBuffer(info) },
    toArrayBuffer(plaintext),
  );
  return Buffer.concat([Buffer.from(enc), Buffer.from(ct)]).toString("base64url");
}

export async function openWith(secret: Buffer, info: Buffer, sealed: string): Promise<Buffer | undefined> {
  const bytes = readBase64url(sealed);
  if (!bytes) return undefined;
  const suite = await loadSuite();
  const recipientKey = await suite.kem.deserializePrivateKey(toArrayBuffer(secret));
  const enc = toArrayBuffer(bytes.subarray(0, ENCAPSULATED_KEY_SIZE));
  const ciphertext = toArrayBuffer(bytes.subarray(ENCAPSULATED_KEY_SIZE));
  const plaintext = await suite
    .open({ recipientKey, enc, info: toArrayBuffer(info) }, ciphertext)
    .catch(() => {});
  return plaintext ? Buffer.from(plaintext) : undefined;
}

function infoOf({ node, actor, to, toActor }: Addressing): Buffer {
  return hash(encode(["sayso/1 mail", unhex(node), actor, unhex(to), toActor ?? null]));
}

export async function sealLetter(text: string, addressing: Addressing, seal: Hex): Promise<Contents["mail"]> {
  return { seal, sealed: await sealTo(seal, infoOf(addressing), encode({ text })) };
}

/** The letter's text, or nothing if it is unreadable. */
export async function openLetter(
  sealed: string,
  addressing: Addressing,
  secret: Buffer,
): Promise<string | undefined> {
  const plaintext = await openWith(secret, infoOf(addressing), sealed);
  return plaintext && decodeContent("letter", plaintext)?.text;
}
