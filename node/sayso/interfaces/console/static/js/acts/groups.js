// Founding a group, and changing who is in it.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { plural, prose, sentence } from "../core/format.js";
import { field } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { checkbox, input, optional } from "../parts/fields.js";
import { attempt, toast } from "../parts/notices.js";
import { askForAddress, showTicket, ticketTerms } from "./links.js";
import { effect } from "./trust.js";

async function change(operation, parameters, words) {
  const { warnings } = await call(`group ${operation}`, parameters);
  const remarks = warnings.map((each) => [" ", prose(sentence(each)), "."]);
  toast(warnings.length ? "warn" : "good", [`${words}.`, remarks]);
}

export function foundGroup() {
  const name = input({ required: true, placeholder: "Lower-case letters, digits, _ or -" });
  const hub = input({ placeholder: "Optional. Without one, this node is the hub." });
  dialog({
    title: "Found a group",
    body: [
      field("Name", name),
      field("The hub's ticket", hub),
      h("p.faint", "This node becomes its keeper. Members believe each other in its areas."),
    ],
    verb: "Found it",
    act: () =>
      change("create", { name: name.value.trim(), hub: optional(hub) }, "Founded the group"),
  });
}

export function inviteMember({ name }) {
  const terms = ticketTerms("Where this node reaches the hub");
  const grants = `Whoever uses it first reads all of ${name}, its history included, and is believed there.`;
  dialog({
    title: `Invite a member to ${name}`,
    body: [terms.element, h("p.faint", grants)],
    verb: "Make an invitation",
    async act() {
      const result = await call("group invite", { name, ...terms.read() }).catch(askForAddress);
      showTicket("The invitation", result, grants);
    },
  });
}

export function cancelInvitations({ name, invitations }) {
  dialog({
    title: `Close ${plural(invitations, "invitation")} to ${name}`,
    body: h("p", "Nobody can join with them afterwards. Members stay."),
    verb: "Close them",
    tone: "danger",
    act: () => change("invite", { name, cancel: true }, "Closed the invitations"),
  });
}

export const approveMember = ({ name }, member) =>
  attempt(() => change("approve", { name, who: member.node }, `Approved ${member.name}`));

export function removeMember({ name }, member) {
  const [drops, label] = checkbox("Also have every member stop believing its claims");
  async function preview() {
    if (!drops.checked) return h("p", "What it has claimed so far still counts.");
    // On this node, dropping them has the effect of a block in the group's areas.
    const asBlock = { who: member.node, areas: [name, `${name}.*`], dry_run: true };
    return effect("On this node", await call("block", asBlock));
  }
  dialog({
    title: `Remove ${member.name} from ${name}`,
    body: [
      h(
        "p",
        "It keeps what it has read, and reads nothing new. Coming back takes a new invitation.",
      ),
      label,
    ],
    preview,
    verb: "Remove",
    tone: "danger",
    wide: true,
    act: () =>
      change(
        "remove",
        { name, who: member.node, drop_claims: drops.checked },
        `Removed ${member.name}`,
      ),
  });
}

export function leaveGroup({ name, area }, { isHosted = false } = {}) {
  const [verb, effectOfIt] = isHosted
    ? [
        "Stop hosting",
        "Its members are cut off from each other, until its keeper finds another hub.",
      ]
    : [
        "Leave",
        "This node keeps what it knows, and the others what it has claimed. Coming back takes a new invitation.",
      ];
  dialog({
    title: `${verb} ${name}`,
    body: h("p", effectOfIt),
    verb,
    tone: "danger",
    act: () => change("leave", { name: isHosted ? area : name }, "Done"),
  });
}
