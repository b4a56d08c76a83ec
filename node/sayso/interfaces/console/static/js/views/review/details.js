// The evidence for the item in hand.

import { whyOf } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { age, count, sentence, shortId } from "../../core/format.js";
import { facts, keyHint } from "../../parts/controls.js";
import { about, rivals, sides, value, voices } from "../../parts/values.js";
import { evidenceFacts, signature, validity } from "../why/boxes.js";

const MOST = 8;
const LIMITS = [50, 1000];

export async function explain(item, signal) {
  const { subject, predicate, area } = item;
  let why;
  // Accepted proposals come first, and on a crowded subject they can fill the usual page.
  for (const limit of LIMITS) {
    why = await call("why", { subject, predicate, area, limit }, signal);
    if (
      !item.proposal ||
      why.total <= limit ||
      why.proposals.some((each) => each.proposal === item.proposal)
    )
      break;
  }
  return { item, why };
}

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

export function pendingDetail({ item, why }) {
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
        ["Area", item.area],
        ["Stated", age(item.time)],
        ["Holds", ground && validity(ground)],
        ["Deferred", sentence(item.reason)],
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

export function contestedDetail({ item, why }) {
  const grounds = (side) =>
    why.proposals.filter(
      (each) =>
        each.verdict === "accept" && JSON.stringify(each.value) === JSON.stringify(side.value),
    );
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

export const voiceDetail = (entry) => [
  h("header", h("h2", h("bdi", entry.who))),
  part(
    entry.blocked ? "Blocked" : "Trusted",
    facts([
      ["Node", h("span.id", entry.node)],
      [
        "Actors",
        entry.actor ?? (entry.each_actor ? "Each has a voice of its own" : "All, as one voice"),
      ],
      ["Areas", entry.area === "*" ? "All" : entry.area],
      ["Weight", entry.weight],
      ["Speaks as", entry.voice],
      ["Earlier claims", entry.blocked && (entry.keep_existing ? "Stand" : "Rejected too")],
    ]),
  ),
];
