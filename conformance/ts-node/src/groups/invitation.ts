// The text by which a node joins a group, and its proof to the keeper (GRP-18, GRP-19).

import { createHmac } from "node:crypto";
import { addressesIn, addressFields } from "../format/address.js";
import { type Hex, hash, hex, unhex } from "../format/bytes.js";
import { encode, type Value } from "../format/cbor.js";
import { writeChecked } from "../format/checked-text.js";
import * as is from "../format/shape.js";
import { MAX_TICKET_LENGTH, readTicketText, ticketFields } from "../format/ticket.js";
import { groupArea, isGroupName } from "./names.js";

const PREFIX = "saysogroup1";
const LABEL = "sayso/1 invitation";
const ADDRESSES_THAT_ALWAYS_FIT = 8;

const invitationShape = is.map(
  { ...ticketFields, name: isGroupName, keeper: is.bytes32, key: is.bytes16 },
  { founder: is.bytes32 },
);

export type Invitation = is.Shaped<typeof invitationShape> & { urls?: Value };

/** An invitation is longer than the hub's ticket was, so it may have room for only the first addresses. */
export function writeInvitation(invitation: Invitation): string {
  const write = (fields: Invitation) => PREFIX + writeChecked(LABEL, encode(fields));
  const text = write(invitation);
  if (text.length <= MAX_TICKET_LENGTH) return text;
  return write({
    ...invitation,
    ...addressFields(addressesIn(invitation).slice(0, ADDRESSES_THAT_ALWAYS_FIT)),
  });
}

export function readInvitation(text: string): Invitation {
  return readTicketText(text, { prefix: PREFIX, label: LABEL, noun: "an invitation" }, invitationShape);
}

export function areaOf({ founder, keeper, name }: Invitation): string {
  return groupArea(hex(founder ?? keeper), name);
}

export function invitationHash(area: string, secret: Buffer): Hex {
  return hex(hash(encode([LABEL, area, secret])));
}

export function requestProof(key: Buffer, area: string, joiner: Hex): Hex {
  return createHmac("sha256", key)
    .update(encode(["sayso/1 request", area, unhex(joiner)]))
    .digest("hex");
}
