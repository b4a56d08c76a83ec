// One plan, with its steps and who has agreed to them.

import { h } from "../../core/dom.js";
import { age, prose, sentence, shortId } from "../../core/format.js";
import { areaName } from "../../parts/areas.js";
import { badge, dotted, facts } from "../../parts/controls.js";
import { icon } from "../../parts/icons.js";
import { banner } from "../../parts/notices.js";

const ANSWERS = { consent: ["good", "check", "consents"], refuse: ["bad", "cross", "refuses"] };

function participant({ who, answer, reason }) {
  const [tone, glyph, words] = ANSWERS[answer] ?? ["", "clock", "has not answered"];
  return h(
    "div",
    h(
      `span.tone.${tone}`,
      icon(glyph),
      h("span", h("bdi", who), ` ${words}`, reason && `: ${reason}`),
    ),
  );
}

const hypothesis = ({ text, predicts, status }) =>
  h(
    "div",
    text ?? "Not shown, as it does not count here",
    h("span.faint", ` predicts ${predicts.join(", ")} (${status})`),
  );

const TONES = {
  committed: "good",
  achieved: "good",
  failed: "bad",
  refused: "bad",
  inconclusive: "warn",
};

function ending({ revised_by: revision, reviews, participants }) {
  if (revision) return ["Revised by plan ", shortId(revision)];
  const said = (who, verb, words) => h("div", h("bdi", who), ` ${verb}`, words && `: ${words}`);
  if (reviews.length) return reviews.map((each) => said(each.author, "reviewed it", each.note));
  const refusals = participants.filter((each) => each.answer === "refuse");
  return refusals.map((each) => said(each.who, "refused", each.reason));
}

export const plan = (each) =>
  h(
    "li.plan",
    h(
      "div.top",
      h("p.subject", each.title),
      badge(TONES[each.outcome ?? each.status] ?? "", sentence(each.outcome ?? each.status)),
    ),
    h(
      "small",
      dotted(shortId(each.id), h("bdi", each.author), areaName(each.area), age(each.time)),
    ),
    h(
      "ol",
      each.steps.map((step) => h("li", step)),
    ),
    facts([
      ["Goal", each.goal.join(", ")],
      ["Tests", each.hypotheses.length > 0 && each.hypotheses.map(hypothesis)],
      ["Team", each.open && each.participants.map(participant)],
      ["Ended", each.ended && age(each.ended)],
      ["Reason", each.ended && ending(each)],
    ]),
    each.warnings.map((text) => banner("warn", prose(sentence(text)))),
  );
