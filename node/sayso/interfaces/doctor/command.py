"""Runs the checks. One that cannot run says so, and the rest go on."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from sayso.common.caller import Caller
from sayso.interfaces.doctor import folder, links, node
from sayso.interfaces.doctor.findings import Finding
from sayso_router.errors import SaysoError
from sayso_router.home import Home
from sayso_router.router import Router
from sayso_router.store.db import Database

# Longer than any healthy transaction, and short enough to wait for.
_BUSY_SECONDS = 5.0


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    home: str
    checks: list[Finding]
    failed: int
    warnings: int


def doctor(caller: Caller, *, offline: bool = False) -> Diagnosis:
    """Find what is wrong with this node, and say how to mend it.

    It checks permissions, the disk, the store, the keys, the clock and each link.

    Args:
        offline: Dial no peer, and go by what was last recorded about each.
    """
    checks = list(_examine(Home(caller.home), offline))
    return Diagnosis(
        home=str(caller.home),
        checks=checks,
        failed=sum(each.status == "failed" for each in checks),
        warnings=sum(each.status == "warning" for each in checks),
    )


def _examine(home: Home, offline: bool) -> Iterator[Finding]:
    if absence := folder.absence(home):
        yield absence
        return
    yield from _guarded("permissions", partial(folder.permissions, home))
    yield from _guarded("disk", partial(folder.disk, home))
    inside: dict[str, Callable[[Router], Iterator[Finding]]] = {
        "store": node.store,
        "keys": partial(node.keys, home),
        "clock": node.clock,
        "links": partial(links.links, home, dial=not offline),
    }
    try:
        db = Database(home.store, busy_seconds=_BUSY_SECONDS)
    except SaysoError as error:
        yield _failure("store", error)
        yield from (Finding(name, "skipped", "it needs the store") for name in list(inside)[1:])
        return
    with closing(db):
        for name, check in inside.items():
            yield from _guarded(name, lambda: check(Router(db)))  # noqa: B023


def _guarded(name: str, check: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from check()
    except SaysoError as error:
        yield _failure(name, error)
    except OSError as error:
        yield Finding(name, "failed", str(error), "check the folder's owner, mode and file system")
    except (sqlite3.Error, LookupError, TypeError, ValueError) as error:
        # Tables and rows that are missing or garbled surface as any of these.
        text = f"the store does not hold what it should ({error})"
        yield Finding(name, "failed", text, node.RESTORE)


def _failure(name: str, error: SaysoError) -> Finding:
    """Every error is worded as a cause, a colon and a remedy."""
    cause, colon, remedy = error.text.rpartition(": ")
    if error.code == "corrupt" or not colon:
        return Finding(name, "failed", cause or remedy, node.RESTORE)
    return Finding(name, "failed", cause, remedy)
