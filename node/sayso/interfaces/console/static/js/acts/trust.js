// A change of trust, which cannot be confirmed until its effect has been shown.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, plural } from "../core/format.js";
import { areaName, nameOf } from "../parts/areas.js";
import { field } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { choice } from "../parts/fields.js";
import { toast, undo } from "../parts/notices.js";
import { table } from "../parts/table.js";
import { about, rivals } from "../parts/values.js";

const SHOWN = 50;
const VERBS = {
  trust: ["Trust", "Trusted"],
  block: ["Block", "Blocked"],
  untrust: ["Remove", "Removed"],
};

const held = (belief) => (belief ? rivals(belief) : h("span.faint", "Not believed"));
const COLUMNS = [
  ["Belief", (change) => [about(change), h("small", areaName(change.area))]],
  ["Now", (change) => held(change.before)],
  ["After", (change) => held(change.after)],
];

// An actor's name may hold an @, and a nickname may not.
export const authorOf = ({ author, node, area }) => ({
  node,
  area,
  name: author.slice(author.lastIndexOf("@") + 1),
  actor: author.slice(0, Math.max(0, author.lastIndexOf("@"))),
});

const whoOf = ({ actor, node }) => (actor ? `${actor}@${node}` : node);

/** Each author is `{node, name, actor, area}`, with its `entry` if one is being changed. */
export function changeTrust(operation, authors, done) {
  const [verb, past] = VERBS[operation];
  const editing = Boolean(authors[0].entry);
  const areas = [...new Set(authors.map((each) => each.area))];
  const reach = choice(["node", "The whole node"], ["actor", "Only the actor"]);
  const where = choice(
    ["these", areas.length > 1 ? "The areas of these claims" : nameOf(areas[0])],
    ["*", "Every area"],
  );
  const weight = h("input", {
    type: "number",
    min: 1,
    required: true,
    value: authors[0].entry?.weight ?? 1,
  });
  const earlier = choice(["", "Reject them too"], ["keep", "Let them stand"]);
  if (operation === "block") where.value = "*";

  function questions() {
    const asked = authors.map(({ node, name, actor, area, entry }) => {
      const prefix = actor && (editing || reach.value === "actor") ? `${actor}@` : "";
      const terms = {
        trust: {
          weight: weight.valueAsNumber,
          voice: entry?.voice ?? undefined,
          each_actor: entry?.each_actor,
        },
        block: { keep_existing: Boolean(earlier.value) },
      };
      return {
        label: prefix + name,
        who: prefix + node,
        area: !editing && where.value === "*" ? "*" : area,
        terms: terms[operation],
      };
    });
    return [...Map.groupBy(asked, (each) => JSON.stringify([each.who, each.terms])).values()].map(
      (same) => ({
        label: same[0].label,
        parameters: {
          who: same[0].who,
          areas: [...new Set(same.map((each) => each.area))],
          ...same[0].terms,
        },
      }),
    );
  }

  async function preview() {
    const [asked, parts] = [questions(), []];
    for (const { label, parameters } of asked) {
      parts.push(effect(label, await call(operation, { ...parameters, dry_run: true })));
    }
    return [
      asked.length > 1 && h("p.faint", "Each is shown as if it were the only change."),
      parts,
    ];
  }

  async function act() {
    const asked = questions();
    const { entries } = await call("voices");
    try {
      for (const { parameters } of asked) await call(operation, parameters);
    } finally {
      done?.();
    }
    const scopes = asked.map((each) => each.parameters);
    const before = entries.filter((entry) =>
      scopes.some(({ who, areas }) => who === whoOf(entry) && areas.includes(entry.area)),
    );
    // A block that lets earlier claims stand cannot be made again for the same moment.
    const isReversible = !before.some((each) => each.keep_existing);
    toast(
      "good",
      `${past} ${asked.map((each) => each.label).join(", ")}`,
      isReversible && undo(() => putBack(operation === "untrust" ? [] : scopes, before)),
    );
  }

  const names = [...new Set(authors.map((each) => each.entry?.who ?? each.name))];
  const fields = [
    !editing && authors.some((each) => each.actor) && field("Who", reach),
    !editing && areas[0] !== "*" && field("Where", where),
    operation === "trust" && field("Weight", weight),
    operation === "block" && field("Earlier claims", earlier),
  ];
  dialog({
    title: `${verb} ${names.length > 2 ? plural(names.length, "author") : names.join(" and ")}`,
    body: h("div.fields", fields),
    verb,
    tone: operation === "trust" ? "primary" : "danger",
    wide: true,
    preview,
    act,
  });
}

/** An entry takes the place of the one for its scope, so only scopes that had none are cleared. */
async function putBack(scopes, entries) {
  for (const { who, areas } of scopes) {
    const had = entries.filter((each) => whoOf(each) === who).map((each) => each.area);
    const added = areas.filter((each) => !had.includes(each));
    if (added.length) await call("untrust", { who, areas: added });
  }
  for (const entry of entries) {
    const scope = { who: whoOf(entry), areas: [entry.area] };
    const { weight, voice, each_actor } = entry;
    await (entry.blocked
      ? call("block", scope)
      : call("trust", { ...scope, weight, voice, each_actor }));
  }
}

export function effect(label, result) {
  const shown = result.changes.slice(0, SHOWN);
  const rest = result.total_changes - shown.length;
  return h(
    "section",
    h(
      "h3",
      h("bdi", label),
      `: ${result.total_changes ? plural(result.total_changes, "belief") : "no belief"} would change`,
    ),
    h(
      "p.faint",
      `Afterwards: ${count(result.believed)} believed, ${count(result.contested)} contested, ${count(result.pending)} pending.`,
    ),
    shown.length > 0 && table("changes.stacks", COLUMNS, shown),
    rest > 0 && h("p.faint", `And ${count(rest)} more.`),
  );
}
