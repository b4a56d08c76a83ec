// Both sides of the upgrade, and a WebSocket as a stream of bytes for the inner TLS (WS-4 to WS-13).

import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import { WebSocket, WebSocketServer } from "ws";
import type { Url } from "../format/address.js";
import { LINGER } from "./channel.js";

const MAX_REQUEST_SIZE = 16_384;
const MAX_MESSAGE_SIZE = 65_536;
const Status = { normal: 1000, text: 1003 };

const OPTIONS = {
  perMessageDeflate: false,
  maxPayload: MAX_MESSAGE_SIZE,
  // No limit (WS-10). Empty fragments are not kept, so the size of a message bounds the memory.
  maxFragments: 0,
  // A text is refused for being one, whatever its bytes.
  skipUTF8Validation: true,
  // The library's own answers end the connection on a burst of Pings.
  autoPong: false,
  closeTimeout: LINGER,
};

/** The dialler's side, on a socket that has reached the URL's host. */
export async function askForUpgrade(socket: Socket, url: Url, signal: AbortSignal): Promise<Duplex> {
  // The library would tidy the URL's host and path, so it gets a stand-in, and they are set as written.
  const webSocket = new WebSocket("ws://unused.invalid", {
    ...OPTIONS,
    createConnection: () => socket,
    headers: { Host: url.hostHeader },
    finishRequest(request) {
      request.path = url.path;
      request.end();
    },
  });
  // The first messages can come before an `await` is over, so the stream is made in the event itself.
  const stream = new Promise<Duplex>((resolve) =>
    webSocket.on("open", () => resolve(streamOf(webSocket, socket))),
  );
  webSocket.on("error", () => {});
  await once(webSocket, "open", { signal });
  return stream;
}

/** The listener's side. It calls `upgraded` only if the dialler asks for a valid upgrade. */
export function awaitUpgrade(socket: Socket, upgraded: (stream: Duplex) => void): void {
  const refuse: RequestListener = (_request, response) =>
    response.writeHead(426, { Upgrade: "websocket", Connection: "Upgrade, close" }).end();
  const http = createServer({ maxHeaderSize: MAX_REQUEST_SIZE }, refuse).on("checkContinue", refuse);
  http.maxHeadersCount = 0;
  http.on("upgrade", (request, _socket, head) => {
    // The library would also take HTTP/1.0 and a draft of RFC 6455, and would choose a subprotocol.
    const { httpVersion, headers } = request;
    if (httpVersion !== "1.1" || headers["sec-websocket-version"] !== "13") {
      socket.end("HTTP/1.1 400 Bad Request\r\nSec-WebSocket-Version: 13\r\nConnection: close\r\n\r\n");
      return;
    }
    delete headers["sec-websocket-protocol"];
    new WebSocketServer({ ...OPTIONS, noServer: true }).handleUpgrade(request, socket, head, (webSocket) =>
      upgraded(streamOf(webSocket, socket)),
    );
  });
  http.emit("connection", socket);
}

/**
 * However the WebSocket ends, the stream just ends, after the bytes that came before (WS-13).
 * The library's own stream would take texts, and drop unread bytes when a write comes too late.
 */
function streamOf(webSocket: WebSocket, socket: Socket): Duplex {
  let hasEnded = false;
  const end = (status = Status.normal) => {
    if (hasEnded) return;
    hasEnded = true;
    webSocket.close(status);
    webSocket.resume();
    stream.push(null);
  };
  const stream = new Duplex({
    read: () => webSocket.resume(),
    write(bytes: Buffer, _encoding, done) {
      let at = 0;
      for (; bytes.length - at > MAX_MESSAGE_SIZE; at += MAX_MESSAGE_SIZE) {
        webSocket.send(bytes.subarray(at, at + MAX_MESSAGE_SIZE));
      }
      webSocket.send(bytes.subarray(at), () => done());
    },
    final(done) {
      end();
      done();
    },
    destroy(error, done) {
      end();
      done(error);
    },
  });
  webSocket.on("message", (bytes, isBinary) => {
    if (!isBinary) end(Status.text);
    else if (!hasEnded && !stream.push(bytes)) webSocket.pause();
  });
  // On a longer message or a broken frame, the library has sent its Close already (WS-11).
  for (const event of ["error", "close"]) webSocket.on(event, () => end());
  // After answering a Close it shuts its half of TCP, and says nothing until the peer shuts the other.
  socket.on("finish", () => end());
  answerPings(webSocket);
  return stream;
}

/** One Pong at a time and then one for the last Ping, so a peer that never reads fills no memory (WS-12). */
function answerPings(webSocket: WebSocket): void {
  let waiting: Buffer | undefined;
  let isAnswering = false;
  const answer = () => {
    isAnswering = waiting !== undefined;
    if (waiting) webSocket.pong(waiting, undefined, answer);
    waiting = undefined;
  };
  webSocket.on("ping", (data) => {
    waiting = data;
    if (!isAnswering) answer();
  });
}
