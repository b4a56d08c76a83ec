"""A hub follows no claims. Of the projection it keeps only its operator's configuration."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from sayso.projection.config import CONFIG_AREA, DECISIONS_AREA
from sayso.projection.follower import Projection
from sayso_router.router import Router


def is_hub(router: Router) -> bool:
    return bool(router.settings.get("hub"))


def become_hub(router: Router, projection: Projection) -> None:
    """Beliefs left behind, with nothing to follow the journal, would keep text that peers erase."""
    with router.db.writing():
        if not is_hub(router):
            router.settings.set("hub", True)
            _keep_only_configuration(router, projection)


def reading(router: Router, projection: Projection) -> AbstractContextManager[None]:
    """`Projection.reading`, for what needs no claims and so works on a hub too."""
    return router.db.reading() if is_hub(router) else projection.reading()


@contextmanager
def writing(router: Router, projection: Projection) -> Iterator[None]:
    """The same for `Projection.writing`."""
    if is_hub(router):
        with router.db.writing():
            yield
            _keep_only_configuration(router, projection)
    else:
        with projection.writing():
            yield


def _keep_only_configuration(router: Router, projection: Projection) -> None:
    projection.clear()
    router.settings.set("projection", None)
    for area in (CONFIG_AREA, DECISIONS_AREA):
        projection.config.apply(router.journal.written_here(router.node, area))
