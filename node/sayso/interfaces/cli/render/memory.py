"""Recall, the flipbook, and cleaning up after a session."""

import sys
from collections.abc import Sequence

from sayso.interfaces.cli.render.beliefs import awaiting, change_table
from sayso.interfaces.cli.render.claims import show_claim
from sayso.interfaces.cli.render.page import FAINT, GOOD, WARN, Page, Span
from sayso.quoting import age, plural, quoted
from sayso.results.knowing import Belief
from sayso.results.recalling import Cleaned, Flipbook, Frame, Recall

show_note = show_claim

_MOST_COLUMNS = 8


def show_recall(page: Page, result: Recall) -> None:
    """Standard output is the text alone, so that it keeps to its budget."""
    if result.text:
        print(result.text)
    if result.omitted:
        more = "more matched" if result.text else "matched"
        print(f"{result.omitted:,} {more}: raise --budget to see them.", file=sys.stderr)
    elif not result.text:
        waiting = f" {awaiting(result.pending)}" if result.pending else ""
        print(f"No belief matches.{waiting}", file=sys.stderr)


def show_flipbook(page: Page, result: Flipbook) -> None:
    if result.more and not result.frames:
        page.line("No belief changed among the latest claims. To look further back, add --all.")
        return
    if not result.frames:
        page.line("No belief about that changed in that time. `sayso beliefs` lists the subjects.")
        return
    changing = {(c.subject, c.predicate, c.area) for each in result.frames for c in each.changes}
    keys = sorted(changing)
    if len(keys) > _MOST_COLUMNS:
        for frame in result.frames:
            page.line((_when(frame), GOOD), (f"  {age(frame.time)}", FAINT))
            change_table(page, frame.changes)
    else:
        in_areas = len({area for *_, area in keys}) > 1
        page.table(
            ("time (UTC)", "age", *(" ".join(key if in_areas else key[:2]) for key in keys)),
            (
                [_when(frame), (age(frame.time), FAINT), *(_cell(frame, key) for key in keys)]
                for frame in result.frames
            ),
            shout=False,
        )
    if result.more:
        page.hint("There may be earlier frames: add --all, or --until.")


def _when(frame: Frame) -> str:
    return f"{frame.time:%Y-%m-%d %H:%M:%S}"


def _cell(frame: Frame, key: tuple[str, str, str]) -> Span:
    held = [each for each in frame.beliefs if (each.subject, each.predicate, each.area) == key]
    if any((each.subject, each.predicate, each.area) == key for each in frame.changes):
        return (f"> {_values(held)}", GOOD)
    return (f"  {_values(held)}", FAINT)


def _values(beliefs: Sequence[Belief]) -> str:
    if len(beliefs) > 3:
        return plural(len(beliefs), "value")
    shown = (quoted(b.value, 32) if b.status == "believed" else "contested" for b in beliefs)
    return ", ".join(shown) or "-"


def show_retract_session(page: Page, result: Cleaned) -> None:
    verbs = ("Would retract", "claim again") if result.dry_run else ("Retracted", "claimed again")
    page.line(
        (f"{verbs[0]} {plural(len(result.retracted), 'claim')}", GOOD),
        f" of session {result.session}, and {verbs[1]} {plural(len(result.restored), 'value')}"
        " that it replaced.",
    )
    if result.lost:
        page.line((f"{plural(result.lost, 'value')} cannot come back, being erased.", WARN))
    change_table(page, result.changes, result.total_changes)
    if result.dry_run:
        page.hint("This was a dry run: nothing has changed.")
