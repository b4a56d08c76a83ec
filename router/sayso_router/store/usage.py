"""Tells a store that has been used from a new one, where the journal alone does not show it."""

from sayso_router.store.db import Database

_TABLES = ("links", "reached", "tickets", "custody", "inbox", "outbox")


def has_traces(db: Database) -> bool:
    """Whether it has had a link, a ticket or mail."""
    return any(map(db.has_rows, _TABLES))
