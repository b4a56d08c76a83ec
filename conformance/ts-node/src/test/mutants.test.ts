// The planted faults still fit the source, and the tool builds a node that runs from anywhere.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { editedSources, loadMutants, PACKAGE } from "../mutants.js";
import { each, scratchFolder } from "./harness.js";

const run = (script: string, args: string[], input = "") =>
  spawnSync(process.execPath, [script, ...args], { input, encoding: "utf8" });

test("every mutant has a name of its own, and edits that fit", () => {
  const mutants = loadMutants();
  assert.equal(new Set(mutants.map(({ name }) => name)).size, mutants.length);
  for (const mutant of each(mutants)) {
    assert.match(mutant.name, /^[a-z0-9]+(-[a-z0-9]+)*$/);
    assert.match(mutant.requirement, /^[A-Z]+-\d+$/);
    assert.ok(editedSources(mutant).size > 0, mutant.name);
  }
});

test("an edit that fits nowhere, or in several places, is refused", () => {
  for (const old of ["no such text", "export"]) {
    const edits = [{ file: "time.ts", old, new: "" }];
    assert.throws(() => editedSources({ name: "misfit", edits }), /misfit: src\/time\.ts .* not once/);
  }
});

test("a mutant runs in any folder with its fault, and an unknown name is refused", (t) => {
  const folder = scratchFolder(t);
  const mutate = (name: string) => run(join(PACKAGE, "dist", "mutate.js"), [folder, name]);
  const unknown = mutate("nobody");
  assert.deepEqual([unknown.status, unknown.stderr], [1, "mutate: there is no mutant named nobody\n"]);

  const name = "falsy-value-believed-as-null";
  assert.equal(mutate(name).status, 0);
  const requests = [
    { op: "start", home: join(folder, "home"), name: "subject", transit: false },
    { op: "claim", area: "ops", actor: "ada", statement: { subject: "s", predicate: "p", value: 0 } },
    { op: "beliefs" },
  ];
  const input = requests.map((request) => JSON.stringify(request)).join("\n");
  const replies = run(join(folder, name, "dist", "adapter.js"), [], input).stdout.split("\n");
  assert.equal(JSON.parse(replies[2] ?? "").beliefs[0].value, null);
});
