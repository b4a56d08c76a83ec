// Which keys are revoked, and which emissions still speak for their node (REV-2 to REV-6).

import { ensure } from "../collections.js";
import type { Hex } from "../format/bytes.js";
import type { Emission } from "../format/emission.js";
import { isLocal } from "../format/names.js";
import { markOf, type RevocationPart } from "../format/revocation.js";

/** All that is known of one signing key of one node. */
type KeyRecord = {
  emissions: Map<Hex, Emission>;
  revocations: Map<string, { partsHeld: Set<number>; marks: Set<Hex> }>;
  /** The highest number of a complete revocation, and the heads of all that have it. */
  revoked?: { number: number; marks: Set<Hex> };
  /** Worked out on demand, and forgotten when anything arrives (REV-6). */
  withStanding?: Set<Hex>;
};

export class Standing {
  private readonly keys = new Map<string, KeyRecord>();
  /** By node. */
  private readonly revokedKeys = new Map<Hex, Set<Hex>>();

  /** Any held emission may be a head, or the step from a head to its ancestors. */
  addEmission(emission: Emission): void {
    const record = this.recordOf(emission.node, emission.key);
    record.emissions.set(emission.id, emission);
    record.withStanding = undefined;
  }

  removeEmission(emission: Emission): void {
    const record = this.recordOf(emission.node, emission.key);
    record.emissions.delete(emission.id);
    record.withStanding = undefined;
  }

  addRevocationPart({ node, key, number, set, part, parts, heads }: RevocationPart): void {
    const record = this.recordOf(node, key);
    const revocation = ensure(record.revocations, `${number} ${set} ${parts}`, () => ({
      partsHeld: new Set<number>(),
      marks: new Set<Hex>(),
    }));
    const wasComplete = revocation.partsHeld.size === parts;
    revocation.partsHeld.add(part);
    for (const mark of heads) revocation.marks.add(mark);

    if (revocation.partsHeld.size < parts || number < (record.revoked?.number ?? 0)) return;
    if (record.revoked?.number !== number) record.revoked = { number, marks: new Set() };
    ensure(this.revokedKeys, node, () => new Set()).add(key);
    // Only what is new, since anyone can write any number of revocations of a key of their own.
    for (const mark of wasComplete ? heads : revocation.marks) record.revoked.marks.add(mark);
    record.withStanding = undefined;
  }

  isRevoked(node: Hex, key: Hex): boolean {
    return this.revocationNumber(node, key) !== undefined;
  }

  revokedKeysOf(node: Hex): Hex[] {
    return [...(this.revokedKeys.get(node) ?? [])];
  }

  /** The highest generation of any emission that is held under a revoked key of the node, or 0. */
  lastRevokedGeneration(node: Hex): number {
    return this.revokedKeysOf(node)
      .flatMap((key) => [...this.recordOf(node, key).emissions.values()])
      .reduce((highest, { generation }) => Math.max(highest, generation), 0);
  }

  /** The highest number of a complete revocation of the key. */
  revocationNumber(node: Hex, key: Hex): number | undefined {
    return this.keys.get(node + key)?.revoked?.number;
  }

  has(emission: Emission): boolean {
    const record = this.keys.get(emission.node + emission.key);
    if (!record?.revoked || needsNoHead(emission)) return true;
    record.withStanding ??= headsAndAncestors(record.emissions, record.revoked.marks);
    return record.withStanding.has(emission.id);
  }

  /** The fewest heads that keep the standing of all that is held under a key. */
  headsOf(node: Hex, key: Hex): Hex[] {
    const { emissions } = this.recordOf(node, key);
    const standing = [...emissions.values()].filter((each) => !needsNoHead(each) && this.has(each));
    const parents = new Set(standing.map((each) => parentOf(each, emissions)));
    return standing.filter((each) => !parents.has(each)).map(({ id }) => id);
  }

  /** All that is held under a key, and would keep its standing by these heads. */
  keptBy(node: Hex, key: Hex, heads: Hex[]): Emission[] {
    const { emissions } = this.recordOf(node, key);
    const kept = headsAndAncestors(emissions, new Set(heads.map(markOf)));
    return [...emissions.values()].filter(({ id }) => kept.has(id));
  }

  private recordOf(node: Hex, key: Hex): KeyRecord {
    return ensure(this.keys, node + key, () => ({ emissions: new Map(), revocations: new Map() }));
  }
}

/** No thief can have sent this node an emission of a local area (REV-5). */
const needsNoHead = ({ area }: Emission) => area !== undefined && isLocal(area);

/** The emission that `prev` names, if it is held and is just before this one in the same stream. */
function parentOf(child: Emission, held: Map<Hex, Emission>): Emission | undefined {
  const parent = held.get(child.prev ?? "");
  return parent?.stream === child.stream && parent.seq === child.seq - 1 ? parent : undefined;
}

function headsAndAncestors(held: Map<Hex, Emission>, marks: Set<Hex>): Set<Hex> {
  const found = new Set<Hex>();
  for (const head of held.values()) {
    if (!marks.has(markOf(head.id))) continue;
    let next: Emission | undefined = head;
    for (; next && !found.has(next.id); next = parentOf(next, held)) found.add(next.id);
  }
  return found;
}
