"""Finds this node's claims that are dated ahead of its clock."""

from sayso.projection.trust_entries import is_built
from sayso.rules.ontology import RESERVED
from sayso_router.router import Router
from sayso_router.wire.emission import SKEW_MS


def dated_ahead(router: Router) -> list[int]:
    """The positions of the live proposals, in order.

    The team's records are left out: they name each other by id, so none can be claimed again.
    """
    if not is_built(router.db):
        return []
    return router.db.column(
        "SELECT pos FROM journal CROSS JOIN claims USING (pos)"
        " CROSS JOIN belief_keys ON ref = key WHERE here AND kind = 'proposal' AND time > ?"
        f" AND live AND predicate NOT GLOB '{RESERVED}*' ORDER BY +pos",
        (router.now() + SKEW_MS,),
    )
