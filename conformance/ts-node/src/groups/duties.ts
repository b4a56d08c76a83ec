// What a member and a keeper do unasked: take keys, send keys, sign lists.
// HPKE is asynchronous here, so this runs beside `settle()`, one round at a time.

import { randomBytes } from "node:crypto";
import type { Hex } from "../format/bytes.js";
import { describe, log } from "../log.js";
import type { SaysoNode } from "../node.js";
import { EPOCH_SIZE, epochName, sealEpochs } from "./epochs.js";
import type { Followed } from "./follower.js";
import type { Plan } from "./keeping.js";
import { type Delivery, deliveriesDue, releasedEpochs } from "./sharing.js";

export class Duties {
  private lastRound: Promise<void> = Promise.resolve();
  private changesSeen = -1;
  private isQueued = false;

  constructor(private readonly node: SaysoNode) {}

  /** Resolves after a round that began no earlier than this call. */
  catchUp(): Promise<void> {
    if (!this.isQueued) this.lastRound = this.lastRound.then(() => this.round());
    this.isQueued = true;
    return this.lastRound;
  }

  /** Starts a round, and passes on what it writes. */
  start(): void {
    this.catchUp()
      .then(() => this.node.settle())
      .catch((error) => log(`cannot pass on a group's records: ${describe(error)}`));
  }

  startIfDue(): void {
    const { follower, journal } = this.node;
    if (!this.isQueued && this.changesSeen !== journal.changes && follower.groups.length > 0) this.start();
  }

  private async round(): Promise<void> {
    const { follower, journal, keyring, rosters } = this.node;
    this.isQueued = false;
    this.changesSeen = journal.changes;
    for (const group of follower.groups) {
      try {
        await keyring.collect(group.area, rosters.of(group).read.keys);
        await this.writeRecords(group);
      } catch (error) {
        log(`cannot do what is due in the group ${group.name}: ${describe(error)}`);
      }
    }
  }

  /** A removal may arrive while keys are being sealed, so it plans again until a plan needs no waiting. */
  private async writeRecords(group: Followed): Promise<void> {
    const { follower, identity, keeper, keyring, standing } = this.node;
    const spareEpoch = randomBytes(EPOCH_SIZE);
    const keyOf = (name: Hex) => keyring.epochsOf(group.area).get(name) ?? spareEpoch;
    const ready = new Map<string, string | undefined>();
    while (!standing.isRevoked(identity.node, identity.key)) {
      const plan = keeper.prepare(group, spareEpoch, Date.now());
      const deliveries = this.deliveries(group, plan);
      const unready = deliveries.flatMap(({ epochs, seals }) =>
        seals.filter((seal) => !ready.has(seal + epochs)).map((seal) => ({ epochs, seal })),
      );
      for (const { epochs, seal } of unready) {
        ready.set(seal + epochs, await sealEpochs(epochs.map(keyOf), group.area, seal));
      }
      if (unready.length > 0) continue;

      // Ahead of the list, or every member would send them too.
      for (const { epochs, seals } of deliveries) {
        const entries = seals.map((seal) => [seal, ready.get(seal + epochs)]).filter(([, sealed]) => sealed);
        if (entries.length > 0)
          follower.write(group, "group-keys", { epochs, sealed: Object.fromEntries(entries) });
      }
      if (plan) keeper.carryOut(group, plan);
      return;
    }
  }

  /** Counts the list that is about to be signed, if there is one. */
  private deliveries(group: Followed, plan: Plan | undefined): Delivery[] {
    const { card, identity, keyring, rosters } = this.node;
    const roster = rosters.of(group);
    const members = plan?.list ? new Map(Object.entries(plan.list.members)) : roster.members;
    if (!(plan?.list || roster.isCurrent) || !members.has(identity.node)) return [];
    const held = keyring.epochsOf(group.area);
    // This node cannot change keepers, so it has followed no former one whose lists would count (GRP-16).
    const released = new Set(releasedEpochs(roster.read, held));
    if (plan?.epoch) released.add(epochName(plan.epoch));
    return deliveriesDue(roster, identity.node, members, [...released], (node) => card.bestOrComing(node));
  }
}
