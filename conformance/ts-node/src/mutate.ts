// `node dist/mutate.js FOLDER [NAME...]` builds mutants, each to be run as FOLDER/NAME/dist/adapter.js.

import { cpSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { SPEC_FILES } from "./format/content.js";
import { describe } from "./log.js";
import { editedSources, loadMutants, type Mutant, PACKAGE } from "./mutants.js";

/** The node finds the schemas by a relative path, so each copy lies as deep as the original does. */
const NEST = join("conformance", "ts-node");

function choose(names: string[]): Mutant[] {
  const all = loadMutants();
  const unknown = names.filter((name) => !all.some((mutant) => mutant.name === name));
  if (unknown.length > 0) throw new Error(`there is no mutant named ${unknown.join(" or ")}`);
  return all.filter(({ name }) => names.length === 0 || names.includes(name));
}

function transpile(name: string, fileName: string, source: string): string {
  const { outputText, diagnostics: [problem] = [] } = ts.transpileModule(source, {
    fileName,
    reportDiagnostics: true,
    compilerOptions: {
      target: ts.ScriptTarget.ES2023,
      module: ts.ModuleKind.ESNext,
      verbatimModuleSyntax: true,
    },
  });
  if (!problem) return outputText;
  throw new Error(`${name}: src/${fileName}: ${ts.flattenDiagnosticMessageText(problem.messageText, " ")}`);
}

function build(folder: string, mutant: Mutant): void {
  const scripts = [...editedSources(mutant)].map(([file, source]) => ({
    file: file.replace(/\.ts$/, ".js"),
    text: transpile(mutant.name, file, source),
  }));
  const root = join(folder, mutant.name);
  const copy = join(root, NEST);
  rmSync(root, { recursive: true, force: true });
  cpSync(join(PACKAGE, "dist"), join(copy, "dist"), {
    recursive: true,
    filter: (path) => path !== join(PACKAGE, "dist", "test"),
  });
  for (const { file, text } of scripts) writeFileSync(join(copy, "dist", file), text);
  cpSync(join(PACKAGE, "package.json"), join(copy, "package.json"));
  symlinkSync(join(PACKAGE, "node_modules"), join(copy, "node_modules"));
  mkdirSync(join(root, "spec"));
  symlinkSync(fileURLToPath(SPEC_FILES), join(root, "spec", "sayso_spec"));
  symlinkSync(join(NEST, "dist"), join(root, "dist"));
}

try {
  const [folder, ...names] = process.argv.slice(2);
  if (!folder || folder.startsWith("-")) throw new Error("usage: node dist/mutate.js FOLDER [NAME...]");
  for (const mutant of choose(names)) build(folder, mutant);
} catch (error) {
  process.stderr.write(`mutate: ${describe(error)}\n`);
  process.exitCode = 1;
}
