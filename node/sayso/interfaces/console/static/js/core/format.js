// Numbers, times and ids as people read them.

import { h } from "./dom.js";

const SPANS = [
  ["y", 31557600],
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
];
const TICK_MS = 5000;
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const count = (number) => number.toLocaleString("en");
export const plural = (number, noun, nouns = `${noun}s`) =>
  `${count(number)} ${number === 1 ? noun : nouns}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const moment = (time) => moments.format(new Date(time));

// A reason given by hand starts with a name, which keeps its case.
export const because = ({ rule, reason }) => (rule === "manual" ? reason : sentence(reason));

export const validity = ({ valid_from: from, valid_until: until }) =>
  [from && `from ${moment(from)}`, until && `until ${moment(until)}`].filter(Boolean).join(" ");

function relative(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  if (Math.abs(seconds) < 10) return "just now";
  const [unit, size] = SPANS.find(([, each]) => Math.abs(seconds) >= each);
  const amount = `${Math.round(Math.abs(seconds) / size)}${unit}`;
  return seconds > 0 ? `${amount} ago` : `in ${amount}`;
}

export const age = (time) => h("time.age", { datetime: time, title: moment(time) }, relative(time));

export const shortId = (id) => h("span.id", { title: id }, id.slice(0, 8));

/** Sets what stands between backticks as code, as in the node's own messages. */
export const prose = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", part) : part));

setInterval(() => {
  for (const each of document.querySelectorAll("time.age")) {
    each.textContent = relative(each.dateTime);
  }
}, TICK_MS);
