// What an operator can do to a node, where that takes more than one of its parts.
// The caller settles the node afterwards, which makes the act durable and passes it on.

import { chunks } from "./collections.js";
import { addressFields } from "./format/address.js";
import { type Hex, unhex } from "./format/bytes.js";
import type { ValueMap } from "./format/cbor.js";
import { isErasable, isExpired, itemOf } from "./format/emission.js";
import { Fault, type Outcome, outcomeOf } from "./format/fault.js";
import { NETWORK_AREA } from "./format/names.js";
import { readPacket, writePacket } from "./format/packet.js";
import { writeTicket } from "./format/ticket.js";
import type { Access } from "./link/links.js";
import type { SaysoNode } from "./node.js";

const TARGETS_IN_AN_ERASURE = 512;

export type NewClaim = { area: string; actor: string; statement: ValueMap; withdraws?: Hex[] };

export function claim(node: SaysoNode, { area, actor, statement, withdraws }: NewClaim) {
  const { author, follower, identity, journal } = node;
  const seen = { statement, method: "stated", confidence: 100 };
  const observation = author.sign(follower.wrap({ kind: "observation", area, actor, content: seen }));
  const proposed = { statement, evidence: [observation.id] };
  const draft = follower.wrap({ kind: "proposal", area, actor, withdraws, content: proposed });
  const proposal = author.sign(draft, observation);
  // Neither is kept until both are known to be sound.
  for (const emission of [observation, proposal]) journal.add(author.adopt(emission));

  // A sealed proposal cannot withdraw what was said in the clear, before the group was followed (GRP-8).
  const clear = withdraws?.filter(
    (id) => journal.get(id)?.area === area && journal.get(id)?.node === identity.node,
  );
  if (proposal.area !== area && clear?.length) {
    journal.add(author.emit({ kind: "retraction", area, actor, withdraws: clear, content: {} }));
  }
  return { observation: observation.id, proposal: proposal.id };
}

export function erase({ author, identity, journal, standing, store }: SaysoNode, ids: Hex[]): void {
  if (standing.isRevoked(identity.node, identity.key)) throw new Fault("revoked", "rotate the keys first");
  const targets = ids.map((id) => {
    const target = journal.get(id);
    if (target?.node === identity.node && isErasable(target)) return target;
    throw new Fault(
      "not-erasable",
      `${id} is not here, or is another node's, a control emission or a record`,
    );
  });
  const [area, otherArea] = new Set(targets.map((target) => target.area));
  if (otherArea !== undefined) throw new Fault("not-erasable", "the emissions are not all in one area");

  for (const some of chunks(ids, TARGETS_IN_AN_ERASURE)) {
    journal.add(author.emit({ kind: "erasure", area, content: { targets: some } }));
  }
  for (const target of targets) journal.destroyBody(target);
  store.compact(); // ERA-5
}

export function rotate({ author, follower, journal, standing, store }: SaysoNode): void {
  for (const part of author.rotate(standing, follower.cutOffAt())) {
    journal.add(author.emit({ kind: "revocation", area: NETWORK_AREA, content: part }));
  }
  store.compact(); // The old signing key leaves the disk.
}

export function pack({ journal, custody, outbox }: SaysoNode, now: number): Buffer {
  const unanswered = outbox
    .list(now)
    .flatMap(({ emission, status }) => (status === "queued" ? [emission] : []));
  const parcels = [...unanswered.filter(({ id }) => !custody.has(id)), ...custody.all()];
  return writePacket([
    ...journal
      .all()
      .map((emission) => journal.outgoingItem(emission, now))
      .filter((item) => item !== undefined),
    ...parcels.filter((parcel) => !isExpired(parcel, now)).map(itemOf),
  ]);
}

export async function unpack(node: SaysoNode, file: Buffer): Promise<Outcome[]> {
  const { items, damage } = readPacket(file);
  const outcomes: Outcome[] = [];
  for (const item of items) outcomes.push(await outcomeOf(() => node.admitUnpacked(item)));
  if (damage) outcomes.push(["refused", damage.code, damage.wireText]);
  return outcomes;
}

export function invite({ identity, links, endpoint }: SaysoNode, access: Access, expires: number): string {
  const secret = links.invite(access, expires);
  return writeTicket({ node: unhex(identity.node), ...addressFields([endpoint]), secret, expires });
}

/** LINK-23. */
export function changeLink({ links, network }: SaysoNode, peer: Hex, access: Access): void {
  links.require(peer);
  links.put(peer, access);
  network.fail(peer, new Fault("link-changed", "the link's patterns have changed"));
}

/** LINK-24. */
export function unlink({ hub, links, network }: SaysoNode, peer: Hex): void {
  links.require(peer);
  links.remove(peer);
  hub.noticeUnlink(peer);
  network.stopDialling(peer);
  network.fail(peer, new Fault("not-linked", "the link has been removed"));
}
