"""Transactions that work on a hub too. A hub's projection holds only its operator's settings."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from sayso.core.context import Context
from sayso.projection.config import CONFIG_AREA, DECISIONS_AREA


def become_hub(context: Context) -> None:
    """Drops the beliefs. A hub never updates them, so they would keep text that peers erase."""
    with context.router.db.writing():
        if not context.is_hub:
            context.router.settings.set("hub", True)
            _keep_only_configuration(context)


def reading(context: Context) -> AbstractContextManager[None]:
    """Like `Projection.reading`, for work that needs no claims."""
    return context.router.db.reading() if context.is_hub else context.projection.reading()


@contextmanager
def writing(context: Context) -> Iterator[None]:
    """Like `Projection.writing`, for work that needs no claims."""
    if context.is_hub:
        with context.router.db.writing():
            yield
            _keep_only_configuration(context)
    else:
        with context.projection.writing():
            yield


def _keep_only_configuration(context: Context) -> None:
    router = context.router
    context.projection.clear()
    router.settings.set("projection", None)
    for area in (CONFIG_AREA, DECISIONS_AREA):
        context.projection.config.apply(router.journal.written_here(router.node, area))
