// The policy `baseline/1`: a pure function of what is held, trust, the operator's word and the time.

import type { Hex } from "../format/bytes.js";
import { encode } from "../format/cbor.js";
import type { Statement } from "../format/content.js";
import type { Emission } from "../format/emission.js";
import { SKEW_MARGIN } from "../time.js";
import { type Regard, regardFor, type TrustEntry, type Voice, voiceOfNode } from "./trust.js";

/** A live observation, or a live proposal with its evidence. If it was sealed, `emission` is the opened one. */
export type Claim = { emission: Emission; area: string; statement: Statement; evidence?: Hex[] };
export type ManualVerdict = "accept" | "reject";

export type Situation = {
  isHeld(evidence: Hex, proposal: Claim): boolean;
  /** The sealed emissions that a group vouches for. */
  vouched: ReadonlySet<Hex>;
  live: ReadonlyMap<Hex, Claim>;
  trust: TrustEntry[];
  manual: ReadonlyMap<Hex, ManualVerdict>;
  now: number;
};

/** `statement` is the supporter's own: the witness's observation, or else the proposal's. */
export type Support = Voice & { statement: Statement; witness?: Claim };
export type Verdict = { proposal: Claim; verdict: ManualVerdict | "defer"; rule: string; support: Support[] };

export function adjudicate(situation: Situation): Verdict[] {
  const proposals = [...situation.live.values()].filter(({ emission }) => emission.kind === "proposal");
  return proposals.map((proposal) => judge(proposal, situation));
}

function judge(proposal: Claim, { isHeld, vouched, live, trust, manual, now }: Situation): Verdict {
  const decide = (verdict: Verdict["verdict"], rule: string, support: Support[] = []) => ({
    proposal,
    verdict,
    rule,
    support,
  });
  const isFuture = ({ emission }: Claim) => emission.time > now + SKEW_MARGIN;
  const regardOf = ({ emission }: Claim): Regard => {
    const regard = regardFor(trust, emission);
    return regard === "stranger" && vouched.has(emission.id) ? plainVoice(emission) : regard; // GRP-5
  };
  const { emission, statement, evidence = [] } = proposal;

  const held = evidence.filter((id) => isHeld(id, proposal));
  const liveEvidence = held.flatMap((id) => live.get(id) ?? []);
  const agreeing = liveEvidence.filter((claim) => agree(claim.statement, statement));
  const witnesses = agreeing.flatMap((claim) => {
    const observer = regardOf(claim);
    const isWitness =
      claim.emission.kind === "observation" && typeof observer === "object" && !isFuture(claim);
    return isWitness ? [{ ...observer, statement: claim.statement, witness: claim }] : [];
  });

  const proposer = regardOf(proposal);
  if (proposer === "blocked") return decide("reject", "blocked");
  const voice = proposer === "stranger" ? plainVoice(emission) : proposer;
  const ownSupport = [{ ...voice, statement }];

  const byHand = manual.get(emission.id);
  if (byHand === "reject") return decide("reject", "manual");
  if (byHand === "accept") return decide("accept", "manual", witnesses.length > 0 ? witnesses : ownSupport);
  if (proposer === "stranger") return decide("defer", "stranger");
  if (isFuture(proposal)) return decide("defer", "future");
  if (held.length < evidence.length) return decide("defer", "evidence-missing");
  if (witnesses.length > 0) return decide("accept", "witnessed", witnesses);
  if (agreeing.length > 0) return decide("defer", "echo");
  if (liveEvidence.length < evidence.length) return decide("defer", "evidence-void");
  return decide("accept", "concluded", ownSupport);
}

const plainVoice = ({ node }: Emission): Voice => ({ voice: voiceOfNode(node), weight: 1 });

/** By encodings, so that `1`, `"1"` and `true` differ (CLAIM-2). */
function agree(a: Statement, b: Statement): boolean {
  return a.subject === b.subject && a.predicate === b.predicate && encode(a.value).equals(encode(b.value));
}
