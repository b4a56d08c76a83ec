// The faults of mutants/*.json, each of which makes this node break one requirement.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** `file` is under src/, and `old` occurs in it exactly once. */
export type Edit = { file: string; old: string; new: string };
export type Mutant = { name: string; requirement: string; fault: string; edits: Edit[] };

export const PACKAGE = fileURLToPath(new URL("..", import.meta.url));

export function loadMutants(): Mutant[] {
  const folder = join(PACKAGE, "mutants");
  return readdirSync(folder)
    .filter((file) => file.endsWith(".json"))
    .flatMap((file) => JSON.parse(readFileSync(join(folder, file), "utf8")));
}

/** The new text of each file that the mutant changes. Throws if an edit does not fit. */
export function editedSources({ name, edits }: Pick<Mutant, "name" | "edits">): Map<string, string> {
  const sources = new Map<string, string>();
  for (const edit of edits) {
    const source = sources.get(edit.file) ?? readFileSync(join(PACKAGE, "src", edit.file), "utf8");
    const pieces = source.split(edit.old);
    if (pieces.length !== 2) {
      const count = pieces.length - 1;
      throw new Error(`${name}: src/${edit.file} has ${JSON.stringify(edit.old)} ${count} times, not once`);
    }
    sources.set(edit.file, pieces.join(edit.new));
  }
  return sources;
}
