// The vectors of groups.json, and a group played between whole nodes.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, type TestContext, test } from "node:test";
import { hex, unhex } from "../format/bytes.js";
import { decode } from "../format/cbor.js";
import { SALT_SIZE } from "../format/content.js";
import { checkItem, contentOf } from "../format/emission.js";
import { readPacket, writePacket } from "../format/packet.js";
import { readTicket, writeTicket } from "../format/ticket.js";
import { epochName, listProof, openEpochs, sealEpochs } from "../groups/epochs.js";
import {
  areaOf,
  invitationHash,
  readInvitation,
  requestProof,
  writeInvitation,
} from "../groups/invitation.js";
import { groupArea } from "../groups/names.js";
import { keptIn, maySeal, vouchedIn } from "../groups/roster.js";
import { Rosters } from "../groups/rosters.js";
import { open, seal } from "../groups/sealing.js";
import { Journal } from "../journal/journal.js";
import { Standing } from "../journal/standing.js";
import { Store } from "../journal/store.js";
import { Driven, each, eventually, itemIn, type Json, load, plain, scratchFolder } from "./harness.js";

const vectors = load("groups");
const epochs = new Map<string, Buffer>(vectors.epochs.map(({ name, key }: Json) => [name, unhex(key)]));

/** The fields of a ticket or an invitation, with bytes in place of hex. */
function fieldsIn(fields: Json): Json {
  const isBytes = (name: string) => ["node", "secret", "keeper", "founder", "key"].includes(name);
  return Object.fromEntries(
    Object.entries<Json>(fields).map(([name, value]) => [name, isBytes(name) ? unhex(value) : value]),
  );
}

test("group areas, epochs and proofs", () => {
  for (const { founder, group, area } of each(vectors.areas)) assert.equal(groupArea(founder, group), area);
  for (const name of each(vectors.invalid_names))
    assert.throws(() => groupArea(vectors.areas[0].founder, name), { code: "bad-group" }, name);
  for (const { key, name } of each(vectors.epochs)) assert.equal(epochName(unhex(key)), name);
  for (const { epoch, signing_key, proof } of each(vectors.list_proofs))
    assert.equal(listProof(unhex(epoch), signing_key), proof);
  for (const { key, area, joiner, proof } of each(vectors.request_proofs))
    assert.equal(requestProof(unhex(key), area, joiner), proof);
});

test("invitations and hosting tickets", () => {
  for (const [index, { text, fields, area, hash }] of each(vectors.invitations.valid).entries()) {
    const read: Json = readInvitation(text);
    for (const [name, value] of Object.entries(fieldsIn(fields))) assert.deepEqual(read[name], value);
    assert.deepEqual([areaOf(read), invitationHash(area, read.secret)], [area, hash]);
    if (index < 2) assert.equal(writeInvitation(fieldsIn(fields)), text);
  }
  for (const { name, text, code } of each(vectors.invitations.invalid))
    assert.throws(() => readInvitation(text), { code }, name);
  for (const { text, fields } of each(vectors.hosting_tickets)) {
    assert.deepEqual({ ...readTicket(text) }, fieldsIn(fields));
    assert.equal(writeTicket(fieldsIn(fields)), text);
  }
});

test("sealed emissions", () => {
  const { group, opened, unopened } = vectors.sealed;
  for (const item of each(opened)) {
    const emission = checkItem(itemIn(item));
    const { area, kind, body } = open(emission, group, epochs) ?? assert.fail(item.name);
    assert.deepEqual({ area, kind, content: plain(decode(body?.subarray(SALT_SIZE) as Buffer)) }, item.inner);
    const outer = plain(contentOf(emission, "sealed"));
    assert.deepEqual(seal(item.inner, epochs.get(outer.epoch) as Buffer, unhex(item.salt), emission), outer);
  }
  for (const item of each(unopened))
    assert.equal(open(checkItem(itemIn(item)), group, epochs), undefined, item.name);
});

test("sealed epochs", async () => {
  const { secret, seal, cases } = vectors.keys;
  for (const item of each(cases)) {
    const emission = checkItem(itemIn(item));
    const { epochs: names, sealed } = contentOf(emission, "group-keys") ?? assert.fail(item.name);
    const taken = await openEpochs(sealed[seal] ?? "", names, emission.area ?? "", unhex(secret));
    assert.deepEqual(taken.map(hex), item.epochs, item.name);
  }
  const keys = [...epochs.values()];
  const sealed = (await sealEpochs(keys, "group.a", seal)) ?? "";
  assert.deepEqual(await openEpochs(sealed, [...epochs.keys()], "group.a", unhex(secret)), keys);
  assert.equal(await sealEpochs(keys, "group.a", "00".repeat(32)), undefined);
});

test("rosters, in either order of arrival", (t) => {
  for (const { name, area, keeper, items, best, members, leavers, kept, vouched, may_seal } of each(
    vectors.rosters,
  )) {
    for (const order of [items, items.toReversed()]) {
      const store = new Store(scratchFolder(t));
      t.after(() => store.close());
      const standing = new Standing();
      const journal = new Journal(store, standing);
      const rosters = new Rosters({ journal, standing });
      for (const item of order) {
        rosters.of({ area, keeper }); // What it remembers must not outlast the next arrival.
        journal.add(checkItem(itemIn(item)));
      }
      const roster = rosters.of({ area, keeper });
      const authors = new Set(journal.all().map(({ node }) => node));
      assert.deepEqual(
        {
          best: roster.best?.emission.id,
          members: [...roster.members.keys()].sort(),
          leavers: [...roster.leavers.keys()].sort(),
          kept: [...keptIn(roster)].sort(),
          vouched: vouchedIn(roster)
            .map(({ id }) => id)
            .sort(),
          may_seal: [...new Set([...authors, ...members])].filter((node) => maySeal(roster, node)).sort(),
        },
        { best, members, leavers, kept, vouched, may_seal },
        name,
      );
    }
  }
});

describe("a group on loopback", { concurrency: 2 }, () => {
  const name = "team";
  const stateIs = (node: Driven, state: string) =>
    eventually(async () => assert.equal((await node.do("groups")).groups[0].state, state));
  const believes = (node: Driven, values: unknown[]) =>
    eventually(async () => assert.deepEqual(await node.values(), values));
  const invite = (keeper: Driven) => eventually(() => keeper.do("invite-member", { name }));

  async function follow(node: Driven, keeper: Driven, review = false): Promise<void> {
    const invitation = await invite(keeper);
    await eventually(() => node.do("follow", { ...invitation, review }));
    await stateIs(node, "member");
  }

  async function founded(t: TestContext, cap: number) {
    const start = (transit = false) => new Driven(t, transit).start();
    const [hub, keeper, a, b] = await Promise.all([start(true), start(), start(), start()]);
    await keeper.do("found", { name, ...(await hub.do("host", { name, cap })) });
    return { hub, keeper, a, b };
  }

  test("a newcomer gets the history, the hub none, and a leaver no more until it is back", async (t) => {
    const { hub, keeper, a, b } = await founded(t, 3);
    await eventually(() => keeper.claim("team.db", "a", "hunter2-secret"));
    await follow(a, keeper);
    await believes(a, ["hunter2-secret"]);
    await a.claim("team.db", "b", "kept");
    await believes(keeper, ["hunter2-secret", "kept"]);

    await keeper.do("remove", { name, node: a.id });
    await stateIs(a, "removed");
    const statement = { subject: "s", predicate: "p", value: 1 };
    assert.equal((await a.try("claim", { area: name, actor: "ada", statement })).error, "no-key");
    await keeper.do("rotate");
    await keeper.claim("team.db", "c", "later");
    await follow(b, keeper);
    await believes(b, ["hunter2-secret", "kept", "later"]);
    assert.deepEqual(await a.values(), ["hunter2-secret", "kept"]);

    await follow(a, keeper);
    await believes(a, ["hunter2-secret", "kept", "later"]);
    const log = readFileSync(join(hub.home, "node.log"));
    assert.ok(!log.includes("hunter2-secret") && !log.includes("team.db"));
  });

  test("a leaver that wrote on, and then rotates, is still believed in what was kept", async (t) => {
    const { hub, keeper, a } = await founded(t, 3);
    await follow(a, keeper);
    await eventually(() => a.claim(name, "a", "kept"));
    await believes(keeper, ["kept"]);

    await hub.do("stop");
    await a.claim(name, "b", "unheard");
    await keeper.do("remove", { name, node: a.id });
    const path = join(scratchFolder(t), "packet");
    await keeper.do("pack", { path });
    await a.do("unpack", { path });
    await a.do("rotate");
    await a.do("pack", { path });
    const { items } = readPacket(readFileSync(path));
    writeFileSync(path, writePacket(items.filter((item) => checkItem(item).kind === "revocation")));
    assert.equal((await keeper.do("unpack", { path })).stored, 1);
    assert.deepEqual(await keeper.values(), ["kept"]);
  });

  test("review holds back belief in a later member, and a dropped leaver's word goes", async (t) => {
    const { keeper, a, b } = await founded(t, 3);
    await follow(a, keeper, true);
    await follow(b, keeper);
    const { proposal } = await eventually(() => b.claim(name, "a", 1));
    const verdicts = [{ proposal, verdict: "defer", rule: "stranger" }];
    await eventually(async () => assert.deepEqual(await a.do("verdicts"), { verdicts }));
    await a.do("approve", { name, node: b.id });
    assert.deepEqual(await a.values(), [1]);

    await b.do("leave-group", { name });
    await eventually(async () => assert.equal((await a.do("groups")).groups[0].members.length, 2));
    assert.deepEqual(await a.values(), [1]);
    await keeper.do("remove", { name, node: b.id, drop: true });
    await believes(a, []);
  });
});
