// The adapter of adapter.md. It runs main.ts as a process of its own, and relays requests to it.

import { fork } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { Fault } from "./format/fault.js";
import { answerLines, linesOf } from "./json-lines.js";

class NodeProcess {
  private readonly child = fork(new URL("./main.js", import.meta.url), {
    stdio: ["pipe", "pipe", "inherit", "ipc"],
  });
  private readonly exited = once(this.child, "exit");
  private readonly replies = linesOf(this.child.stdout as Readable);

  constructor() {
    // A node that has died shows as a missing reply.
    this.child.stdin?.on("error", () => {});
  }

  async ask(request: object): Promise<object> {
    this.child.stdin?.write(`${JSON.stringify(request)}\n`);
    const { value: line } = await this.replies.next();
    if (line === undefined) throw new Fault("not-running", "the node has exited");
    return JSON.parse(line);
  }

  async end(signal: "SIGTERM" | "SIGKILL"): Promise<void> {
    this.child.kill(signal);
    await this.exited;
  }
}

let running: NodeProcess | undefined;

async function end(signal: "SIGTERM" | "SIGKILL"): Promise<object> {
  await running?.end(signal);
  running = undefined;
  return {};
}

async function start(request: object): Promise<object> {
  if (running) throw new Fault("running", "a node is running already");
  running = new NodeProcess();
  const reply = await running.ask(request).catch(() => ({ error: "failed", text: "the node did not start" }));
  if ("error" in reply) await end("SIGKILL");
  return reply;
}

await answerLines(async (request) => {
  switch (request.op) {
    case "describe":
      return {
        name: "sayso-ts-node",
        profiles: ["format", "link", "websocket", "routing", "beliefs", "groups"],
      };
    case "start":
      return start(request);
    case "stop":
      return end("SIGTERM");
    case "kill":
      return end("SIGKILL");
    default:
      if (!running) throw new Fault("not-running", "no node is running");
      return running.ask(request);
  }
});
await end("SIGTERM");
