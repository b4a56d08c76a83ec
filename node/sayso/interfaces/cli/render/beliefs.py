"""Beliefs, and their provenance."""

from collections.abc import Sequence

from sayso.interfaces.cli.render.page import BAD, FAINT, GOOD, STRONG, WARN, Page, Span, short
from sayso.quoting import age, plural, quoted
from sayso.results.knowing import (
    Belief,
    Beliefs,
    Change,
    Digest,
    Evidence,
    Explanation,
    Ground,
    Signer,
)

_VERDICT_STYLES = {"accept": GOOD, "reject": BAD, "defer": WARN}
_SHOWN = 3
_CHANGES_SHOWN = 30


def _some(items: Sequence[str]) -> str:
    more = f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else ""
    return ", ".join(items[:_SHOWN]) + more


def _dissent(belief: Belief) -> str:
    return _some([f"{quoted(each.value, 40)} ({each.weight})" for each in belief.dissent])


def belief_table(page: Page, beliefs: Sequence[Belief]) -> None:
    def row(belief: Belief) -> list[Span]:
        believed = belief.status == "believed"
        return [
            (belief.area, FAINT),
            belief.subject,
            belief.predicate,
            (quoted(belief.value, 200), GOOD) if believed else ("contested", WARN),
            f"{_some(belief.voices)} ({belief.weight})" if believed else "",
            (_dissent(belief), WARN),
            (f"{age(belief.time)}, stale", WARN) if belief.stale else (age(belief.time), FAINT),
        ]

    page.table(
        ("area", "subject", "predicate", "value", "voices", "dissent", "age"), map(row, beliefs)
    )


def change_table(page: Page, changes: Sequence[Change], total: int | None = None) -> None:
    def side(belief: Belief | None, style: str) -> Span:
        if belief is None:
            return ("-", FAINT)
        return (quoted(belief.value, 60) if belief.status == "believed" else "contested", style)

    shown = changes if total is None else changes[:_CHANGES_SHOWN]
    page.table(
        ("area", "subject", "predicate", "before", "after"),
        (
            [(c.area, FAINT), c.subject, c.predicate, side(c.before, WARN), side(c.after, GOOD)]
            for c in shown
        ),
    )
    if total and total > len(shown):
        page.hint(f"and {total - len(shown):,} more")


def awaiting(count: int) -> str:
    verb = "awaits" if count == 1 else "await"
    return (
        f"{plural(count, 'claim')} {verb} trust or a verdict:"
        " see `sayso pending`, then `sayso trust WHO`."
    )


def show_beliefs(page: Page, result: Beliefs) -> None:
    belief_table(page, result.beliefs)
    if not result.beliefs:
        page.line("No beliefs." if result.pending else "No beliefs match. `sayso claim` makes one.")
    if result.more:
        # At other times the count stops one past the page.
        shown, is_floor = len(result.beliefs), result.total == len(result.beliefs) + 1
        total = "at least " * is_floor + f"{result.total:,}"
        page.hint(f"{shown:,} of {total} shown: name a subject, or add --all.")
    if result.records:
        left_out = plural(result.records, "record")
        page.hint(f"Left out: {left_out} of the team's. See `sayso briefing`, or add --records.")
    if result.pending:
        page.hint(awaiting(result.pending))


def show_why(page: Page, result: Explanation) -> None:
    about = f"{result.subject} {result.predicate}"
    for belief in result.beliefs:
        held: Span = (
            (f"= {quoted(belief.value)}", GOOD)
            if belief.status == "believed"
            else ("is contested", WARN)
        )
        weight = f", with weight {belief.weight}" if belief.weight else ""
        page.line(
            (about, STRONG), " ", held, (f"  in {belief.area}{weight}, {age(belief.time)}", FAINT)
        )
        if belief.aliases:
            page.line(f"  one subject under the names {_some([belief.subject, *belief.aliases])}")
        if belief.stale:
            page.line(("  stale: any fresh support would prevail", WARN))
        if belief.likelihood is not None:
            page.line(f"  chosen by learned trust, which finds it {belief.likelihood}% likely")
        if belief.dissent:
            page.line("  dissent: ", (_dissent(belief), WARN))
    if not result.beliefs:
        cause = (
            "no accepted proposal holds now" if result.proposals else "nobody has proposed a value"
        )
        page.line((about, STRONG), f" is not believed: {cause}.")
    for ground in result.proposals:
        _show_ground(page, ground)
    if result.total > len(result.proposals):
        page.hint(f"{len(result.proposals):,} of {result.total:,} proposals shown: add --all.")


def _show_ground(page: Page, ground: Ground) -> None:
    page.line()
    verdict: Span = (
        (ground.verdict, _VERDICT_STYLES[ground.verdict])
        if ground.verdict
        else (ground.state, FAINT)
    )
    support = ", ".join(f"{each.voice} ({each.weight})" for each in ground.support)
    reason = f": {ground.reason}" if ground.reason else ""
    page.line(
        verdict, f" {quoted(ground.value, 200)}{reason}", (f"  {support}" if support else "", FAINT)
    )
    until = (
        f", holding until {ground.valid_until:%Y-%m-%d %H:%M:%S} UTC" if ground.valid_until else ""
    )
    page.line(
        f"└─ proposal {short(ground.proposal)} by {ground.signer.author}",
        (f"  in {ground.area}, {age(ground.time)}{until}", FAINT),
    )
    for each in ground.evidence:
        page.line("   ├─ ", *_evidence(each, ground))
        if each.signer and each.signer.key != ground.signer.key:
            page.line("   │  └─ ", *_signer(each.signer))
    page.line("   └─ ", *_signer(ground.signer))


def _evidence(evidence: Evidence, ground: Ground) -> list[Span]:
    if evidence.signer is None:
        return [f"evidence {short(evidence.id)} ", ("has not arrived in this area", WARN)]
    spans: list[Span] = [f"{evidence.kind} {short(evidence.id)} by {evidence.signer.author}"]
    if evidence.subject is not None:
        spans.append(f": {evidence.subject} {evidence.predicate} = {quoted(evidence.value, 60)}")
    if evidence.method:
        source = f", from {quoted(evidence.source, 80)}" if evidence.source else ""
        spans.append((f"  {evidence.method}, confidence {evidence.confidence}{source}", FAINT))
    if evidence.state not in ("live", ground.state):
        spans.append((f"  {evidence.state}", WARN))
    return spans


def _signer(signer: Signer) -> list[Span]:
    check: Span = ("verified", GOOD) if signer.verified else ("DOES NOT VERIFY", BAD)
    return [f"signed by node {signer.node}, key {short(signer.key)}: ", check]


def show_digest(page: Page, result: Digest) -> None:
    page.line(result.digest)
    page.hint(f"{result.believed:,} believed, {result.contested:,} contested")


show_rebuild = show_digest
