// Beliefs: what the node believes, or believed at some time.

import { eraseText } from "../../acts/erase.js";
import { write } from "../../acts/write.js";
import { address, offsetIn, remember, timeIn } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, moment, plural, prose, sentence } from "../../core/format.js";
import { connection } from "../../core/live.js";
import { keep } from "../../core/loader.js";
import { areaOf, nameOf } from "../../parts/areas.js";
import { button, heading, keyHint, panel, segments } from "../../parts/controls.js";
import { areaInput, input, suggesting } from "../../parts/fields.js";
import { icon } from "../../parts/icons.js";
import { empty } from "../../parts/notices.js";
import { pageKeys, pager, readPage, stepKeys } from "../../parts/table.js";
import { keyOf } from "../../parts/values.js";
import { beliefTable } from "./rows.js";
import { timeSlider } from "./slider.js";

const PAGE = 50;
const TYPING_MS = 150;
const RECALL_BUDGET = 8000;
const MOST_NEAR = 10;
const MOST_SHORTCUTS = 12;
const FILTERS = ["search", "predicate", "area", "status"];
const STATUSES = [
  ["", "All"],
  ["believed", "Believed"],
  ["disputed", "With dissent", "Believed, though some voice backs another value"],
  ["contested", "Contested", "Voices of equal weight disagree"],
];

export function beliefs({ me, state, place, keys, signal }) {
  const [region, shortcuts] = [h("div.found"), h("div.shortcuts-to-areas")];
  function ask(changes) {
    remember(state, { offset: 0, ...changes });
    delete place.matched;
    reload();
    markArea();
  }

  async function load() {
    const question = Object.fromEntries(FILTERS.map((name) => [name, state[name] || undefined]));
    const records = Boolean(state.records);
    const page = await readPage(offsetIn(state), PAGE, (part) =>
      call("beliefs", { ...question, ...timeIn(state), records, ...part }, signal),
    );
    if (page.total) place.matched = Date.now();
    // A search whose last match has been erased is likely to hold the erased text itself.
    else if (state.search && place.matched < connection.lastErasure) forgetText(state.search);
    return { page, near: await nearInMeaning(state, page, signal) };
  }

  const listing = (page) => [
    beliefTable(page.beliefs, state),
    pager(
      { ...page, isFloor: state.time && page.more },
      (offset) => (ask({ offset }), scrollTo(0, 0)),
    ) ?? h("footer.pager", plural(page.total, "belief")),
  ];
  const draw = ({ page, near }) => [
    h(
      "section.panel",
      { "aria-label": "Beliefs" },
      page.total > 0 && listing(page),
      page.total === 0 &&
        (near.beliefs.length
          ? h("p.remark", "No belief has all these words.")
          : nothing(state, page.pending, writeHere)),
      records(state, page.records, ask),
    ),
    near.beliefs.length > 0 && panel("Near in meaning", 0, beliefTable(near.beliefs, state)),
    near.notice && h("small", prose(sentence(near.notice))),
  ];

  // What was known at a past time does not change, and can be costly to work out again.
  const wanted = () => !state.time || state.clock === "held";
  const reload = keep(region, { load, draw, signal, wanted });

  const filter = (name, label) => ({
    type: "search",
    name,
    "aria-label": label,
    placeholder: label,
  });
  const search = input({ ...filter("search", "Search by words and meaning"), value: state.search });
  const [predicate, predicates] = suggesting("predicate", {
    ...filter("predicate", "Predicate"),
    value: state.predicate,
  });
  const area = areaInput(state.area, filter("area", "Project or area"));
  const filters = [search, predicate, area];
  let typing;
  signal.addEventListener("abort", () => clearTimeout(typing));
  function oninput({ target }) {
    if (!filters.includes(target)) return;
    const text = target.value.trim();
    delete place.matched;
    remember(state, { [target.name]: target === area ? areaOf(text) : text });
    clearTimeout(typing);
    typing = setTimeout(ask, TYPING_MS);
  }
  const onkeydown = ({ key, target }) =>
    key === "Enter" &&
    filters.includes(target) &&
    setTimeout(() => region.querySelector("a.cover")?.focus());

  function markArea() {
    for (const each of shortcuts.children) each.ariaPressed = each.value === (state.area ?? "");
  }
  function choose({ currentTarget: { value } }) {
    area.value = nameOf(value);
    ask({ area: value });
  }
  keep(shortcuts, {
    signal,
    load: () => call("areas", {}, signal),
    draw: ({ areas }) => areaShortcuts(areas, choose),
    drawn: markArea,
    failed: () => null,
  });

  const writeHere = () => write(state.area && !state.area.includes("*") ? state.area : undefined);
  function forgetText(text) {
    for (const each of filters.filter(({ value }) => value.includes(text))) {
      each.value = each.defaultValue = "";
      ask({ [each.name]: "" });
    }
  }
  const slider = timeSlider(state, ask, signal);
  keys([
    { keys: ["/"], help: "Search", run: () => search.select() },
    { keys: ["w"], help: "Write a note or a claim", run: writeHere },
    ...stepKeys(region, "a.cover"),
    ...pageKeys(region),
    ...slider.keys,
  ]);
  return [
    heading(
      "Beliefs",
      "What this node holds to be so. Open one to see why, or to change it.",
      h(
        "div.row",
        me.mayDecide && button("Erase a text", { onclick: () => eraseText(forgetText) }),
        button("Write", { key: "w", tone: "primary", onclick: writeHere }),
      ),
    ),
    h(
      "search.toolbar",
      { oninput, onkeydown },
      h("div.searchbox", icon("search"), search, keyHint("/")),
      [predicate, predicates, area],
      segments("Status", STATUSES, state.status ?? "", (status) => ask({ status })),
    ),
    shortcuts,
    slider.element,
    region,
  ];
}

/** What `recall` finds beyond the beliefs that have every word. It knows only the present. */
async function nearInMeaning(state, page, signal) {
  if (!state.search || state.time || page.more || page.offset) return { beliefs: [] };
  const question = { query: state.search, area: state.area || undefined, budget: RECALL_BUDGET };
  const { beliefs: found, notice } = await call("recall", question, signal);
  const listed = new Set(page.beliefs.map(keyOf));
  const hasStatus = ({ status, dissent }) =>
    state.status === "disputed" ? status === "believed" && dissent.length : status === state.status;
  const near = found
    .filter((each) => !listed.has(keyOf(each)))
    .filter(
      (each) =>
        (!state.predicate || each.predicate === state.predicate) &&
        (!state.status || hasStatus(each)),
    );
  // An age in seconds would redraw the list at every look.
  return { beliefs: near.slice(0, MOST_NEAR).map((each) => ({ ...each, age: 0 })), notice };
}

/** Projects come first, and then the fullest areas. */
function areaShortcuts(areas, onclick) {
  const used = areas.filter((each) => each.beliefs > 0);
  const shown = used.toSorted((a, b) => !a.project - !b.project).slice(0, MOST_SHORTCUTS);
  const shortcut = (value, ...label) =>
    h("button.small", { value, onclick, "data-key": `area ${value}` }, label);
  return (
    (used.length > 1 || used[0]?.project) && [
      shortcut("", "Everything"),
      shown.map(({ area, project, beliefs: held }) =>
        shortcut(
          area,
          project && icon("folder"),
          h("bdi", nameOf(area)),
          h("span.faint", count(held)),
        ),
      ),
    ]
  );
}

/** Plans, episodes and the like are beliefs too, but their values are not made for reading. */
function records(state, leftOut, ask) {
  const toggle = (label, shown) =>
    button(label, { tone: "small", "data-key": "records", onclick: () => ask({ records: shown }) });
  if (state.records) return h("footer.pager", toggle("Hide the team's records", ""));
  const what = `Left out: ${plural(leftOut, "record")} of the team's, such as plans and episodes`;
  return leftOut > 0 && h("footer.pager", what, toggle("Show", "1"));
}

function nothing(state, pending, onclick) {
  const link = (text, to) => h("a.button", { href: to }, text);
  const toReview = pending > 0 && link(`Review ${plural(pending, "claim")}`, address("review"));
  if (FILTERS.some((name) => state[name])) {
    const clear = link(
      "Clear the filters",
      address("beliefs", { time: state.time, clock: state.clock }),
    );
    return empty("No belief matches", "Try fewer words, or a wider area.", clear, toReview);
  }
  if (state.time) {
    return empty(
      `Nothing was believed on ${moment(state.time)}`,
      "Move the slider to a later time.",
    );
  }
  if (pending) {
    const advice = "Claims have arrived. None counts until you accept it or trust its author.";
    return empty("Nothing is believed yet", advice, toReview);
  }
  return empty(
    "Nothing is believed yet",
    "Write a note, or let an agent do so after `sayso setup claude-code`.",
    button("Start with a note", { onclick }),
  );
}
