// The frame around the views, and the way from one to another.

import { address, here } from "./core/address.js";
import { call } from "./core/api.js";
import { fill, h } from "./core/dom.js";
import { count, moment } from "./core/format.js";
import { bind } from "./core/keys.js";
import { connection, follow, live } from "./core/live.js";
import { keep, settled } from "./core/loader.js";
import { enterPlace, restorePlace, rewriteAddress } from "./core/place.js";
import { areaList } from "./parts/areas.js";
import { keyHint } from "./parts/controls.js";
import { showHelp } from "./parts/help.js";
import { icon } from "./parts/icons.js";
import { banner, toastRegion, undoLast } from "./parts/notices.js";
import { switchTheme } from "./parts/theme.js";
import { beliefs } from "./views/beliefs/view.js";
import { network } from "./views/network/view.js";
import { now } from "./views/now/view.js";
import { review } from "./views/review/view.js";
import { why } from "./views/why/view.js";

const VIEWS = [
  { name: "beliefs", title: "Beliefs", draw: beliefs },
  { name: "why", title: "Why", draw: why },
  { name: "review", title: "Review", draw: review },
  { name: "network", title: "Network", draw: network, onHub: true },
  { name: "now", title: "Now", draw: now },
];

export function shell(me, signal, signOut) {
  // A hub keeps no beliefs.
  const views = VIEWS.filter((each) => each.onHub || !me.hub);
  const main = h("main", { tabindex: -1 });
  const waiting = h("span.waiting");
  const links = views.map(({ name, title }, at) =>
    h(
      "a",
      { href: address(name) },
      icon(name),
      h("span", title),
      name === "review" && waiting,
      keyHint(at + 1),
    ),
  );
  fill(
    document.body,
    sidebar(me, links, signal, signOut),
    h("div.page", outage(main, signal), main),
    toastRegion(signal),
    !me.hub && areaList(signal),
  );

  let visit = new AbortController();
  function show() {
    visit.abort();
    visit = new AbortController();
    const [{ view: name, state }, place] = [here(), enterPlace()];
    const view = views.find((each) => each.name === name) ?? views[0];
    if (view.name !== name) rewriteAddress(address(view.name));
    links.forEach((link, at) => (link.ariaCurrent = views[at] === view ? "page" : null));
    document.title = `${view.title} · ${me.name} · Sayso`;
    document.querySelector("dialog")?.close();
    const keys = (list) => bind(view.title, visit.signal, list);
    const drawn = view.draw({ me, state, place, keys, signal: visit.signal });
    main.replaceChildren(h(`div.view.${view.name}`, drawn));
    main.focus({ preventScroll: true });
    restorePlace(main.firstChild, place, visit.signal);
  }

  bind("Everywhere", signal, [
    ...views.map(({ title }, at) => ({
      keys: [`${at + 1}`],
      help: title,
      run: () => links[at].click(),
    })),
    { keys: ["z"], help: "Undo what was just done", run: undoLast },
    { keys: ["?"], help: "These shortcuts", run: showHelp },
  ]);
  addEventListener("hashchange", show, { signal });
  signal.addEventListener("abort", () => visit.abort());
  if (!me.hub) countWaiting(waiting, signal);
  follow(signal);
  show();
}

/** Says when the node is down, and marks all that is on the page as old for that long. */
function outage(main, signal) {
  const notice = h("div.outage", { role: "alert" });
  const { classList } = document.body;
  function update() {
    classList.toggle("offline", connection.isDown);
    const since = `What you see is from ${moment(connection.lastHeard)}, and may be out of date.`;
    const text = [h("strong", "The node does not answer."), ` ${since} This page keeps trying.`];
    fill(notice, connection.isDown && banner("bad", text));
  }
  // A hidden tab hears of no erasure, so what it has stays unreadable until it has caught up.
  async function reveal() {
    await settled(main);
    if (!document.hidden) classList.remove("away");
  }
  const conceal = () => document.hidden && !connection.isDown && classList.add("away");
  document.addEventListener("visibilitychange", conceal, { signal });
  for (const name of ["up", "down"]) live.addEventListener(name, update, { signal });
  live.addEventListener("down", () => classList.remove("away"), { signal });
  live.addEventListener("erasure", () => setTimeout(reveal), { signal });
  signal.addEventListener("abort", () => classList.remove("offline", "away"));
  return notice;
}

function countWaiting(region, signal) {
  const sum = (found) => found.total_pending + found.total_contested + found.total_challenged;
  keep(region, {
    signal,
    load: () => call("pending", { limit: 1 }, signal).then(sum),
    draw: (total) => total > 0 && h("span.tally.warn", count(total), h("span.unseen", " waiting")),
    failed: () => null,
  });
}

function sidebar(me, links, signal, signOut) {
  const state = h("span.state", { role: "status" }, "Connecting");
  const say = (tone, text) => () =>
    Object.assign(state, { className: `state ${tone}`, textContent: text });
  live.addEventListener("up", say("good", "Live"), { signal });
  live.addEventListener("down", say("bad", "Offline"), { signal });
  const tool = (label, glyph, onclick) =>
    h("button.plain", { "aria-label": label, title: label, onclick }, icon(glyph));
  return h(
    "header.sidebar",
    h(
      "div.brand",
      h("img", { src: "icon.svg", alt: "Sayso", width: 28, height: 28 }),
      h("div", h("strong", me.name), h("span.id", { title: me.node }, me.node.slice(0, 12))),
    ),
    h("nav", { "aria-label": "Views" }, links),
    h(
      "div.foot",
      h("div.me", h("bdi", me.actor), h("small", me.mayDecide ? "Operator" : "Agent")),
      h(
        "div.row",
        state,
        tool("Keyboard shortcuts", "keys", showHelp),
        tool("Switch between light and dark", "theme", switchTheme),
        tool("Sign out", "leave", signOut),
      ),
    ),
  );
}
