// Questions about the proposals behind an item: a belief, a pending claim or a verdict.

import { claimId } from "./address.js";
import { call } from "./api.js";

const MOST_PROPOSALS = 200;

export const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
export const isNote = ({ predicate, many }) => predicate === "note" && many !== false;

export function explain(item, signal, extent = { limit: MOST_PROPOSALS }) {
  const { subject, predicate, area } = item;
  return call("why", { subject, predicate, area, id: claimId(item), ...extent }, signal);
}

const everyProposal = async (item) => (await explain(item, undefined, { all: true })).proposals;

/** The proposals of the item's own value, live or not. */
export async function groundsOf(item) {
  return (await everyProposal(item)).filter((each) => isSame(each.value, item.value));
}

export async function isErased(item) {
  const proposals = await everyProposal(item);
  const sides = item.status === "contested" ? item.dissent : [item, ...(item.dissent ?? [])];
  return sides.some((side) => !proposals.some((each) => isSame(each.value, side.value)));
}

export const isLive = (ground) => ground.state === "live";

/** An operator may withdraw all that this node has said, and an agent only its own claims. */
export const isOwn = ({ signer }, me) =>
  signer.node === me.node && (me.mayDecide || signer.actor === me.actor);
