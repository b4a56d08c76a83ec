"""Finds the claims of a project's areas. The store must be in format 2."""

from sayso.rules.ontology import RESERVED
from sayso_router.router import Router

_LIVE_PROPOSALS = (
    "FROM belief_keys k CROSS JOIN claims ON key = ref AND live = 1"
    " CROSS JOIN verdicts ON proposal = pos CROSS JOIN journal USING (pos)"
    " WHERE k.area = :area AND decision = 'accept'"
)


def accepted_by_node(router: Router, area: str) -> dict[bytes, int]:
    sql = f"SELECT node, count(*) {_LIVE_PROPOSALS} GROUP BY node"
    return dict(router.db.rows(sql, {"area": area}))


def own_accepted(router: Router, area: str, *, only_clear: bool) -> list[int]:
    """The positions of this node's live proposals that it accepts, in order.

    The team's records are left out: they name each other by id, so none can be claimed again.
    """
    return router.db.column(
        f"SELECT pos {_LIVE_PROPOSALS} AND node = :node AND predicate NOT GLOB '{RESERVED}*'"
        " AND NOT (:only_clear AND group_area NOT NULL) ORDER BY +pos",
        {"area": area, "node": router.node, "only_clear": only_clear},
    )
