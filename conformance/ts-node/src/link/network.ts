// Keeps every link connected: it accepts, dials again after a loss, and holds the open sessions.

import type { AddressInfo, Server } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { addressesIn } from "../format/address.js";
import { type Hex, hex } from "../format/bytes.js";
import { writeNodeId } from "../format/checked-text.js";
import { Fault } from "../format/fault.js";
import type { Ticket } from "../format/ticket.js";
import { describe, log } from "../log.js";
import { backOff, MINUTE, SECOND } from "../time.js";
import { Channel } from "./channel.js";
import { type Dialler, dial, type Greeted } from "./dial.js";
import { greetDialler } from "./handshake.js";
import type { Access, Link } from "./links.js";
import { type Arrival, listen } from "./listen.js";
import { type Host, Session } from "./session.js";

const MAX_CONNECTIONS_ON_A_LINK = 16;
const FIRST_REDIAL = 100;
/** Keeps the first try after a loss within the 5 seconds of LINK-21, however often it is lost. */
const LONGEST_FIRST_REDIAL = 3 * SECOND;
const LONGEST_REDIAL = MINUTE;

/** Takes the secrets that are not those of ordinary tickets, and says whether this was one. */
type OtherTickets = { redeem(secret: Buffer, joiner: Hex, now: number): boolean };

export class Network {
  readonly sessions = new Set<Session>();
  /** Aborting one ends the loop that keeps a peer connected. */
  private readonly diallers = new Map<Hex, AbortController>();
  private server?: Server;
  private isClosed = false;

  constructor(private readonly node: Dialler & Host & { hub: OtherTickets }) {}

  /** Returns the port, which the system chooses if it is given as 0. */
  async listen(host: string, port: number, takesWebSockets: boolean): Promise<number> {
    this.server = await listen({ host, port }, takesWebSockets, (arrival) => void this.accept(arrival));
    return (this.server.address() as AddressInfo).port;
  }

  /** Pairs with the ticket's node, and keeps the link connected from then on. */
  async join(ticket: Ticket, access: Access): Promise<Hex> {
    const endpoints = addressesIn(ticket);
    const inviter = hex(ticket.node);
    this.adopt(inviter, { ...access, endpoints }, await dial(this.node, inviter, endpoints, ticket.secret));
    return inviter;
  }

  /** Makes or changes a link that this node dials. */
  adopt(peer: Hex, link: Link, greeted?: Greeted): void {
    const { links } = this.node;
    links.put(peer, { ...link, joinedAt: links.get(peer)?.joinedAt ?? Date.now() });
    this.fail(peer, new Fault("link-changed", "the nodes have paired again"));
    this.keepConnected(peer, greeted);
  }

  /** LINK-21. Does nothing for a peer that this node did not join. */
  keepConnected(peer: Hex, greeted?: Greeted): void {
    this.stopDialling(peer);
    const endpoints = this.node.links.get(peer)?.endpoints;
    if (!endpoints) return;
    const dialler = new AbortController();
    this.diallers.set(peer, dialler);
    void this.dialLoop(peer, endpoints, dialler.signal, greeted);
  }

  stopDialling(peer: Hex): void {
    this.diallers.get(peer)?.abort();
    this.diallers.delete(peer);
  }

  sessionsWith(peer: Hex): Session[] {
    return [...this.sessions].filter((session) => session.peer.node === peer && session.channel.isOpen);
  }

  fail(peer: Hex, fault: Fault): void {
    for (const { channel } of this.sessionsWith(peer)) channel.close(fault);
  }

  close(): void {
    this.isClosed = true;
    this.server?.close();
    for (const peer of this.diallers.keys()) this.stopDialling(peer);
    for (const { channel } of this.sessions) channel.close();
  }

  private async accept({ socket, certificate, deadline }: Arrival): Promise<void> {
    const channel = new Channel(socket);
    try {
      const peer = await greetDialler(channel, this.node, certificate, deadline, (node, ticket) =>
        this.admit(node, ticket),
      );
      await this.serve({ channel, peer });
    } catch (error) {
      log(`a handshake failed: ${describe(error)}`);
    }
  }

  private admit(dialler: Hex, ticket: Buffer | undefined): void {
    const { hub, links } = this.node;
    if (this.isClosed) throw new Fault("unavailable", "this node is stopping");
    const now = Date.now();
    const hasPaired = ticket && !hub.redeem(ticket, dialler, now) && links.redeem(ticket, dialler, now);
    if (hasPaired) this.fail(dialler, new Fault("link-changed", "the nodes have paired again"));
    links.require(dialler);
    if (this.sessionsWith(dialler).length >= MAX_CONNECTIONS_ON_A_LINK) {
      throw new Fault("flooding", "too many connections on this link");
    }
    this.node.commit();
  }

  private async serve({ channel, peer }: Greeted): Promise<void> {
    const link = this.node.links.get(peer.node);
    if (this.isClosed) return channel.close();
    if (!link) return channel.close(new Fault("not-linked", "the link has been removed"));
    const session = new Session(channel, peer, link, this.node);
    this.sessions.add(session);
    await session.run();
    this.sessions.delete(session);
  }

  private async dialLoop(peer: Hex, endpoints: string[], stop: AbortSignal, first?: Greeted): Promise<void> {
    let greeted = first;
    for (let failures = 0; !stop.aborted; failures++) {
      greeted ??= await dial(this.node, peer, endpoints).catch((error) => {
        log(`cannot reach ${writeNodeId(peer)}: ${describe(error)}`);
        return undefined;
      });
      const began = Date.now();
      if (greeted) await this.serve(greeted);
      if (Date.now() - began > LONGEST_FIRST_REDIAL) failures = 0;
      const delay = backOff(FIRST_REDIAL, failures, greeted ? LONGEST_FIRST_REDIAL : LONGEST_REDIAL);
      greeted = undefined;
      await sleep(delay, undefined, { signal: stop }).catch(() => {});
    }
  }
}
