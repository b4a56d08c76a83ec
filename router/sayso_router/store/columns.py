"""The SQL for a journal row, where it differs between the two formats of the store."""

from typing import NamedTuple

from sayso_router.store.db import Database


class Columns(NamedTuple):
    """The defaults are for format 1, in which no row has been opened."""

    wire_area: str = "area"
    wire_kind: str = "kind"
    readable: str = "body"
    of_group: str = "NULL, FALSE"
    # The two arguments of `templates.whole`.
    envelope: str = "envelope, NULL"

    def select_entries(self, *, with_erased: bool = False) -> str:
        body = (
            self.readable if with_erased else f"CASE WHEN erased IS NULL THEN {self.readable} END"
        )
        return (
            "SELECT pos, id, kind, area, node, actor, session, time, expires, received, here, via,"
            f" standing, erased, withdraws, {body}, {self.of_group} FROM journal"
        )


_FORMAT_1 = Columns()
_FORMAT_2 = Columns(
    "coalesce(group_area, area)",
    "CASE WHEN group_area IS NULL THEN kind ELSE 'sealed' END",
    "coalesce(opened, body)",
    "group_area, coalesce(vouched, FALSE)",
    "envelope, (SELECT template FROM streams WHERE ref = journal.stream)",
)


def columns(db: Database) -> Columns:
    return _FORMAT_2 if db.has_groups else _FORMAT_1
