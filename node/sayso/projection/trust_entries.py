"""Reads the operator's trust entries. It imports almost nothing, so that the hook can use it."""

from typing import Any

from sayso_router.store.queries import Queries


def trust_rows(db: Queries) -> list[Any]:
    """Each row has the fields of a `TrustSetting`, in order."""
    return db.rows(
        "SELECT node, nullif(actor, ''), pattern, weight, voice, each_actor, nullif(after, 0)"
        " FROM trust"
    )


def is_built(db: Queries) -> bool:
    """The projection has no tables until it is first used."""
    return db.has_table("trust")
