// The rules of groups that no vector covers, and that need no network.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { type TestContext, test } from "node:test";
import { Reasoner } from "../beliefs/reasoner.js";
import { type Hex, unhex } from "../format/bytes.js";
import type { ValueMap } from "../format/cbor.js";
import type { Contents } from "../format/content.js";
import { contentOf, type Emission } from "../format/emission.js";
import { markOf } from "../format/revocation.js";
import { epochName, listProof } from "../groups/epochs.js";
import { type Notes, planList } from "../groups/keeping.js";
import { groupArea } from "../groups/names.js";
import { rosterOf } from "../groups/roster.js";
import { open, seal } from "../groups/sealing.js";
import { Author } from "../journal/author.js";
import { Identity } from "../journal/identity.js";
import { Journal } from "../journal/journal.js";
import { Standing } from "../journal/standing.js";
import { Store } from "../journal/store.js";
import type { Frame } from "../link/frames.js";
import { Links } from "../link/links.js";
import { Sender } from "../link/sender.js";
import { scratchFolder } from "./harness.js";

const PEER = "ab".repeat(32);
const epoch = randomBytes(32);
const epochs = new Map([[epochName(epoch), epoch]]);

function setUp(t: TestContext) {
  const store = new Store(scratchFolder(t));
  t.after(() => store.close());
  const identity = new Identity(store);
  const author = new Author(store, identity);
  const standing = new Standing();
  const journal = new Journal(store, standing);
  function write(draft: Parameters<Author["emit"]>[0]): Emission {
    const emission = author.emit(draft);
    journal.add(emission);
    return emission;
  }
  const writeSealed = (area: string, content: ValueMap) =>
    write({
      kind: "sealed",
      area,
      content: (salt, place) => seal({ area: "team", kind: "observation", content }, epoch, salt, place),
    });
  return {
    store,
    identity,
    author,
    standing,
    journal,
    write,
    writeSealed,
    area: groupArea(identity.node, "team"),
  };
}

test("a sealed emission with bad content opens, and says nothing", (t) => {
  const { area, writeSealed } = setUp(t);
  const opened = open(writeSealed(area, { bytes: Buffer.of(1) }), "team", epochs) ?? assert.fail("unopened");
  assert.deepEqual([opened.area, contentOf(opened, "observation")], ["team", undefined]);
});

test("a clear proposal's sealed evidence is missing only in a group area", (t) => {
  const { store, identity, standing, journal, area, write, writeSealed } = setUp(t);
  const reasoner = new Reasoner(store, journal, standing);
  reasoner.trust({ node: identity.node, pattern: "*", weight: 1 });
  const statement = { subject: "s", predicate: "p", value: 1 };
  for (const each of [area, "ops", "group.ops"]) {
    write({ kind: "proposal", area: each, content: { statement, evidence: [writeSealed(each, {}).id] } });
  }
  const rules = reasoner.verdicts(Date.now()).map(({ rule }) => rule);
  assert.deepEqual(rules, ["evidence-missing", "evidence-void", "evidence-void"]);
});

test("a rotation lists each removal that it keeps, and none of a thief's", (t) => {
  for (const isRevokedAlready of [false, true]) {
    const { store, author, standing, journal, area, write, writeSealed } = setUp(t);
    const removal = { kind: "group-removal" as const, area, content: { node: PEER, heads: [] } };
    const [first, , second, last] = [
      write(removal),
      writeSealed(area, {}),
      write(removal),
      writeSealed(area, {}),
    ];
    if (isRevokedAlready) {
      journal.add(author.sign(removal)); // The thief's.
      for (const part of new Identity(store).rotate(1, [], 0)) standing.addRevocationPart(part);
    }
    const listed = author.rotate(standing).flatMap(({ heads }) => heads);
    assert.deepEqual(listed.sort(), [first, second, last].map(({ id }) => markOf(id)).sort());
  }
});

test("a counter is at least the time, and an older list's floor counts only in a merge, which waits", (t) => {
  const { identity, standing, journal, area, write } = setUp(t);
  for (const [index, floor] of [5, 2].entries()) {
    const content: Contents["group-list"] = {
      counter: index + 1,
      members: { [identity.node]: 1, [PEER]: floor },
      epoch: epochName(epoch),
      proof: listProof(epoch, identity.key),
      invitations: {},
      removals: [],
      undone: [],
    };
    write({ kind: "group-list", area, content });
  }
  const plan = (notes: Partial<Notes>, now = 0) =>
    planList({
      area,
      roster: rosterOf(journal.inArea(area), identity.node, standing),
      notes: { invitations: {}, revoked: [], isRecovering: false, isFounding: false, ...notes },
      epochs,
      spareEpoch: randomBytes(32),
      signer: { key: identity.key, generation: identity.grant[0] },
      revokedKeysOf: () => [],
      leastFloorOf: () => 1,
      now,
    });
  const counters = [0, 1000].map((now) => plan({ isFounding: true }, now).list?.counter);
  assert.deepEqual(counters, [3, 1000]);
  assert.equal(plan({ isFounding: true }).list?.members[PEER], 2);
  const waiting = plan({ isRecovering: true });
  assert.equal(waiting.list, undefined);
  const merged = plan({ ...waiting.notes, isFounding: true });
  assert.deepEqual([merged.list?.members[PEER], merged.notes.isRecovering], [5, false]);
});

test("a grant leaves a full list of patterns as it is", (t) => {
  const { store, area } = setUp(t);
  const links = new Links(store);
  const full = Array.from({ length: 64 }, (_, index) => `area${index}`);
  links.replaceGrants(new Map([[PEER, [area]]]));
  links.put(PEER, { read: full, write: [] });
  assert.deepEqual(links.get(PEER), { read: full, write: [area] });
  links.put(PEER, { read: [], write: full });
  assert.deepEqual(links.get(PEER), { read: [area], write: full });
});

test("a removal is owed to a leaver that subscribes, until it has it", (t) => {
  const { journal, area, write } = setUp(t);
  const { id } = write({ kind: "group-removal", area, content: { node: PEER, heads: [] } });
  function ask(subscribed: string[], ids: Hex[]) {
    const frames: Frame[] = [];
    const audience = { peer: PEER, read: [], subscribed };
    const sender = new Sender((frame) => frames.push(frame), journal, audience, undefined);
    const arrived = t.mock.fn();
    sender.owe(id, arrived);
    sender.pump(0);
    sender.onWant({ type: "want", offer: frames.length > 0 ? 1 : undefined, ids: ids.map(unhex) });
    sender.pump(0);
    const sent = frames.flatMap((frame) => (frame.type === "send" ? frame.items : [])).length;
    return { sender, sent, hasIt: () => arrived.mock.callCount() > 0 };
  }
  const [unsubscribed, holding, refusing, storing] = [
    ask([], [id]),
    ask([area], []),
    ask([area], [id]),
    ask([area], [id]),
  ];
  refusing.sender.onAck({ type: "ack", number: 1, results: [["refused", "forbidden-area", ""]] });
  storing.sender.onAck({ type: "ack", number: 1, results: [["stored"]] });
  assert.deepEqual([unsubscribed.sent, unsubscribed.hasIt()], [0, false]);
  assert.deepEqual([holding.sent, holding.hasIt()], [0, true]);
  assert.deepEqual([refusing.sent, refusing.hasIt()], [1, false]);
  assert.deepEqual([storing.sent, storing.hasIt()], [1, true]);
});
