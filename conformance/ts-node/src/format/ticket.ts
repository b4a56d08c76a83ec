// The text by which two nodes pair (LINK-14).

import { encode, tryDecode, type Value } from "./cbor.js";
import { readChecked, writeChecked } from "./checked-text.js";
import { Fault } from "./fault.js";
import * as is from "./shape.js";

const PREFIX = "sayso1";
const LABEL = "sayso/1 ticket";
const ENDPOINT = /^(?:\[([A-Za-z0-9.%]*:[A-Za-z0-9:.%]*)\]|([\w.-]{1,249})):(\d{1,5})$/;

export const ticketFields = {
  node: is.bytes32,
  endpoints: is.list(is.text(3, 255), 1, 8),
  secret: is.bytes16,
  expires: is.natural,
};
const ticketShape = is.map(ticketFields);

/** A ticket for hosting has a `group`. It means nothing to pairing, so its form is not checked. */
export type Ticket = is.Shaped<typeof ticketShape> & { group?: Value };

export function writeTicket(ticket: Ticket): string {
  return PREFIX + writeChecked(LABEL, encode(ticket));
}

export function readTicket(text: string): Ticket {
  return readTicketText(text, { prefix: PREFIX, label: LABEL, noun: "a ticket" }, ticketShape);
}

/** Reads a ticket, or a text that holds one among other fields. */
export function readTicketText<T extends Ticket>(
  text: string,
  { prefix, label, noun }: { prefix: string; label: string; noun: string },
  shape: is.Shape<T>,
): T {
  const hasPrefix = text.slice(0, prefix.length).toLowerCase() === prefix;
  const data = hasPrefix ? readChecked(label, text.slice(prefix.length)) : undefined;
  const ticket = data && tryDecode(data);
  if (!shape(ticket)) throw new Fault("bad-ticket", `this is not ${noun}, or it has a typing error`);
  for (const endpoint of ticket.endpoints) readEndpoint(endpoint);
  return ticket;
}

export function readEndpoint(endpoint: string): { host: string; port: number } {
  const [, bracketed, plain, digits] = ENDPOINT.exec(endpoint) ?? [];
  const host = bracketed ?? plain;
  const port = Number(digits);
  if (!host || port > 65_535) throw new Fault("bad-ticket", "an endpoint is not host:port");
  return { host, port };
}
