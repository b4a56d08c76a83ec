// Now: who is at work, on what, and where the world has parted from what is believed.

import { announce } from "../../acts/messages.js";
import { offsetIn, remember } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { age, count, plural, sentence } from "../../core/format.js";
import { keep } from "../../core/loader.js";
import { areaName } from "../../parts/areas.js";
import { badge, button, dotted, entry, heading, panel, rowButton } from "../../parts/controls.js";
import { dialog } from "../../parts/dialog.js";
import { banner, empty, toast } from "../../parts/notices.js";
import { plan } from "./plan.js";
import { alarms, probesPanel, runProbes } from "./probes.js";

const PAGE = 20;
// A process that ends writes nothing, so no event tells of it.
const POLL_MS = 3000;
const ENDED_PLANS_STAY = "24h";
const UNTRUSTED = "Not shown, as its node is not trusted";

const size = (bytes) =>
  bytes < 2 ** 30 ? `${Math.round(bytes / 2 ** 20)} MiB` : `${(bytes / 2 ** 30).toFixed(1)} GiB`;

const owner = (each) => [h("bdi", each.author), each.session && [" ", h("bdi.id", each.session)]];

const session = (each) =>
  entry(
    [
      h("p", h("bdi.subject", each.author), " ", each.session && h("bdi.id", each.session)),
      each.task
        ? h("p", each.task)
        : h("p.faint", each.trusted ? "Has not said what it is doing" : UNTRUSTED),
    ],
    dotted(
      each.project && h("bdi", each.project),
      each.started && ["started ", age(each.started)],
      each.reported && ["reported ", age(each.reported)],
      each.pid && `pid ${each.pid}`,
      each.memory && size(each.memory),
    ),
    each.orphaned
      ? badge("warn", "Orphan")
      : badge(each.reported ? "" : "good", each.reported ? "Remote" : "Here"),
  );

function release(each, noun, me) {
  const mayRelease = each.node === me.node && (me.mayDecide || each.you || each.handoff);
  const ask = () =>
    dialog({
      title: `End this ${noun}`,
      body: h("p", "Other sessions are no longer told of it. This cannot be undone."),
      verb: "End it",
      tone: "danger",
      act: async () => (await call("release", { id: each.id }), toast("good", `Ended the ${noun}`)),
    });
  return mayRelease && rowButton("End", `${noun} ${each.id.slice(0, 8)}`, ask);
}

function hold(each, all, me) {
  const rivals = all.filter((other) => each.collides_with.includes(other.id));
  const unlisted = each.collides_with.length - rivals.length;
  const others = [
    ...rivals.map(owner),
    unlisted > 0 && plural(unlisted, "hold") + " further down",
  ].filter(Boolean);
  return entry(
    [
      each.trusted ? h("p", each.path ? h("code", each.path) : each.task) : h("p.faint", UNTRUSTED),
      each.note && h("p.faint", each.note),
      others.length > 0 &&
        h(
          "p",
          "Collides with ",
          others.map((other, at) => [at > 0 && ", ", other]),
        ),
    ],
    dotted(
      owner(each),
      each.project ? h("bdi", each.project) : each.area && areaName(each.area),
      age(each.time),
      ["ends ", age(each.expires)],
    ),
    h(
      "div.row",
      others.length ? badge("bad", "Collides") : badge("", sentence(each.kind)),
      release(each, "hold", me),
    ),
    others.length ? "colliding" : "",
  );
}

const announcement = (each, me) =>
  entry(
    h("p.value", each.text),
    dotted(owner(each), areaName(each.area), age(each.time), ["ends ", age(each.expires)]),
    h("div.row", each.handoff && badge("warn", "Hand-off"), release(each, "announcement", me)),
  );

function orphans(number) {
  const words =
    number > 1
      ? "sessions have outlived the processes that started them"
      : "session has outlived the process that started it";
  return number > 0 && banner("warn", `${count(number)} ${words}.`);
}

function withheld({ withheld: number, more_withheld: isFloor }) {
  const words = `${plural(number, "announcement")} from untrusted nodes not shown.`;
  return number > 0 && h("small", isFloor ? "At least " : "", words);
}

export function now({ me, state, keys, signal }) {
  const [region, vitals] = [h("div.present"), h("small")];
  const limit = () => PAGE + offsetIn(state, "more");
  const showMore = () => (remember(state, { more: limit() }), reload());
  const run = me.mayDecide && (() => runProbes(reload));

  async function load() {
    const [{ vitals: machine, ...roster }, open, ended] = await Promise.all([
      call("who", { limit: limit() }, signal),
      call("plans", { open: true, limit: limit() }, signal),
      call("plans", { ended: ENDED_PLANS_STAY, limit: limit() }, signal),
    ]);
    // These change at every look, and would otherwise redraw the page under a selection.
    vitals.textContent = [
      `Load ${machine.load.toFixed(1)} on ${plural(machine.processors, "processor")}`,
      `${size(machine.memory_free)} memory free`,
      `${size(machine.disk_free)} disk free`,
    ].join(" · ");
    return { roster, open, ended };
  }

  const listing = (title, items, total, draw, none) =>
    panel(
      title,
      total,
      items.length ? h("ul.entries", items.map(draw)) : empty(...none),
      total > items.length &&
        h(
          "footer.pager",
          `${count(items.length)} of ${count(total)}`,
          button("Show more", { tone: "small", "data-key": title, onclick: showMore }),
        ),
    );

  const draw = ({ roster, open, ended }) => [
    h("section.warnings", { "aria-label": "Alarms" }, alarms(roster), orphans(roster.orphans)),
    h(
      "div.tiles",
      h(
        "div.column",
        listing("Sessions", roster.sessions, roster.total_sessions, session, [
          "No session is awake",
          "Agents show here while they run. `sayso setup claude-code` wires one in.",
        ]),
        listing("Holds", roster.holds, roster.total_holds, (each) => hold(each, roster.holds, me), [
          "Nothing is held",
          "An agent's edit takes a hold, and so does `sayso hold PATH`.",
        ]),
        probesPanel(roster.probes, run),
      ),
      h(
        "div.column",
        listing(
          "Announcements",
          roster.announcements,
          roster.total_announcements,
          (each) => announcement(each, me),
          [
            "Nothing is announced",
            "An announcement tells every session of a restart, a broken build and the like.",
          ],
        ),
        withheld(roster),
        listing("Open plans", open.plans, open.total, plan, [
          "No plan is open",
          "An agent puts one to the team with `sayso plan propose`.",
        ]),
        ended.total > 0 &&
          listing("Plans that ended in the last day", ended.plans.toReversed(), ended.total, plan),
      ),
    ),
  ];

  const reload = keep(region, { load, draw, signal, every: POLL_MS });
  keys(
    [
      { keys: ["a"], help: "Announce", run: announce },
      run && { keys: ["p"], help: "Run the probes", run },
    ].filter(Boolean),
  );
  const extras = h("div.row", vitals, button("Announce", { key: "a", onclick: announce }));
  return [heading("Now", "Who is at work, and on what.", extras), region];
}
