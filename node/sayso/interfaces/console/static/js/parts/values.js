// Values, and the rivals for one belief.

import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { badge } from "./controls.js";

const LONGEST_TEXT = 280;
const LONGEST_BRIEF = 48;
const MOST_RIVALS = 4;
const MOST_VOICES = 3;

/** What is not text is set as code, so that the text "1" and the number 1 look different. */
export function value(given, { whole = false, brief = false } = {}) {
  const isText = typeof given === "string" && given.trim() === given && given !== "";
  const compact = isText ? given : JSON.stringify(given);
  const isSpread = whole && typeof given === "object" && compact.length > LONGEST_BRIEF;
  const text = isSpread ? JSON.stringify(given, null, 1) : compact;
  const most = whole
    ? Infinity
    : typeof given === "string" && !brief
      ? LONGEST_TEXT
      : LONGEST_BRIEF;
  const shown = text.length <= most ? text : `${text.slice(0, most).toWellFormed()}…`;
  return h(isText ? "bdi.value" : "bdi.value.json", shown);
}

export function voices(names) {
  const more = names.length - MOST_VOICES;
  return names.slice(0, MOST_VOICES).join(", ") + (more > 0 ? ` and ${count(more)} more` : "");
}

/** Every value on record for a belief, the believed one first. */
export const sides = (belief) =>
  belief.status === "believed" ? [{ ...belief, wins: true }, ...belief.dissent] : belief.dissent;

/** The notes that challenge this one, or that it challenges. `link` gives the address of each. */
export const opposing = (belief, link) =>
  belief.opposing.slice(0, MOST_RIVALS).map((other) => {
    const verb = belief.challenged_by.includes(other.id) ? "Challenged by" : "Challenges";
    const whose = `a note of ${other.author}`;
    const note = link ? h("a", { href: link(other) }, whose) : whose;
    return h("div.rival.tied", h("small", `${verb} `, note), value(other.value));
  });

export function rivals(belief) {
  const all = sides(belief);
  if (belief.opposing.length) {
    return h("div.rivals", h("div.rival", value(belief.value)), opposing(belief));
  }
  if (all.length === 1 && all[0].wins) return value(belief.value);
  const tone = (side) => (belief.status === "contested" ? "tied" : side.wins ? "wins" : "loses");
  const words = { tied: "Tied: ", wins: "Believed: ", loses: "Outweighed: " };
  const more = all.length - MOST_RIVALS;
  return h(
    "div.rivals",
    all
      .slice(0, MOST_RIVALS)
      .map((side) =>
        h(
          `div.rival.${tone(side)}`,
          h("span.unseen", words[tone(side)]),
          value(side.value),
          h("small", `${voices(side.voices)} · weight ${count(side.weight)}`),
        ),
      ),
    more > 0 && h("small", `and ${count(more)} more`),
  );
}

/** An answer to a plan, for one, has an emission's id for its subject. */
export const subjectName = (subject) =>
  h("bdi.subject", /^[0-9a-f]{64}$/.test(subject) ? `${subject.slice(0, 12)}…` : subject);

export const about = ({ subject, predicate }) =>
  h(
    "span.about",
    { "data-subject": subject, "data-predicate": predicate },
    subjectName(subject),
    " ",
    h("bdi.predicate", predicate),
  );

export const keyOf = ({ area, subject, predicate, many, id }) =>
  many ? id : JSON.stringify([area, subject, predicate]);

/** Claims, one to a line. A past verdict is given with each that has one. */
export function listing(items) {
  const line = (each) =>
    h("li", each.verdict && verdictBadge(each.verdict), " ", about(each), " ", value(each.value));
  return h("ul.listing", { tabindex: 0 }, items.map(line));
}

export const verdictBadge = (verdict) =>
  verdict === "accept" ? badge("good", "Accepted") : badge("bad", "Rejected");
