"""Finds a caller's node: in its folder, or for a hub perhaps in PostgreSQL."""

from typing import TYPE_CHECKING, cast

from sayso.common.caller import Caller
from sayso_router.home import Home
from sayso_router.router import Router
from sayso_router.store.db import BUSY_SECONDS

if TYPE_CHECKING:
    from sayso_router.store.postgres import PostgresDatabase


def home_of(
    caller: Caller, router: Router | None = None, busy_seconds: float = BUSY_SECONDS
) -> Home:
    """A `router` that is open already shares its connections."""
    if not caller.database:
        return Home(caller.home)
    from sayso_router.shared_home import SharedHome, database_at

    db = router.db if router else database_at(caller.database, busy_seconds)
    return SharedHome(caller.home, cast("PostgresDatabase", db))
