// Areas as people know them. A project's area is a hash, so it goes by its folder's name.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { plural } from "../core/format.js";
import { keep } from "../core/loader.js";

const MARK_DIGITS = 6;
let names = new Map();

export const nameOf = (area) => names.get(area) ?? area;

/** Reads what a person has typed: a project's name, or else an area or a pattern as it is. */
export const areaOf = (text) => [...names].find(([, name]) => name === text)?.[0] ?? text;

export const areaName = (area) => h("bdi.area", { "data-area": area, title: area }, nameOf(area));

export function learnAreas(areas) {
  const uses = Map.groupBy(areas, (each) => each.project ?? each.area);
  const name = ({ area, project }) =>
    uses.get(project).length > 1 ? `${project} (${area.slice(-MARK_DIGITS)})` : project;
  names = new Map(areas.filter((each) => each.project).map((each) => [each.area, name(each)]));
  for (const each of document.querySelectorAll("[data-area]")) {
    if (each.textContent !== nameOf(each.dataset.area))
      each.replaceWith(areaName(each.dataset.area));
  }
}

/** The suggestions of every field for an area. It also keeps the names up to date. */
export function areaList(signal) {
  const list = h("datalist", { id: "areas" });
  function option({ area, project, group, beliefs }) {
    const kind = project ? "Project, " : group ? `Group ${group}, ` : "";
    return h("option", { value: nameOf(area) }, kind + plural(beliefs, "belief"));
  }
  keep(list, {
    signal,
    load: () => call("areas", {}, signal),
    draw: ({ areas }) => (learnAreas(areas), areas.map(option)),
    failed: () => null,
  });
  return list;
}

/** As the node matches them: only `*` is special, and no link carries a local area. */
export function carries(patterns, area) {
  const escaped = (part) => part.replace(/\W/g, "\\$&");
  const matches = (pattern) =>
    RegExp(`^${pattern.split(/\*+/).map(escaped).join(".*")}$`).test(area);
  return !/^local(\.|$)/.test(area) && patterns.some(matches);
}
