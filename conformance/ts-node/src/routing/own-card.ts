// Keeps this node's own card true, and the best (CARD-1, CARD-4, CARD-5).

import type { Hex } from "../format/bytes.js";
import { NETWORK_AREA } from "../format/names.js";
import type { Author } from "../journal/author.js";
import type { Identity } from "../journal/identity.js";
import type { Journal } from "../journal/journal.js";
import type { Standing } from "../journal/standing.js";
import type { Store, Table } from "../journal/store.js";
import { log } from "../log.js";
import { backOff, HOUR, SECOND } from "../time.js";

const MAX_NEIGHBOURS = 900;
/** A restored backup explains this many better cards in a row. Any more suggest a clone. */
const INNOCENT_CONTESTS = 3;

export class OwnCard {
  private readonly table: Table<{ id: Hex; counter: number }>;
  private contests = 0;
  private lastContest = 0;

  constructor(
    store: Store,
    private readonly node: { identity: Identity; author: Author; journal: Journal; standing: Standing },
  ) {
    this.table = store.table("own card");
  }

  /** Publishes a card, unless the best one is this node's latest and says just this. */
  refresh(name: string, transit: boolean, peers: Hex[], now: number): void {
    const { identity, author, journal, standing } = this.node;
    const content = {
      name,
      transit,
      seal: identity.seal,
      neighbours: peers.toSorted().slice(0, MAX_NEIGHBOURS),
    };
    const latest = this.table.get("latest");
    const best = journal.cards.get(identity.node);
    const lead = (best?.emission.generation ?? 0) - identity.grant[0];
    // No card under this key could win. Only a rotation helps.
    if (lead > 0 || standing.isRevoked(identity.node, identity.key)) return;

    const toBeat = lead === 0 ? best : undefined;
    if (toBeat && toBeat.emission.id === latest?.id) {
      const isSame = (field: keyof typeof content) => String(toBeat[field]) === String(content[field]);
      if (isSame("name") && isSame("transit") && isSame("seal") && isSame("neighbours")) return;
    } else if (toBeat && !this.mayContest(now)) return;

    const counter = Math.max(latest?.counter ?? 0, toBeat?.counter ?? 0) + 1;
    if (!Number.isSafeInteger(counter)) return;
    const card = author.emit({ kind: "card", area: NETWORK_AREA, content: { ...content, counter } });
    journal.add(card);
    this.table.set("latest", { id: card.id, counter });
  }

  /** The seal and generation of a node's best card. After a rotation, this node's own is yet to be signed. */
  bestOrComing(node: Hex): { seal: Hex; generation: number } | undefined {
    const { identity, journal } = this.node;
    const best = journal.cards.get(node);
    const [generation] = identity.grant;
    const isComing = node === identity.node && generation > (best?.emission.generation ?? 0);
    if (isComing) return { seal: identity.seal, generation };
    return best && { seal: best.seal, generation: best.emission.generation };
  }

  private mayContest(now: number): boolean {
    const waited = now - this.lastContest;
    if (waited > 2 * HOUR) this.contests = 0;
    if (this.contests >= INNOCENT_CONTESTS) {
      if (waited < backOff(SECOND, this.contests - INNOCENT_CONTESTS, HOUR)) return false;
      log("better cards of this node keep arriving: a clone of it is running");
    }
    this.contests++;
    this.lastContest = now;
    return true;
  }
}
