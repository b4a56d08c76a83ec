// One node, and a scripted peer that speaks to it frame by frame.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { connect } from "node:tls";
import { readEndpoint } from "../format/address.js";
import { hex, unhex } from "../format/bytes.js";
import { itemOf } from "../format/emission.js";
import { readTicket } from "../format/ticket.js";
import { Author } from "../journal/author.js";
import { Identity } from "../journal/identity.js";
import { Standing } from "../journal/standing.js";
import { Store } from "../journal/store.js";
import { Channel } from "../link/channel.js";
import { type Frame, type FrameOf, type FrameType, MAX_FRAME_SIZE, writeFrame } from "../link/frames.js";
import { greetListener } from "../link/handshake.js";
import { Driven, scratchFolder } from "./harness.js";

async function until<T extends FrameType>(channel: Channel, type: T): Promise<FrameOf<T>> {
  for (;;) {
    const frame = await channel.next();
    if (frame.type === type) return frame as FrameOf<T>;
  }
}

test("on the wire", { timeout: 30_000 }, async (t) => {
  const subject = await new Driven(t).start();
  const ticket = readTicket((await subject.do("invite", { read: ["ops"], write: ["ops"] })).ticket);
  const store = new Store(scratchFolder(t));
  const self = { identity: new Identity(store), standing: new Standing(), name: "peer" };
  const author = new Author(store, self.identity);
  const content = { statement: { subject: "s", predicate: "p", value: 1 }, method: "m", confidence: 1 };

  async function dial(secret?: Buffer) {
    const socket = connect({ ...readEndpoint(subject.endpoint), rejectUnauthorized: false });
    t.after(() => socket.destroy());
    await once(socket, "secureConnect");
    const channel = new Channel(socket);
    await greetListener(channel, self, socket.getPeerCertificate().raw, hex(ticket.node), secret);
    const { cursor } = await until(channel, "subscribe");
    channel.send({ type: "subscribe", areas: [] });
    return { socket, channel, cursor };
  }

  await t.test("a stranger needs a true ticket", async () => {
    await assert.rejects(dial(), { code: "not-linked" });
    await assert.rejects(dial(Buffer.alloc(16)), { code: "bad-ticket" });
    await dial(ticket.secret);
  });

  await t.test("a frame of the largest size is read, and faults get their codes", async () => {
    const padded = (size: number) => writeFrame({ type: "ping", token: 7, pad: Buffer.alloc(size) } as Frame);
    const { socket, channel } = await dial();
    socket.write(padded(2 * MAX_FRAME_SIZE + 4 - padded(MAX_FRAME_SIZE).length));
    assert.equal((await until(channel, "pong")).token, 7);

    for (const [code, bytes] of [
      ["frame-too-large", unhex("00100001")],
      ["unexpected-frame", writeFrame({ type: "offer", number: 2, ids: [] })],
      ["bad-frame", unhex("00000000")],
      ["unexpected-frame", writeFrame({ type: "ack", number: 9, results: [] })],
    ] as const) {
      const { socket, channel } = await dial();
      socket.write(bytes);
      await assert.rejects(until(channel, "pong"), { code });
    }
  });

  await t.test("frames are read however they are joined and split", async () => {
    const { socket, channel } = await dial();
    const pings = Buffer.concat([1, 2, 3].map((token) => writeFrame({ type: "ping", token })));
    socket.write(pings.subarray(0, -8));
    for (const token of [1, 2]) assert.equal((await until(channel, "pong")).token, token);
    socket.write(pings.subarray(-8));
    assert.equal((await until(channel, "pong")).token, 3);
  });

  await t.test("a cursor and a missing body outlive a kill", async () => {
    const seen = author.emit({ kind: "observation", area: "ops", content });
    const barred = author.emit({ kind: "observation", area: "hr", content });
    const { channel } = await dial();
    channel.send({
      type: "send",
      number: 1,
      items: [itemOf(barred), [seen.envelope, null]],
      cursor: unhex("c0"),
    });
    const { results } = await until(channel, "ack");
    assert.deepEqual([results[0]?.[1], results[1]], ["forbidden-area", ["stored"]]);

    await subject.do("kill");
    await subject.start();
    const again = await dial();
    assert.deepEqual(again.cursor, unhex("c0"));
    assert.deepEqual((await until(again.channel, "want")).ids, [unhex(seen.id)]);
  });

  await t.test("synced waits for the acknowledgement", async () => {
    const { channel } = await dial();
    channel.send({ type: "sync", token: 1 });
    const { number, ids } = await until(channel, "offer");
    channel.send({ type: "want", offer: number, ids });
    const sent = await until(channel, "send");
    channel.send({ type: "ping", token: 2 });
    assert.equal((await channel.next()).type, "pong");
    channel.send({ type: "ack", number: sent.number, results: sent.items.map(() => ["stored"]) });
    assert.equal((await channel.next()).type, "synced");
  });

  /** As many items as a frame may list, each of which costs two signatures to check. */
  const padding = Array(1023).fill(itemOf(author.emit({ kind: "observation", area: "ops", content })));

  await t.test("a long frame does not hold up another connection", async () => {
    const [busy, other] = [await dial(), await dial()];
    busy.channel.send({ type: "send", number: 1, items: padding });
    let isAcknowledged = false;
    const ack = until(busy.channel, "ack").then(() => {
      isAcknowledged = true;
    });
    let longestWait = 0;
    const began = performance.now();
    while (!isAcknowledged) {
      const asked = performance.now();
      other.channel.send({ type: "ping", token: 1 });
      await until(other.channel, "pong");
      longestWait = Math.max(longestWait, performance.now() - asked);
    }
    await ack;
    assert.ok(longestWait < Math.max(200, (performance.now() - began) / 2));
  });

  await t.test("news of the peer's revocation is acknowledged, and then ends the connection", async () => {
    const { channel } = await dial();
    const parts = author
      .rotate(self.standing)
      .map((content) => author.emit({ kind: "revocation", area: "sayso.net", content }));
    channel.send({ type: "send", number: 1, items: [...parts.map(itemOf), ...padding] });
    assert.deepEqual((await until(channel, "ack")).results[0], ["stored"]);
    await assert.rejects(until(channel, "pong"), { code: "revoked" });
  });
});
