// Why: one belief, traced to its verdicts, proposals, evidence and signers.

import { address, offsetIn, remember, timeIn, whyOf } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, moment, plural } from "../../core/format.js";
import { keep } from "../../core/loader.js";
import { areaName } from "../../parts/areas.js";
import { button, heading } from "../../parts/controls.js";
import { suggesting } from "../../parts/fields.js";
import { banner, empty } from "../../parts/notices.js";
import { stepKeys } from "../../parts/table.js";
import { about } from "../../parts/values.js";
import { provenance } from "./provenance.js";
import { statement, statementKeys } from "./statement.js";

const PAGE = 12;
const SUGGESTED = 8;

export function why({ me, state, place, keys, signal }) {
  const { subject, predicate, area, id } = state;
  const region = h("div");
  const limit = () => PAGE + offsetIn(state, "more");
  // Only a link to something that was on record has an area.
  place.wasFound ||= Boolean(id || area);

  let isNamed = false;

  function draw(result) {
    // The subject may be what was erased, so it leaves the fields and the address too.
    if (!result.total && place.wasFound) return location.replace(address("why", { erased: 1 }));
    if (!isNamed) [inputs[0].value, inputs[1].value, isNamed] = [subject, predicate, true];
    if (!result.total) return h("div.panel", nothing(state));
    place.wasFound = true;
    const more = result.total > result.proposals.length;
    const showMore = () => (remember(state, { more: limit() }), reload());
    const top = statement(result, { me, state });
    const all = address("beliefs", {
      search: subject,
      predicate,
      area,
      time: state.time,
      clock: state.clock,
    });
    return h(
      "section.panel",
      { "aria-label": "Provenance" },
      h(
        "header",
        h("h2", about(result)),
        area && areaName(area),
        id && result.proposals[0].many && h("a.beside", { href: all }, "All on this subject"),
      ),
      top.element,
      provenance(result, { me, state, shownAbove: top.grounds }),
      h(
        "footer.pager",
        more ? `${count(result.proposals.length)} of ` : "",
        plural(result.total, "proposal"),
        more && button("Show more", { onclick: showMore }),
      ),
    );
  }

  const reload =
    subject && predicate
      ? keep(region, {
          signal,
          draw,
          load: () =>
            call("why", { subject, predicate, area, id, ...timeIn(state), limit: limit() }, signal),
        })
      : keep(region, {
          signal,
          draw: (found) => suggest(found, state),
          load: () => call("beliefs", { limit: SUGGESTED }, signal),
        });

  const fields = ["Subject", "Predicate"].map((label) =>
    suggesting(label.toLowerCase(), {
      "aria-label": label,
      placeholder: label,
      required: true,
    }),
  );
  const inputs = fields.map(([control]) => control);
  function onsubmit(event) {
    event.preventDefault();
    location.hash = whyOf({ subject: inputs[0].value, predicate: inputs[1].value }, state);
  }
  keys([
    { keys: ["/"], help: "Trace another", run: () => inputs[0].select() },
    ...stepKeys(region, ".box"),
    ...statementKeys(region),
  ]);
  return [
    heading(
      "Why",
      "From a belief back to the keys that signed for it.",
      h("form.toolbar", { onsubmit }, fields, button("Trace", { type: "submit" })),
    ),
    state.time && past(state),
    region,
  ];
}

function past(state) {
  const clock = state.clock === "held" ? "As it held at" : "As known at";
  const present = address("why", { ...state, time: "", clock: "" });
  return banner(
    "past",
    `${clock} ${moment(state.time)}. Nothing can be changed in the past. `,
    h("a", { href: present }, "See it now"),
  );
}

function nothing({ subject, time }) {
  const search = h(
    "a.button",
    { href: address("beliefs", { search: subject }) },
    "Search the beliefs",
  );
  return time
    ? empty("Nothing about that is on record for this time", "It may have come later.", search)
    : empty("Nothing has been claimed about that", "Check the spelling of both names.", search);
}

function suggest({ beliefs }, { erased }) {
  if (erased) {
    const back = h("a.button", { href: address("beliefs") }, "See the beliefs");
    return h(
      "div.panel",
      empty("That has been erased", "Nothing of it is on record on this node.", back),
    );
  }
  const advice = beliefs.length
    ? "Name its subject and predicate above, open it from Beliefs, or start with one of these."
    : "There is none yet. Write one under Beliefs.";
  const links = beliefs.map((each) => h("a.button", { href: whyOf(each) }, about(each)));
  return h("div.panel", empty("Choose a belief to trace", advice, ...links));
}
