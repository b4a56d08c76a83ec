"""The part that groups have in links: each adds its area to what the operator granted (GRP-29)."""

import json
from collections.abc import Collection
from typing import NamedTuple

from sayso_router.store.db import Database
from sayso_router.store.journal import split_ids
from sayso_router.store.links import LinkTable, put_off_by


class Farewell(NamedTuple):
    """The removals that a leaver is still sent, and until when its link is kept for that."""

    removals: Collection[bytes]
    until: int


class GroupLinks:
    def __init__(self, db: Database, links: LinkTable) -> None:
        self._db = db
        self._links = links

    def granted(self, area: str) -> set[bytes]:
        sql = "SELECT peer FROM group_links WHERE area = ? AND farewell IS NULL"
        return set(self._db.column(sql, (area,)))

    def peers(self, area: str) -> list[bytes]:
        """Those that are granted the group, and the leavers that have yet to be told."""
        return self._db.column("SELECT peer FROM group_links WHERE area = ? ORDER BY peer", (area,))

    def put(self, peer: bytes, area: str, now: int, farewell: Farewell | None = None) -> None:
        own = self._links.own_areas(peer)
        removals, until = (
            (b"".join(farewell.removals), farewell.until) if farewell else (None, None)
        )
        self._db.put("group_links", {"peer": peer, "area": area}, farewell=removals, until=until)
        self._links.put(peer, own, now)

    def remove(self, peer: bytes, area: str, now: int) -> None:
        own = self._links.own_areas(peer)
        self._db.run("DELETE FROM group_links WHERE peer = ? AND area = ?", (peer, area))
        self._links.put(peer, own, now)

    def farewells(self, peer: bytes) -> set[bytes]:
        sql = "SELECT farewell FROM group_links WHERE peer = ? AND farewell IS NOT NULL"
        return {each for joined in self._db.column(sql, (peer,)) for each in split_ids(joined)}

    def end_farewells(self, now: int) -> None:
        """Not during a connection, which would end in an error just as the leaver has been told."""
        sql = "SELECT peer, area, farewell, until FROM group_links WHERE farewell IS NOT NULL"
        for peer, area, joined, until in self._db.rows(sql):
            link = self._links.get(peer)
            last = self._db.set_for("SELECT pos FROM journal WHERE id IN (?)", split_ids(joined))
            is_told = link and link.acknowledged >= max(last, default=0) and not link.connected
            if (is_told and not self._links.postponed(put_off_by(peer), 1)) or now > until:
                self.remove(peer, area, now)

    def remake(self, now: int) -> None:
        """After the links were lost, makes those again in which a group has a part."""
        for peer in self._db.column("SELECT DISTINCT peer FROM group_links"):
            if not self._links.get(peer):
                self._links.put(peer, self._links.own_areas(peer), now)

    def adopt(self, area: str, leavers: Collection[bytes]) -> None:
        """After `group_links` was lost, takes a link for the group's if it has that area.

        So too a leaver's link with no patterns, which would otherwise never end.
        """
        for link in self._links.all():
            if area in link.areas.read or (link.peer in leavers and not any(link.areas)):
                sql = "INSERT OR IGNORE INTO group_links VALUES (?, ?, NULL, NULL)"
                self._db.run(sql, (link.peer, area))

    def infer_own_grants(self) -> None:
        """After either table was lost: what no group has added to a link is the operator's."""
        for link in self._links.all():
            shared = self._links.groups_of(link.peer)
            own = [[pattern for pattern in each if pattern not in shared] for each in link.areas]
            if shared and any(own):
                row = link.peer, *map(json.dumps, own)
                self._db.run("INSERT OR IGNORE INTO own_grants VALUES (?, ?, ?)", row)
