// The page's state lives after the #, so that it can be bookmarked and reaches no server.

import { rewriteAddress } from "./place.js";

export function address(view, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `#/${view}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export function here() {
  const [, view, query] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [];
  const state = Object.fromEntries(new URLSearchParams(query));
  if (Number.isNaN(Date.parse(state.time))) delete state.time;
  return { view, state };
}

/** Changes the state, and notes it in the address without drawing the view anew. */
export function remember(state, changes) {
  rewriteAddress(address(here().view, Object.assign(state, changes)));
}

/** What picks a proposal, or one of many values, out of all that is said on its key. */
export const claimId = (item) => item.proposal ?? (item.many ? item.id : undefined);

export function whyOf(item, { time, clock } = {}) {
  const { subject, predicate, area } = item;
  return address("why", {
    subject,
    predicate,
    area,
    id: claimId(item),
    time,
    clock: time && clock,
  });
}

/** The time in a view's state, as the parameter of an operation. */
export const timeIn = ({ time, clock }) =>
  time ? { [clock === "held" ? "at" : "known_at"]: time } : {};

export const offsetIn = (state, name = "offset") => Math.max(0, Math.trunc(state[name]) || 0);
