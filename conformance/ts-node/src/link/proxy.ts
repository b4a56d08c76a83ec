// A tunnel through a forward proxy (WS-14).

import { once } from "node:events";
import { request } from "node:http";
import type { Socket } from "node:net";
import { type Endpoint, writeEndpoint } from "../format/address.js";
import { Fault } from "../format/fault.js";

export type ForwardProxy = Endpoint & { authorization?: string };

export function readProxy(text: string): ForwardProxy {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // The text may hold a password, so the complaint does not repeat it.
  if (url?.protocol !== "http:") throw new Fault("bad-request", "the proxy is not an http:// URL");
  const { hostname, port, username, password } = url;
  const credentials = percentDecoded(`${username}:${password}`).toString("base64");
  return {
    host: hostname.replace(/^\[|\]$/g, ""),
    port: Number(port || 80),
    authorization: username || password ? `Basic ${credentials}` : undefined,
  };
}

/** Asks the proxy at the other end of `socket` to join it to `target`. */
export async function openTunnel(
  socket: Socket,
  { authorization }: ForwardProxy,
  target: Endpoint,
  signal: AbortSignal,
): Promise<void> {
  const path = writeEndpoint(target);
  const asking = request({
    createConnection: () => socket,
    method: "CONNECT",
    path,
    headers: { Host: path, ...(authorization && { "Proxy-Authorization": authorization }) },
  });
  // Node would add `Connection: close`, which a tunnel does not mean.
  asking.removeHeader("Connection");
  asking.on("error", () => {}).end();
  const [{ statusCode }, , head] = await once(asking, "connect", { signal });
  if (statusCode < 200 || statusCode > 299) throw new Error(`the proxy answered with status ${statusCode}`);
  socket.unshift(head);
}

/** To bytes, since a password need not be UTF-8. `URL` has left nothing but ASCII in the text. */
function percentDecoded(text: string): Buffer {
  const decoded = text.replace(/%([0-9a-f]{2})/gi, (_, code) =>
    String.fromCharCode(Number.parseInt(code, 16)),
  );
  return Buffer.from(decoded, "latin1");
}
