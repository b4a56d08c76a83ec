// The other nodes: their map, and a row for each with its link and its route.

import { changeLink, ownPatterns, unlink } from "../../acts/links.js";
import { changeTrust } from "../../acts/trust.js";
import { h } from "../../core/dom.js";
import { count, prose, sentence, shortId } from "../../core/format.js";
import { connection } from "../../core/live.js";
import { nameOf } from "../../parts/areas.js";
import { panel, rowButton } from "../../parts/controls.js";
import { empty } from "../../parts/notices.js";
import { table } from "../../parts/table.js";
import { legend, linkState, map } from "./map.js";

function areas(link, direction) {
  const own = ownPatterns(link, direction);
  const groups = link.groups.filter((each) => link[direction].includes(each.area));
  const named = [
    ...(own.includes("*") ? ["Every area"] : own.map(nameOf)),
    ...groups.map((each) => `the group ${each.name}`),
  ];
  return named.join(", ") || "Nothing";
}

function actions({ node, name, link }, me) {
  const author = [{ node, name, area: "*" }];
  const isOnlyForGroups =
    link?.groups.length && !ownPatterns(link, "read").length && !ownPatterns(link, "write").length;
  return h(
    "div.row",
    link && rowButton("Areas", `of ${name}`, () => changeLink(link)),
    !me.hub && rowButton("Trust", name, () => changeTrust("trust", author)),
    !me.hub && rowButton("Block", name, () => changeTrust("block", author)),
    link && !isOnlyForGroups && rowButton("Unlink", name, () => unlink(link)),
  );
}

export function nodesPanel(page, turner, me) {
  if (!page.total) {
    return h(
      "div.panel",
      empty("This node is on its own", "Invite another node, or join one with its ticket."),
    );
  }
  const names = new Map([...page.nodes, ...page.waypoints].map((each) => [each.node, each.name]));
  function route({ route: path, by_uplink: byUplink, route_is_open: isOpen }) {
    if (connection.isDown) return h("span.faint", "Unknown");
    if (!path) return h("span.faint", "None");
    const hop = names.get(path[0]);
    if (!isOpen) return h("span.tone.warn", `Waits for ${hop} to connect`);
    if (byUplink) return `${hop} will try, as the uplink`;
    return path.length === 1 ? "Direct" : path.map((each) => names.get(each)).join(" → ");
  }
  const trouble = ({ link }) =>
    link?.trouble && !link.connected && h("small", prose(sentence(link.trouble)));
  const columns = [
    ["Node", (each) => [h("bdi.subject", each.name), " ", shortId(each.node)]],
    ["Link", (each) => [linkState(each), trouble(each)]],
    ["Route for mail", route],
    ["May read", (each) => each.link && areas(each.link, "read")],
    ["May write", (each) => each.link && areas(each.link, "write")],
    ["Backlog", (each) => each.link && count(each.link.behind), "number"],
    me.mayDecide && ["Change", (each) => actions(each, me)],
  ];
  const rows = table("stacks", columns.filter(Boolean), page.nodes);
  return panel("Nodes", page.total, map(page), legend(), rows, turner);
}
