// One try at reaching a node: the layers up to the inner TLS, and the dialler's side of the handshake.

import { once } from "node:events";
import { connect as connectTcp, isIP, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { checkServerIdentity, connect, rootCertificates, type TLSSocket } from "node:tls";
import { readEndpoint, readUrl } from "../format/address.js";
import type { Hex } from "../format/bytes.js";
import { Fault } from "../format/fault.js";
import { describe } from "../log.js";
import { Channel } from "./channel.js";
import { greetListener, HANDSHAKE_TIMEOUT, type Peer, type Self } from "./handshake.js";
import { type ForwardProxy, openTunnel } from "./proxy.js";
import { askForUpgrade } from "./websocket.js";

export type Greeted = { channel: Channel; peer: Peer };
/** `roots` is PEM: the certificates that the operator trusts for the outer TLS, beside Node's own. */
export type DialSettings = { proxy?: ForwardProxy; roots?: string };
export type Dialler = Self & { readonly settings: DialSettings };

export async function dial(self: Dialler, node: Hex, addresses: string[], ticket?: Buffer): Promise<Greeted> {
  const socket = await openFirst(addresses, self.settings);
  const certificate = socket.getPeerX509Certificate()?.raw ?? Buffer.alloc(0);
  const channel = new Channel(socket);
  return { channel, peer: await greetListener(channel, self, certificate, node, ticket) };
}

/** Tries the addresses in order, until the inner TLS is up with one (WS-2). */
async function openFirst(addresses: string[], settings: DialSettings): Promise<TLSSocket> {
  const failures: string[] = [];
  for (const address of addresses) {
    try {
      return await open(address, settings);
    } catch (error) {
      failures.push(`${address}: ${describe(error)}`);
    }
  }
  throw new Fault(
    "unreachable",
    failures.join("; ") || "there is no URL or endpoint that this node can dial",
  );
}

async function open(address: string, { proxy, roots }: DialSettings): Promise<TLSSocket> {
  const signal = AbortSignal.timeout(HANDSHAKE_TIMEOUT);
  const url = readUrl(address);
  const target = url ?? readEndpoint(address);
  // With a proxy, nothing else is ever dialled (WS-15).
  const { host, port } = proxy ?? target;
  const tcp = connectTcp({ host, port, noDelay: true }).on("error", () => {});
  try {
    await once(tcp, "connect", { signal });
    if (proxy) await openTunnel(tcp, proxy, target, signal);
    const outer = url?.isSecure ? await secured(startOuterTls(tcp, url.host, roots), signal) : tcp;
    const carrier = url ? await askForUpgrade(outer, url, signal) : outer;
    return await secured(startInnerTls(carrier), signal);
  } catch (error) {
    tcp.destroy();
    throw signal.aborted ? new Error("no answer came in time") : error;
  }
}

/** WS-8. */
function startOuterTls(socket: Socket, host: string, roots?: string): TLSSocket {
  return connect({
    socket,
    host,
    servername: isIP(host) ? undefined : host.replace(/\.$/, ""),
    ca: roots === undefined ? undefined : [...rootCertificates, roots],
    rejectUnauthorized: true,
    // Node would fall back on the subject's common name, which no browser does.
    checkServerIdentity: (name, certificate) =>
      checkServerIdentity(name, { ...certificate, subject: { ...certificate.subject, CN: "" } }),
  });
}

/** No authority vouches for the certificate: the handshake binds it to the node's key (LINK-2). */
function startInnerTls(socket: Duplex): TLSSocket {
  return connect({ socket, minVersion: "TLSv1.3", rejectUnauthorized: false });
}

async function secured(socket: TLSSocket, signal: AbortSignal): Promise<TLSSocket> {
  // An error that comes after giving up has nobody else to hear it.
  socket.on("error", () => {});
  await once(socket, "secureConnect", { signal });
  return socket;
}
