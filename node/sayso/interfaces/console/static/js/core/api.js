// The HTTP API, and the token that this tab holds for it.

const KEPT_AS = "sayso-token";

export class Failure extends Error {
  constructor(code, text) {
    super(text);
    this.code = code;
  }
}

export const hasToken = () => sessionStorage.getItem(KEPT_AS) !== null;
export const keepToken = (token) => sessionStorage.setItem(KEPT_AS, token);
export const dropToken = () => sessionStorage.removeItem(KEPT_AS);

export async function request(path, options = {}) {
  const headers = { "Content-Type": "application/json" };
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem(KEPT_AS)}`;
  let response;
  try {
    response = await fetch(`v1/${path}`, { ...options, headers });
  } catch (error) {
    if (options.signal?.aborted) throw error;
    throw new Failure("unreachable", "the node does not answer: is `sayso serve --http` running?");
  }
  if (response.ok) return response;
  const { code, error } = await response.json().catch(() => ({}));
  if (response.status === 401 && hasToken()) dispatchEvent(new Event("sayso-signed-out"));
  throw new Failure(code ?? "failed", error ?? `the node answered with status ${response.status}`);
}

/** Calls an operation, such as "network map". What is undefined is left to its default. */
export async function call(operation, parameters = {}, signal = undefined) {
  const options = { method: "POST", body: JSON.stringify(parameters), signal };
  return (await request(operation.replaceAll(" ", "/"), options)).json();
}
