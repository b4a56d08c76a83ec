// The vectors, and real nodes, each behind its own adapter process and in a folder of its own.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { unhex } from "../format/bytes.js";
import { SPEC_FILES } from "../format/content.js";
import type { Item } from "../format/shape.js";
import { linesOf } from "../json-lines.js";

// biome-ignore lint/suspicious/noExplicitAny: the tests assert on JSON as it comes.
export type Json = any;

export const EVERYTHING = { read: ["*"], write: ["*"] };
const ADAPTER = fileURLToPath(new URL("../adapter.js", import.meta.url));

export const load = (name: string): Json =>
  JSON.parse(readFileSync(new URL(`vectors/${name}.json`, SPEC_FILES), "utf8"));
/** Decoded maps have no prototype, and those from JSON have one. */
export const plain = (value: unknown): Json => JSON.parse(JSON.stringify(value));

/** The cases of a list, which must have some: a renamed field must not pass as an empty loop. */
export function each(cases: Json[]): Json[] {
  assert.ok(cases.length > 0);
  return cases;
}

export function itemIn({ envelope, body, body_zeros = 0 }: Json): Item {
  return [unhex(envelope), body === null ? null : Buffer.concat([unhex(body), Buffer.alloc(body_zeros)])];
}

export function scratchFolder(t: TestContext): string {
  const folder = mkdtempSync(join(tmpdir(), "sayso-"));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export class Driven {
  readonly adapter = spawn(process.execPath, [ADAPTER], { cwd: tmpdir(), stdio: ["pipe", "pipe", "ignore"] });
  readonly home: string;
  id = "";
  endpoint = "";
  private readonly replies = linesOf(this.adapter.stdout);

  constructor(
    t: TestContext,
    private readonly transit = false,
  ) {
    const exited = once(this.adapter, "exit");
    t.after(async () => {
      this.adapter.stdin.end();
      await exited;
    });
    this.home = scratchFolder(t);
  }

  async start(settings: object = {}): Promise<this> {
    const reply = await this.do("start", {
      home: this.home,
      name: "subject",
      transit: this.transit,
      ...settings,
    });
    this.id = reply.node;
    this.endpoint = reply.endpoint;
    return this;
  }

  try(op: string, request: object = {}): Promise<Json> {
    return this.tryLine(JSON.stringify({ op, ...request }));
  }

  async tryLine(line: string): Promise<Json> {
    this.adapter.stdin.write(`${line}\n`);
    return JSON.parse((await this.replies.next()).value ?? "null");
  }

  async do(op: string, request: object = {}): Promise<Json> {
    const reply = await this.try(op, request);
    assert.equal(reply.error, undefined, reply.text);
    return reply;
  }

  async join(inviter: Driven, access = EVERYTHING): Promise<void> {
    await this.do("join", { ...(await inviter.do("invite", access)), ...EVERYTHING });
  }

  claim(area: string, subject: string, value: unknown): Promise<Json> {
    return this.do("claim", { area, actor: "ada", statement: { subject, predicate: "is", value } });
  }

  async values(): Promise<unknown[]> {
    return (await this.do("beliefs")).beliefs.map((belief: Json) => belief.value);
  }
}

/** Repeats the assertions until they hold, for five seconds at most. */
export async function eventually<T>(check: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + 5000; ; await sleep(25)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
