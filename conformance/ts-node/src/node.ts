// A whole node: it wires the parts together, admits what arrives, and makes changes take effect.

import { Reasoner } from "./beliefs/reasoner.js";
import type { Hex } from "./format/bytes.js";
import { checkArrival, type Emission } from "./format/emission.js";
import { Fault, type Stored } from "./format/fault.js";
import { carries, NETWORK_AREA } from "./format/names.js";
import type { Item } from "./format/shape.js";
import { Duties } from "./groups/duties.js";
import { Follower } from "./groups/follower.js";
import { Hub } from "./groups/hub.js";
import { Keeper } from "./groups/keeper.js";
import { Keyring } from "./groups/keyring.js";
import { Rosters } from "./groups/rosters.js";
import { Author } from "./journal/author.js";
import { Identity } from "./journal/identity.js";
import { Journal } from "./journal/journal.js";
import { Standing } from "./journal/standing.js";
import { Store } from "./journal/store.js";
import type { DialSettings } from "./link/dial.js";
import type { Parcel } from "./link/frames.js";
import { Links } from "./link/links.js";
import { Network } from "./link/network.js";
import { Quota } from "./link/quota.js";
import { describe, log } from "./log.js";
import { Custody } from "./routing/custody.js";
import { Inbox } from "./routing/inbox.js";
import { Outbox } from "./routing/outbox.js";
import { OwnCard } from "./routing/own-card.js";
import { Routes } from "./routing/routes.js";
import { HOUR } from "./time.js";

export type Settings = DialSettings & { home: string; name: string; transit: boolean; websocket: boolean };

const HOST = "127.0.0.1";
const TICK = 250;

export class SaysoNode {
  readonly name: string;
  readonly store: Store;
  readonly standing = new Standing();
  readonly identity: Identity;
  readonly author: Author;
  readonly journal: Journal;
  readonly links: Links;
  readonly custody: Custody;
  readonly inbox: Inbox;
  readonly outbox: Outbox;
  readonly reasoner: Reasoner;
  readonly card: OwnCard;
  readonly keyring: Keyring;
  readonly follower: Follower;
  readonly keeper: Keeper;
  readonly hub: Hub;
  readonly rosters: Rosters = new Rosters(this);
  readonly duties: Duties = new Duties(this);
  readonly network: Network = new Network(this);
  /** Where it listens: a URL if it takes WebSockets. */
  endpoint = "";
  private readonly quota = new Quota();
  private timer?: NodeJS.Timeout;
  private lastSweep = 0;

  static async start(settings: Settings): Promise<SaysoNode> {
    const node = new SaysoNode(settings);
    await node.goOnline();
    return node;
  }

  private constructor(readonly settings: Settings) {
    const store = new Store(settings.home);
    this.name = settings.name;
    this.store = store;
    this.identity = new Identity(store);
    this.author = new Author(store, this.identity);
    this.journal = new Journal(store, this.standing);
    this.links = new Links(store);
    this.custody = new Custody(store, new Routes(this), settings.transit);
    this.inbox = new Inbox(store, this);
    this.outbox = new Outbox(store, this);
    this.card = new OwnCard(store, this);
    this.keyring = new Keyring(store, this.identity);
    this.follower = new Follower(store, this);
    this.keeper = new Keeper(store, this);
    this.hub = new Hub(store, this);
    this.reasoner = new Reasoner(store, this.journal, this.standing, this.follower);
    const isNew = this.journal.length === 0;
    if (isNew) this.reasoner.trust({ node: this.identity.node, pattern: "*", weight: 1 });
  }

  stop(): void {
    clearInterval(this.timer);
    this.network.close();
    this.store.close();
  }

  /** An item of a `send`. */
  admitSent(item: Item, peer: Hex): Stored {
    const now = Date.now();
    const emission = checkArrival(item, now);
    const { area } = emission;
    if (area === undefined) throw new Fault("wrong-lane", "a parcel belongs in carry");
    if (!carries(this.links.require(peer).write, area))
      throw new Fault("forbidden-area", `you may not write ${area}`);
    if (area === NETWORK_AREA && !this.journal.get(emission.id)) this.quota.spend(peer, now);
    return this.addToJournal(emission);
  }

  /** A parcel of a `carry`. */
  async admitCarried([envelope, body, hops, attempt]: Parcel, peer: Hex): Promise<Stored> {
    const emission = checkArrival([envelope, body], Date.now());
    if (emission.to === undefined) throw new Fault("wrong-lane", "an area's emission belongs in send");
    return this.route(emission, hops, attempt, peer);
  }

  /** An item of a packet. */
  async admitUnpacked(item: Item): Promise<Stored> {
    const emission = checkArrival(item, Date.now());
    if (emission.to === undefined) return this.addToJournal(emission);
    if (emission.body === null) throw new Fault("bad-body", "a parcel needs its body");
    return this.route(emission, 0, 0);
  }

  commit(): void {
    this.store.commit();
  }

  /** Follows any change: does what the change calls for, makes it durable, and only then tells the peers. */
  settle(): void {
    const now = Date.now();
    const { network } = this;
    this.hub.refresh(now);
    this.duties.startIfDue();
    this.card.refresh(this.name, this.settings.transit, this.links.peers, now);
    this.inbox.sendReceipts(now);
    this.outbox.retry(now);
    this.custody.dispatch((peer) => network.sessionsWith(peer).findLast((each) => each.takesParcels), now);
    this.commit();
    this.keeper.seekSync();
    const bodyNews = this.journal.takeBodyNews();
    for (const session of network.sessions) session.pump(bodyNews, now);
  }

  private addToJournal(emission: Emission): Stored {
    if (!this.journal.get(emission.id)) this.author.noticeArrival(emission);
    const outcome = this.journal.add(emission);
    if (outcome === "stored") this.follower.noticeArrival(emission);
    return outcome;
  }

  private route(emission: Emission, hops: number, attempt: number, from?: Hex): Stored | Promise<Stored> {
    this.author.noticeArrival(emission);
    if (emission.to === this.identity.node) return this.inbox.receive(emission, attempt);
    return this.custody.takeOver(emission, hops, attempt, from);
  }

  private async goOnline(): Promise<void> {
    // Peers dial the port in their tickets, so it is kept. A copy of a running node finds it taken.
    const listener = this.store.table<number>("listener");
    const kept = listener.get("port");
    const { websocket } = this.settings;
    const port = await this.network.listen(HOST, kept ?? 0, websocket).catch((error) => {
      log(`cannot listen on port ${kept}, so peers cannot dial in: ${describe(error)}`);
      return this.network.listen(HOST, 0, websocket);
    });
    if (kept === undefined) listener.set("port", port);
    this.endpoint = websocket ? `ws://${HOST}:${port}/` : `${HOST}:${port}`;
    this.settle();
    for (const peer of this.links.peers) this.network.keepConnected(peer);
    this.timer = setInterval(() => this.tick(Date.now()), TICK);
  }

  private tick(now: number): void {
    try {
      if (now - this.lastSweep > HOUR) {
        this.lastSweep = now;
        if (this.journal.sweep(now)) this.store.compact();
      }
      for (const session of this.network.sessions) session.tick(now);
      this.settle();
    } catch (error) {
      log(`cannot do the regular work, and will try again: ${describe(error)}`);
    }
  }
}
