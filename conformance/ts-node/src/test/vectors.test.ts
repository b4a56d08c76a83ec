// The specification's vectors, for every profile that this node has but `groups` and `websocket`.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { digestOf } from "../beliefs/fold.js";
import { annotationsOf } from "../beliefs/notes.js";
import { Reasoner } from "../beliefs/reasoner.js";
import { compareTexts, hex, unhex } from "../format/bytes.js";
import { decode, encode } from "../format/cbor.js";
import { readNodeId, writeNodeId } from "../format/checked-text.js";
import { isPlain, isUnchanged } from "../format/citation.js";
import { makeBody, readContent } from "../format/content.js";
import { checkArrival, checkItem, contentOf } from "../format/emission.js";
import { outcomeOf } from "../format/fault.js";
import * as names from "../format/names.js";
import { readPacket } from "../format/packet.js";
import { markOf } from "../format/revocation.js";
import type { Shape } from "../format/shape.js";
import { importSecret, KeyPair, makeGrant, rawPublicKey, verifiesBytes } from "../format/signature.js";
import { readTicket, writeTicket } from "../format/ticket.js";
import { Journal } from "../journal/journal.js";
import { Standing } from "../journal/standing.js";
import { Store } from "../journal/store.js";
import { LENGTH_SIZE, readFrame, writeFrame } from "../link/frames.js";
import { transcript } from "../link/handshake.js";
import { openLetter } from "../routing/seal.js";
import { each, itemIn, type Json, load, plain, scratchFolder } from "./harness.js";

function emptyNode(t: TestContext) {
  const store = new Store(scratchFolder(t));
  t.after(() => store.close());
  const standing = new Standing();
  const journal = new Journal(store, standing);
  return { standing, journal, reasoner: new Reasoner(store, journal, standing) };
}

function reasonerAfter(t: TestContext, trust: Json[], items: Json[]): Reasoner {
  const { journal, reasoner } = emptyNode(t);
  for (const { node, actor, area, weight, block, voice, each_actor } of trust) {
    const scope = { node: readNodeId(node), actor, pattern: area };
    reasoner.trust({ ...scope, blocks: block, weight, voiceName: voice, eachActor: each_actor });
  }
  for (const item of items) journal.add(checkItem(itemIn(item)));
  return reasoner;
}

test("keys", () => {
  for (const { root_seed, key_seed, node, text, key, generation, signature } of each(load("keys").nodes)) {
    const root = new KeyPair(unhex(root_seed));
    const signer = new KeyPair(unhex(key_seed)).publicKey;
    assert.deepEqual([hex(root.publicKey), writeNodeId(node), hex(signer)], [node, text, key]);
    assert.equal(hex(makeGrant(root, signer, generation)[1]), signature);
  }
});

test("encoding", () => {
  const { valid, bytes, invalid } = load("encoding");
  for (const { name, encoded, value } of each(valid)) {
    assert.equal(hex(encode(value)), encoded, name);
    assert.deepEqual(plain(decode(unhex(encoded))), plain(value), name);
  }
  for (const { encoded, bytes: raw } of each(bytes)) {
    assert.deepEqual([hex(encode(unhex(raw))), decode(unhex(encoded))], [encoded, unhex(raw)]);
  }
  for (const { name, encoded, code } of each(invalid))
    assert.throws(() => decode(unhex(encoded)), { code }, name);
});

test("signatures", () => {
  for (const { name, key, message, signature, valid } of each(load("signatures").cases)) {
    assert.equal(verifiesBytes(unhex(key), unhex(message), unhex(signature)), valid, name);
  }
});

test("identity", () => {
  const { node_ids, tickets, names: forms, patterns } = load("identity");
  for (const { text, node } of each(node_ids.valid)) assert.equal(readNodeId(text), node);
  for (const { name, text } of each(node_ids.invalid)) assert.throws(() => readNodeId(text), /node id/, name);

  for (const [index, { text, node, endpoints, secret, expires }] of each(tickets.valid).entries()) {
    const ticket = { node: unhex(node), endpoints, secret: unhex(secret), expires };
    const read = readTicket(text);
    assert.deepEqual([read.node, read.endpoints, read.secret, read.expires], Object.values(ticket));
    if (index < 2) assert.equal(writeTicket(ticket), text);
  }
  for (const { name, text, code } of each(tickets.invalid))
    assert.throws(() => readTicket(text), { code }, name);

  const { actor, session, nodeName, kind, area, pattern } = names;
  const shapes: Record<string, Shape<string>> = {
    actor,
    session,
    "node name": nodeName,
    kind,
    area,
    pattern,
  };
  for (const [form, is] of Object.entries(shapes)) {
    assert.deepEqual(each(forms[form].valid).filter(is), forms[form].valid);
    assert.deepEqual(each(forms[form].invalid).filter(is), []);
  }
  for (const { pattern, area, matches } of each(patterns))
    assert.equal(names.matches(pattern, area), matches);
});

test("emissions", () => {
  const { now, valid, not_live, invalid } = load("emissions");
  for (const item of each(valid)) assert.equal(checkArrival(itemIn(item), now).id, item.id, item.name);
  for (const item of each(not_live)) {
    const emission = checkArrival(itemIn(item), now);
    assert.equal(contentOf(emission, "observation") ?? contentOf(emission, "proposal"), undefined, item.name);
  }
  for (const item of each(invalid)) {
    assert.throws(() => checkArrival(itemIn(item), now), { code: item.code }, item.name);
  }
});

test("packets", async (t) => {
  const { readable, unreadable } = load("packets");
  for (const { name, packet, stored, refused } of each(readable)) {
    const { journal } = emptyNode(t);
    const { items, damage } = readPacket(unhex(packet));
    const outcomes = await Promise.all(items.map((item) => outcomeOf(() => journal.add(checkItem(item)))));
    const codes = [...outcomes.map(([, code]) => code), damage?.code].filter(Boolean);
    assert.deepEqual([journal.all().map(({ id }) => id), codes], [stored, refused], name);
  }
  for (const { name, packet, code } of each(unreadable))
    assert.throws(() => readPacket(unhex(packet)), { code }, name);
});

test("handshake", () => {
  const vector = load("handshake");
  for (const { type, bytes } of each(vector.frames)) {
    const frame = readFrame(unhex(bytes).subarray(LENGTH_SIZE));
    assert.deepEqual([frame?.type, frame && hex(writeFrame(frame))], [type, bytes]);
  }
  const [dialler, listener] = vector.frames.map(({ bytes }: Json) =>
    readFrame(unhex(bytes).subarray(LENGTH_SIZE)),
  );
  const meeting = { dialler, listener, certificateHash: unhex(vector.certificate_hash) };
  for (const role of ["dialler", "listener"] as const) {
    assert.equal(hex(encode(transcript(role, meeting))), vector[role].signed);
  }
});

test("mail", async () => {
  const { secret, seal, cases } = load("mail");
  assert.equal(hex(rawPublicKey(importSecret("x25519", unhex(secret)))), seal);
  for (const item of each(cases)) {
    const emission = checkItem(itemIn(item));
    const mail = contentOf(emission, "mail");
    const addressing = { ...emission, to: emission.to ?? "" };
    const text = mail && mail.seal === seal ? await openLetter(mail.sealed, addressing, unhex(secret)) : null;
    assert.equal(text ?? null, item.text, item.name);
  }
});

test("revocation", (t) => {
  const { heads, parts, emissions } = load("revocation");
  for (const { id, mark } of each(heads)) assert.equal(markOf(id), mark);
  const { journal, standing } = emptyNode(t);
  const held = each(emissions).map((item) => checkItem(itemIn(item)));
  for (const emission of held) journal.add(emission);
  for (const part of each(parts)) {
    assert.ok(held.every((emission) => standing.has(emission)));
    journal.add(checkItem(itemIn(part)));
  }
  for (const [index, emission] of held.entries()) {
    assert.equal(standing.has(emission), emissions[index].standing, emissions[index].name);
  }
});

test("beliefs, in both orders of arrival", (t) => {
  const { now, histories } = load("beliefs");
  for (const { name, trust, items, verdicts, beliefs, digest } of each(histories)) {
    for (const order of [items, items.toReversed()]) {
      const reasoner = reasonerAfter(t, trust, order);
      const reached = reasoner
        .verdicts(now)
        .map(({ proposal, verdict, rule }) => ({ proposal: proposal.emission.id, verdict, rule }));
      assert.deepEqual(new Set(reached), new Set(verdicts), name);
      assert.deepEqual(plain(reasoner.beliefs(now).beliefs), beliefs, name);
      assert.equal(digestOf(reasoner.beliefs(now).beliefs), digest, name);
    }
  }
});

test("notes: citations and paths", () => {
  const { citations, paths } = load("notes");
  for (const { name, citation, file, unchanged } of each(citations))
    assert.equal(isUnchanged(citation, unhex(file)), unchanged, name);
  assert.deepEqual(each(paths.plain).filter(isPlain), paths.plain);
  assert.deepEqual(each(paths.not_plain).filter(isPlain), []);
});

test("notes: annotations", () => {
  const { valid, invalid } = load("notes").annotations;
  const read = (content: Json) => {
    const observation = readContent("observation", makeBody(content));
    assert.ok(observation, content.statement.value);
    return plain(annotationsOf(observation));
  };
  // The vectors say only in a case's name which citations are ignored, and which field is the good one.
  for (const { name, content } of each(valid)) {
    const { challenges = [], cites = [] } = content;
    const isIgnored = name.endsWith("only the chapter rules out");
    assert.deepEqual(read(content), { challenges, cites: isIgnored ? [] : cites }, name);
    const statement = { ...content.statement, many: false };
    assert.deepEqual(read({ ...content, statement }), { challenges: [], cites: [] }, name);
  }
  for (const { name, content } of each(invalid)) {
    const challenges = name.endsWith("good challenges") ? content.challenges : [];
    const cites = name.endsWith("good citations") ? content.cites : [];
    assert.deepEqual(read(content), { challenges, cites }, name);
  }
});

test("notes: histories, in three orders of arrival", (t) => {
  const { now, histories } = load("notes");
  for (const { name, trust, items, open, digest } of each(histories)) {
    const byId = items.toSorted((a: Json, b: Json) => compareTexts(a.id, b.id));
    const [first, ...others] = [items, items.toReversed(), byId].map((order) =>
      reasonerAfter(t, trust, order).beliefs(now),
    );
    assert.ok(first);
    assert.deepEqual(others, [first, first], name);
    const pairs = first.challenges
      .map(({ challenger, challenged }) => [challenger.text, challenged.text] as const)
      .sort((a, b) => compareTexts(a[0], b[0]) || compareTexts(a[1], b[1]));
    assert.deepEqual([pairs, digestOf(first.beliefs)], [open, digest], name);
  }
});
