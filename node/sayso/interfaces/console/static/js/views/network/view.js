// Network: the other nodes, and what waits or went wrong between them and this one.

import { offsetIn, remember } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { age, count, prose, sentence, shortId } from "../../core/format.js";
import { keep } from "../../core/loader.js";
import { heading, panel } from "../../parts/controls.js";
import { banner, empty } from "../../parts/notices.js";
import { pageKeys, pager, readPage, stepKeys, table } from "../../parts/table.js";
import { legend, linkState, map } from "./map.js";

const NODES = 16;
const ROWS = 8;
// Whether a link is up is in no journal, so no event tells of it.
const POLL_MS = 3000;

const LISTS = {
  custody: {
    title: "Mail in custody",
    items: "parcels",
    none: [
      "No mail waits here",
      "Mail stays until the next hop takes it, and your own until its receipt comes.",
    ],
    columns: [
      ["To", (each) => h("bdi.subject", each.to)],
      ["From", (each) => h("bdi", each.from)],
      ["Kind", (each) => each.kind],
      ["Retries", (each) => count(each.attempts), "number"],
      ["Expires", (each) => age(each.expires), "when"],
    ],
  },
  forks: {
    title: "Forks",
    items: "forks",
    none: [
      "No stream has forked",
      "A fork is two emissions in one slot, as after a restored backup or a stolen key.",
    ],
    columns: [
      ["Signer", (each) => h("bdi.subject", each.name)],
      ["Slot", (each) => `${each.area ?? "mail"} #${each.seq}`],
      ["Emissions", (each) => each.ids.slice(0, 4).map((id) => [shortId(id), " "])],
      ["Seen", (each) => age(each.time), "when"],
    ],
  },
  refusals: {
    title: "Refusals",
    items: "refusals",
    none: [
      "Nothing has been refused",
      "Forged, oversized or unwelcome emissions would be listed here.",
    ],
    columns: [
      ["From", (each) => h("bdi.subject", each.via ?? "a packet")],
      ["Why", (each) => [h("span.id", each.code), " ", sentence(each.text)]],
      ["When", (each) => age(each.time), "when"],
    ],
  },
};

export function network({ state, keys, signal, mayDecide }) {
  function paged(name, size, draw, every) {
    const region = h(`div.${name}`);
    const turn = (offset) => (remember(state, { [name]: offset }), reload());
    const reload = keep(region, {
      signal,
      every,
      load: () =>
        readPage(offsetIn(state, name), size, (page) => call(`network ${name}`, page, signal)),
      draw: (page) => draw(page, pager(page, turn)),
    });
    return region;
  }

  function list(name) {
    const { title, items, none, columns } = LISTS[name];
    if (name === "custody" && !mayDecide) {
      return panel(
        title,
        0,
        empty("Only the operator sees who writes to whom", "Sign in with `sayso console`."),
      );
    }
    const draw = (page, turner) =>
      panel(
        title,
        page.total,
        page.total ? table("stacks", columns, page[items]) : empty(...none),
        turner,
      );
    return paged(name, ROWS, draw, 3 * POLL_MS);
  }

  const warnings = h("div.warnings");
  keep(warnings, {
    signal,
    load: async () => (await call("status", {}, signal)).warnings,
    draw: (texts) => texts.map((each) => banner("warn", prose(sentence(each)))),
    failed: () => null,
  });
  const nodes = paged("map", NODES, drawNodes, POLL_MS);
  keys([...stepKeys(nodes, ".box"), ...pageKeys(nodes)]);
  return [
    heading("Network", "A link carries claims and mail. It grants no trust."),
    warnings,
    nodes,
    h("div.tiles", Object.keys(LISTS).map(list)),
  ];
}

function drawNodes(page, turner) {
  if (!page.total) {
    const advice =
      "Run `sayso invite --endpoint HOST:PORT` here and `sayso join TICKET` on another node, or the other way round.";
    return h("div.panel", empty("This node is on its own", advice));
  }
  const names = new Map([...page.nodes, ...page.waypoints].map((each) => [each.node, each.name]));
  function route({ route: path, by_uplink: byUplink }) {
    if (!path) return h("span.faint", "None");
    if (byUplink) return `${names.get(path[0])} will try, as the uplink`;
    return path.length === 1 ? "Direct" : path.map((hop) => names.get(hop)).join(" → ");
  }
  const areas = (patterns) =>
    patterns.includes("*") ? "Every area" : patterns.length ? patterns.join(", ") : "Nothing";
  const columns = [
    ["Node", (each) => [h("bdi.subject", each.name), " ", shortId(each.node)]],
    [
      "Link",
      (each) => [
        linkState(each),
        each.link?.trouble &&
          !each.link.connected &&
          h("small", prose(sentence(each.link.trouble))),
      ],
    ],
    ["Route for mail", route],
    ["May read", (each) => each.link && areas(each.link.read)],
    ["May write", (each) => each.link && areas(each.link.write)],
    ["Backlog", (each) => each.link && count(each.link.behind), "number"],
  ];
  return panel(
    "Nodes",
    page.total,
    map(page),
    legend(),
    table("stacks", columns, page.nodes),
    turner,
  );
}
