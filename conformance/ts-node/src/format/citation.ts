// Whether the text that a note cites is still in a file (NOTE-3). The caller supplies the file's bytes.

import { type Hex, hash, hex } from "./bytes.js";

export type Citation = { repository: Hex[]; path: string; lines?: [number, number]; size: number; hash: Hex };

export function isPlain(path: string): boolean {
  return !/[\\:\0]/.test(path) && !path.split("/").some((part) => /^(\.{0,2}|\.git)$/i.test(part));
}

/** The rules that the schema leaves out. A citation that breaks one is ignored. */
export function isSound({ path, lines }: Citation): boolean {
  return isPlain(path) && (!lines || lines[0] <= lines[1]);
}

/** For a sound citation, and the bytes at its path in a working tree that has one of its marks. */
export function isUnchanged(citation: Citation, file: Buffer): boolean {
  const lines = linesIn(file);
  const count = citation.lines ? citation.lines[1] - citation.lines[0] + 1 : lines.length;
  const text = Buffer.from(lines.join(""), "latin1");
  const bounds = [0];
  for (const line of lines) bounds.push((bounds.at(-1) ?? 0) + line.length);
  // Sizes are compared first, so that few runs of a long file need to be hashed.
  return bounds.some(
    (start, index) =>
      bounds[index + count] === start + citation.size &&
      hex(hash(text.subarray(start, start + citation.size))) === citation.hash,
  );
}

/** Each line with its newline. Latin-1 has a character for every byte, so the file need not be UTF-8. */
function linesIn(file: Buffer): string[] {
  const pieces = file
    .toString("latin1")
    .replace(/^\xef\xbb\xbf/, "")
    .split("\n");
  if (pieces.at(-1) === "") pieces.pop();
  // Without the lookbehind, a long run of blanks within a line would take quadratic time.
  return pieces.map((piece) => `${piece.replace(/(?<![ \t\r])[ \t\r]+$/, "")}\n`);
}
