// Both sides of the handshake (LINK-7 to LINK-13).

import { randomBytes } from "node:crypto";
import { type Hex, hash, hex, unhex } from "../format/bytes.js";
import { Fault } from "../format/fault.js";
import { isGranted, type Labelled, verifies } from "../format/signature.js";
import type { Identity } from "../journal/identity.js";
import type { Standing } from "../journal/standing.js";
import { SECOND } from "../time.js";
import type { Channel } from "./channel.js";
import type { FrameOf } from "./frames.js";

export const HANDSHAKE_TIMEOUT = 10 * SECOND;
const VERSION = 1;
const MAIL_EXTENSION = "mail";

export type Self = { identity: Identity; standing: Standing; name: string };
export type Peer = { node: Hex; key: Hex; speaksMail: boolean };

type Hello = FrameOf<"hello">;
type Role = "dialler" | "listener";
type Meeting = Record<Role, Hello> & { certificateHash: Buffer };

export function greetListener(
  channel: Channel,
  self: Self,
  certificate: Buffer,
  expected: Hex,
  ticket?: Buffer,
): Promise<Peer> {
  return inTime(channel, Date.now() + HANDSHAKE_TIMEOUT, async () => {
    const dialler = makeHello(self);
    channel.send(dialler);
    const listener = await readHello(channel);
    if (hex(listener.node) !== expected)
      throw new Fault("wrong-node", "you are not the node that was dialled");
    const meeting = { dialler, listener, certificateHash: hash(certificate) };
    // The ticket's secret goes only to a listener that has proved itself (LINK-11).
    const peer = checkAuth(self, "listener", meeting, await channel.expect("auth"));
    channel.send({ ...makeAuth(self, "dialler", meeting), name: self.name, ticket });
    await channel.expect("welcome");
    return peer;
  });
}

/** `admit` throws unless the dialler has a link, which it has made durable if it is new (LINK-19). */
export function greetDialler(
  channel: Channel,
  self: Self,
  certificate: Buffer,
  deadline: number,
  admit: (node: Hex, ticket?: Buffer) => void,
): Promise<Peer> {
  return inTime(channel, deadline, async () => {
    const dialler = await readHello(channel);
    const meeting = { dialler, listener: makeHello(self), certificateHash: hash(certificate) };
    channel.send(meeting.listener);
    channel.send(makeAuth(self, "listener", meeting));
    const auth = await channel.expect("auth");
    const peer = checkAuth(self, "dialler", meeting, auth);
    if (peer.node === self.identity.node) throw new Fault("not-linked", "a node has no link with itself");
    admit(peer.node, auth.ticket);
    channel.send({ type: "welcome", name: self.name });
    return peer;
  });
}

async function inTime(channel: Channel, deadline: number, steps: () => Promise<Peer>): Promise<Peer> {
  const giveUp = () => channel.close(new Fault("timeout", "the handshake took too long"));
  const timer = setTimeout(giveUp, deadline - Date.now());
  try {
    return await steps();
  } catch (error) {
    channel.close(error);
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

function makeHello({ identity }: Self): Hello {
  const node = unhex(identity.node);
  return { type: "hello", versions: [VERSION], extensions: [MAIL_EXTENSION], node, nonce: randomBytes(32) };
}

async function readHello(channel: Channel): Promise<Hello> {
  const hello = await channel.expect("hello");
  if (!hello.versions.includes(VERSION)) throw new Fault("unsupported-version", `I speak version ${VERSION}`);
  return hello;
}

export function transcript(role: Role, { dialler, listener, certificateHash }: Meeting): Labelled {
  return ["sayso/1 link", role, dialler.node, listener.node, dialler.nonce, listener.nonce, certificateHash];
}

function makeAuth({ identity: { signer, grant } }: Self, role: Role, meeting: Meeting): FrameOf<"auth"> {
  return { type: "auth", key: signer.publicKey, grant, signature: signer.sign(transcript(role, meeting)) };
}

function checkAuth(
  self: Self,
  role: Role,
  meeting: Meeting,
  { key, grant, signature }: FrameOf<"auth">,
): Peer {
  const { node, extensions } = meeting[role];
  if (!isGranted(node, key, grant) || !verifies(key, transcript(role, meeting), signature)) {
    throw new Fault("bad-auth", "the grant or the signature does not verify");
  }
  if (self.standing.isRevoked(hex(node), hex(key))) throw new Fault("revoked", "your key is revoked");
  return { node: hex(node), key: hex(key), speaksMail: extensions.includes(MAIL_EXTENSION) };
}
