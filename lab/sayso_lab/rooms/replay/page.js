"use strict";

const CELL = 40;
const TICK_MS = 170;
// The least part of the track that a bar takes, so that it can be pressed on a phone.
const NARROWEST_BAR = 0.05;
// Each stands in a different part of a cell, so that all can be seen, and the name beneath them.
const NUDGE = { ember: [-12, -12], lumen: [12, -12], moss: [0, -14] };

const $ = (id) => document.getElementById(id);
const stories = JSON.parse($("stories").textContent);
let story, plans, sprites, tick, timer;
// The plan whose bar was pressed. One plan often ends in the tick in which the next is proposed,
// so the tick alone does not say which to show.
let chosen;

// Children that are strings become text nodes, so nothing from a journal is read as markup.
function html(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const middle = (cell) => cell.slice(0, 2).map((each) => (each + 0.5) * CELL);
const square = (side, more) => svg("rect", { x: -side / 2, y: -side / 2, width: side, height: side, ...more });
const person = (name) => html("b", name, name[0].toUpperCase() + name.slice(1));
const badge = (word) => html("span", `badge ${word}`, word);
const faint = (text) => html("span", "faint", text);
const plain = (text) => text.replaceAll(/(\w+)@\1/g, "$1").replaceAll(" state ", " ");
const all = (conditions) => plain(conditions.join(" and "));
const stated = (conditions) => all(conditions.map((c) => `${c.subject} ${c.predicate} ${c.value}`));

const SHAPES = {
  button: () => svg("circle", { r: 18, class: "button" }),
  plate: () => square(36, { rx: 4, class: "plate" }),
  door: () => square(CELL - 4, { rx: 2, class: "door" }),
  exit: () => square(CELL - 4, { rx: 6, class: "exit" }),
  token: () => svg("path", { d: "M0-12 10 0 0 12-10 0Z", class: "token" }),
};

const agentShape = (name) =>
  svg("g", { class: `agent moves ${name}` }, svg("circle", { r: 11 }), svg("text", { y: 4 }, name[0].toUpperCase()));

function drawRoom() {
  const [width, height] = [0, 1].map((axis) => Math.max(...story.floor.map((c) => c[axis])) + 2);
  const top = Math.min(...story.floor.map((c) => c[1])) - 1;
  const floor = story.floor.map(([x, y]) =>
    svg("rect", { x: x * CELL, y: y * CELL, width: CELL, height: CELL, class: "floor" }));
  const grooves = story.things.filter((each) => each.track.length).map((each) =>
    svg("path", { d: `M${each.track.map(middle).join("L")}`, class: "groove" }));
  sprites = {
    sight: svg("g", { class: "moves" }, square(5 * CELL, { class: "sight" })),
    things: story.things.map(({ kind, name }) => {
      const label = { token: "", exit: "exit" }[kind] ?? name;
      return svg("g", {}, SHAPES[kind](), svg("text", { y: 8, class: "label" }, label));
    }),
    agents: Object.keys(NUDGE).map(agentShape),
    wires: svg("g", {}),
  };
  const token = sprites.things[story.things.findIndex((each) => each.kind === "token")];
  $("world").setAttribute("viewBox", `0 ${top * CELL} ${width * CELL} ${(height - top) * CELL}`);
  $("world").replaceChildren(
    ...floor, ...grooves, sprites.sight, sprites.wires, ...sprites.things, ...sprites.agents, token);
}

function showWorld() {
  const frame = story.frames[tick];
  const place = (sprite, cell, [dx, dy] = [0, 0]) => {
    const [x, y] = middle(cell);
    sprite.style.transform = `translate(${x + dx}px, ${y + dy}px)`;
  };
  frame.things.forEach((thing, at) => {
    sprites.things[at].setAttribute("class", `moves ${thing[2]}`);
    place(sprites.things[at], thing);
  });
  Object.keys(NUDGE).forEach((name, at) => place(sprites.agents[at], frame.agents[name], NUDGE[name]));
  place(sprites.sight, frame.agents.lumen);
  const where = (name) => middle(frame.things[story.things.findIndex((each) => each.name === name)]);
  sprites.wires.replaceChildren(...Object.entries(story.wiring).flatMap(([door, wire]) =>
    wire.controls.map((control) =>
      svg("path", { d: `M${where(control)}L${where(door)}`, class: `wire ${wire.latches ? "latches" : ""}` }))));
}

// A plan as it stood, given the messages so far.
function standing(plan, said) {
  const about = said.filter((each) => each.subject === plan.id);
  const answers = new Map(about.filter((each) => each.kind === "answer").map((each) => [each.from, each.value]));
  const isReviewed = about.some((each) => each.kind === "review");
  let state = answers.size === plan.view.participants.length ? "committed" : "proposed";
  if ([...answers.values()].some((each) => !each.consent)) state = "refused";
  return { answers, isReviewed, state: isReviewed ? plan.view.outcome : state };
}

function showPlan(said) {
  const plan = chosen ?? said.findLast((each) => each.kind === "plan");
  [...$("spans").children].forEach((bar, at) => {
    bar.ariaCurrent = bar.classList.toggle("current", plans[at] === plan);
  });
  if (!plan) return $("plan").replaceChildren(faint(plans.length ? "None yet." : "No plan was made in this run."));
  const { view } = plan;
  const { answers, isReviewed, state } = standing(plan, said);
  const sort = view.hypotheses.length ? "An experiment" : view.procedure ? "From a procedure," : "Proposed";
  const steps = view.steps.map((step) => {
    const [, who, action, effect] = plain(step).match(/^(\w+): (.*?)(?: => (.*))?$/s);
    return html("li", "", person(who), ` ${action}`, faint(effect ? ` → ${effect}` : ""));
  });
  $("plan").replaceChildren(
    html("h3", "", `${plans.indexOf(plan) + 1}. ${view.title} `, badge(state)),
    html("p", "", faint(`${sort} by `), person(plan.from), faint(view.goal.length ? `. Goal: ${all(view.goal)}` : "")),
    html("p", "", ...view.participants.flatMap(({ actor }) => {
      const answer = answers.get(actor);
      return [person(actor), " ", badge(answer ? (answer.consent ? "consent" : "refuse") : "no answer"), "\u2003"];
    })),
    ...[...answers].filter(([, each]) => each.reason).map(([who, each]) =>
      html("p", "", person(who), `: ${plain(each.reason)}`)),
    ...view.hypotheses.map((each) =>
      html("p", "", `If ${each.text}: ${all(each.predicts)} `, badge(isReviewed ? each.finding : "untested"))),
    html("ol", "", ...steps),
  );
}

const numbered = (id) => `plan ${plans.findIndex((each) => each.id === id) + 1}`;
const viewOf = (id) => story.messages.find((each) => each.id === id).view;

const WORDING = {
  claim: (m) => (m.predicate === "map" ? "draws the map" : plain(`reports ${m.subject} ${m.predicate} ${[m.value].flat().join(" and ")}`)),
  goal: (m) => `sets the goal: ${m.subject}`,
  hypothesis: (m) => `supposes that ${m.subject}`,
  plan: (m) => `proposes ${numbered(m.id)}: ${m.subject}`,
  answer: (m) => (m.value.consent ? `consents to ${numbered(m.subject)}` : `refuses ${numbered(m.subject)}. ${plain(m.value.reason)}`),
  handoff: (m) => `hands off to ${plain(viewOf(m.subject).steps[m.value.step]).split(" ").at(-1)}`,
  episode: (m) => `records: ${m.view.action}; saw ${all(m.view.saw.filter((c) => !/ (free|held)$/.test(c)))}`,
  review: (m) => `reviews ${numbered(m.subject)} on its evidence: ${viewOf(m.subject).outcome}`,
  mechanism: (m) => `promotes a mechanism: ${mechanism(m)}`,
  invariant: (m) => `takes on an invariant: ${m.subject}`,
  procedure: (m) => `writes a procedure: ${m.subject}`,
  adoption: (m) => `adopts, on its own node: ${viewOf(m.subject).name}`,
};

function mechanism({ view }) {
  return `${plain(view.effect)} ${view.mode === "while" ? "only while" : "after"} ${all(view.causes)}`;
}

function showMessages(said) {
  const latest = said.at(-1)?.tick;
  $("messages").replaceChildren(...said.toReversed().map((each) =>
    html("li", each.tick === latest ? "fresh" : "", faint(`${each.tick}`), person(each.from), html("span", "", WORDING[each.kind](each)))));
}

function showMemory(said) {
  const of = (kind) => said.filter((each) => each.kind === kind);
  const row = (layer, ...content) => html("li", "", faint(layer), html("span", "", ...content));
  const isOver = ({ value }) => value.until.every((c) =>
    of("claim").some((each) => each.subject === c.subject && each.predicate === c.predicate && each.value === c.value));
  const successes = ({ id }) =>
    plans.filter((each) => each.view.procedure === id && standing(each, said).state === "achieved").length;
  $("memory").replaceChildren(
    ...of("goal").map((each) => row("Goal", each.subject)),
    ...of("invariant").filter((each) => !isOver(each)).map((each) =>
      row("Invariant", `Keep ${stated(each.value.keep)} until the token is through`, faint(", owned by "), person(each.from))),
    ...of("mechanism").map((each) => row("Mechanism", mechanism(each), faint(`, citing ${each.view.evidence.length}`))),
    ...of("procedure").map((each) => row("Procedure", each.subject, faint(`, successes since: ${successes(each)}`))),
    row("Episodes", `${of("episode").length}`),
  );
}

function show(at, plan) {
  const last = story.frames.length - 1;
  tick = Math.max(0, Math.min(last, at));
  chosen = plan?.tick <= tick ? plan : undefined;
  const said = story.messages.filter((each) => each.tick <= tick);
  $("scrubber").value = tick;
  $("tick").value = `${tick} / ${last}`;
  showWorld();
  showPlan(said);
  showMemory(said);
  showMessages(said);
  if (tick === last) pause();
  writeAddressSoon(currentView);
}

function pause() {
  timer = clearInterval(timer);
  $("play").textContent = "Play";
  $("world").classList.remove("playing");
}

function play() {
  if (tick === story.frames.length - 1) show(0);
  timer = setInterval(() => show(tick + 1), TICK_MS);
  $("play").textContent = "Pause";
  $("world").classList.add("playing");
}

function jump(at, plan) {
  pause();
  show(at, plan);
}

// A bar that would cover another goes in a lower row.
function drawSpans() {
  const share = (ticks) => ticks / Math.max(1, story.frames.length - 1);
  const rowEnds = [];
  $("spans").replaceChildren(...plans.map((plan, at) => {
    const end = story.messages.findLast((each) => each.subject === plan.id)?.tick ?? plan.tick;
    const left = Math.min(share(plan.tick), 1 - NARROWEST_BAR);
    const right = Math.min(1, Math.max(share(end), left + NARROWEST_BAR));
    const freeRow = rowEnds.findIndex((each) => each <= left);
    const row = freeRow < 0 ? rowEnds.length : freeRow;
    rowEnds[row] = right;
    const { state } = standing(plan, story.messages);
    const span = html("button", `bar ${plan.view.hypotheses.length ? "" : state}`, `${at + 1}`);
    span.title = span.ariaLabel = `${at + 1}. ${plan.subject}: ${state}`;
    Object.assign(span.style, { gridRow: row + 1, marginLeft: `${100 * left}%`, width: `${100 * (right - left)}%` });
    span.onclick = () => goTo({ tick: end, plan: at + 1 });
    return span;
  }));
}

function openRoom(opened) {
  story = opened;
  plans = story.messages.filter((each) => each.kind === "plan");
  const { solved, ticks, emissions } = story.attempt;
  const without = story.without.length ? `, without ${story.without.join(" and ")}` : "";
  $("result").replaceChildren(
    html("span", `badge ${solved ? "achieved" : "failed"}`, solved ? "solved" : "not solved"),
    faint(` in ${ticks} ticks, with ${plans.length} plans and ${emissions} emissions${without}`));
  $("scrubber").max = story.frames.length - 1;
  drawRoom();
  drawSpans();
}

const roomOf = (each) => `${each.attempt.seed}`;

function currentView() {
  const wiring = Number($("world").classList.contains("revealed"));
  return { room: roomOf(story), tick, plan: plans.indexOf(chosen) + 1, wiring };
}

// Sets the controls and the picture together, so that they cannot disagree.
function showView(view) {
  const at = Math.max(0, stories.findIndex((each) => roomOf(each) === view.room));
  if (stories[at] !== story) openRoom(stories[at]);
  $("room").selectedIndex = at;
  $("reveal").checked = $("world").classList.toggle("revealed", Boolean(view.wiring));
  jump(view.tick, plans[view.plan - 1]);
}

// Makes a change that Back undoes.
function goTo(changes) {
  writeAddress(currentView());
  showView({ ...currentView(), ...changes });
  writeAddress(currentView(), { isNewEntry: true });
}

$("room").append(...stories.map((each) => html("option", "", `Room ${roomOf(each)}`)));
$("room").onchange = () => goTo({ room: roomOf(stories[$("room").selectedIndex]), tick: 0, plan: 0 });
$("scrubber").oninput = () => jump($("scrubber").valueAsNumber);
$("play").onclick = () => (timer ? pause() : play());
$("back").onclick = () => jump(story.messages.findLast((each) => each.tick < tick)?.tick ?? 0);
$("forward").onclick = () => jump(story.messages.find((each) => each.tick > tick)?.tick ?? Infinity);
$("reveal").onchange = () => {
  $("world").classList.toggle("revealed", $("reveal").checked);
  writeAddress(currentView());
};
window.onpopstate = () => showView(readAddress());
window.onpagehide = pause;
drawLegend();
showView(readAddress());
