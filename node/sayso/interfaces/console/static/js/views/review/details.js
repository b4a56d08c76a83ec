// The evidence for the item in hand.

import { whyOf } from "../../core/address.js";
import { isSame } from "../../core/claims.js";
import { h } from "../../core/dom.js";
import { age, because, count, sentence, shortId, validity } from "../../core/format.js";
import { areaName } from "../../parts/areas.js";
import { facts, keyHint } from "../../parts/controls.js";
import { about, rivals, sides, value, verdictBadge, voices } from "../../parts/values.js";
import { evidenceFacts, signature } from "../why/boxes.js";

const MOST = 8;

const part = (title, ...content) => h("section", h("h3", title), content);

const head = (item) =>
  h(
    "header",
    h("h2", about(item)),
    h("a.button.small.trace", { href: whyOf(item) }, "Why", keyHint("w")),
  );

const evidence = (ground, item) =>
  ground.evidence
    .slice(0, MOST)
    .map((cited) =>
      h(
        "div.box",
        h("div.top", h("span.kind", sentence(cited.kind ?? "evidence")), shortId(cited.id)),
        evidenceFacts(cited, { ...item, value: ground.value }),
      ),
    );

/** For a proposal that is pending or rejected. */
export function proposalDetail({ item, why }) {
  const ground = why.proposals.find((each) => each.proposal === item.proposal);
  const held = why.beliefs.slice(0, MOST).map((each) => h("div", rivals(each)));
  return [
    head(item),
    part(
      "Proposed",
      h("p.lead", value(item.value, { whole: true })),
      facts([
        ["By", h("bdi", item.author)],
        ["Session", ground?.signer.session],
        ["Area", areaName(item.area)],
        ["Stated", age(item.time)],
        ["Holds", ground && validity(ground)],
        [item.verdict ? "Rejected" : "Deferred", because(item)],
        ["Proof", ground && signature(ground.signer)],
      ]),
    ),
    part("Believed now", held.length ? held : h("p.faint", "Nothing yet")),
    ground &&
      part(
        "Evidence",
        ground.evidence.length ? evidence(ground, item) : h("p.faint", "It cites none"),
      ),
  ];
}

export function disputeDetail({ item, why }) {
  const grounds = (side) =>
    why.proposals.filter((each) => each.verdict === "accept" && isSame(each.value, side.value));
  return [
    head(item),
    sides(item)
      .slice(0, MOST)
      .map((side) =>
        part(
          `${voices(side.voices)} · weight ${count(side.weight)}`,
          h("p.lead", value(side.value, { whole: true })),
          grounds(side)
            .slice(0, MOST)
            .map((ground) => evidence(ground, item)),
        ),
      ),
  ];
}

const note = (title, each, ...more) =>
  part(
    title,
    h("p.lead", value(each.value, { whole: true })),
    h("small", h("bdi", each.author), each.time && [" · ", age(each.time)]),
    more,
  );

export const challengeDetail = ({ item }) => [
  head(item),
  note("Challenged", item),
  item.opposing.map((each) =>
    note(item.challenged_by.includes(each.id) ? "Its challenger" : "It challenges", each),
  ),
];

export const pairDetail = ({ item: { older, newer } }) => [
  head(newer),
  note("The newer note", newer),
  note("The older note", older, h("a", { href: whyOf(older) }, "Why this one")),
];

export const changedDetail = ({ item }) => [
  head(item),
  note("The note", item),
  part(
    ["In the repository ", h("bdi", item.repository)],
    facts([
      ["Changed", item.changed.length > 0 && item.changed.map((path) => h("div", h("code", path)))],
      ["Gone", item.gone.length > 0 && item.gone.map((path) => h("div", h("code", path)))],
    ]),
  ),
];

export const decisionDetail = ({ item }) => [
  head(item.rulings[0]),
  part(
    "Decided",
    facts([
      ["By", h("bdi", item.by)],
      ["When", age(item.time)],
      ["Reason", item.reason],
      ["Id", shortId(item.id)],
    ]),
  ),
  item.rulings.map((each) =>
    note([verdictBadge(each.verdict), !each.live && " Withdrawn since"], each),
  ),
  item.total > item.rulings.length && part(`And ${count(item.total - item.rulings.length)} more`),
];

export const voiceDetail = ({ item: entry }) => [
  h("header", h("h2", h("bdi", entry.who))),
  part(
    entry.blocked ? "Blocked" : "Trusted",
    facts([
      ["Node", h("span.id", entry.node)],
      [
        "Actors",
        entry.actor ?? (entry.each_actor ? "Each has a voice of its own" : "All, as one voice"),
      ],
      ["Areas", entry.area === "*" ? "All" : areaName(entry.area)],
      ["Weight", entry.weight],
      ["Speaks as", entry.voice],
      ["Earlier claims", entry.blocked && (entry.keep_existing ? "Stand" : "Rejected too")],
    ]),
  ),
];
