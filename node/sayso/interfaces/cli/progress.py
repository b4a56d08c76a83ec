"""Shows progress on standard error, once work has proved long and only on a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from sayso_router.progress import Progress

_DELAY_SECONDS = 0.3


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    show_at = time.monotonic() + _DELAY_SECONDS if sys.stderr.isatty() else float("inf")
    bar: Any = None

    def report(done: int, total: int | None) -> None:
        nonlocal bar
        if bar is None and time.monotonic() > show_at:
            from rich import progress
            from rich.console import Console

            columns = label, progress.BarColumn(), progress.MofNCompleteColumn()
            bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
            stack.enter_context(bar).add_task(label, total=total)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total)

    with ExitStack() as stack:
        yield report
