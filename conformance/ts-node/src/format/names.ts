// The forms of names, and the rules of areas (identity.md).

import { list, text } from "./shape.js";

export const actor = text(1, 64, /^[^@\p{Cc}]+$/u);
export const session = text(1, 128, /^\P{Cc}+$/u);
export const nodeName = text(1, 32, /^[A-Za-z0-9][A-Za-z0-9._-]*$/);
export const kind = text(1, 64, /^[a-z][a-z0-9.-]*$/);
export const area = text(1, 128, /^[a-z0-9_-]+(\.[a-z0-9_-]+)*$/);
export const pattern = text(1, 128, /^[a-z0-9_.*-]+$/);
export const MAX_PATTERNS = 64;
export const patterns = list(pattern, 0, MAX_PATTERNS);

export const NETWORK_AREA = "sayso.net";

export function isLocal(area: string): boolean {
  return area === "local" || area.startsWith("local.");
}

/** Whether it has the form of a group's area on the wire, whoever follows that group. */
export const isGroupArea = text(38, 38, /^group\.[0-9a-f]{32}$/);

/** ID-5. Not a regular expression, which a peer's pattern of many stars could keep busy for hours. */
export function matches(pattern: string, area: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return pattern === area;
  if (!area.startsWith(first)) return false;
  let offset = first.length;
  for (const piece of middle) {
    const found = area.indexOf(piece, offset);
    if (found < 0) return false;
    offset = found + piece.length;
  }
  return area.length - last.length >= offset && area.endsWith(last);
}

/** Whether a link with these patterns carries the area. The special areas overrule them (ID-6). */
export function carries(patterns: string[], area: string): boolean {
  return area === NETWORK_AREA || (!isLocal(area) && patterns.some((each) => matches(each, area)));
}
