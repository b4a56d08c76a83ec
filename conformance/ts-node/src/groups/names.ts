// A group's name, and the areas that follow from it (GRP-1).

import { type Hex, hash, hex, unhex } from "../format/bytes.js";
import { encode } from "../format/cbor.js";
import { Fault } from "../format/fault.js";
import * as is from "../format/shape.js";

const RESERVED = ["general", "group", "local", "project", "sayso"];
const hasForm = is.text(1, 32, /^[a-z0-9_-]+$/);

export const isGroupName = (value: unknown): value is string => hasForm(value) && !RESERVED.includes(value);

export function requireGroupName(name: string): void {
  if (isGroupName(name)) return;
  throw new Fault("bad-group", `a name is 1 to 32 of a-z, 0-9, _ and -, and none of ${RESERVED.join(", ")}`);
}

export function groupArea(founder: Hex, name: string): string {
  requireGroupName(name);
  return `group.${hex(hash(encode(["sayso/1 group", unhex(founder), name])).subarray(0, 16))}`;
}

/** The name of the group that would have this among its inner areas. */
export const groupNameOf = (area: string): string => area.split(".")[0] ?? "";
