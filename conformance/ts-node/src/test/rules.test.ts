// The parts that need no network.

import assert from "node:assert/strict";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { readEndpoint } from "../format/address.js";
import { type Hex, hex, unhex } from "../format/bytes.js";
import { decode, encode } from "../format/cbor.js";
import { checkItem, type Emission, itemOf } from "../format/emission.js";
import { matches, NETWORK_AREA } from "../format/names.js";
import { markOf } from "../format/revocation.js";
import { Author } from "../journal/author.js";
import { Identity } from "../journal/identity.js";
import { Journal } from "../journal/journal.js";
import { Standing } from "../journal/standing.js";
import { Store } from "../journal/store.js";
import { findIrregularities } from "../journal/streams.js";
import { makeCursor, positionOf } from "../link/cursor.js";
import type { Frame } from "../link/frames.js";
import { Quota } from "../link/quota.js";
import { Sender } from "../link/sender.js";
import { Routes } from "../routing/routes.js";
import { DAY } from "../time.js";
import { scratchFolder } from "./harness.js";

function setUp(t: TestContext) {
  const store = new Store(scratchFolder(t));
  const identity = new Identity(store);
  const author = new Author(store, identity);
  const standing = new Standing();
  const content = { statement: { subject: "s", predicate: "p", value: 1 }, method: "m", confidence: 1 };
  const observe = (area = "ops") => author.emit({ kind: "observation", area, content });
  const erase = ({ id }: Emission) =>
    author.emit({ kind: "erasure", area: "ops", content: { targets: [id] } });
  return { store, identity, author, standing, journal: new Journal(store, standing), observe, erase };
}

test("every binary16 is either refused or written back as it came", () => {
  let accepted = 0;
  for (let bits = 0; bits < 0x8000; bits += 7) {
    const bytes = Buffer.of(0xf9, bits >> 8, bits & 0xff);
    const exponent = bits >> 10;
    const value = exponent ? (1 + (bits % 1024) / 1024) * 2 ** (exponent - 15) : bits * 2 ** -24;
    if (exponent === 31 || Number.isInteger(value))
      assert.throws(() => decode(bytes), { code: "non-canonical" });
    else {
      assert.deepEqual([decode(bytes), encode(value)], [value, bytes]);
      accepted++;
    }
  }
  assert.ok(accepted > 3000);
});

test("a key named __proto__ is a key like any other", () => {
  const bytes = encode(JSON.parse('{"__proto__": {"a": 1}}'));
  assert.equal(hex(bytes), "a1695f5f70726f746f5f5fa1616101");
  assert.deepEqual(encode(decode(unhex(hex(bytes)))), bytes);
});

test("a pattern matches the whole area, and many stars cost little", () => {
  assert.ok(matches("ops.*", "ops.db.disk") && matches("*a*b", "ab"));
  assert.ok(!matches("ops.*", "ops") && !matches("ab*ba", "aba"));
  assert.ok(!matches(`${"*a".repeat(60)}b`, "a".repeat(128)));
});

test("an endpoint gives its host and port, if it has the form of links.md", () => {
  assert.deepEqual(readEndpoint("[::1]:65535"), { host: "::1", port: 65_535 });
  assert.deepEqual(readEndpoint("Hub-1.example:0"), { host: "Hub-1.example", port: 0 });
  for (const endpoint of ["h\u00fcb:1", "a b:1", "a/b:1", "[hub]:1", "::1:1", ":1", "hub:65536", "hub:1\n"]) {
    assert.throws(() => readEndpoint(endpoint), { code: "bad-ticket" }, endpoint);
  }
});

test("the store drops a torn last record, and refuses damage further back", (t) => {
  const home = scratchFolder(t);
  const path = join(home, "node.log");
  const write = (key: string) => {
    const store = new Store(home);
    store.table("t").set(key, 1);
    store.close();
  };
  write("a");
  appendFileSync(path, readFileSync(path).subarray(0, -2));
  write("b");
  assert.deepEqual([...new Store(home).table("t").rows.keys()], ["a", "b"]);
  const sound = readFileSync(path);
  for (const [part, offset] of Object.entries({ length: 0, changes: 14 })) {
    writeFileSync(path, Buffer.from(sound).fill(0xff, offset, offset + 1));
    assert.throws(() => new Store(home), /damaged/, part);
  }
});

test("a revocation spares heads and ancestors, and undoes a later erasure", (t) => {
  const { identity, author, standing, journal, observe, erase } = setUp(t);
  const [first, second, head] = [observe(), observe(), observe()];
  const theft = erase(first);
  for (const emission of [first, head, theft]) journal.add(emission);
  assert.equal(journal.outgoingItem(first, 0)?.[1], null);
  assert.deepEqual(journal.takeBodyNews(), []);

  for (const content of identity.rotate(1, [head.id], 0)) {
    journal.add(author.emit({ kind: "revocation", area: NETWORK_AREA, content }));
  }
  assert.deepEqual([standing.has(first), standing.has(head), standing.has(theft)], [false, true, false]);
  assert.deepEqual(journal.takeBodyNews(), [first.id]);
  assert.deepEqual(findIrregularities(journal.all()), [
    { type: "gap", node: head.node, stream: head.stream, seq: 2 },
  ]);
  journal.add(second);
  assert.ok(standing.has(first));
});

test("a local emission keeps its standing without being a head", (t) => {
  const { identity, standing, journal, observe } = setUp(t);
  const [note, shared] = [observe("local.notes"), observe()];
  for (const emission of [note, shared]) journal.add(emission);
  assert.deepEqual(standing.headsOf(note.node, note.key), [shared.id]);
  for (const part of identity.rotate(1, [], 0)) standing.addRevocationPart(part);
  assert.deepEqual([standing.has(note), standing.has(shared)], [true, false]);
});

test("a rotation adds what was signed here to a revocation made elsewhere, and no more", (t) => {
  const { store, author, standing, journal, observe } = setUp(t);
  const [abandoned, current] = [observe("ops"), observe("hr")];
  const theft = author.sign({ kind: "erasure", area: "ops", content: { targets: [abandoned.id] } });
  author.noticeArrival(theft);
  const held = [abandoned, current, theft];
  for (const emission of held) journal.add(emission);
  const standings = () => held.map((emission) => standing.has(emission));

  for (const part of new Identity(store).rotate(3, [], 0)) standing.addRevocationPart(part);
  assert.deepEqual(standings(), [false, false, false]);
  for (const part of author.rotate(standing)) standing.addRevocationPart(part);
  assert.deepEqual(standings(), [true, true, false]);
});

test("a hidden body is destroyed after its grace, and is not taken back", (t) => {
  const { journal, observe, erase } = setUp(t);
  const target = observe();
  const copy = checkItem(itemOf(target));
  journal.add(erase(target));
  journal.add(target);
  assert.deepEqual(
    [journal.sweep(0), journal.sweep(29 * DAY), journal.sweep(31 * DAY)],
    [false, false, true],
  );
  assert.equal(journal.add(copy), "duplicate");
  assert.equal(journal.get(target.id)?.body, null);
});

test("a cursor holds only for the same journal and patterns", (t) => {
  const [one, other] = [setUp(t), setUp(t)];
  for (const { journal, observe } of [one, other]) journal.add(observe());
  const audience = { peer: "00", read: ["ops"], subscribed: ["*"] };
  const cursor = makeCursor(one.journal, audience, 1);
  assert.equal(positionOf(one.journal, audience, cursor), 1);
  assert.equal(positionOf(one.journal, { ...audience, read: ["*"] }, cursor), 0);
  assert.equal(positionOf(other.journal, audience, cursor), 0);
});

test("routes go by mutual edges and transit, nearest first, and never back", () => {
  const cards = new Map([
    ["to", { transit: false, neighbours: ["near", "mid", "leaf"] }],
    ["near", { transit: true, neighbours: ["to"] }],
    ["mid", { transit: true, neighbours: ["to", "far"] }],
    ["far", { transit: true, neighbours: ["mid"] }],
    ["leaf", { transit: false, neighbours: ["to"] }],
    ["boaster", { transit: true, neighbours: ["to"] }],
  ]);
  const journal = { cards, cardChanges: 0 };
  const links = { peers: ["far", "leaf", "boaster", "near"], uplink: "leaf" };
  const routes = new Routes({ identity: { node: "me" }, links, journal });
  assert.deepEqual(routes.nextHops("to"), ["near", "far"]);
  assert.deepEqual(routes.nextHops("to", "near"), ["far"]);
  assert.deepEqual(routes.nextHops("to", "mid"), ["near"]);
  assert.deepEqual(routes.nextHops("near", "near"), ["near"]);
  assert.deepEqual(routes.nextHops("unknown"), ["leaf"]);
  assert.deepEqual(routes.nextHops("unknown", "leaf"), []);

  cards.delete("mid");
  journal.cardChanges++;
  assert.deepEqual(routes.nextHops("to"), ["near"]);
});

test("many parcels over a dense graph of cards cost one search", () => {
  const neighbours = Array.from({ length: 900 }, (_, index) => String(index));
  const cards = new Map(neighbours.map((node) => [node, { transit: true, neighbours }]));
  const routes = new Routes({
    identity: { node: "me" },
    links: { peers: ["0"] },
    journal: { cards, cardChanges: 0 },
  });
  const began = Date.now();
  for (const to of neighbours) assert.deepEqual(routes.nextHops(to), ["0"]);
  assert.ok(Date.now() - began < 3000);
});

test("a quota runs out for one link alone, and refills", () => {
  const quota = new Quota();
  for (let n = 0; n < 10_000; n++) quota.spend("a", 0);
  assert.throws(() => quota.spend("a", 0), { code: "over-quota" });
  assert.doesNotThrow(() => quota.spend("b", 0));
  assert.doesNotThrow(() => quota.spend("a", 1000));
});

test("a slow receiver gets everything, and only outright wants count as a flood", (t) => {
  const { journal, observe } = setUp(t);
  const wire: Frame[] = [];
  const audience = { peer: "00", read: ["*"], subscribed: ["*"] };
  const sender = new Sender((frame) => wire.push(frame), journal, audience, undefined);
  const sends: Extract<Frame, { type: "send" }>[] = [];
  const answerOffers = () => {
    sender.pump(0);
    for (const frame of wire.splice(0)) {
      if (frame.type === "offer") sender.onWant({ type: "want", offer: frame.number, ids: frame.ids });
      if (frame.type === "send") sends.push(frame);
    }
  };
  for (let n = 0; n < 100; n++) {
    journal.add(observe());
    answerOffers();
  }
  assert.equal(sends.length, 8);
  for (let n = 0; n < 64; n++) sender.onWant({ type: "want", ids: [] });
  for (const { number, items } of sends) {
    sender.onAck({ type: "ack", number, results: items.map(() => ["stored"]) });
    answerOffers();
  }
  assert.equal(sends.flatMap(({ items }) => items).length, 100);

  for (let n = 0; n < 64; n++) sender.onWant({ type: "want", ids: [] });
  assert.throws(() => sender.onWant({ type: "want", ids: [] }), { code: "flooding" });
});

test("revocations with one number are united, at a cost that is linear", () => {
  const standing = new Standing();
  const [node, key] = ["aa", "bb"];
  const revoke = (number: number, set: string, heads: Hex[]) =>
    standing.addRevocationPart({ node, key, number, set, part: 1, parts: 1, heads, signature: "" });
  const emissions = ["01", "02"].map((id) => ({ id, node, key, stream: id, seq: 1 }) as Emission);
  for (const emission of emissions) standing.addEmission(emission);
  const standings = () => emissions.map((emission) => standing.has(emission));

  const began = Date.now();
  revoke(1, "first", [markOf("01")]);
  for (let set = 0; set < 1000; set++) {
    const heads = Array.from({ length: 200 }, (_, head) => `${set} ${head}`);
    revoke(1, String(set), heads);
  }
  assert.ok(Date.now() - began < 3000);
  assert.deepEqual(standings(), [true, false]);
  revoke(1, "first", [markOf("02")]);
  assert.deepEqual(standings(), [true, true]);
  revoke(2, "correction", [markOf("02")]);
  revoke(1, "late", [markOf("01")]);
  assert.deepEqual(standings(), [false, true]);
});
