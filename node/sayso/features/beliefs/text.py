"""What the commands for reading beliefs print."""

from collections.abc import Sequence

from sayso.common.quoting import age, plural, quoted, short
from sayso.core import text
from sayso.core.page import BAD, FAINT, GOOD, STRONG, WARN, Page, Span
from sayso.core.results import Belief
from sayso.features.beliefs import results

_VERDICT_STYLES = {"accept": GOOD, "reject": BAD, "defer": WARN}
_MAX_COLUMNS = 8
_LOST_SHOWN = 20
_AFTER_LOSS_IN = {
    "local.config": "check trust, blocks and rules with `sayso policy export`",
    "local.decisions": "verdicts by hand or by a reasoner may be undone; see `sayso pending`",
}


def show_beliefs(page: Page, result: results.Beliefs) -> None:
    text.belief_table(page, result.beliefs)
    if not result.beliefs:
        page.line("No beliefs." if result.pending else "No beliefs match. `sayso claim` makes one.")
    if result.more:
        # With --at or --known-at, counting stops at one more than the page holds.
        shown, is_minimum = len(result.beliefs), result.total == len(result.beliefs) + 1
        total = "at least " * is_minimum + f"{result.total:,}"
        page.hint(f"{shown:,} of {total} shown: name a subject, or add --all.")
    if result.records:
        left_out = plural(result.records, "record")
        page.hint(f"Left out: {left_out} of the team's. See `sayso briefing`, or add --records.")
    if result.pending:
        page.hint(text.pending_advice(result.pending))


def show_why(page: Page, result: results.Explanation) -> None:
    about = f"{result.subject} {result.predicate}"
    for belief in result.beliefs:
        believed = belief.status == "believed"
        held = (f"= {quoted(belief.value)}", GOOD) if believed else ("is contested", WARN)
        weight = f", with weight {belief.weight}" if belief.weight else ""
        details = f"  in {page.area(belief.area)}{weight}, {age(belief.time)}"
        page.line((about, STRONG), " ", held, (details, FAINT))
        if belief.aliases:
            subjects = text.join_first_few([belief.subject, *belief.aliases])
            page.line(f"  one subject under the names {subjects}")
        if belief.stale:
            page.warn("  stale: any fresh support would prevail")
        if belief.likelihood is not None:
            page.line(f"  chosen by learned trust, which finds it {belief.likelihood}% likely")
        if belief.dissent or belief.opposing:
            page.line("  dissent: ", (text.dissent_text(belief), WARN))
    if not result.beliefs:
        cause = "no accepted proposal holds" if result.proposals else "nobody has proposed a value"
        page.line((about, STRONG), f" is not believed: {cause}.")
    for ground in result.proposals:
        _show_ground(page, ground)
    if result.total > len(result.proposals):
        page.hint(f"{len(result.proposals):,} of {result.total:,} proposals shown: add --all.")


def _show_ground(page: Page, ground: results.Ground) -> None:
    page.line()
    verdict = (ground.verdict or ground.state, _VERDICT_STYLES.get(ground.verdict or "", FAINT))
    support = ", ".join(f"{each.voice} ({each.weight})" for each in ground.support)
    said = f" {quoted(ground.value, 200)}" + (f": {ground.reason}" if ground.reason else "")
    page.line(verdict, said, (f"  {support}" if support else "", FAINT))
    end = ground.valid_until
    until = f", holding until {end:%Y-%m-%d %H:%M:%S} UTC" if end else ""
    page.line(
        f"└─ proposal {short(ground.proposal)} by {ground.signer.author}",
        (f"  in {page.area(ground.area)}, {age(ground.time)}{until}", FAINT),
    )
    if ground.group:
        standing = (
            "which makes its author a voice"
            if ground.vouched
            else "which gives its author no voice"
        )
        page.line(f"   ├─ sealed in the group {ground.group}, {standing}")
    for each in ground.evidence:
        page.line("   ├─ ", *_evidence(each, ground))
        if each.signer and each.signer.key != ground.signer.key:
            page.line("   │  └─ ", *_signer(each.signer))
    page.line("   └─ ", *_signer(ground.signer))


def _evidence(evidence: results.Evidence, ground: results.Ground) -> list[Span]:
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


def _signer(signer: results.Signer) -> list[Span]:
    check: Span = ("verified", GOOD) if signer.verified else ("DOES NOT VERIFY", BAD)
    return [f"signed by node {signer.node}, key {short(signer.key)}: ", check]


def show_digest(page: Page, result: results.Digest) -> None:
    page.line(result.digest)
    page.hint(f"{result.believed:,} believed, {result.contested:,} contested")


def show_rebuild(page: Page, result: results.Digest) -> None:
    if result.mended:
        _show_mended(page, result.mended)
    show_digest(page, result)


def _show_mended(page: Page, mended: results.Mended) -> None:
    is_whole = not (mended.lost or mended.tables)
    page.line(("Mended", GOOD), " a damaged store.", " Nothing is lost." * is_whole)
    if mended.lost:
        page.warn(f"Gone: {plural(len(mended.lost), 'emission')}.")
        rows = (
            (short(e.id or "?"), short(e.node or "?"), e.area or "-", str(e.seq or "?"))
            for e in mended.lost[:_LOST_SHOWN]
        )
        page.table(("id", "node", "area", "number"), rows)
        if len(mended.lost) > _LOST_SHOWN:
            page.hint("lost.json, beside the damaged file, lists them all.")
        page.line("`sayso sync`, or a running server, fetches again all that a peer has.")
    for area in sorted({each.area or "" for each in mended.lost} & _AFTER_LOSS_IN.keys()):
        page.warn(f"No peer has {area}: {_AFTER_LOSS_IN[area]}.")
    for table in mended.tables:
        page.warn(f"May be gone: {table.held}.")
    for node in mended.lost_links:
        page.warn(f"Gone: the link to {node}.")
    page.hint(f"The damaged file is {mended.kept}. `erase` cannot clean it, so delete it soon.")


def show_log(page: Page, result: results.Log) -> None:
    text.log_table(page, result.emissions)
    if not result.emissions:
        page.line("No emission matches.")
    if result.more:
        page.hint("There are earlier ones: add --all, or a filter such as --kind.")


def show_flipbook(page: Page, result: results.Flipbook) -> None:
    if result.more and not result.frames:
        page.line("No belief changed among the latest claims. To look further back, add --all.")
        return
    if not result.frames:
        page.line("No belief about that changed in that time. `sayso beliefs` lists the subjects.")
        return
    keys = sorted({(c.subject, c.predicate, c.area) for f in result.frames for c in f.changes})
    if len(keys) > _MAX_COLUMNS:
        for frame in result.frames:
            page.line((_when(frame), GOOD), (f"  {age(frame.time)}", FAINT))
            text.change_table(page, frame.changes)
    else:
        in_areas = len({area for *_, area in keys}) > 1
        columns = (f"{s} {p}" + f" {page.area(area)}" * in_areas for s, p, area in keys)
        headings = ("time (UTC)", "age", *columns)
        rows: list[list[Span]] = [
            [_when(frame), (age(frame.time), FAINT), *(_cell(frame, key) for key in keys)]
            for frame in result.frames
        ]
        page.table(headings, rows, upper_case=False)
    if result.more:
        page.hint("There may be earlier frames: add --all, or --until.")


def _when(frame: results.Frame) -> str:
    return f"{frame.time:%Y-%m-%d %H:%M:%S}"


def _cell(frame: results.Frame, key: tuple[str, str, str]) -> Span:
    held = [each for each in frame.beliefs if (each.subject, each.predicate, each.area) == key]
    if any((each.subject, each.predicate, each.area) == key for each in frame.changes):
        return (f"> {_values(held)}", GOOD)
    return (f"  {_values(held)}", FAINT)


def _values(beliefs: Sequence[Belief]) -> str:
    if len(beliefs) > 3:
        return plural(len(beliefs), "value")
    shown = (quoted(b.value, 32) if b.status == "believed" else "contested" for b in beliefs)
    return ", ".join(shown) or "-"
