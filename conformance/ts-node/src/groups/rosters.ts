// The roster of any group, worked out again only when the journal has changed.

import { ensure } from "../collections.js";
import type { Hex } from "../format/bytes.js";
import type { Journal } from "../journal/journal.js";
import type { Standing } from "../journal/standing.js";
import { type Roster, rosterOf } from "./roster.js";

export class Rosters {
  private readonly known = new Map<string, Roster>();
  private changesSeen = 0;

  constructor(private readonly node: { journal: Journal; standing: Standing }) {}

  of({ area, keeper }: { area: string; keeper: Hex }): Roster {
    const { journal, standing } = this.node;
    if (this.changesSeen !== journal.changes) this.known.clear();
    this.changesSeen = journal.changes;
    return ensure(this.known, area + keeper, () => rosterOf(journal.inArea(area), keeper, standing));
  }
}
