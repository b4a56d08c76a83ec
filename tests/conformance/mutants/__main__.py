"""The adapter of a broken node: `python -m tests.conformance.mutants NAME`.

With `@FILE` for the name, the file is read at each `start`, so one adapter serves many mutants.
"""

import sys
from pathlib import Path

from sayso.interfaces.adapter import process, worker
from tests.conformance.mutants import MUTANTS

(choice,) = sys.argv[1:]
start, work = process.Adapter.start, worker.work


def start_afresh(adapter, request):
    """Each node has a process of its own, so the next starts from sound code."""
    adapter.kill()
    return start(adapter, request)


def work_broken(*arguments):
    name = Path(choice[1:]).read_text() if choice.startswith("@") else choice
    MUTANTS[name].apply()
    work(*arguments)


process.Adapter.start, worker.work = start_afresh, work_broken
process.main()
