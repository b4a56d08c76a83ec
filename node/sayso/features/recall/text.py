"""What the commands for notes and recall print."""

import sys

from sayso.common.quoting import age, plural, printable, quoted, short
from sayso.core.page import FAINT, GOOD, WARN, Page
from sayso.core.text import pending_advice
from sayso.features.recall.results import ModelState, Recall, Similar


def show_recall(page: Page, result: Recall) -> None:
    """Standard output is the text alone, so that it keeps to its budget."""
    _show_notice(result.notice)
    if result.text:
        print(result.text)
    if result.omitted:
        more = "more matched" if result.text else "matched"
        print(f"{result.omitted:,} {more}: raise --budget to see them.", file=sys.stderr)
    elif not result.text:
        waiting = f" {pending_advice(result.pending)}" if result.pending else ""
        print(f"No belief matches.{waiting}", file=sys.stderr)


def show_similar(page: Page, result: Similar) -> None:
    for pair in result.pairs:
        is_challenge = pair.newer.id in (each.id for each in pair.older.opposing)
        marks = ["challenged"] * is_challenge
        marks += ["a reasoner finds them at odds"] * bool(pair.opinion)
        page.line(
            f"{pair.likeness}% alike, in {page.area(pair.older.area)}",
            *((f"; {m}", WARN) for m in marks),
        )
        for note in (pair.older, pair.newer):
            origin = f"  {note.subject}, by {note.author}, {age(note.time)}"
            page.line((f"  {short(note.id)} ", FAINT), quoted(note.value, 200), (origin, FAINT))
    if result.pairs:
        page.hint(
            f"{len(result.pairs):,} of {plural(result.total, 'pair')} shown. Correct a note with"
            " `sayso note TEXT --replaces ID`, or keep or drop it with `sayso decide`."
        )
    else:
        page.line("No two notes are alike.")
    if result.compared < result.notes:
        page.hint(f"Only the newest {result.compared:,} of {result.notes:,} notes were looked up.")
    _show_notice(result.notice)


def show_model(page: Page, result: ModelState) -> None:
    if not result.installed:
        page.line(f"{result.model} is gone from {result.folder}. Recall now works by words.")
        return
    page.line((f"Installed {result.model}", GOOD), f" in {result.folder}.")
    if result.indexed is not None:
        page.line(f"This node finds {plural(result.indexed, 'belief')} by meaning.")


def _show_notice(notice: str | None) -> None:
    if notice:
        print(f"note: {printable(notice)}", file=sys.stderr)
