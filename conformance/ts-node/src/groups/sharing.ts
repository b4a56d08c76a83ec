// Which epochs a member owes to whom, as pure functions (GRP-15 to GRP-17).

import { chunks, ensure, groupBy } from "../collections.js";
import type { Hex } from "../format/bytes.js";
import { EPOCH_SIZE, listProof } from "./epochs.js";
import { hasRead, type Records } from "./records.js";
import type { Roster } from "./roster.js";

/** What matters here of a node's best card. */
export type Recipient = { seal: Hex; generation: number };
/** What goes in one `group-keys`. */
export type Delivery = { epochs: Hex[]; seals: Hex[] };

const MAX_ENTRIES = 256;
/** Leaves room for the envelope, and for the names of the most epochs. */
const ROOM_FOR_RECIPIENTS = 54_000;

/** The held epochs that a list of one keeper lets this node send (GRP-16). */
export function releasedEpochs({ lists, removals }: Records, held: ReadonlyMap<Hex, Buffer>): Hex[] {
  const released = new Set<Hex>();
  for (const list of lists) {
    const epoch = released.has(list.epoch) ? undefined : held.get(list.epoch);
    if (epoch && listProof(epoch, list.emission.key) === list.proof && hasRead(removals, list)) {
      released.add(list.epoch);
    }
  }
  return [...released];
}

/** `members`, with their floors, are those of a current list. */
export function deliveriesDue(
  { keys, keeper }: Roster,
  self: Hex,
  members: ReadonlyMap<Hex, number>,
  released: Hex[],
  cardOf: (node: Hex) => Recipient | undefined,
): Delivery[] {
  const sent = new Map<string, Set<Hex>>();
  for (const { emission, epochs, sealed } of keys) {
    for (const seal of Object.keys(sealed)) {
      const names = ensure(sent, emission.node + seal, () => new Set<Hex>());
      for (const name of epochs) names.add(name);
    }
  }
  const owed = [...members].flatMap(([member, floor]) => {
    const card = cardOf(member);
    if (!card || card.generation < floor) return [];
    const isSent = (name: Hex) => [keeper, member, self].some((by) => sent.get(by + card.seal)?.has(name));
    const lacked = released.filter((name) => !isSent(name));
    return chunks(lacked, MAX_ENTRIES).map((epochs) => ({ epochs, seal: card.seal }));
  });
  return [...groupBy(owed, ({ epochs }) => epochs.join()).values()].flatMap((alike) => {
    const epochs = alike[0]?.epochs ?? [];
    const seals = [...new Set(alike.map(({ seal }) => seal))];
    return chunks(seals, recipientsThatFit(epochs.length)).map((some) => ({ epochs, seals: some }));
  });
}

function recipientsThatFit(epochs: number): number {
  // A seal in hex with two heads, and in base64url the encapsulated key, the epochs and the tag.
  const size = 70 + Math.ceil(((32 + epochs * EPOCH_SIZE + 16) * 4) / 3);
  return Math.min(MAX_ENTRIES, Math.floor(ROOM_FOR_RECIPIENTS / size));
}
