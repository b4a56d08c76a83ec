// Whole nodes, over TLS on the loopback interface.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { describe, test } from "node:test";
import { readEndpoint } from "../format/address.js";
import { Driven, EVERYTHING, eventually, scratchFolder } from "./harness.js";

describe("nodes on loopback", { concurrency: 2 }, () => {
  test("two nodes converge, and go on after a kill, an erasure and a rotation", async (t) => {
    const [a, b] = await Promise.all([new Driven(t).start(), new Driven(t).start()]);
    const secret = await a.claim("ops", "a", "hunter2-secret");
    await b.join(a);
    await b.do("trust", { node: a.id, area: "*", weight: 1 });
    await eventually(async () => assert.deepEqual(await b.do("beliefs"), await a.do("beliefs")));

    const { id, endpoint } = a;
    await a.do("kill");
    await a.start();
    assert.deepEqual([a.id, a.endpoint], [id, endpoint]);
    await a.claim("ops", "b", 1.5);
    await eventually(async () => assert.deepEqual(await b.values(), ["hunter2-secret", 1.5]));

    await a.do("erase", { ids: [secret.observation, secret.proposal] });
    assert.ok(!readFileSync(join(a.home, "node.log")).includes("hunter2-secret"));
    await a.do("rotate");
    await a.claim("ops", "c", null);
    await eventually(async () => assert.deepEqual(await b.values(), [1.5, null]));
    assert.deepEqual(await b.do("streams"), { irregularities: [] });
  });

  test("a link carries only its areas, in frames of any number, until it is widened", async (t) => {
    const [a, b] = await Promise.all([new Driven(t).start(), new Driven(t).start()]);
    await a.claim("hr", "a", "private");
    await a.claim("local.notes", "a", "local");
    for (let n = 0; n < 20; n++) await a.claim("ops.db", `s${n}`, "x".repeat(60_000));
    await b.do("trust", { node: a.id, area: "*", weight: 1 });
    await b.join(a, { read: ["ops.*"], write: [] });
    await eventually(async () => assert.equal((await b.do("verdicts")).verdicts.length, 20));

    await a.do("link", { node: b.id, ...EVERYTHING });
    await eventually(async () => assert.equal((await b.values())[0], "private"));
    assert.equal((await b.values()).length, 21);
  });

  test("a hub keeps mail through a kill, and the receipt finds its way back", async (t) => {
    const [a, hub, b] = await Promise.all([
      new Driven(t).start(),
      new Driven(t, true).start(),
      new Driven(t).start(),
    ]);
    await b.join(hub);
    await a.join(hub);
    const send = (from: Driven, to: Driven, text: string) =>
      eventually(() => from.do("send", { actor: "ada", to: to.id, to_actor: "bob", text }));
    await send(b, a, "hello");
    await b.do("stop");
    const { id } = await send(a, b, "sealed\u2028words");
    await hub.do("kill");
    await Promise.all([hub.start(), b.start()]);

    await eventually(async () =>
      assert.deepEqual((await a.do("outbox")).messages, [{ id, status: "delivered" }]),
    );
    const message = { id, node: a.id, actor: "ada", text: "sealed\u2028words", after_gap: false };
    assert.deepEqual((await b.do("inbox", { actor: "bob" })).messages, [message]);
    assert.deepEqual((await b.do("inbox", { actor: "eve" })).messages, []);
    assert.ok(!readFileSync(join(hub.home, "node.log")).includes("words"));
  });

  test("a packet needs no link, and a ticket dies with its link", async (t) => {
    const [a, b] = await Promise.all([new Driven(t).start(), new Driven(t).start()]);
    const path = join(scratchFolder(t), "packet");
    await a.claim("ops", "a", 1);
    await a.do("pack", { path });
    assert.deepEqual(await b.do("unpack", { path }), { stored: 3, duplicate: 0, refused: [] });
    assert.deepEqual(await b.do("unpack", { path }), { stored: 0, duplicate: 3, refused: [] });

    const request = { ...(await a.do("invite", EVERYTHING)), ...EVERYTHING };
    await b.do("join", request);
    await b.do("join", request);
    await a.do("unlink", { node: b.id });
    assert.equal((await b.try("join", request)).error, "ticket-used");
  });

  test("a courier with no links takes mail from one packet to the next", async (t) => {
    const [a, courier, b] = await Promise.all([
      new Driven(t).start(),
      new Driven(t, true).start(),
      new Driven(t).start(),
    ]);
    const path = join(scratchFolder(t), "packet");
    const hand = async (from: Driven, to: Driven) => {
      await from.do("pack", { path });
      assert.deepEqual((await to.do("unpack", { path })).refused, []);
    };
    await hand(b, a);
    await a.do("send", { actor: "ada", to: b.id, text: "by hand" });
    await hand(a, courier);
    await hand(courier, b);
    assert.equal((await b.do("inbox", { actor: "bob" })).messages[0].text, "by hand");
  });

  test("a number that binary64 cannot hold is refused, and not claimed as null", async (t) => {
    const a = await new Driven(t).start();
    const statement = '{"subject": "s", "predicate": "p", "value": 1e400}';
    const reply = await a.tryLine(
      `{"op": "claim", "area": "ops", "actor": "ada", "statement": ${statement}}`,
    );
    assert.deepEqual([reply.error, await a.values()], ["bad-request", []]);
  });

  test("a killed adapter leaves no node behind", async (t) => {
    const a = await new Driven(t).start();
    const socket = connect(readEndpoint(a.endpoint)).on("error", () => {});
    await once(socket, "connect");
    a.adapter.kill("SIGKILL");
    await eventually(async () => assert.ok(socket.resume().closed));
    await assert.rejects(once(connect(readEndpoint(a.endpoint)), "connect"), { code: "ECONNREFUSED" });
  });
});
