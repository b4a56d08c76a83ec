"""Runs the checks. One that cannot run says so, and the rest go on."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from sayso.common.caller import Caller
from sayso.common.quoting import plural
from sayso.core.homes import home_of
from sayso.core.page import BAD, FAINT, GOOD, STRONG, WARN, Page
from sayso.interfaces.doctor import Check, clock, folder, links, node, storage, tasks
from sayso_router.errors import SaysoError
from sayso_router.home import Home
from sayso_router.router import Router
from sayso_router.store.db import Database
from sayso_router.store.failures import REBUILD
from sayso_router.store.sqlite import SqliteDatabase

# Longer than any healthy transaction, and short enough to wait for.
_BUSY_SECONDS = 5.0
_STYLES = {"ok": GOOD, "warning": WARN, "failed": BAD, "skipped": FAINT}


@dataclass(frozen=True)
class Diagnosis:
    home: str
    checks: list[Check]
    failed: int
    warnings: int


def doctor(caller: Caller, *, offline: bool = False) -> Diagnosis:
    """Find what is wrong with this node, and say how to mend it.

    It checks permissions, the disk, the model, the store, the keys, the clock, each link and
    group, and the server's tasks. It mends nothing, and exits with 1 only if a check fails.

    Args:
        offline: Dial no peer, and go by what was last recorded about each.
    """
    checks = list(_run_checks(caller, offline))
    counts = Counter(each.status for each in checks)
    return Diagnosis(str(caller.home), checks, counts["failed"], counts["warning"])


def _run_checks(caller: Caller, offline: bool) -> Iterator[Check]:
    home = Home(caller.home)
    if not caller.database:
        if missing := folder.missing_node(home):
            yield missing
            return
        yield from _guarded("permissions", partial(folder.permissions, home))
        yield from _guarded("disk", partial(folder.disk, home))
        yield from _guarded("location", partial(storage.location, home))
        yield from storage.sqlite()
        yield from folder.model()
    elif home.root_file.exists():
        yield from _guarded("permissions", partial(folder.permissions, home))
    on_store: dict[str, Callable[[Router], Iterator[Check]]] = {
        "store": node.store,
        "keys": partial(node.keys, home),
        "clock": clock.clock,
        "links": partial(links.links, caller, dial=not offline),
        "connection": partial(links.connection, caller),
        "groups": partial(links.groups, caller),
        "tasks": partial(tasks.tasks, caller),
    }
    try:
        db = _open(caller)
    except SaysoError as error:
        yield _failure("store", error)
        yield from (Check(name, "skipped", "it needs the store") for name in list(on_store)[1:])
        return
    with closing(db):
        for name, check in on_store.items():
            yield from _guarded(name, lambda: check(Router(db)))  # noqa: B023


def _open(caller: Caller) -> Database:
    if caller.database:
        return home_of(caller, busy_seconds=_BUSY_SECONDS).open().db
    return SqliteDatabase(Home(caller.home).store, busy_seconds=_BUSY_SECONDS)


def _guarded(name: str, check: Callable[[], Iterator[Check]]) -> Iterator[Check]:
    try:
        yield from check()
    except SaysoError as error:
        yield _failure(name, error)
    except OSError as error:
        yield Check(name, "failed", str(error), "check the folder's owner, mode and file system")
    except (sqlite3.Error, LookupError, TypeError, ValueError) as error:
        # Tables and rows that are missing or garbled surface as any of these.
        text = f"the store does not hold what it should ({error})"
        yield Check(name, "failed", text, REBUILD)


def _failure(name: str, error: SaysoError) -> Check:
    """Every error is worded as a cause, a colon and a remedy."""
    cause, colon, remedy = error.text.rpartition(": ")
    return Check(name, "failed", cause, remedy) if colon else Check(name, "failed", remedy, REBUILD)


def show_doctor(page: Page, result: Diagnosis) -> None:
    width = max(len(each.check) for each in result.checks)
    for each in result.checks:
        status = (f"{each.status:<9}", _STYLES[each.status])
        page.line(status, (f"{each.check:<{width}}  ", STRONG), each.text)
        if each.remedy:
            page.line(" " * (width + 11), ("To mend it: ", FAINT), each.remedy)
    if not result.failed:
        warnings = plural(result.warnings, "warning")
        page.line(f"The node works, with {warnings}." if result.warnings else "All is well.")
