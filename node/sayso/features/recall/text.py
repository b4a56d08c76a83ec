"""What the commands for notes and recall print."""

import sys

from sayso.core.page import Page
from sayso.core.text import pending_advice
from sayso.features.recall.results import Recall


def show_recall(page: Page, result: Recall) -> None:
    """Standard output is the text alone, so that it keeps to its budget."""
    if result.text:
        print(result.text)
    if result.omitted:
        more = "more matched" if result.text else "matched"
        print(f"{result.omitted:,} {more}: raise --budget to see them.", file=sys.stderr)
    elif not result.text:
        waiting = f" {pending_advice(result.pending)}" if result.pending else ""
        print(f"No belief matches.{waiting}", file=sys.stderr)
