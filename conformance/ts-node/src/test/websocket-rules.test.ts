// The vectors of the profile `websocket`, and its rules that need no socket.

import assert from "node:assert/strict";
import { test } from "node:test";
import { addressesIn, addressFields, readUrl, readUrls } from "../format/address.js";
import { checkItem, contentOf } from "../format/emission.js";
import { MAX_TICKET_LENGTH, readTicket, writeTicket } from "../format/ticket.js";
import { readInvitation, writeInvitation } from "../groups/invitation.js";
import { Journal } from "../journal/journal.js";
import { Standing } from "../journal/standing.js";
import { Store } from "../journal/store.js";
import { readProxy } from "../link/proxy.js";
import { each, itemIn, type Json, load, plain, scratchFolder } from "./harness.js";

const vectors = load("websocket");

test("URLs", () => {
  for (const { name, text, host, port, host_header, path } of each(vectors.urls.valid)) {
    const isSecure = text.startsWith("wss:");
    assert.deepEqual(readUrl(text), { isSecure, host, port, hostHeader: host_header, path }, name);
  }
  for (const { name, text } of each(vectors.urls.invalid)) assert.equal(readUrl(text), undefined, name);
});

for (const [field, read, write] of [
  ["tickets", readTicket, writeTicket],
  ["invitations", readInvitation, writeInvitation],
] as const) {
  test(`${field} with URLs`, () => {
    for (const [index, { name, text, dialled }] of each(vectors[field]).entries()) {
      const fields: Json = read(text);
      assert.deepEqual(addressesIn(fields), dialled, name);
      if (index < 2) assert.equal(write({ ...fields, ...addressFields(dialled) }), text, name);
    }
  });
}

test("cards with URLs", (t) => {
  const store = new Store(scratchFolder(t));
  t.after(() => store.close());
  const journal = new Journal(store, new Standing());
  for (const item of each(vectors.cards)) {
    const card = checkItem(itemIn(item));
    assert.equal(journal.add(card), "stored", item.name);
    assert.deepEqual(readUrls(plain(contentOf(card, "card")).urls), item.urls, item.name);
  }
});

test("an invitation drops its last addresses only if it would be too long", () => {
  const written = (addresses: string[]) =>
    writeInvitation({ ...readInvitation(vectors.invitations[0].text), ...addressFields(addresses) });
  const ten = (padding: string) => [
    ...[1, 2, 3, 4, 5].map((n) => `ws://${padding}/${n}`),
    ...[1, 2, 3, 4, 5].map((n) => `${padding}:${n}`),
  ];
  const [short, long] = [ten("a"), ten("a".repeat(248))];
  assert.deepEqual(addressesIn(readInvitation(written(short))), short);
  assert.deepEqual(addressesIn(readInvitation(written(long))), long.slice(0, 8));
  assert.ok(written(long).length <= MAX_TICKET_LENGTH);
});

test("a proxy's URL gives its credentials as bytes, and no complaint shows them", () => {
  const authorization = `Basic ${Buffer.from("a@b:\xff:%", "latin1").toString("base64")}`;
  assert.deepEqual(readProxy("http://a%40b:%FF%3a%@[::1]:3128"), { host: "::1", port: 3128, authorization });
  assert.deepEqual(readProxy("http://proxy"), { host: "proxy", port: 80, authorization: undefined });
  for (const text of ["socks5://ann:hunter2@proxy:1", "http://ann:hunter2@proxy:port"]) {
    assert.throws(() => readProxy(text), { code: "bad-request", message: /^(?!.*hunter2)/ });
  }
});
