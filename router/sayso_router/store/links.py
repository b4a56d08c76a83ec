"""Links and tickets, and what is remembered about each peer between connections."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

from sayso_router.errors import LinkFailure
from sayso_router.store.db import Database
from sayso_router.store.journal import Journal, Point
from sayso_router.store.queries import ALL_ROWS
from sayso_router.store.settings import Settings
from sayso_router.wire.emission import Outcome
from sayso_router.wire.names import MAX_PATTERNS
from sayso_router.wire.tickets import Endpoint, plain_and_urls

_REFUSALS_KEPT = 200
_EXPIRED_TICKETS_KEPT = _FORMER_POSITIONS_KEPT = 1000
# Replaces a ticket's joiner when its link is removed, so that the joiner cannot use it again.
_SPENT = b""
# The setting with each peer's URLs. Release 1.0 would fail on one in the column `endpoints`.
_URLS = "link_urls"


class Areas(NamedTuple):
    """What the peer may read from us, and write to us."""

    read: tuple[str, ...]
    write: tuple[str, ...]


class Link(NamedTuple):
    peer: bytes
    areas: Areas
    endpoints: tuple[Endpoint, ...]
    rate: int | None
    created: int
    acknowledged: int
    connected: bool
    seen: int | None
    trouble: str | None


class LoggedRefusal(NamedTuple):
    time: int
    via: bytes | None
    code: str
    text: str


_SELECT = (
    "SELECT peer, read, write, endpoints, rate, created, coalesce(pos, 0), connected, seen, trouble"
    f", (SELECT value FROM settings WHERE name = '{_URLS}')"
    " FROM links LEFT JOIN reached USING (peer, read)"
)


def put_off_by(peer: bytes) -> bytes:
    """The key in `postponed` for what a peer has put off. What we put off is under its plain id."""
    return peer + b" put off"


class LinkTable:
    def __init__(self, db: Database, journal: Journal, settings: Settings) -> None:
        self._db = db
        self._journal = journal
        self._settings = settings

    def get(self, peer: bytes) -> Link | None:
        row = self._db.row(f"{_SELECT} WHERE peer = ?", (peer,))
        return _link(row) if row else None

    def all(self) -> list[Link]:
        return [_link(row) for row in self._db.rows(f"{_SELECT} ORDER BY created, peer")]

    def peers(self) -> list[bytes]:
        return self._db.column("SELECT peer FROM links ORDER BY created, peer")

    def groups_of(self, peer: bytes) -> dict[str, bool]:
        """The area of each group that has a part in the link, with whether the link carries it."""
        sql = "SELECT area, farewell IS NULL FROM group_links WHERE peer = ? ORDER BY area"
        return dict(self._db.rows(sql, (peer,))) if self._db.has_groups else {}

    def own_areas(self, peer: bytes) -> Areas | None:
        """What the operator has granted. None if there is no link, or only groups have made it."""
        table = "own_grants" if self.groups_of(peer) else "links"
        row = self._db.row(f"SELECT read, write FROM {table} WHERE peer = ?", (peer,))
        return _areas(*row) if row else None

    def put(self, peer: bytes, own: Areas | None, now: int) -> None:
        """Sets what the operator grants. The link has that and its groups, or ends with neither."""
        groups = self.groups_of(peer)
        if self._db.has_groups:
            self._db.run("DELETE FROM own_grants WHERE peer = ?", (peer,))
        if own and groups:
            self._db.run("INSERT INTO own_grants VALUES (?, ?, ?)", (peer, *map(json.dumps, own)))
        elif not (own or groups):
            self.remove(peer)
            return
        carried = [area for area, is_carried in groups.items() if is_carried]
        areas = (list(dict.fromkeys([*each, *carried]))[:MAX_PATTERNS] for each in own or ((), ()))
        self._db.run(
            "INSERT INTO links (peer, read, write, endpoints, created) VALUES (?, ?, ?, '[]', ?)"
            " ON CONFLICT (peer) DO UPDATE SET read = excluded.read, write = excluded.write",
            (peer, *map(json.dumps, areas), now),
        )
        self._forget_former_positions()
        self._settings.touch("topology")

    def set_endpoints(self, peer: bytes, endpoints: Sequence[Endpoint]) -> None:
        plain, urls = plain_and_urls(endpoints)
        if self._db.run("UPDATE links SET endpoints = ? WHERE peer = ?", (json.dumps(plain), peer)):
            self._set_urls(peer, urls)
        self._settings.touch("topology")

    def _set_urls(self, peer: bytes, urls: list[str]) -> None:
        every = self._settings.get(_URLS, {}) | {peer.hex(): urls}
        self._settings.set(_URLS, {name: each for name, each in every.items() if each} or None)

    def set_rate(self, peer: bytes, rate: int | None) -> None:
        self._db.run("UPDATE links SET rate = ? WHERE peer = ?", (rate, peer))

    def remove(self, peer: bytes) -> None:
        self._db.run("DELETE FROM links WHERE peer = ?", (peer,))
        self._set_urls(peer, [])
        self._db.run("DELETE FROM postponed WHERE peer IN (?, ?)", (peer, put_off_by(peer)))
        self._forget_former_positions()
        self._db.run("UPDATE tickets SET joiner = ? WHERE joiner = ?", (_SPENT, peer))
        if self.uplink() == peer:
            self.set_uplink(None)
        self._settings.touch("topology")

    def _forget_former_positions(self) -> None:
        """Of links that were removed or given other areas, only the latest are remembered."""
        self._db.run(
            "DELETE FROM reached WHERE (peer, read) IN (SELECT peer, read FROM reached"
            " LEFT JOIN links USING (peer, read) WHERE created IS NULL"
            f" ORDER BY pos DESC LIMIT {ALL_ROWS} OFFSET ?)",
            (_FORMER_POSITIONS_KEPT,),
        )

    def listening_at(self) -> str | None:
        """Where the latest server took links: its plain address, or else its WebSocket's URL."""
        found: str | None = self._settings.get("listening") or self._settings.get("websocket")
        return found

    def uplink(self) -> bytes | None:
        return bytes.fromhex(self._settings.get("uplink", "")) or None

    def set_uplink(self, peer: bytes | None) -> None:
        self._settings.set("uplink", peer.hex() if peer else None)
        self._settings.touch("topology")

    def add_ticket(self, secret: bytes, areas: Areas, expires: int) -> None:
        self._db.run(
            "INSERT INTO tickets VALUES (?, ?, ?, ?, NULL)",
            (sha256(secret).digest(), *map(json.dumps, areas), expires),
        )

    def forget_old_tickets(self, now: int) -> None:
        """The latest expired ones stay, so that whoever shows one is told what is wrong with it."""
        self._db.run(
            "DELETE FROM tickets WHERE secret_hash IN (SELECT secret_hash FROM tickets"
            f" WHERE expires < ? ORDER BY expires DESC LIMIT {ALL_ROWS} OFFSET ?)",
            (now, _EXPIRED_TICKETS_KEPT),
        )

    def redeem(self, secret: bytes, joiner: bytes, now: int) -> None:
        """Makes the link that a ticket offers."""
        if areas := self.spend(secret, joiner, now):
            self.put(joiner, areas, now)

    def spend(self, secret: bytes, joiner: bytes, now: int) -> Areas | None:
        """What a ticket offers, or None if its joiner is repeating this (LINK-15 to LINK-18)."""
        secret_hash = sha256(secret).digest()
        row = self._db.row(
            "SELECT read, write, expires, joiner FROM tickets WHERE secret_hash = ?", (secret_hash,)
        )
        if row is None:
            raise LinkFailure("bad-ticket", "this node made no such ticket")
        read, write, expires, used_by = row
        if used_by == joiner:
            return None
        if used_by is not None:
            raise LinkFailure("ticket-used", "the ticket has been used")
        if now > expires:
            raise LinkFailure("ticket-expired", "the ticket has expired")
        self._db.run("UPDATE tickets SET joiner = ? WHERE secret_hash = ?", (joiner, secret_hash))
        return _areas(read, write)

    def cursor(self, peer: bytes) -> bytes | None:
        """SYNC-21: a cursor is void once the emissions that it covers may have been lost."""
        row = self._db.row("SELECT cursor, cursor_anchor FROM links WHERE peer = ?", (peer,))
        return row[0] if row and row[0] and self._journal.has(Point.read(row[1])) else None

    def keep_cursor(self, peer: bytes, cursor: bytes | None) -> None:
        self._db.run(
            "UPDATE links SET cursor = ?, cursor_anchor = ? WHERE peer = ?",
            (cursor, bytes(self._journal.tip()), peer),
        )

    def note_acknowledged(self, peer: bytes, read: Sequence[str], position: int) -> None:
        self.note_positions({(peer, tuple(read)): position})

    def note_positions(self, positions: Mapping[tuple[bytes, tuple[str, ...]], int]) -> None:
        """How far peers have acknowledged, by peer and read patterns. None is moved back."""
        rows = [(peer, json.dumps(read), pos) for (peer, read), pos in positions.items()]
        sql = "SELECT peer, read FROM reached WHERE peer IN (?)"
        known = set(self._db.rows_for(sql, {peer for peer, _ in positions}))
        self._db.run_many(
            "UPDATE reached SET pos = ?3 WHERE peer = ?1 AND read = ?2 AND pos < ?3",
            (row for row in rows if row[:2] in known),
        )
        self._db.run_many(
            "INSERT INTO reached VALUES (?, ?, ?)", (row for row in rows if row[:2] not in known)
        )

    def acknowledged_positions(self) -> list[tuple[bytes, tuple[str, ...], int]]:
        """How far each peer, past or present, has got under each list of read patterns."""
        rows = self._db.rows("SELECT peer, read, pos FROM reached")
        return [(peer, tuple(json.loads(read)), pos) for peer, read, pos in rows]

    def note_state(self, peer: bytes, *, connected: bool, trouble: str | None) -> None:
        """For the server. It skips a repeated failure, as every commit wakes those who watch."""
        self._db.run(
            "UPDATE links SET connected = ?1, trouble = ?2 WHERE peer = ?3"
            " AND (?1 OR connected OR trouble IS NOT ?2)",
            (connected, trouble, peer),
        )

    def note_trouble(self, peer: bytes, trouble: str | None) -> None:
        """For a command such as `sync`. It leaves `connected` alone, which is the server's."""
        self._db.run("UPDATE links SET trouble = ? WHERE peer = ?", (trouble, peer))

    def note_heard(self, times: Mapping[bytes, int]) -> None:
        """When bytes last came from each of these peers."""
        self._db.run_many("UPDATE links SET seen = ?2 WHERE peer = ?1", times.items())

    def note_all_down(self) -> None:
        self._db.run("UPDATE links SET connected = FALSE WHERE connected")

    def postponed(self, peer: bytes, limit: int) -> list[bytes]:
        sql = "SELECT id FROM postponed WHERE peer = ? ORDER BY id LIMIT ?"
        return self._db.column(sql, (peer, limit))

    def count_postponed(self, peer: bytes) -> int:
        return int(self._db.value("SELECT count(*) FROM postponed WHERE peer = ?", (peer,)))

    def postpone(self, peer: bytes, ids: Iterable[bytes]) -> None:
        self._db.run_many("INSERT OR IGNORE INTO postponed VALUES (?, ?)", ((peer, i) for i in ids))

    def drop_postponed(self, peer: bytes, ids: Iterable[bytes]) -> int:
        """Returns how many of the ids were postponed."""
        return sum(
            self._db.run("DELETE FROM postponed WHERE peer = ? AND id = ?", (peer, each))
            for each in ids
        )

    def note_refusals(self, via: bytes | None, outcomes: Iterable[Outcome], now: int) -> None:
        # An old card often arrives again by another path, which is not worth reporting.
        reasons = {(o.code, o.text) for o in outcomes if o.code and o.code != "superseded"}
        if reasons:
            # What is put off comes again and again, and would push out every other refusal.
            self._db.run_many(
                "DELETE FROM refusals WHERE via IS ? AND code = ? AND text = ?",
                ((via, *reason) for reason in reasons if reason[0] == "over-quota"),
            )
            self._db.run_many(
                "INSERT INTO refusals (time, via, code, text) VALUES (?, ?, ?, ?)",
                ((now, via, *reason) for reason in sorted(reasons)),
            )
            self._db.run(
                "DELETE FROM refusals WHERE number <="
                " (SELECT number FROM refusals ORDER BY number DESC LIMIT 1 OFFSET ?)",
                (_REFUSALS_KEPT,),
            )

    def refusals(self) -> list[LoggedRefusal]:
        rows = self._db.rows("SELECT time, via, code, text FROM refusals ORDER BY number DESC")
        return list(map(LoggedRefusal._make, rows))


@lru_cache(maxsize=1024)  # Every step of a connection reads its link again.
def _areas(read: str, write: str) -> Areas:
    return Areas(tuple(json.loads(read)), tuple(json.loads(write)))


@lru_cache(maxsize=4)
def _urls_by_peer(setting: str | None) -> dict[bytes, tuple[Endpoint, ...]]:
    every = json.loads(setting or "{}")
    return {bytes.fromhex(peer): tuple(map(Endpoint.read_url, every[peer])) for peer in every}


def _link(row: Any) -> Link:
    peer, read, write, plain, *rest, urls = row
    endpoints = (*_urls_by_peer(urls).get(peer, ()), *map(Endpoint.read, json.loads(plain)))
    return Link(peer, _areas(read, write), endpoints, *rest)
