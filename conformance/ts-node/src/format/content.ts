// Bodies: salt, then content that the specification's own schema files describe.

import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { type Schema, Validator } from "@cfworker/json-schema";
import { ensure } from "../collections.js";
import type { Hex } from "./bytes.js";
import { encode, isMap, tryDecode, type Value, type ValueMap } from "./cbor.js";
import type { Citation } from "./citation.js";

export type Statement = {
  subject: string;
  predicate: string;
  value: Value;
  many?: boolean;
  from?: number;
  until?: number;
};

/** The fields that this node reads, for each schema that it uses. */
export type Contents = {
  observation: { statement: Statement; challenges?: Value; cites?: Value };
  annotations: { challenges?: Hex[]; cites?: Citation[] };
  proposal: { statement: Statement; evidence: Hex[] };
  retraction: { reason?: string };
  erasure: { targets: Hex[] };
  revocation: {
    node: Hex;
    key: Hex;
    number: number;
    set: Hex;
    part: number;
    parts: number;
    heads: Hex[];
    signature: Hex;
  };
  card: { counter: number; name: string; seal: Hex; transit: boolean; neighbours?: Hex[] };
  mail: { seal: Hex; sealed: string };
  letter: { text: string };
  receipt: { mail: Hex; outcome: "delivered" | "unreadable" };
  sealed: { epoch: Hex; sealed: string };
  "group-list": {
    counter: number;
    members: Record<Hex, number>;
    epoch: Hex;
    proof: Hex;
    invitations: Record<Hex, number>;
    removals: Hex[];
    undone: Hex[];
  };
  "group-removal": { node: Hex; heads: Hex[] };
  "group-request": { counter: number; invitation?: Hex; proof?: Hex; leave?: true };
  "group-keys": { epochs: Hex[]; sealed: Record<Hex, string> };
};

export const SPEC_FILES = new URL("../../../../spec/sayso_spec/", import.meta.url);
export const SALT_SIZE = 16;
const validators = new Map<string, Validator>();

function loadSchema(name: string): Schema {
  const schema = JSON.parse(readFileSync(new URL(`schemas/${name}.json`, SPEC_FILES), "utf8"));
  // Relative references need a base. It is only a name, and is never fetched.
  return { ...schema, $id: `https://sayso.invalid/${name}.json` };
}

export function meetsSchema<K extends keyof Contents>(name: K, value: unknown): value is Contents[K] {
  const validator = ensure(validators, name, () => {
    const made = new Validator(loadSchema(name), "2020-12");
    made.addSchema(loadSchema("statement"));
    return made;
  });
  return isMap(value) && validator.validate(value).valid;
}

function holdsBytes(value: Value | undefined): boolean {
  if (Buffer.isBuffer(value)) return true;
  return typeof value === "object" && value !== null && Object.values(value).some(holdsBytes);
}

/** The content of a body, if it is salt and content that meet the schema of `kind`. */
export function readContent<K extends keyof Contents>(kind: K, body: Buffer | null): Contents[K] | undefined {
  return body === null ? undefined : decodeContent(kind, body.subarray(SALT_SIZE));
}

/** The same for content with no salt, which is what a letter is. */
export function decodeContent<K extends keyof Contents>(kind: K, bytes: Buffer): Contents[K] | undefined {
  const content = tryDecode(bytes);
  return !holdsBytes(content) && meetsSchema(kind, content) ? content : undefined;
}

/** The salt is fresh each time, so that the hash confirms no guess at an erased text (EM-1). */
export function makeBody(content: ValueMap | ((salt: Buffer) => ValueMap)): Buffer {
  const salt = randomBytes(SALT_SIZE);
  return Buffer.concat([salt, encode(typeof content === "function" ? content(salt) : content)]);
}
