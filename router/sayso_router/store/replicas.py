"""Which replicas of a hub are running, and whom each is connected to. Only PostgreSQL has these."""

import os
from collections.abc import Mapping

from sayso_router.store.db import Database
from sayso_router.store.settings import Settings

# A replica that has not been heard for this long is taken for gone.
LEASE_SECONDS = 6


class Replicas:
    def __init__(self, db: Database, settings: Settings) -> None:
        self._db = db
        self._settings = settings
        self._id = os.urandom(8)
        self._registered_in: int | None = None

    @property
    def _is_running(self) -> str:
        return f"heard > clock_timestamp() - interval '{LEASE_SECONDS} seconds'"

    def count(self) -> int:
        return int(self._db.value(f"SELECT count(*) FROM replicas WHERE {self._is_running}"))

    def renew(self, peers: Mapping[bytes, bool]) -> bool:
        """Says that this replica runs, and drops those that do not. Returns whether it leads.

        `peers` are those connected here, each with whether it takes parcels. They are written anew
        if this replica had been taken for gone, or the database may have gone back.
        """
        sql = "UPDATE replicas SET heard = clock_timestamp() WHERE id = ?"
        is_new = not self._db.run(sql, (self._id,))
        if is_new:
            sql = "INSERT INTO replicas VALUES (?, clock_timestamp(), clock_timestamp())"
            self._db.run(sql, (self._id,))
        if is_stale := is_new or self._registered_in != self._db.session:
            self._db.run("DELETE FROM connections WHERE replica = ?", (self._id,))
            rows = ((peer, self._id, takes) for peer, takes in peers.items())
            self._db.insert("connections", "peer, replica, takes_parcels", rows)
            self._registered_in = self._db.session
        if self._db.run(f"DELETE FROM replicas WHERE NOT {self._is_running}") or is_stale:
            self._settle_links()
        # The oldest leads. Should two believe so for a moment, they only do some work twice.
        return bool(self._db.value("SELECT id FROM replicas ORDER BY since LIMIT 1") == self._id)

    def leave(self) -> None:
        self._db.run("DELETE FROM replicas WHERE id = ?", (self._id,))
        self._settle_links()

    def _settle_links(self) -> None:
        self._db.run("DELETE FROM connections WHERE replica NOT IN (SELECT id FROM replicas)")
        self._db.run(
            "UPDATE links SET connected = NOT connected"
            " WHERE connected != (peer IN (SELECT peer FROM connections))"
        )
        self._reroute()

    def note_connection(self, peer: bytes, takes_parcels: bool | None) -> bool:
        """None says that it is not connected here. Returns whether it is connected anywhere."""
        self._db.run("DELETE FROM connections WHERE (peer, replica) = (?, ?)", (peer, self._id))
        if takes_parcels is not None:
            self._db.run(
                "INSERT INTO connections VALUES (?, ?, ?)", (peer, self._id, takes_parcels)
            )
        self._reroute()
        return takes_parcels is not None or self.takes_parcels(peer) is not None

    def takes_parcels(self, peer: bytes) -> bool | None:
        """At any other replica. None if it is connected to none of them."""
        sql = "SELECT bool_or(takes_parcels) FROM connections WHERE peer = ? AND replica != ?"
        found: bool | None = self._db.value(sql, (peer, self._id))
        return found

    def _reroute(self) -> None:
        """A parcel that another replica holds back may now have its best hop there."""
        if self._db.has_rows("custody"):
            self._settings.touch("custody")
