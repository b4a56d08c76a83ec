"""Clears destroyed text out of the store's files, in steps that keep no writer waiting."""

import math
import time
from contextlib import suppress

from sayso_router.errors import StoreError
from sayso_router.router import Router
from sayso_router.store import gaps, layout, whole_file
from sayso_router.store.settings import SCRUB_DUE
from sayso_router.store.sqlite import SqliteDatabase, file_of

# A pass over the file clears SCRUB_DUE as it begins, and keeps its offset in this setting. At the
# end only the write-ahead log is left to empty.
_OFFSET, _ONLY_LOG_LEFT = "scrubbed up to", -1
_RETRY_SECONDS = 0.02
_STEPS_IN_PASSING = 2


def request(router: Router) -> None:
    router.settings.set(SCRUB_DUE, True)
    drop_unfinished_backup(router)


def drop_unfinished_backup(router: Router) -> None:
    if isinstance(router.db, SqliteDatabase):
        layout.drop_unfinished_backup(router.db.path)


def scrub_in_passing(router: Router) -> bool:
    return scrub(router, timeout=0, steps=_STEPS_IN_PASSING)


def scrub(router: Router, timeout: float = 10.0, steps: float = math.inf) -> bool:
    """False if some is left for later: a reader is in the way, the disk full, or the steps used up.

    A pass that is under way ends before the next begins, so a stream of erasures cannot starve it.
    """
    db, settings = router.db, router.settings
    if not isinstance(db, SqliteDatabase):  # Only `rewrite` clears PostgreSQL's dead rows.
        return not settings.get(SCRUB_DUE)
    give_up = time.monotonic() + timeout
    with suppress(StoreError):
        while (offset := settings.get(_OFFSET)) is not None or settings.get(SCRUB_DUE):
            if steps < 1:
                return False
            # This comes first too, since it makes room on a full disk.
            if offset in (None, _ONLY_LOG_LEFT) and not whole_file.truncate_log(db, timeout):
                return False
            if offset is None and not gaps.can_clear(db):
                rewrite(router)
            elif _take_step(router, offset, wait=timeout > 0):
                if offset not in (None, _ONLY_LOG_LEFT):  # Only clearing pages counts as a step.
                    steps -= 1
                give_up = time.monotonic() + timeout
                db.let_others_write()
            elif time.monotonic() < give_up:
                time.sleep(_RETRY_SECONDS)
            else:
                return False
        return True
    return False


def _take_step(router: Router, offset: int | None, *, wait: bool) -> bool:
    db, settings = file_of(router.db), router.settings
    following = 0 if offset is None else None
    if offset is not None and offset != _ONLY_LOG_LEFT:
        with db.writing(durable=False, wait=wait):
            if not whole_file.flush_log(db):
                return False
            following = gaps.clear(db, offset) or _ONLY_LOG_LEFT
    with db.writing(durable=False, wait=wait):
        if settings.get(_OFFSET) == offset:  # Else another process has taken this step.
            settings.set(_OFFSET, following)
            if offset is None:
                settings.set(SCRUB_DUE, None)
    return True


def rewrite(router: Router) -> None:
    """Makes the file anew, which leaves no old text in it. Other writers wait until it is done."""
    db, settings = router.db, router.settings
    with db.writing(durable=False):
        settings.set(SCRUB_DUE, "rewriting" if settings.get(SCRUB_DUE) else None)
    try:
        db.vacuum()
    finally:  # After a failure too, as the half-written copy may have filled the disk.
        is_log_empty = not isinstance(db, SqliteDatabase) or whole_file.truncate_log(db)
    with db.writing(durable=False):
        if settings.get(SCRUB_DUE) == "rewriting":  # Else more was destroyed meanwhile.
            settings.set(SCRUB_DUE, None)
        settings.set(_OFFSET, None if is_log_empty else _ONLY_LOG_LEFT)
