import { createHash } from "node:crypto";

/** Ids and keys are held as lower-case hex, which compares with `===`, sorts bytewise and keys a Map. */
export type Hex = string;

export const hex = (bytes: Buffer): Hex => bytes.toString("hex");
export const unhex = (text: Hex): Buffer => Buffer.from(text, "hex");

/** Gives nothing for padding, spare bits or stray characters, all of which Node's decoder lets pass. */
export function readBase64url(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, "base64url");
  return bytes.toString("base64url") === text ? bytes : undefined;
}

export function hash(...parts: Buffer[]): Buffer {
  const state = createHash("sha256");
  for (const part of parts) state.update(part);
  return state.digest();
}

/** Bytewise order of texts. JavaScript's own `<` compares UTF-16, which differs above U+FFFF. */
export function compareTexts(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}
