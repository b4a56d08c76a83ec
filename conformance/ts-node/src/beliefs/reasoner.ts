// Holds the operator's trust and verdicts, and works out the rest afresh when asked (POL-13, FOLD-8).
// No emission reaches these tables, so authority does not travel (POL-2, POL-3).

import type { Hex } from "../format/bytes.js";
import { contentOf, type Emission } from "../format/emission.js";
import { Fault } from "../format/fault.js";
import type { Journal } from "../journal/journal.js";
import type { Standing } from "../journal/standing.js";
import type { Store, Table } from "../journal/store.js";
import { type Belief, fold } from "./fold.js";
import { type Challenge, openChallenges } from "./notes.js";
import { adjudicate, type Claim, type ManualVerdict, type Verdict } from "./policy.js";
import { scopeKey, type TrustEntry, type TrustScope } from "./trust.js";

export class Reasoner {
  private readonly entries: Table<TrustEntry>;
  private readonly manual: Table<ManualVerdict>;

  constructor(
    store: Store,
    private readonly journal: Journal,
    private readonly standing: Standing,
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
    if (proposal?.kind !== "proposal" || !this.liveClaim(proposal)) {
      throw new Fault("not-live", "there is no live proposal with this id");
    }
    this.manual.set(id, verdict);
  }

  verdicts(now: number): Verdict[] {
    const claims = this.journal.all().flatMap((emission) => this.liveClaim(emission) ?? []);
    return adjudicate({
      areaOf: (id) => {
        // Nodes forget expiring emissions at different times, so those never count as held.
        const emission = this.journal.get(id);
        return emission?.expires === undefined ? emission?.area : undefined;
      },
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

  private liveClaim(emission: Emission): Claim | undefined {
    return this.journal.isWithdrawn(emission) ? undefined : this.liveOrWithdrawnClaim(emission);
  }

  private liveOrWithdrawnClaim(emission: Emission): Claim | undefined {
    if (!this.standing.has(emission) || this.journal.isErased(emission)) return undefined;
    const proposal = contentOf(emission, "proposal");
    const statement = (proposal ?? contentOf(emission, "observation"))?.statement;
    return statement && { emission, area: emission.area ?? "", statement, evidence: proposal?.evidence };
  }
}
