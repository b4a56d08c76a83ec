// Takes connections as far as their inner TLS: straight over TCP, or inside a WebSocket.

import { once } from "node:events";
import { createServer, type Server } from "node:net";
import type { Duplex } from "node:stream";
import { createServer as createTlsServer, type TLSSocket } from "node:tls";
import type { Endpoint } from "../format/address.js";
import { log } from "../log.js";
import { makeCertificate } from "./certificate.js";
import { HANDSHAKE_TIMEOUT } from "./handshake.js";
import { awaitUpgrade } from "./websocket.js";

/** `deadline` is when the link's handshake must be over. It counts from the TCP connection (WS-7). */
export type Arrival = { socket: TLSSocket; certificate: Buffer; deadline: number };

export async function listen(
  { host, port }: Endpoint,
  takesWebSockets: boolean,
  accept: (arrival: Arrival) => void,
): Promise<Server> {
  const { der, cert, key } = makeCertificate();
  const server = createServer({ noDelay: true }, (tcp) => {
    const deadline = Date.now() + HANDSHAKE_TIMEOUT;
    const timer = setTimeout(() => tcp.destroy(), HANDSHAKE_TIMEOUT);
    tcp.on("error", () => {}).on("close", () => clearTimeout(timer));
    // A TLS server for this connection alone, as a shared one would not say whose socket it gives.
    const startTls = (carrier: Duplex) =>
      createTlsServer({ cert, key, minVersion: "TLSv1.3" }, (socket) => {
        clearTimeout(timer);
        accept({ socket, certificate: der, deadline });
      })
        .on("tlsClientError", (_error, socket) => socket.destroy())
        .emit("connection", carrier);
    if (takesWebSockets) awaitUpgrade(tcp, startTls);
    else startTls(tcp);
  });
  await once(server.listen(port, host), "listening");
  return server.on("error", (error) => log(`cannot accept a connection: ${error.message}`));
}
