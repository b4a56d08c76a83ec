// Why: one belief, traced to its verdicts, proposals, evidence and signers.

import { address, whyOf } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, plural } from "../../core/format.js";
import { keep } from "../../core/loader.js";
import { button, heading } from "../../parts/controls.js";
import { empty } from "../../parts/notices.js";
import { stepKeys } from "../../parts/table.js";
import { about } from "../../parts/values.js";
import { decide } from "../review/verdicts.js";
import { provenance } from "./provenance.js";

const PAGE = 12;
const SUGGESTED = 8;

export function why({ state, keys, signal, mayDecide }) {
  const { subject, predicate, area } = state;
  const region = h("div");
  let limit = PAGE;

  function draw(result) {
    if (!result.total) {
      const search = h(
        "a.button",
        { href: address("beliefs", { search: subject }) },
        "Search the beliefs",
      );
      return h(
        "div.panel",
        empty("Nothing has been claimed about that", "Check the spelling of both names.", search),
      );
    }
    const rule = mayDecide && ((ground, verdict) => decide([{ ...state, ...ground }], verdict));
    const more = result.total > result.proposals.length;
    return h(
      "section.panel",
      { "aria-label": "Provenance" },
      h("header", h("h2", about(result)), area && h("span.area", area)),
      provenance(result, rule),
      h(
        "footer.pager",
        more ? `${count(result.proposals.length)} of ` : "",
        plural(result.total, "proposal"),
        more && button("Show more", { onclick: () => ((limit += PAGE), reload()) }),
      ),
    );
  }

  const reload =
    subject && predicate
      ? keep(region, {
          signal,
          draw,
          load: () => call("why", { subject, predicate, area, limit }, signal),
        })
      : keep(region, {
          signal,
          draw: suggest,
          load: () => call("beliefs", { limit: SUGGESTED }, signal),
        });

  const inputs = ["Subject", "Predicate"].map((label) =>
    h("input", {
      "aria-label": label,
      placeholder: label,
      required: true,
      value: state[label.toLowerCase()],
      spellcheck: "false",
    }),
  );
  function onsubmit(event) {
    event.preventDefault();
    location.hash = whyOf({ subject: inputs[0].value, predicate: inputs[1].value });
  }
  keys([
    { keys: ["/"], help: "Trace another", run: () => inputs[0].select() },
    ...stepKeys(region, ".box"),
  ]);
  return [
    heading(
      "Why",
      "From a belief back to the keys that signed for it.",
      h("form.toolbar", { onsubmit }, inputs, button("Trace", { type: "submit" })),
    ),
    region,
  ];
}

function suggest({ beliefs }) {
  const advice = beliefs.length
    ? "Name its subject and predicate above, open it from Beliefs, or start with one of these."
    : "There is none yet. Make one with `sayso claim api status up`.";
  const distinct = new Map(beliefs.map((each) => [whyOf(each), each]));
  const links = [...distinct].map(([href, each]) => h("a.button", { href }, about(each)));
  return h("div.panel", empty("Choose a belief to trace", advice, ...links));
}
