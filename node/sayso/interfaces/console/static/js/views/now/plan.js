// One plan, with its steps and who has agreed to them.

import { h } from "../../core/dom.js";
import { age, prose, sentence } from "../../core/format.js";
import { badge, facts } from "../../parts/controls.js";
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

export const plan = (each) =>
  h(
    "li.plan",
    h(
      "div.top",
      h("p.subject", each.title),
      badge(each.status === "committed" ? "good" : "", sentence(each.status)),
    ),
    h("small", h("bdi", each.author), " · ", age(each.time)),
    h(
      "ol",
      each.steps.map((step) => h("li", step)),
    ),
    facts([
      ["Goal", each.goal.join(", ")],
      ["Tests", each.hypotheses.length > 0 && each.hypotheses.map(hypothesis)],
      ["Team", each.participants.map(participant)],
    ]),
    each.warnings.map((text) => banner("warn", prose(sentence(text)))),
  );
