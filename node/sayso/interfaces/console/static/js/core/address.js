// The page's state lives after the #, so that it can be bookmarked and reaches no server.

export function address(view, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `#/${view}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export function here() {
  const [, view, query] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [];
  return { view, state: Object.fromEntries(new URLSearchParams(query)) };
}

/** Changes the state, and notes it in the address without drawing the view anew. */
export function remember(state, changes) {
  history.replaceState(null, "", address(here().view, Object.assign(state, changes)));
}

export const whyOf = ({ subject, predicate, area }) => address("why", { subject, predicate, area });

export const offsetIn = (state, name = "offset") => Math.max(0, Math.trunc(state[name]) || 0);
