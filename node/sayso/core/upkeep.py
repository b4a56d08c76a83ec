"""Keeps a node small though no server runs: now and then, a call ends with one step of upkeep."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sayso.core.context import Context
from sayso.core.extensions import extensions
from sayso_router import scrubber, upkeep

# The setting that says when the next step is due. It comes sooner while work is left.
_DUE = "upkeep due"
_PAUSE_MS, _SHORT_PAUSE_MS = 600_000, 5000
_TIDY_SECONDS = 0.1


class _ThreadState(threading.local):
    is_in_call = False


_thread = _ThreadState()


@contextmanager
def upkeep_afterwards(context: Context, *, skip: bool = False) -> Iterator[None]:
    """Takes a step, if one is due, once the outermost of these blocks has succeeded."""
    is_nested, _thread.is_in_call = _thread.is_in_call, True
    try:
        yield
    finally:
        _thread.is_in_call = is_nested
    db = context.router.db
    if not (skip or is_nested or db.is_read_only or db.in_transaction):
        # The caller's own work is done, so nothing here may fail it. `compact` shows the errors.
        with suppress(Exception), db.without_waiting():
            _step_if_due(context)


def drop_unused(context: Context) -> bool:
    """One step for the records that the router knows nothing of. Returns whether more is due."""
    with context.router.db.writing(durable=False):
        unfinished = [each.drop_unused(context) for each in extensions()]
        if context.router.settings.get("projection"):  # A hub or a new node has none to ask.
            newest = context.projection.beliefs.newest
            unfinished.append(context.projects.drop_unused(lambda area: bool(newest([area], 1))))
    return any(unfinished)


def _step_if_due(context: Context) -> None:
    router, now = context.router, context.router.now()
    # A time that is further off than the pause was set by a wrong clock.
    if 0 < router.settings.get(_DUE, 0) - now <= _PAUSE_MS:
        return
    _plan_next(context, now + _PAUSE_MS)  # First, or every call would retry a failing step.
    unfinished = [upkeep.take_step(router, context.mailer), drop_unused(context)]
    is_tidy = context.projection.tidy_in_passing(_TIDY_SECONDS)
    if not (is_tidy and scrubber.scrub_in_passing(router)) or any(unfinished):
        _plan_next(context, now + _SHORT_PAUSE_MS)


def _plan_next(context: Context, due: int) -> None:
    with context.router.db.writing(durable=False):
        context.router.settings.set(_DUE, due)
