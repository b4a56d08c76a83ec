// The boxes of the provenance graph.

import { authorOf, changeTrust } from "../../acts/trust.js";
import { decide, takeBack } from "../../acts/verdicts.js";
import { whyOf } from "../../core/address.js";
import { h } from "../../core/dom.js";
import { age, because, count, sentence, shortId, validity } from "../../core/format.js";
import { areaName } from "../../parts/areas.js";
import { badge, button, facts } from "../../parts/controls.js";
import { icon } from "../../parts/icons.js";
import { about, value, voices } from "../../parts/values.js";

const VERDICTS = {
  accept: ["good", "check", "Accepted"],
  reject: ["bad", "cross", "Rejected"],
  defer: ["warn", "clock", "Deferred"],
};
const ENDS = {
  withdrawn: "Its author retracted or replaced it",
  revoked: "Its key was revoked",
  erased: "Its text was erased",
  missing: "It has not arrived",
  unreadable: "Its body cannot be read",
};

const box = (kind, key, ...content) =>
  h(`div.box.${kind}`, { tabindex: 0, role: "group", "data-key": key }, content);

const top = (title, ...aside) => h("div.top", h("span.kind", title), aside);

export const toneOf = (ground) => VERDICTS[ground.verdict]?.[0] ?? "gone";

export function sideBox(side, belief, key) {
  const [tone, title] =
    belief.status === "contested"
      ? ["warn", "Contested"]
      : side.wins
        ? ["good", "Believed"]
        : ["", "Outweighed"];
  return box(
    `side.${tone}`,
    key,
    h("div.top", badge(tone, title), h("small", `weight ${count(side.weight)}`)),
    h("p.lead", value(side.value, { brief: true })),
    h("small", voices(side.voices)),
  );
}

export const uncountedBox = (anyBelief) =>
  box(
    "side.gone",
    "uncounted",
    h("div.top", badge("", anyBelief ? "Not counted" : "Not believed")),
    h("small", "These add no weight to any value."),
  );

/** What the operator can do about one proposal's verdict. */
function overrulings(ground, me) {
  const item = { ...ground, author: ground.signer.author, node: ground.signer.node };
  const offer = (label, onclick) =>
    button(label, { tone: "small", "data-key": `${label} ${ground.proposal}`, onclick });
  const isBlocked = ground.rule === "blocked";
  return [
    ground.verdict !== "accept" &&
      !isBlocked &&
      offer("Accept", () => decide([item], "accept", { me })),
    ground.verdict !== "reject" && offer("Reject", () => decide([item], "reject", { me })),
    ["manual", "reasoner"].includes(ground.rule) &&
      offer("Undo", () => takeBack([item.proposal], [item], {})),
    ground.verdict === "reject" &&
      !isBlocked &&
      item.node !== me.node &&
      offer("Block", () => changeTrust("block", [authorOf(item)])),
  ];
}

export function verdictBox(ground, { me, mayChange }) {
  // Only in the past can a live proposal be without a verdict.
  const ended = ground.state === "live" ? "Not counted then" : sentence(ground.state);
  const [tone, glyph, title] = VERDICTS[ground.verdict] ?? ["gone", "cross", ended];
  return box(
    `verdict.${tone}`,
    `verdict ${ground.proposal}`,
    h(
      "div.top",
      h(`strong.tone.${tone}`, icon(glyph), title),
      ground.rule && h("span.id", ground.rule),
    ),
    h("p", because({ rule: ground.rule, reason: ground.reason ?? ENDS[ground.state] ?? "" })),
    ground.support.length > 0 &&
      h("small", voices(ground.support.map((each) => `${each.voice} +${count(each.weight)}`))),
    mayChange && ground.verdict && h("div.row", overrulings(ground, me)),
  );
}

export const proposalBox = (ground, { when, isShownAbove, withArea, withSubject }) =>
  box(
    `proposal.${ground.state === "live" ? "" : "gone"}`,
    ground.proposal,
    top("Proposal", shortId(ground.proposal)),
    h("p.lead", value(ground.value, { brief: isShownAbove })),
    facts([
      ["About", withSubject && ground.subject],
      ["Area", withArea && areaName(ground.area)],
      ["Holds", validity(ground)],
    ]),
    h("small", h("bdi", ground.signer.author), " · ", age(ground.time)),
    !isShownAbove &&
      h("a", { href: whyOf(ground, when), "data-key": `open ${ground.proposal}` }, "Open"),
  );

/** `claim` is what the evidence is cited for. Its statement is repeated only where it differs. */
export function evidenceFacts(cited, claim, when) {
  if (!cited.subject) return h("p", ENDS[cited.state] ?? "It is not a claim");
  const elsewhere = cited.subject !== claim.subject || cited.predicate !== claim.predicate;
  const differs = elsewhere || JSON.stringify(cited.value) !== JSON.stringify(claim.value);
  return [
    facts([
      ["About", elsewhere && h("a", { href: whyOf(cited, when) }, about(cited))],
      ["Value", differs && value(cited.value)],
      ["Method", cited.method],
      ["Source", cited.source],
      ["Cites", cited.cites.join(", ")],
      ["Confidence", cited.confidence],
      ["State", ENDS[cited.state]],
    ]),
    h("small", h("bdi", cited.signer.author), " · ", age(cited.time)),
  ];
}

export const evidenceBox = (cited, claim, when) =>
  box(
    `evidence.${cited.state === "live" ? "" : "gone"}`,
    `${claim.proposal} ${cited.id}`,
    top(sentence(cited.kind ?? "evidence"), shortId(cited.id)),
    evidenceFacts(cited, claim, when),
  );

export const signature = (signer) =>
  signer.verified
    ? h("span.tone.good", icon("check"), "Signature verified")
    : h("span.tone.bad", icon("alert"), "Signature fails");

export const signerBox = (signer, key) =>
  box(
    "signer",
    key,
    h("p.lead", h("bdi", signer.author)),
    facts([
      ["Node", shortId(signer.node)],
      ["Key", shortId(signer.key)],
    ]),
    h("small", signature(signer)),
  );
