// Line icons on a grid of 16.

import { svg } from "../core/dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  beliefs: "M2.5 4h2m2.5 0h6.5M2.5 8h2M7 8h6.5M2.5 12h2M7 12h6.5",
  why: `${ring(3.25, 8, 1.75)}${ring(12.75, 3.5, 1.75)}${ring(12.75, 12.5, 1.75)}M5 8c3 0 3-4.5 6-4.5M5 8c3 0 3 4.5 6 4.5`,
  review: "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14",
  network: `${ring(8, 3.25, 1.75)}${ring(3.25, 12.5, 1.75)}${ring(12.75, 12.5, 1.75)}M7.2 4.9l-3.1 6M8.8 4.9l3.1 6M5 12.5h6`,
  now: "M1.5 8h3l2-5 3 10 2-5h3",
  search: `${ring(7, 7, 4.5)}M10.5 10.5l3.5 3.5`,
  check: "M3 8.5l3.2 3.2L13 4.5",
  cross: "M4 4l8 8M12 4l-8 8",
  clock: `${ring(8, 8, 6)}M8 4.5V8l2.3 1.5`,
  alert: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  back: "M10 3.5L5.5 8l4.5 4.5",
  on: "M6 3.5L10.5 8 6 12.5",
  arrow: "M3 8h10M9.5 4.5L13 8l-3.5 3.5",
  folder: "M1.5 3.5h4.5l1.5 2h7v7.5h-13z",
  theme: `${ring(8, 8, 6)}M8 2v12M8 5h5M8 8h6M8 11h5`,
  keys: "M1.5 4h13v8.5h-13zM4.5 7h.1M7 7h.1M9.2 7h.1M11.5 7h.1M5 10h6",
  leave: "M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
