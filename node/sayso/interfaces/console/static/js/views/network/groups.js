// A panel for each group that this node is in, or hosts.

import {
  approveMember,
  cancelInvitations,
  inviteMember,
  leaveGroup,
  removeMember,
} from "../../acts/groups.js";
import { h } from "../../core/dom.js";
import { age, count, plural, prose, sentence, shortId } from "../../core/format.js";
import { badge, dotted, entry, panelWith, rowButton } from "../../parts/controls.js";
import { banner } from "../../parts/notices.js";

const STATES = { member: "good", waiting: "warn", removed: "" };

const waiting = ({ joiners, keeper }) =>
  joiners.map((name) =>
    entry(
      h("bdi.subject", name),
      `Waits for ${keeper} to come online and admit it`,
      badge("warn", "Joining"),
    ),
  );

const invitations = ({ expiring }, action) =>
  expiring.length > 0 &&
  entry(
    plural(expiring.length, "open invitation"),
    ["Ending ", expiring.map((each, at) => [at > 0 && ", ", age(each)])],
    action,
  );

function followed(group, me) {
  const isActive = me.mayDecide && group.state !== "removed";
  const keeps = isActive && group.keeper_node === me.node;
  function member(name, at) {
    const who = { name, node: group.member_nodes[at] };
    const isUnapproved = group.unapproved.includes(name);
    const about = dotted(
      shortId(who.node),
      who.node === me.node && "This node",
      who.node === group.keeper_node && "Keeper",
      isUnapproved && "Not believed until you approve it",
    );
    return entry(
      h("bdi.subject", name),
      about,
      h(
        "div.row",
        isUnapproved && isActive && rowButton("Approve", name, () => approveMember(group, who)),
        keeps &&
          who.node !== me.node &&
          rowButton("Remove", `${name} from ${group.name}`, () => removeMember(group, who)),
      ),
    );
  }
  const trouble = [
    group.reason && `nothing can be written here, since ${group.reason}`,
    group.trouble,
  ];
  return panelWith(
    [
      badge(STATES[group.state], sentence(group.state)),
      keeps && rowButton("Invite", `to ${group.name}`, () => inviteMember(group)),
      isActive && rowButton("Leave", group.name, () => leaveGroup(group)),
    ],
    `Group ${group.name}`,
    group.members.length,
    trouble.filter(Boolean).map((each) => banner("warn", prose(sentence(each)))),
    h(
      "ul.entries",
      waiting(group),
      invitations(
        group,
        keeps &&
          rowButton("Close", `the invitations to ${group.name}`, () => cancelInvitations(group)),
      ),
      group.members.map(member),
    ),
    h(
      "p.remark",
      dotted(
        `Kept by ${group.keeper}`,
        group.hub && `through ${group.hub}`,
        group.leavers.length > 0 && `left: ${group.leavers.join(", ")}`,
      ),
    ),
  );
}

const hosted = (group, me) =>
  panelWith(
    me.mayDecide &&
      rowButton("Stop hosting", group.name, () => leaveGroup(group, { isHosted: true })),
    `Hosted group ${group.name}`,
    group.members.length,
    h(
      "ul.entries",
      waiting(group),
      invitations(group),
      group.members.map((name) => entry(h("bdi.subject", name), name === group.keeper && "Keeper")),
    ),
    h("p.remark", `${count(group.linked)} linked here, of at most ${count(group.cap)}`),
  );

export const groupPanels = (found, me) => [
  found.groups.map((each) => followed(each, me)),
  found.hosted.map((each) => hosted(each, me)),
];
