// Beliefs: what the node believes, or believed at some time.

import { address, offsetIn, remember, whyOf } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { age, moment, plural } from "../../core/format.js";
import { keep } from "../../core/loader.js";
import { badge, button, heading, keyHint, segments } from "../../parts/controls.js";
import { icon } from "../../parts/icons.js";
import { empty } from "../../parts/notices.js";
import { pageKeys, pager, readPage, stepKeys, table } from "../../parts/table.js";
import { keyOf, rivals, subjectName, voices } from "../../parts/values.js";
import { timeSlider } from "./slider.js";

const PAGE = 50;
const TYPING_MS = 150;
const FILTERS = ["search", "predicate", "area", "status"];
const STATUSES = [
  ["", "All"],
  ["believed", "Believed"],
  ["contested", "Contested"],
];

function backers({ status, voices: names, stale, likelihood }) {
  if (status === "contested") return badge("warn", "Contested");
  return [
    voices(names),
    likelihood !== null && ` · ${likelihood}% likely`,
    stale && [" ", badge("", "Stale")],
  ];
}

const COLUMNS = [
  [
    "Subject",
    (each) =>
      h("a.cover", { href: whyOf(each), "data-key": keyOf(each) }, subjectName(each.subject)),
    "subject",
  ],
  ["Predicate", (each) => h("bdi", each.predicate), "predicate"],
  ["Value", rivals, "held"],
  ["Backed by", backers, "backers"],
  ["Area", (each) => each.area, "area"],
  ["Age", (each) => age(each.time), "when"],
];

export function beliefs({ state, keys, signal }) {
  const region = h("section.panel", { "aria-label": "Beliefs" });
  const ask = (changes) => (remember(state, { offset: 0, ...changes }), reload());
  if (Number.isNaN(Date.parse(state.time))) delete state.time;

  function load() {
    const question = Object.fromEntries(FILTERS.map((name) => [name, state[name] || undefined]));
    if (state.time) question[state.clock === "held" ? "at" : "known_at"] = state.time;
    if (state.records) question.records = true;
    return readPage(offsetIn(state), PAGE, (page) =>
      call("beliefs", { ...question, ...page }, signal),
    );
  }

  const listing = (page) => [
    table("beliefs", COLUMNS, page.beliefs),
    pager(
      { ...page, isFloor: state.time && page.more },
      (offset) => (ask({ offset }), scrollTo(0, 0)),
    ) ?? h("footer.pager", plural(page.total, "belief")),
  ];
  const draw = (page) => [
    page.total === 0 ? nothing(state, page.pending) : listing(page),
    records(state, page.records, ask),
  ];

  // What was known at a past time does not change, and can be costly to work out again.
  const wanted = () => !state.time || state.clock === "held";
  const reload = keep(region, { load, draw, signal, wanted });

  let typing;
  signal.addEventListener("abort", () => clearTimeout(typing));
  const filters = [
    ["search", "Search beliefs"],
    ["predicate", "Predicate"],
    ["area", "Area, or ops.*"],
  ].map(([name, label]) =>
    h("input", {
      type: "search",
      name,
      "aria-label": label,
      placeholder: label,
      value: state[name],
      spellcheck: "false",
    }),
  );
  function oninput({ target }) {
    if (!filters.includes(target)) return;
    remember(state, { [target.name]: target.value.trim() });
    clearTimeout(typing);
    typing = setTimeout(ask, TYPING_MS);
  }
  const onkeydown = ({ key, target }) =>
    key === "Enter" &&
    filters.includes(target) &&
    setTimeout(() => region.querySelector("a.cover")?.focus());

  const slider = timeSlider(state, ask, signal);
  keys([
    { keys: ["/"], help: "Search", run: () => filters[0].select() },
    ...stepKeys(region, "a.cover"),
    ...pageKeys(region),
    ...slider.keys,
  ]);
  return [
    heading("Beliefs", "What this node holds to be so. Open one to see why."),
    h(
      "search.toolbar",
      { oninput, onkeydown },
      h("div.searchbox", icon("search"), filters[0], keyHint("/")),
      filters.slice(1),
      segments("Status", STATUSES, state.status ?? "", (status) => ask({ status })),
    ),
    slider.element,
    region,
  ];
}

/** Plans, episodes and the like are beliefs too, but their values are not made for reading. */
function records(state, leftOut, ask) {
  const toggle = (label, records) =>
    button(label, { tone: "small", "data-key": "records", onclick: () => ask({ records }) });
  if (state.records) return h("footer.pager", toggle("Hide the team's records", ""));
  const what = `Left out: ${plural(leftOut, "record")} of the team's, such as plans and episodes`;
  return leftOut > 0 && h("footer.pager", what, toggle("Show", "1"));
}

function nothing(state, pending) {
  const link = (text, to) => h("a.button", { href: to }, text);
  const toReview = pending > 0 && link(`Review ${plural(pending, "claim")}`, address("review"));
  if (FILTERS.some((name) => state[name])) {
    const clear = link(
      "Clear the filters",
      address("beliefs", { time: state.time, clock: state.clock }),
    );
    return empty("No belief matches", "Try fewer words, or a wider area.", clear, toReview);
  }
  if (state.time)
    return empty(
      `Nothing was believed on ${moment(state.time)}`,
      "Move the slider to a later time.",
    );
  if (pending) {
    return empty(
      "Nothing is believed yet",
      "Claims have arrived. None counts until you accept it or trust its author.",
      toReview,
    );
  }
  return empty(
    "Nothing is believed yet",
    "Make a claim with `sayso claim api status up`, or let an agent do so after `sayso setup claude-code`.",
  );
}
