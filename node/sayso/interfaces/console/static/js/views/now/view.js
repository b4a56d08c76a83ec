// Now: who is at work, on what, and where the world has parted from what is believed.

import { whyOf } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { age, count, plural, prose, sentence } from "../../core/format.js";
import { keep } from "../../core/loader.js";
import { badge, button, heading, panel } from "../../parts/controls.js";
import { banner, empty } from "../../parts/notices.js";
import { about, value, voices } from "../../parts/values.js";
import { plan } from "./plan.js";

const PAGE = 20;
// A process that ends writes nothing, so no event tells of it.
const POLL_MS = 3000;
const UNTRUSTED = "Not shown, as its node is not trusted";

const size = (bytes) =>
  bytes < 2 ** 30 ? `${Math.round(bytes / 2 ** 20)} MiB` : `${(bytes / 2 ** 30).toFixed(1)} GiB`;
const dotted = (...parts) => parts.filter(Boolean).map((part, at) => [at > 0 && " · ", part]);
const entry = (main, meta, aside) =>
  h("li", h("div.main", main, h("small", meta)), h("div.aside", aside));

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

const hold = (each) =>
  entry(
    each.trusted
      ? [h("p", each.path ? h("code", each.path) : each.task), each.note && h("p.faint", each.note)]
      : h("p.faint", UNTRUSTED),
    dotted(h("bdi", each.author), age(each.time), ["ends ", age(each.expires)]),
    badge("", sentence(each.kind)),
  );

const announcement = (each) =>
  entry(
    h("p.value", each.text),
    dotted(h("bdi", each.author), age(each.time), ["ends ", age(each.expires)]),
    each.handoff && badge("warn", "Hand-off"),
  );

const divergence = (each) =>
  banner(
    "bad",
    h(
      "p",
      about(each),
      each.contested ? " is claimed to be " : " is believed to be ",
      h("strong", value(each.believed)),
      ", but a probe found ",
      h("strong", value(each.found)),
      ".",
    ),
    h(
      "small",
      dotted(
        [`Stated by ${voices(each.voices)} `, age(each.stated)],
        ["checked ", age(each.checked)],
        h("a", { href: whyOf(each) }, "See why"),
      ),
    ),
  );

const failedProbe = (each) =>
  banner("warn", "The probe of ", about(each), " did not run: ", prose(each.error));

const listing = (title, items, draw, none, total = items.length) =>
  panel(title, total, items.length ? h("ul.entries", items.map(draw)) : empty(...none));

export function now({ signal }) {
  const [region, vitals] = [h("div.present"), h("small")];
  let limit = PAGE;

  async function load() {
    const [{ vitals: machine, ...roster }, plans] = await Promise.all([
      call("who", { limit }, signal),
      call("plans", { open: true, limit }, signal),
    ]);
    // These change at every look, and would otherwise redraw the page under a selection.
    vitals.textContent = [
      `Load ${machine.load.toFixed(1)} on ${plural(machine.processors, "processor")}`,
      `${size(machine.memory_free)} memory free`,
      `${size(machine.disk_free)} disk free`,
    ].join(" · ");
    return { ...roster, ...plans };
  }

  function draw(found) {
    const beyond = found.omitted + found.total - found.plans.length;
    return [
      h(
        "section.warnings",
        { "aria-label": "Divergences" },
        found.divergences.map(divergence),
        found.failed_probes.map(failedProbe),
        found.orphans > 0 &&
          banner(
            "warn",
            `${plural(found.orphans, "session has", "sessions have")} outlived the process that started ${found.orphans > 1 ? "them" : "it"}.`,
          ),
      ),
      h(
        "div.tiles",
        h(
          "div.column",
          listing("Sessions", found.sessions, session, [
            "No session is awake",
            "Agents show here while they run. `sayso setup claude-code` wires one in.",
          ]),
          listing("Holds", found.holds, hold, [
            "Nothing is held",
            "An agent's edit takes a hold, and so does `sayso hold PATH`.",
          ]),
          !found.divergences.length &&
            panel(
              "Divergences",
              0,
              empty(
                "No probe contradicts a belief",
                "Add one with `sayso probe add api status --port 8080`.",
              ),
            ),
        ),
        h(
          "div.column",
          listing("Announcements", found.announcements, announcement, [
            "Nothing is announced",
            "Tell every session something with `sayso announce TEXT`.",
          ]),
          found.withheld > 0 &&
            h(
              "small",
              found.more_withheld ? "At least " : "",
              `${plural(found.withheld, "announcement")} from untrusted nodes not shown.`,
            ),
          listing(
            "Open plans",
            found.plans,
            plan,
            ["No plan is open", "Put one to the team with `sayso plan propose`."],
            found.total,
          ),
        ),
      ),
      beyond > 0 &&
        h(
          "div.row",
          button("Show more", { onclick: () => ((limit += PAGE), reload()) }),
          h("small", `${count(beyond)} not shown`),
        ),
    ];
  }

  const reload = keep(region, { load, draw, signal, every: POLL_MS });
  return [heading("Now", "Who is at work, and on what.", vitals), region];
}
