// The HTTP API.

import { token, tokenNews } from "./token.js";

class Failure extends Error {
  constructor(code, text) {
    super(text);
    this.code = code;
  }
}

/** Says "offline" whenever a request gets no answer from the node. */
export const requests = new EventTarget();

function offline() {
  requests.dispatchEvent(new Event("offline"));
  return new Failure("offline", "the node does not answer: is `sayso serve --http` running?");
}

export async function request(path, options = {}, bearer = token()) {
  const headers = { "Content-Type": "application/json", ...options.headers };
  if (bearer) headers.Authorization = `Bearer ${bearer}`;
  let response;
  try {
    response = await fetch(`v1/${path}`, { ...options, headers });
  } catch (error) {
    throw options.signal?.aborted ? error : offline();
  }
  if (response.ok) return response;
  const { code, error } = await response.json().catch(() => ({}));
  // A failure without a code is a proxy's, which could not reach the node either.
  if (!code && response.status >= 502) throw offline();
  if (response.status === 401 && bearer && bearer === token()) {
    tokenNews.dispatchEvent(new Event("ended"));
  }
  throw new Failure(code ?? "failed", error ?? `the node answered with status ${response.status}`);
}

/** Calls an operation, such as "network map". What is undefined is left to its default. */
export async function call(operation, parameters = {}, signal = undefined, headers = {}) {
  const options = { method: "POST", body: JSON.stringify(parameters), signal, headers };
  return (await request(operation.replaceAll(" ", "/"), options)).json();
}
