// Holds the operator's trust and verdicts, and works out the rest afresh when asked (POL-13, FOLD-8).
// No emission reaches these tables, so authority does not travel (POL-2, POL-3).

import type { Hex } from "../format/bytes.js";
import { contentOf, type Emission } from "../format/emission.js";
import { Fault } from "../format/fault.js";
import { isGroupArea } from "../format/names.js";
import type { Journal } from "../journal/journal.js";
import type { Standing } from "../journal/standing.js";
import type { Store, Table } from "../journal/store.js";
import { type Belief, fold } from "./fold.js";
import { type Challenge, openChallenges } from "./notes.js";
import { adjudicate, type Claim, type ManualVerdict, type Verdict } from "./policy.js";
import { scopeKey, type TrustEntry, type TrustScope } from "./trust.js";

/** What the groups that a node follows add to its journal. */
export type Lens = {
  /** A sealed emission with its inner area, kind and content, if it opens (GRP-10). */
  open(sealed: Emission): Emission | undefined;
  vouched(): ReadonlySet<Hex>;
};

const NO_GROUPS: Lens = { open: () => undefined, vouched: () => new Set() };

export class Reasoner {
  private readonly entries: Table<TrustEntry>;
  private readonly manual: Table<ManualVerdict>;

  constructor(
    store: Store,
    private readonly journal: Journal,
    private readonly standing: Standing,
    private readonly lens = NO_GROUPS,
  ) {
    this.entries = store.table("trust");
    this.manual = store.table("manual verdicts");
  }

  trust(entry: TrustEntry): void {
    this.entries.set(scopeKey(entry), entry);
  }

  untrust(scope: TrustScope): void {
    this.entries.delete(scopeKey(scope));
  }

  decide(id: Hex, verdict: ManualVerdict): void {
    const proposal = this.journal.get(id);
    if (!proposal || this.liveClaim(proposal)?.emission.kind !== "proposal") {
      throw new Fault("not-live", "there is no live proposal with this id");
    }
    this.manual.set(id, verdict);
  }

  verdicts(now: number): Verdict[] {
    const claims = this.journal.all().flatMap((emission) => this.liveClaim(emission) ?? []);
    return adjudicate({
      isHeld: (id, proposal) => this.isHeld(id, proposal),
      vouched: this.lens.vouched(),
      live: new Map(claims.map((claim) => [claim.emission.id, claim])),
      trust: [...this.entries.rows.values()],
      manual: this.manual.rows,
      now,
    });
  }

  beliefs(now: number): { beliefs: Belief[]; challenges: Challenge[] } {
    const verdicts = this.verdicts(now);
    const beliefs = fold(verdicts, now);
    const challenges = openChallenges(verdicts, beliefs, (id) => {
      const emission = this.journal.get(id);
      return emission && this.liveOrWithdrawnClaim(emission);
    });
    return { beliefs, challenges };
  }

  /** POL-8, GRP-13. */
  private isHeld(id: Hex, proposal: Claim): boolean {
    const evidence = this.journal.get(id);
    const citing = this.journal.get(proposal.emission.id);
    // Nodes forget expiring emissions at different times, so those never count as held.
    if (!evidence || evidence.expires !== undefined || evidence.area !== citing?.area) return false;
    if (!isGroupArea(evidence.area)) return true;
    if (citing?.kind !== "sealed") return evidence.kind !== "sealed";
    if (evidence.kind !== "sealed") return false;
    const opened = this.journal.isErased(evidence) ? undefined : this.lens.open(evidence);
    return !opened || opened.area === proposal.area;
  }

  private liveClaim(emission: Emission): Claim | undefined {
    return this.journal.isWithdrawn(emission) ? undefined : this.liveOrWithdrawnClaim(emission);
  }

  private liveOrWithdrawnClaim(stored: Emission): Claim | undefined {
    if (!this.standing.has(stored) || this.journal.isErased(stored)) return undefined;
    const emission = stored.kind === "sealed" ? this.lens.open(stored) : stored;
    if (!emission) return undefined;
    const proposal = contentOf(emission, "proposal");
    const statement = (proposal ?? contentOf(emission, "observation"))?.statement;
    return statement && { emission, area: emission.area ?? "", statement, evidence: proposal?.evidence };
  }
}
