// The probes: their alarms, and how each one's last finding stands.

import { whyOf } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { age, plural, prose, sentence } from "../../core/format.js";
import { areaName } from "../../parts/areas.js";
import { badge, button, dotted, entry, panelWith } from "../../parts/controls.js";
import { attempt, banner, empty, toast } from "../../parts/notices.js";
import { about, value, voices } from "../../parts/values.js";

const STATES = {
  "never-run": ["warn", "Never run"],
  failed: ["bad", "Failed"],
  outdated: ["warn", "Out of date"],
  "no-belief": ["", "No belief to check"],
  diverges: ["bad", "Diverges"],
  agrees: ["good", "Agrees"],
};

const where = (area) => (area ? [" in ", areaName(area)] : " in any area");

const divergence = (each) =>
  banner(
    "bad",
    h(
      "p",
      about(each),
      where(each.area),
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

const failure = (each) =>
  banner(
    "warn",
    "The probe of ",
    about(each),
    where(each.area),
    " did not run: ",
    prose(each.error),
  );

export const alarms = (roster) => [
  roster.divergences.map(divergence),
  roster.failed_probes.map(failure),
];

const probe = (each) =>
  entry(
    h("p", about(each), where(each.area)),
    dotted(
      each.found !== null && ["Found ", value(each.found)],
      each.error && sentence(each.error),
      each.checked && age(each.checked),
    ),
    badge(...STATES[each.state]),
  );

export const runProbes = (done) =>
  attempt(async () => {
    const { probes } = await call("probe run");
    const amiss = probes.filter((each) => STATES[each.state][0] === "bad").length;
    done();
    toast(
      amiss ? "warn" : "good",
      `Ran ${plural(probes.length, "probe")}${amiss ? `: ${amiss} amiss` : ""}`,
    );
  });

/** `run` is missing for whoever may not run them. */
export const probesPanel = (probes, run) =>
  panelWith(
    run && probes.length > 0 && button("Run the probes", { key: "p", tone: "small", onclick: run }),
    "Probes",
    probes.length,
    probes.length
      ? h("ul.entries", probes.map(probe))
      : empty(
          "No belief is being checked",
          "Add a probe with `sayso probe add api status --port 8080`.",
        ),
  );
