// The slider through time, over a picture of when the journal was busy.

import { call } from "../../core/api.js";
import { h, svg } from "../../core/dom.js";
import { moment } from "../../core/format.js";
import { keep } from "../../core/loader.js";
import { button, segments } from "../../parts/controls.js";

const STEPS = 120;
const CLOCKS = [
  ["", "As known at", "What this node believed at the chosen time"],
  ["held", "As it held at", "What was true at the chosen time, by all that this node knows now"],
];

/** The form of a time that a datetime-local field takes. */
const local = (time) =>
  new Date(time - new Date(time).getTimezoneOffset() * 60000).toISOString().slice(0, 19);

export function timeSlider(state, ask, signal) {
  let start = Date.now();
  let end = start;
  const bars = h("div.bars");
  const range = h("input", {
    type: "range",
    min: 0,
    max: STEPS,
    "aria-label": "Time",
    oninput: slide,
  });
  const exact = h("input", {
    type: "datetime-local",
    step: 1,
    "aria-label": "Exact time",
    onchange: type,
  });
  const back = button("Now", { key: "n", onclick: () => go(null) });
  const element = h(
    "div.slider",
    segments("Clock", CLOCKS, state.clock ?? "", (clock) => ask({ clock })),
    h("div.track", bars, range),
    exact,
    back,
  );

  function slide() {
    const step = range.valueAsNumber;
    go(step === STEPS ? null : start + ((end - start) * step) / STEPS);
  }

  function type() {
    if (exact.value) go(Date.parse(exact.value));
  }

  function go(time) {
    ask({ time: time === null ? "" : new Date(time).toISOString() });
    show();
  }

  function show() {
    const time = state.time ? Date.parse(state.time) : end;
    range.value = state.time ? Math.round((STEPS * (time - start)) / (end - start || 1)) : STEPS;
    range.ariaValueText = state.time ? moment(time) : "Now";
    if (document.activeElement !== exact) exact.value = local(time);
    back.disabled = !state.time;
    element.classList.toggle("past", Boolean(state.time));
    bars
      .querySelectorAll("rect")
      .forEach((bar, at) => bar.classList.toggle("later", at >= range.value));
  }

  function draw({ counts }) {
    // By the square root, so that one import does not flatten all else.
    const tallest = Math.sqrt(Math.max(1, ...counts));
    const bar = (number, at) => {
      const height = number && 0.15 + (0.85 * Math.sqrt(number)) / tallest;
      return svg("rect", { x: at + 0.15, width: 0.7, y: 1 - height, height });
    };
    return svg(
      "svg",
      { viewBox: `0 0 ${STEPS} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
      counts.map(bar),
    );
  }

  keep(bars, {
    signal,
    draw,
    load: () => call("timeline", { spans: STEPS }, signal),
    drawn: (timeline) => (([start, end] = [timeline.start, timeline.end].map(Date.parse)), show()),
    failed: () => null,
    every: 30000,
    // The scale must not move under someone who is looking back.
    wanted: () => !state.time,
  });
  show();

  const nudge = (by) => () => (range.stepUp(by), slide());
  const keys = [
    { keys: [","], help: "Earlier", run: nudge(-1), repeats: true },
    { keys: ["."], help: "Later", run: nudge(1), repeats: true },
    { keys: ["n"], help: "Back to now", run: () => go(null) },
  ];
  return { element, keys };
}
