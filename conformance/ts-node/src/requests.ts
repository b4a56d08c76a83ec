// The operations of adapter.md that go to a running node: JSON in, checks, the act, JSON out.

import { X509Certificate } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { digestOf } from "./beliefs/fold.js";
import type { TrustScope } from "./beliefs/trust.js";
import { isMap } from "./format/cbor.js";
import { readNodeId, writeNodeId } from "./format/checked-text.js";
import { Fault } from "./format/fault.js";
import * as names from "./format/names.js";
import * as is from "./format/shape.js";
import { readTicket } from "./format/ticket.js";
import { readInvitation } from "./groups/invitation.js";
import { findIrregularities } from "./journal/streams.js";
import type { Request } from "./json-lines.js";
import type { Access } from "./link/links.js";
import { readProxy } from "./link/proxy.js";
import { describe } from "./log.js";
import type { SaysoNode, Settings } from "./node.js";
import * as operator from "./operator.js";
import { DAY, HOUR } from "./time.js";

type Operation = (node: SaysoNode, request: Request) => unknown;

const id = is.text(64, 64, /^[0-9a-f]+$/);
const flag = is.oneOf(true, false);

function field<T>(request: Request, name: string, shape: is.Shape<T>): T {
  const value = request[name];
  if (!shape(value)) throw new Fault("bad-request", `${name} is missing or malformed`);
  return value;
}

function optional<T>(request: Request, name: string, shape: is.Shape<T>): T | undefined {
  return request[name] === undefined || request[name] === null ? undefined : field(request, name, shape);
}

const nodeIn = (request: Request, name = "node") => readNodeId(field(request, name, is.text()));
const nameIn = (request: Request) => field(request, "name", is.text());

function accessIn(request: Request): Access {
  return { read: field(request, "read", names.patterns), write: field(request, "write", names.patterns) };
}

function scopeIn(request: Request): TrustScope {
  const actor = optional(request, "actor", names.actor);
  return { node: nodeIn(request), actor, pattern: field(request, "area", names.pattern) };
}

function expiryIn(request: Request, usualLife: number): number {
  return Math.min(Date.now() + (optional(request, "ttl", is.natural) ?? usualLife), Number.MAX_SAFE_INTEGER);
}

function readRoots(path: string): string {
  try {
    const pem = readFileSync(path, "utf8");
    // TLS would pass over a file with no certificate in silence.
    new X509Certificate(pem);
    return pem;
  } catch (error) {
    throw new Fault("bad-request", `roots is not a file of PEM certificates: ${describe(error)}`);
  }
}

export function settingsIn(request: Request): Settings {
  const proxy = optional(request, "proxy", is.text());
  const roots = optional(request, "roots", is.text());
  return {
    home: field(request, "home", is.text(1)),
    name: field(request, "name", names.nodeName),
    transit: field(request, "transit", flag),
    websocket: optional(request, "websocket", flag) ?? false,
    proxy: proxy === undefined ? undefined : readProxy(proxy),
    roots: roots === undefined ? undefined : readRoots(roots),
  };
}

const OPERATIONS: Record<string, Operation> = {
  async unpack(node, request) {
    const outcomes = await operator.unpack(node, readFileSync(field(request, "path", is.text(1))));
    return {
      stored: outcomes.filter(([outcome]) => outcome === "stored").length,
      duplicate: outcomes.filter(([outcome]) => outcome === "duplicate").length,
      refused: outcomes.flatMap(([, code]) => code ?? []),
    };
  },
  pack: (node, request) =>
    writeFileSync(field(request, "path", is.text(1)), operator.pack(node, Date.now()), { flush: true }),
  claim: (node, request) =>
    operator.claim(node, {
      area: field(request, "area", names.area),
      actor: field(request, "actor", names.actor),
      statement: field(request, "statement", isMap),
      withdraws: optional(request, "withdraws", is.list(id)),
    }),

  invite: (node, request) => ({ ticket: operator.invite(node, accessIn(request), expiryIn(request, HOUR)) }),
  async join({ network }, request) {
    const ticket = readTicket(field(request, "ticket", is.text()));
    return { node: writeNodeId(await network.join(ticket, accessIn(request))) };
  },
  link: (node, request) => operator.changeLink(node, nodeIn(request), accessIn(request)),
  unlink: (node, request) => operator.unlink(node, nodeIn(request)),
  erase: (node, request) => operator.erase(node, field(request, "ids", is.list(id, 1))),
  rotate: (node) => operator.rotate(node),

  send: async ({ outbox }, request) => ({
    id: await outbox.send({
      actor: field(request, "actor", names.actor),
      to: nodeIn(request, "to"),
      toActor: optional(request, "to_actor", names.actor),
      text: field(request, "text", is.text()),
      expires: expiryIn(request, DAY),
    }),
  }),
  inbox: ({ inbox }, request) => ({
    messages: inbox.messagesFor(field(request, "actor", names.actor)).map(({ emission, text, afterGap }) => ({
      id: emission.id,
      node: writeNodeId(emission.node),
      actor: emission.actor,
      text,
      after_gap: afterGap,
    })),
  }),
  outbox: ({ outbox }) => ({
    messages: outbox.list(Date.now()).map(({ emission, status }) => ({ id: emission.id, status })),
  }),

  trust: ({ reasoner }, request) =>
    reasoner.trust({
      ...scopeIn(request),
      weight: field(request, "weight", is.positive),
      voiceName: optional(request, "voice", is.text()),
      eachActor: optional(request, "each_actor", flag),
    }),
  block: ({ reasoner }, request) => reasoner.trust({ ...scopeIn(request), blocks: true }),
  untrust: ({ reasoner }, request) => reasoner.untrust(scopeIn(request)),
  decide: ({ reasoner }, request) =>
    reasoner.decide(field(request, "proposal", id), field(request, "verdict", is.oneOf("accept", "reject"))),
  verdicts: ({ reasoner }) => ({
    verdicts: reasoner
      .verdicts(Date.now())
      .map(({ proposal, verdict, rule }) => ({ proposal: proposal.emission.id, verdict, rule })),
  }),
  beliefs({ reasoner }) {
    const { beliefs, challenges } = reasoner.beliefs(Date.now());
    // `challenges` is not in adapter.md, so it stands apart from the fields that are.
    return { beliefs, digest: digestOf(beliefs), challenges };
  },

  host: ({ hub }, request) => ({
    ticket: hub.host(nameIn(request), field(request, "cap", is.positive), Date.now() + HOUR),
  }),
  found: async ({ keeper }, request) => ({
    area: await keeper.found(nameIn(request), readTicket(field(request, "ticket", is.text()))),
  }),
  "invite-member": async ({ keeper }, request) => ({
    invitation: await keeper.invite(nameIn(request), expiryIn(request, HOUR)),
  }),
  async follow({ follower }, request) {
    const invitation = readInvitation(field(request, "invitation", is.text()));
    return { area: await follower.join(invitation, optional(request, "review", flag)) };
  },
  approve: ({ follower }, request) => follower.approve(nameIn(request), nodeIn(request)),
  remove: ({ keeper }, request) =>
    keeper.remove(nameIn(request), nodeIn(request), optional(request, "drop", flag) ?? false),
  "leave-group": ({ follower }, request) => follower.leave(nameIn(request)),
  groups: ({ follower, rosters }) => ({
    groups: follower.groups.map((group) => ({
      name: group.name,
      area: group.area,
      keeper: writeNodeId(group.keeper),
      state: follower.stateOf(group),
      members: [...rosters.of(group).members.keys()].map(writeNodeId),
    })),
  }),

  // Not in adapter.md: this node's way of showing gaps and forks (EM-22).
  streams: ({ journal }) => ({
    irregularities: findIrregularities(journal.all()).map((each) => ({
      ...each,
      node: writeNodeId(each.node),
    })),
  }),
};

/** Resolves with the reply once the act is durable and in force. */
export async function perform(node: SaysoNode, request: Request): Promise<unknown> {
  const op = field(request, "op", is.text());
  if (!Object.hasOwn(OPERATIONS, op)) throw new Fault("unknown-op", `there is no operation ${op}`);
  // Before, to open the keys that have been acknowledged. After, to send keys ahead of a new card.
  await node.duties.catchUp();
  const reply = await OPERATIONS[op]?.(node, request);
  await node.duties.catchUp();
  node.settle();
  return reply ?? {};
}
