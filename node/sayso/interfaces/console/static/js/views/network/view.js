// Network: the other nodes, the groups, and what waits or went wrong on the way.

import { foundGroup } from "../../acts/groups.js";
import { invite, join } from "../../acts/links.js";
import { offsetIn, remember } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { age, prose, sentence, shortId } from "../../core/format.js";
import { keep } from "../../core/loader.js";
import { areaName } from "../../parts/areas.js";
import { button, heading, panel } from "../../parts/controls.js";
import { banner, empty } from "../../parts/notices.js";
import { pageKeys, pager, readPage, stepKeys, table } from "../../parts/table.js";
import { groupPanels } from "./groups.js";
import { CUSTODY, mailPanels, readMail } from "./mail.js";
import { nodesPanel } from "./nodes.js";

const NODES = 16;
const ROWS = 8;
// Whether a link is up, or mail has expired, is in no journal, so no event tells of it.
const POLL_MS = 3000;

const LISTS = {
  custody: CUSTODY,
  forks: {
    title: "Forks",
    items: "forks",
    none: [
      "No stream has forked",
      "A fork is two emissions in one slot, as after a restored backup or a stolen key.",
    ],
    columns: [
      ["Signer", (each) => h("bdi.subject", each.name)],
      ["Slot", (each) => [each.area ? areaName(each.area) : "mail", ` #${each.seq}`]],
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

export function network({ me, state, keys, signal }) {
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
    const draw = (page, turner) =>
      panel(
        title,
        page.total,
        page.total ? table("stacks", columns, page[items]) : empty(...none),
        turner,
      );
    return paged(name, ROWS, draw, POLL_MS);
  }

  const [warnings, groups, mail] = [h("div.warnings"), h("div.tiles.groups"), h("div.tiles.mail")];
  keep(warnings, {
    signal,
    every: 3 * POLL_MS,
    load: async () => (await call("status", {}, signal)).warnings,
    draw: (texts) => texts.map((each) => banner("warn", prose(sentence(each)))),
    failed: () => null,
  });
  keep(groups, {
    signal,
    every: POLL_MS,
    load: () => call("groups", {}, signal),
    draw: (found) => groupPanels(found, me),
  });
  const mailShown = () => ROWS + offsetIn(state, "mail");
  const reloadMail = keep(mail, {
    signal,
    every: POLL_MS,
    load: () => readMail(me, mailShown(), signal),
    draw: (found) =>
      mailPanels(found, () => (remember(state, { mail: mailShown() }), reloadMail())),
  });
  const nodes = paged("map", NODES, (page, turner) => nodesPanel(page, turner, me), POLL_MS);

  const actions = [
    !me.hub && { label: "Found a group", key: "g", run: foundGroup },
    { label: "Join", key: "o", run: () => join(me) },
    { label: "Invite", key: "i", run: () => invite(me), tone: "primary" },
  ].filter((each) => each && me.mayDecide);
  keys([
    ...actions.map(({ label, key, run }) => ({ keys: [key], help: label, run })),
    ...stepKeys(nodes, ".box"),
    ...pageKeys(nodes),
  ]);
  return [
    heading(
      "Network",
      "A link carries claims and mail. It grants no trust.",
      h(
        "div.row",
        actions.map(({ label, key, tone, run }) => button(label, { key, tone, onclick: run })),
      ),
    ),
    warnings,
    nodes,
    groups,
    mail,
    // Only the operator sees who writes to whom.
    me.mayDecide && list("custody"),
    h("div.tiles", list("forks"), list("refusals")),
  ];
}
