// A change of trust, which cannot be confirmed until its effect has been shown.

import { call } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { count, plural, prose, sentence } from "../../core/format.js";
import { changed } from "../../core/live.js";
import { field } from "../../parts/controls.js";
import { dialog } from "../../parts/dialog.js";
import { banner, toast } from "../../parts/notices.js";
import { table } from "../../parts/table.js";
import { about, rivals } from "../../parts/values.js";

const TYPING_MS = 250;
const SHOWN = 50;
const VERBS = {
  trust: ["Trust", "Trusted"],
  block: ["Block", "Blocked"],
  untrust: ["Remove", "Removed"],
};

const held = (belief) => (belief ? rivals(belief) : h("span.faint", "Not believed"));
const COLUMNS = [
  ["Belief", (change) => [about(change), h("small", change.area)]],
  ["Now", (change) => held(change.before)],
  ["After", (change) => held(change.after)],
];

/** Each author is `{node, name, actor, area}`, with its `entry` if one is being changed. */
export function changeTrust(operation, authors, done) {
  const [verb, past] = VERBS[operation];
  const editing = Boolean(authors[0].entry);
  const areas = [...new Set(authors.map((each) => each.area))];
  const choice = (...pairs) =>
    h(
      "select",
      pairs.map(([given, text]) => h("option", { value: given }, text)),
    );
  const reach = choice(["node", "The whole node"], ["actor", "Only the actor"]);
  const where = choice(
    ["these", areas.length > 1 ? "The areas of these claims" : areas[0]],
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
        weight: weight.valueAsNumber,
        voice: entry?.voice ?? undefined,
        each_actor: entry?.each_actor,
      };
      return {
        label: prefix + name,
        who: prefix + node,
        area: !editing && where.value === "*" ? "*" : area,
        terms: { trust: terms, block: { keep_existing: Boolean(earlier.value) }, untrust: {} }[
          operation
        ],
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

  const preview = h("div.preview", { "aria-live": "polite" });
  let latest, typing;
  let inHand = Promise.resolve();
  async function foresee(asked) {
    if (asked !== latest || !element.open) return;
    try {
      const parts = [];
      for (const { label, parameters } of asked) {
        parts.push(effect(label, await call(operation, { ...parameters, dry_run: true })));
        if (asked !== latest) return;
      }
      fill(
        preview,
        asked.length > 1 && h("p.faint", "Each is shown as if it were the only change."),
        parts,
      );
      confirm.disabled = false;
    } catch (error) {
      if (asked === latest) fill(preview, banner("bad", prose(sentence(error.message))));
    }
    if (asked === latest) preview.removeAttribute("aria-busy");
  }

  function outdate(delay) {
    const asked = (latest = questions());
    confirm.disabled = true;
    preview.setAttribute("aria-busy", "true");
    clearTimeout(typing);
    // A dry run can be long, so one that has been overtaken while it waited is never made.
    typing = setTimeout(() => (inHand = inHand.then(() => foresee(asked))), delay);
  }

  async function act() {
    const shown = latest;
    try {
      for (const { parameters } of shown) await call(operation, parameters);
    } finally {
      changed();
      done();
    }
    toast("good", `${past} ${shown.map((each) => each.label).join(", ")}`);
  }

  const names = [...new Set(authors.map((each) => each.entry?.who ?? each.name))];
  const fields = [
    !editing && [field("Who", reach), field("Where", where)],
    operation === "trust" && field("Weight", weight),
    operation === "block" && field("Earlier claims", earlier),
  ];
  const { confirm, element } = dialog({
    title: `${verb} ${names.length > 2 ? plural(names.length, "author") : names.join(" and ")}`,
    body: [h("div.fields", { oninput: () => outdate(TYPING_MS) }, fields), preview],
    verb,
    tone: operation === "trust" ? "primary" : "danger",
    wide: true,
    act,
  });
  // A list takes Enter for itself, where every other field sends the form.
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("select"))
      (event.preventDefault(), confirm.click());
  });
  fill(preview, h("p.faint", "Working out what would change…"));
  outdate(0);
}

function effect(label, result) {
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
