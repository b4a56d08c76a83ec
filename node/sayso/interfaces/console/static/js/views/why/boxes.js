// The boxes of the provenance graph.

import { whyOf } from "../../core/address.js";
import { h } from "../../core/dom.js";
import { age, count, moment, sentence, shortId } from "../../core/format.js";
import { badge, button, facts } from "../../parts/controls.js";
import { icon } from "../../parts/icons.js";
import { about, opposing, value, voices } from "../../parts/values.js";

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
    h("p.lead", value(side.value)),
    h("small", voices(side.voices)),
    side.wins && opposing(belief),
  );
}

export const uncountedBox = (anyBelief) =>
  box(
    "side.gone",
    "uncounted",
    h("div.top", badge("", anyBelief ? "Not counted" : "Not believed")),
    h("small", "These add no weight to any value."),
  );

export function verdictBox(ground, rule) {
  const [tone, glyph, title] = VERDICTS[ground.verdict] ?? [
    "gone",
    "cross",
    sentence(ground.state),
  ];
  const overrule = (verdict, label) =>
    ground.verdict !== verdict &&
    button(label, {
      tone: "small",
      "data-key": `${label} ${ground.proposal}`,
      onclick: () => rule(ground, verdict),
    });
  return box(
    `verdict.${tone}`,
    `verdict ${ground.proposal}`,
    h(
      "div.top",
      h(`strong.tone.${tone}`, icon(glyph), title),
      ground.rule && h("span.id", ground.rule),
    ),
    // A reason given by hand starts with a name, which keeps its case.
    h(
      "p",
      ground.rule === "manual"
        ? ground.reason
        : sentence(ground.reason ?? ENDS[ground.state] ?? ""),
    ),
    ground.support.length > 0 &&
      h("small", voices(ground.support.map((each) => `${each.voice} +${count(each.weight)}`))),
    rule &&
      ground.verdict &&
      h("div.row", overrule("accept", "Accept"), overrule("reject", "Reject")),
  );
}

export const validity = ({ valid_from: from, valid_until: until }) =>
  [from && `from ${moment(from)}`, until && `until ${moment(until)}`].filter(Boolean).join(" ");

export const proposalBox = (ground, { withArea, withSubject }) =>
  box(
    `proposal.${ground.state === "live" ? "" : "gone"}`,
    ground.proposal,
    top("Proposal", shortId(ground.proposal)),
    h("p.lead", value(ground.value, { whole: true })),
    facts([
      ["About", withSubject && ground.subject],
      ["Area", withArea && ground.area],
      ["Holds", validity(ground)],
    ]),
    h("small", h("bdi", ground.signer.author), " · ", age(ground.time)),
  );

/** `claim` is what the evidence is cited for. Its statement is repeated only where it differs. */
export function evidenceFacts(cited, claim) {
  if (!cited.subject) return h("p", ENDS[cited.state] ?? "It is not a claim");
  const elsewhere = cited.subject !== claim.subject || cited.predicate !== claim.predicate;
  const differs = elsewhere || JSON.stringify(cited.value) !== JSON.stringify(claim.value);
  return [
    facts([
      ["About", elsewhere && h("a", { href: whyOf(cited) }, about(cited))],
      ["Value", differs && value(cited.value)],
      ["Method", cited.method],
      ["Source", cited.source],
      ["Confidence", cited.confidence],
      ["State", ENDS[cited.state]],
    ]),
    h("small", h("bdi", cited.signer.author), " · ", age(cited.time)),
  ];
}

export const evidenceBox = (cited, claim) =>
  box(
    `evidence.${cited.state === "live" ? "" : "gone"}`,
    `${claim.proposal} ${cited.id}`,
    top(sentence(cited.kind ?? "evidence"), shortId(cited.id)),
    evidenceFacts(cited, claim),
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
