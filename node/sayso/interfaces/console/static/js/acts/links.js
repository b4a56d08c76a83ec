// Making, changing and ending links.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { moment, plural, prose, sentence } from "../core/format.js";
import { carries, nameOf } from "../parts/areas.js";
import { button, facts, field } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import {
  checkbox,
  choice,
  input,
  optional,
  patternsIn,
  patternsInput,
  textArea,
} from "../parts/fields.js";
import { banner, toast, undo } from "../parts/notices.js";

const LIFETIMES = [
  ["1d", "A day"],
  ["1h", "An hour"],
  ["7d", "A week"],
];
const MOST_NAMED = 12;

/** The two fields that every ticket and invitation has. */
export function ticketTerms(placeholder) {
  const [endpoint, ttl] = [input({ placeholder }), choice(...LIFETIMES)];
  return {
    element: h("div.fields", field("Address for the other node", endpoint), field("Good for", ttl)),
    read: () => ({ endpoints: [optional(endpoint)].filter(Boolean), ttl: ttl.value }),
  };
}

/** The node's message names a flag, where the form has a field. */
export function askForAddress(error) {
  if (error.code !== "no-endpoint") throw error;
  throw new Error(`${error.message.split(":")[0]}: give an address, as HOST:PORT.`);
}

export function showTicket(title, { ticket, expires, warnings = [] }, advice) {
  const text = textArea(ticket, { readonly: true, rows: 6, onfocus: () => text.select() });
  const copy = button("Copy", {
    async onclick() {
      text.select();
      await navigator.clipboard?.writeText(ticket).then(
        () => (copy.textContent = "Copied"),
        () => {}, // The text is selected, for the person to copy.
      );
    },
  });
  dialog({
    title,
    body: [
      field("Send this by a private way", text),
      h("div.row", copy),
      h("p.faint", `${advice} It works once, until ${moment(expires)}, and is not shown again.`),
      warnings.map((each) => banner("warn", prose(sentence(each)))),
    ],
  });
}

function areaFields(who, read, write) {
  const controls = { read: patternsInput(read), write: patternsInput(write) };
  return {
    element: [
      h(
        "div.fields",
        field(`${who} may read`, controls.read),
        field(`${who} may write`, controls.write),
      ),
      h(
        "p.faint",
        prose("Projects, areas or patterns such as `ops.*`, with commas. `*` is every area."),
      ),
    ],
    read: () => ({ read: patternsIn(controls.read), write: patternsIn(controls.write) }),
  };
}

/** Gives a function that names what this node holds where some patterns match, and others do not. */
async function holdings() {
  const { areas, carried } = await call("areas");
  const counts = new Map(areas.map((each) => [each.area, each.beliefs]));
  const name = (area) =>
    nameOf(area) + (counts.get(area) ? ` (${plural(counts.get(area), "belief")})` : "");
  return (patterns, except = []) => {
    const found = carried.filter((area) => carries(patterns, area) && !carries(except, area));
    const rest = found.length > MOST_NAMED ? [`${found.length - MOST_NAMED} more`] : [];
    return [...found.slice(0, MOST_NAMED).map(name), ...rest].join(", ");
  };
}

const wouldGet = async (read) =>
  facts([["It would get all in", (await holdings())(read) || "No area that has anything yet"]]);

export function invite(me) {
  const terms = ticketTerms("Where this node listens");
  const areas = areaFields("It", ["*"], ["*"]);
  const group = input({ placeholder: "Optional" });
  const linking = h("fieldset", areas.element);
  group.addEventListener("input", () => (linking.hidden = Boolean(optional(group))));
  async function act() {
    const hosted = optional(group);
    const what = hosted ? { group: hosted } : areas.read();
    const result = await call("invite", { ...terms.read(), ...what }).catch(askForAddress);
    const use = hosted ? `founds the group ${hosted} on this hub` : "joins with it";
    showTicket("The ticket", result, `The other node ${use}.`);
  }
  dialog({
    title: "Invite a node",
    body: [terms.element, me.hub && field("Instead, host a group called", group), linking],
    preview: () => wouldGet(linking.hidden ? [] : areas.read().read),
    verb: "Make a ticket",
    act,
  });
}

export function join(me) {
  const ticket = textArea("", { spellcheck: "false" });
  const areas = areaFields("The inviter", ["*"], ["*"]);
  const [trust, trustLabel] = checkbox("Also trust the inviter, where it may write");
  const [review, reviewLabel] = checkbox("Believe a later member only once I approve it");
  const isInvitation = () => /^\W*saysog/i.test(ticket.value);
  const forms = [
    h("fieldset", areas.element, !me.hub && trustLabel),
    h("fieldset", { hidden: true }, reviewLabel),
  ];
  ticket.addEventListener("input", () => {
    [forms[0].hidden, forms[1].hidden] = [isInvitation(), !isInvitation()];
  });
  async function act() {
    const terms = isInvitation()
      ? { review: review.checked }
      : { ...areas.read(), trust: trust.checked };
    const { name, group, reason } = await call("join", { ticket: ticket.value, ...terms });
    if (!group) toast("good", `Linked to ${name}`);
    else if (!reason) toast("good", `Joined the group ${group}`);
    else toast("warn", [`Asked to join the group ${group}. `, prose(reason), "."]);
  }
  const preview = async () =>
    isInvitation()
      ? h("p", "This node would believe the group's members in its areas, and they this node.")
      : wouldGet(areas.read().read);
  dialog({
    title: "Join",
    body: [field("Ticket or invitation", ticket), forms],
    preview,
    verb: "Join",
    act,
  });
}

/** A link's own patterns. Those of its groups come and go with the membership. */
export function ownPatterns(link, direction) {
  return link[direction].filter((each) => !link.groups.some((group) => group.area === each));
}

export function changeLink(link) {
  const before = { read: ownPatterns(link, "read"), write: ownPatterns(link, "write") };
  const areas = areaFields(link.name, before.read, before.write);
  const orNone = (patterns) => (patterns.length ? patterns : ["none"]);
  const set = ({ read, write }) =>
    call("link set", { who: link.node, read: orNone(read), write: orNone(write) });
  async function preview() {
    const [{ read, write }, areasAmong] = [areas.read(), await holdings()];
    const changes = [
      ["Stops getting", areasAmong(before.read, read)],
      ["Starts getting", areasAmong(read, before.read)],
      ["Stops writing", areasAmong(before.write, write)],
      ["Starts writing", areasAmong(write, before.write)],
    ];
    return [
      facts(changes),
      !changes.some(([, text]) => text) &&
        h("p", "That affects no area in which this node has anything yet."),
      h("p.faint", "What has crossed the link already stays where it is."),
    ];
  }
  async function act() {
    await set(areas.read());
    toast(
      "good",
      `Changed the link to ${link.name}`,
      undo(async () => void (await set(before))),
    );
  }
  dialog({ title: `The link to ${link.name}`, body: areas.element, preview, verb: "Change", act });
}

export function unlink(link) {
  const groups = link.groups.map((each) => each.name).join(", ");
  dialog({
    title: `Unlink ${link.name}`,
    body: h(
      "p",
      "What came over the link stays, and so does any trust. Linking again takes a new ticket.",
    ),
    preview: async () =>
      facts([
        ["Stops getting", (await holdings())(ownPatterns(link, "read"))],
        ["Never sent", link.behind > 0 && plural(link.behind, "emission")],
        ["Stays for", groups],
      ]),
    verb: "Unlink",
    tone: "danger",
    async act() {
      await call("unlink", { who: link.node });
      toast("good", `Unlinked ${link.name}${groups ? `, but for ${groups}` : ""}`);
    },
  });
}
