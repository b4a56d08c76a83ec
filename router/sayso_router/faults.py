"""Keeps one failing task from stopping the others, and says what is wrong with it."""

import logging
import traceback
from collections.abc import Callable
from pathlib import Path

from sayso_router.errors import SaysoError, StoreError
from sayso_router.router import Router

JUDGING, MAINTENANCE, SERVER = "judging claims", "maintenance", "the server"
_SETTING = "faults"

log = logging.getLogger("sayso")


def describe(task: str, error: BaseException) -> SaysoError:
    """An unexpected error's own text is left out, as it may quote a claim that is later erased."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, SaysoError):
        return SaysoError(error.code, f"{task} failed: {error.text}")
    last = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"
    cause = f"{task} failed with a fault in Sayso ({where})"
    return SaysoError("internal", f"{cause}: upgrade Sayso, or report what `sayso serve` logs")


def attempt(task: str, work: Callable[[], object]) -> SaysoError | None:
    """Returns what went wrong, for a command that has something to report all the same."""
    try:
        work()
    except Exception as error:
        return describe(task, error)
    return None


def recorded(router: Router, *, is_served: bool) -> dict[str, str]:
    """By task, what is failing in the running server, or else what stopped the last one."""
    faults: dict[str, str] = router.settings.get(_SETTING, {})
    return {task: text for task, text in faults.items() if is_served or task == SERVER}


class FaultLog:
    """A server's faults. Each is logged when it begins, and stays in the store until it passes."""

    def __init__(self, router: Router) -> None:
        self._router = router
        self._failing: dict[str, str] = {}
        self._is_saved = True

    def clear(self) -> None:
        self._router.settings.set(_SETTING, None)

    def attempt(self, task: str, work: Callable[[], object]) -> bool:
        """Returns whether the work succeeded."""
        try:
            work()
        except Exception as error:
            self.note(task, error)
            return False
        if self._failing.pop(task, None):
            log.info("%s works again", task)
            self._is_saved = False
        self._save()
        return True

    def note(self, task: str, error: Exception) -> None:
        text = describe(task, error).text
        if self._failing.get(task) != text:
            log.error("%s", text, exc_info=None if isinstance(error, SaysoError) else error)
            self._failing[task], self._is_saved = text, False
        if self._router.db.is_shared:  # Another replica may have written over it.
            self._is_saved = False
        self._save()

    def _save(self) -> None:
        """A store that is full or locked is tried again at the next attempt."""
        if self._is_saved:
            return
        self._is_saved = True  # First, as another thread may change the faults meanwhile.
        try:
            with self._router.db.writing(durable=False, wait=False):
                self._router.settings.set(_SETTING, dict(self._failing) or None)
        except StoreError:
            self._is_saved = False
