// The epochs that this node holds, for good, and their taking from `group-keys` (GRP-14).

import { ensure } from "../collections.js";
import type { Hex } from "../format/bytes.js";
import type { Identity } from "../journal/identity.js";
import type { Store, Table } from "../journal/store.js";
import { epochName, openEpochs } from "./epochs.js";
import type { Keys } from "./records.js";

export class Keyring {
  private readonly tables = new Map<string, Table<Buffer>>();
  private readonly tried = new WeakSet<Keys>();

  constructor(
    private readonly store: Store,
    private readonly identity: Identity,
  ) {}

  /** By name. */
  epochsOf(area: string): ReadonlyMap<Hex, Buffer> {
    return this.tableOf(area).rows;
  }

  keep(area: string, epoch: Buffer): void {
    const name = epochName(epoch);
    if (!this.epochsOf(area).has(name)) this.tableOf(area).set(name, epoch);
  }

  /** Takes what is sealed to any sealing key that this node has had. */
  async collect(area: string, records: Keys[]): Promise<void> {
    for (const record of records.filter((each) => !this.tried.has(each))) {
      for (const [seal, sealed] of Object.entries(record.sealed)) {
        const secret = this.identity.sealingSecret(seal);
        if (!secret || record.epochs.every((name) => this.epochsOf(area).has(name))) continue;
        for (const epoch of await openEpochs(sealed, record.epochs, area, secret)) this.keep(area, epoch);
      }
      this.tried.add(record);
    }
  }

  private tableOf(area: string): Table<Buffer> {
    return ensure(this.tables, area, () => this.store.table(`epochs of ${area}`));
  }
}
