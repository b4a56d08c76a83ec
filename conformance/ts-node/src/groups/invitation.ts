// The text by which a node joins a group, and its proof to the keeper (GRP-18, GRP-19).

import { createHmac } from "node:crypto";
import { type Hex, hash, hex, unhex } from "../format/bytes.js";
import { encode } from "../format/cbor.js";
import { writeChecked } from "../format/checked-text.js";
import * as is from "../format/shape.js";
import { readTicketText, ticketFields } from "../format/ticket.js";
import { groupArea, isGroupName } from "./names.js";

const PREFIX = "saysogroup1";
const LABEL = "sayso/1 invitation";

const invitationShape = is.map(
  { ...ticketFields, name: isGroupName, keeper: is.bytes32, key: is.bytes16 },
  { founder: is.bytes32 },
);

export type Invitation = is.Shaped<typeof invitationShape>;

export function writeInvitation(invitation: Invitation): string {
  return PREFIX + writeChecked(LABEL, encode(invitation));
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
