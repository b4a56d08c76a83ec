// The text by which two nodes pair (LINK-14).

import { readEndpoint } from "./address.js";
import { encode, tryDecode, type Value } from "./cbor.js";
import { readChecked, writeChecked } from "./checked-text.js";
import { Fault } from "./fault.js";
import * as is from "./shape.js";

const PREFIX = "sayso1";
const LABEL = "sayso/1 ticket";
export const MAX_TICKET_LENGTH = 4096;

export const ticketFields = {
  node: is.bytes32,
  endpoints: is.list(is.text(3, 255), 1, 8),
  secret: is.bytes16,
  expires: is.natural,
};
const ticketShape = is.map(ticketFields);

/** The forms of `urls` and of a hosting ticket's `group` are not checked, as neither can spoil a ticket. */
export type Ticket = is.Shaped<typeof ticketShape> & { urls?: Value; group?: Value };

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
