// Links inside a WebSocket and through a proxy, on the loopback interface.

import assert from "node:assert/strict";
import { on, once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { join } from "node:path";
import { type Duplex, pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { describe, type TestContext, test } from "node:test";
import { createServer as createTlsServer } from "node:tls";
import { WebSocket } from "ws";
import { addressFields, readEndpoint } from "../format/address.js";
import { readTicket, writeTicket } from "../format/ticket.js";
import { makeCertificate } from "../link/certificate.js";
import { awaitUpgrade } from "../link/websocket.js";
import { Driven, EVERYTHING, eventually, scratchFolder } from "./harness.js";

async function serve(t: TestContext, server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A proxy that wants a password, and knows only the targets in `routes`. */
async function startProxy(t: TestContext, routes: Record<string, string>) {
  const asked: string[] = [];
  const server = createHttpServer().on("connect", ({ url = "", headers }, socket) => {
    asked.push(url);
    const route = headers["proxy-authorization"] === `Basic ${btoa("ann:p@ss")}` && routes[url];
    socket.on("error", () => {}).write(`HTTP/1.1 ${route ? "200 OK" : "403 Forbidden"}\r\n\r\n`);
    if (route) pipeline(socket, connect(readEndpoint(route)), socket, () => {});
    else socket.end();
  });
  return { asked, proxy: `http://ann:p%40ss@${await serve(t, server)}` };
}

/** A request to join, with a ticket that gives these addresses. */
async function joining(inviter: Driven, addresses: string[]) {
  const ticket = readTicket((await inviter.do("invite", EVERYTHING)).ticket);
  return { ticket: writeTicket({ ...ticket, ...addressFields(addresses) }), ...EVERYTHING };
}

describe("nodes through the web", { concurrency: 2, timeout: 60_000 }, () => {
  test("a joiner goes past URLs that fail, and dials again after both are killed", async (t) => {
    const [a, b] = await Promise.all([new Driven(t).start({ websocket: true }), new Driven(t).start()]);
    const answers = ["", "HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"];
    const broken = await serve(
      t,
      createServer((socket) => socket.once("data", () => socket.end(answers.pop() ?? ""))),
    );
    await b.do("join", await joining(a, [`ws://${broken}/1`, `ws://${broken}/2`, a.endpoint]));
    assert.deepEqual(answers, []);
    await b.do("trust", { node: a.id, area: "*", weight: 1 });

    await Promise.all([a.do("kill"), b.do("kill")]);
    await a.start({ websocket: true });
    for (let n = 0; n < 20; n++) await a.claim("ops", `s${n}`, "x".repeat(60_000));
    await b.start();
    await eventually(async () => assert.equal((await b.values()).length, 20));
  });

  test("URLs and endpoints go through the proxy, and never round it", async (t) => {
    const [web, bare] = await Promise.all([new Driven(t).start({ websocket: true }), new Driven(t).start()]);
    const routes = { "web.invalid:80": new URL(web.endpoint).host, "bare.invalid:1": bare.endpoint };
    const { asked, proxy } = await startProxy(t, routes);
    const b = await new Driven(t).start({ proxy });
    const refused = await b.try("join", await joining(bare, [bare.endpoint]));
    assert.match(refused.text, /the proxy answered with status 403/);
    await b.do("join", await joining(web, ["ws://web.invalid"]));
    await b.do("join", await joining(bare, ["bare.invalid:1"]));
    assert.deepEqual(asked, [bare.endpoint, ...Object.keys(routes)]);
  });

  test("an outer certificate needs a trusted root, and more than a common name", async (t) => {
    const { cert, key } = makeCertificate();
    const { proxy } = await startProxy(t, { "sayso:443": await serve(t, createTlsServer({ cert, key })) });
    const roots = join(scratchFolder(t), "roots.pem");
    writeFileSync(roots, cert);
    const [a, b] = await Promise.all([new Driven(t).start({ proxy }), new Driven(t).start({ proxy, roots })]);
    assert.match((await a.try("join", await joining(b, ["wss://sayso"]))).text, /self.signed/);
    assert.match((await b.try("join", await joining(a, ["wss://sayso"]))).text, /does not match/);

    writeFileSync(roots, key);
    await b.do("stop");
    await assert.rejects(b.start({ roots }), /not a file of PEM certificates/);
  });
});

describe("a WebSocket as a stream", { timeout: 30_000 }, () => {
  async function pair(t: TestContext): Promise<{ peer: WebSocket; stream: Duplex }> {
    const server = createServer((socket) => awaitUpgrade(socket, (stream) => server.emit("stream", stream)));
    const peer = new WebSocket(`ws://${await serve(t, server)}`);
    t.after(() => peer.terminate());
    const [[stream]] = await Promise.all([once(server, "stream"), once(peer, "open")]);
    return { peer, stream };
  }

  test("a long write is cut into messages, and a Close follows them", async (t) => {
    const { peer, stream } = await pair(t);
    const sizes: number[] = [];
    peer.on("message", (bytes: Buffer) => sizes.push(bytes.length));
    stream.end(Buffer.alloc(2 * 65_536 + 1));
    const [status] = await once(peer, "close");
    assert.deepEqual([sizes, status], [[65_536, 65_536, 1], 1000]);
  });

  test("a message may come a byte to a fragment", async (t) => {
    const { peer, stream } = await pair(t);
    for (let left = 20_000; left > 0; left--) peer.send(Buffer.of(7), { fin: left === 1 });
    peer.close();
    assert.deepEqual(await buffer(stream), Buffer.alloc(20_000, 7));
  });

  test("the last of a burst of Pings is answered", async (t) => {
    const { peer } = await pair(t);
    for (let n = 1; n <= 200; n++) peer.ping(String(n));
    for await (const [data] of on(peer, "pong")) if (String(data) === "200") break;
    assert.equal(peer.readyState, WebSocket.OPEN);
  });

  test("a fault gets its status, and only the bytes before it are read", async (t) => {
    for (const [status, bytes, options] of [
      [1003, Buffer.of(0xff), { binary: false }],
      [1009, Buffer.alloc(65_537), {}],
      [1002, Buffer.of(1), { mask: false }],
    ] as const) {
      const { peer, stream } = await pair(t);
      peer.send(Buffer.from("before"));
      peer.send(bytes, options);
      peer.send(Buffer.from("after"));
      assert.equal((await once(peer, "close"))[0], status);
      await new Promise((written) => stream.write("too late", written));
      assert.equal(String(await buffer(stream)), "before");
    }
  });
});
