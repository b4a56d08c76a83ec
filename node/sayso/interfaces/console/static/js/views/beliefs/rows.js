// The table of beliefs.

import { whyOf } from "../../core/address.js";
import { h } from "../../core/dom.js";
import { age } from "../../core/format.js";
import { areaName } from "../../parts/areas.js";
import { badge } from "../../parts/controls.js";
import { table } from "../../parts/table.js";
import { keyOf, rivals, subjectName, voices } from "../../parts/values.js";

/** A voice is usually a whole node, so the agent that last said it is named first. */
function backers({ status, author, voices: names, stale, likelihood }) {
  if (status === "contested") return badge("warn", "Contested");
  const others = names.filter((each) => each !== author && !author.endsWith(`@${each}`));
  return [
    h("bdi", author),
    others.length > 0 && `, ${voices(others)}`,
    likelihood !== null && ` · ${likelihood}% likely`,
    stale && [" ", badge("", "Stale")],
  ];
}

/** `when` has the time and the clock, which each link to Why keeps. */
export function beliefTable(beliefs, when) {
  const link = (each) =>
    h("a.cover", { href: whyOf(each, when), "data-key": keyOf(each) }, subjectName(each.subject));
  const columns = [
    ["Subject", link, "subject"],
    ["Predicate", (each) => h("bdi", each.predicate), "predicate"],
    ["Value", rivals, "held"],
    ["Said by", backers, "backers"],
    ["Area", (each) => areaName(each.area), "area"],
    ["Age", (each) => age(each.time), "when"],
  ];
  return table("beliefs", columns, beliefs);
}
