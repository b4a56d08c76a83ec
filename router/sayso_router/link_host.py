"""Implements `link/ports.py` on the router: who may connect, and what each peer may exchange."""

from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from hashlib import sha256

from sayso_router.errors import LinkFailure, Refusal, StoreError
from sayso_router.link.ports import JournalPage, Peer
from sayso_router.mailer import Mailer
from sayso_router.news import News, Recent
from sayso_router.router import Router
from sayso_router.store.journal import Point
from sayso_router.store.links import Areas, Link, put_off_by
from sayso_router.verifier import Verifier
from sayso_router.wire import cbor, frames, names
from sayso_router.wire.emission import MAX_BYTES, Emission, Item, Outcome, Parcel, is_expired
from sayso_router.wire.keys import NodeSigner
from sayso_router.wire.tickets import Ticket

_MAX_POSTPONED = 10_000
# How much of the hash of a peer and its areas goes into a cursor.
_SCOPE_BYTES = 12
_NO_LINK = Link(b"", Areas((), ()), (), None, 0, 0, False, None, None)


class LinkHost:
    """The node, as handshakes see it. To pair as the joiner, give the ticket and our areas.

    With no areas, the ticket is only shown, and the caller then makes the link, for a group.
    """

    extensions: Sequence[str] = ("mail",)

    def __init__(
        self,
        router: Router,
        mailer: Mailer,
        joining: tuple[Ticket, Areas | None] | None = None,
        news: News | None = None,
    ) -> None:
        self._news = news
        self._router = router
        self._mailer = mailer
        self._joining = joining

    def name(self) -> str:
        return str(self._router.settings.get("name"))

    def signer(self) -> NodeSigner:
        return self._router.keyring.signer()

    def nonce(self) -> bytes:
        return self._router.random(32)

    def is_revoked(self, node: bytes, key: bytes) -> bool:
        return bool(self._router.revocations.number(node, key))

    def open(self, peer: Peer) -> "LinkStoreView":
        if peer.node == self._router.node:
            raise LinkFailure("not-linked", "a node cannot link to itself")
        if peer.ticket or self._joining:
            self._pair(peer)
        link = self._router.links.get(peer.node)
        if link is None and self._joining:
            return _UnlinkedView(self._router, self._mailer, peer, _NO_LINK)
        if link is None:
            raise LinkFailure("not-linked", "there is no link between these nodes")
        return LinkStoreView(self._router, self._mailer, peer, link, self._news)

    def _pair(self, peer: Peer) -> None:
        router = self._router
        with router.db.writing():
            if self._joining:
                ticket, areas = self._joining
                if areas:
                    router.links.put(peer.node, areas, router.now())
                    router.links.set_endpoints(peer.node, ticket.endpoints)
                    router.links.set_uplink(router.links.uplink() or peer.node)
            elif peer.ticket and not (
                router.db.has_groups and router.groups.redeem(peer.ticket, peer.node)
            ):
                router.links.redeem(peer.ticket, peer.node, router.now())
            if peer.name:
                router.directory.suggest_nickname(peer.node, peer.name)
            router.refresh_card()


class LinkStoreView:
    """One connection's view. The link's patterns are fixed for as long as it lasts (LINK-23)."""

    def __init__(
        self, router: Router, mailer: Mailer, peer: Peer, link: Link, news: News | None = None
    ) -> None:
        self._session = router.db.session
        self._router = router
        self._mailer = mailer
        self._db = router.db
        self._queries = router.sync_queries
        self._peer = peer.node
        self._key = peer.key
        self._link = link
        self._read, self._write = link.areas
        self._subscribed: tuple[str, ...] = ()
        self._scope = b""
        # The journal positions of what this connection received, until `due` has passed them.
        self._received_ranges: deque[range] = deque()
        # Set once too many items were refused for now to remember them all. See `_postpone`.
        self._cursor_held = False
        self._peer_has_put_off = False
        self._missing_after = 0
        self._has_unasked = True
        self._mended = router.settings.get("mended")
        self._verifier = Verifier()
        # The removals that a leaver may read, though it may no longer read their area (GRP-30).
        has_groups = router.db.has_groups
        self._farewells = router.groups.links.farewells(peer.node) if has_groups else set()
        # A leaver counts as told once its position passes its removals, so that stops short of any
        # that it has not subscribed to.
        self._furthest_position = cbor.MAX_INTEGER

        self._news = news
        # The era in which the store itself was last checked, and the news that serves this step.
        self._era: int | None = None
        self._recent: Recent | None = None
        self._may_have_put_off = True
        self._noted_in_news = 0

    def use_news(self, position: int | None) -> bool:
        recent = self._news.recent if self._news and position is not None else None
        is_enough = (
            recent is not None
            and (recent.era, recent.session) == (self._era, self._db.session)
            and recent.start <= (position or 0)
            and self._peer not in recent.hops
            and not self._may_have_put_off
        )
        self._recent = recent if is_enough else None
        return is_enough

    def may_be_due(self, areas: Iterable[str]) -> bool:
        return bool(self._farewells) or any(
            names.carries(self._read, each) and names.carries(self._subscribed, each)
            for each in areas
        )

    def snapshot(self) -> AbstractContextManager[None]:
        return nullcontext() if self._recent else self._reading_store()

    @contextmanager
    def _reading_store(self) -> Iterator[None]:
        recent = self._news.recent if self._news else None  # First, so that it is not the newer.
        with self._db.reading():
            yield
            if recent and self._may_have_put_off:
                listed = self._router.links.postponed(put_off_by(self._peer), 1)
                self._may_have_put_off = bool(listed)
        self._era = recent.era if recent else None

    def check(self) -> None:
        if self._recent:
            return
        self._check_link()
        # The database may have gone back, and a cursor is checked only as a connection starts.
        if self._db.session != self._session:
            raise StoreError("database-down", f"the connection to {self._db.name} was lost")
        if self._router.revocations.number(self._peer, self._key):  # REV-8
            raise LinkFailure("revoked", "the signing key has been revoked")
        # This connection's next cursor would cover whatever the store has lost (SYNC-21).
        if self._router.settings.get("mended") != self._mended:
            raise LinkFailure("link-changed", "the store has been mended")

    def _check_link(self) -> None:
        link = self._router.links.get(self._peer)
        if link is None:
            raise LinkFailure("not-linked", "the link has been removed")
        if link.areas != self._link.areas:
            raise LinkFailure("link-changed", "the link's areas have changed")
        self._link = link

    def subscription(self) -> tuple[Sequence[str], bytes | None]:
        with self._db.reading():
            return self._write, self._router.links.cursor(self._peer)

    def resume(self, areas: Sequence[str], cursor: bytes | None) -> int:
        """A cursor counts only for the same peer, areas and journal (SYNC-18 to SYNC-20)."""
        self._subscribed = tuple(sorted(set(areas)))
        if self._db.has_groups:
            self._router.groups.note_subscription(self._peer, self._subscribed)
        for removal in self._router.journal.entries_for(list(self._farewells)):
            if not names.carries(self._subscribed, removal.area or ""):
                self._furthest_position = min(self._furthest_position, removal.pos - 1)
        scope = cbor.encode([self._peer, self._read, self._subscribed])
        self._scope = sha256(scope).digest()[:_SCOPE_BYTES]
        point = Point.read(cursor or b"")
        return point.pos if cursor == self._cursor(point) and self._router.journal.has(point) else 0

    def _cursor(self, point: Point) -> bytes:
        return bytes(point) + self._scope

    def tip(self) -> int:
        """The last row that is still in the journal, which is as far as `due` can get."""
        return self._recent.state.tip.pos if self._recent else self._queries.last_position()

    def due(self, after: int) -> JournalPage | None:
        now = self._router.now()
        if self._recent:
            rows = [row for row in self._recent.rows if row[0] > after]
        else:
            with self._db.reading():
                if rows := self._queries.rows_after(after, frames.MAX_ENTRIES):
                    self._check_link()
        if not rows:
            return None
        ids = [
            emission_id
            for pos, emission_id, area, expires, via, _ in rows
            if area
            and (self._may_read(area, expires, now) or emission_id in self._farewells)
            and names.carries(self._subscribed, area)
            and not (via == self._peer and self._came_by_this_connection(pos))
        ]
        end = Point(rows[-1][0], rows[-1][-1])
        return JournalPage(after, end.pos, ids, self._cursor(end))

    def _came_by_this_connection(self, pos: int) -> bool:
        """Only such rows may be left out of an offer (SYNC-3).

        Another connection under the peer's id may have used a stolen key.
        """
        while self._received_ranges and self._received_ranges[0].stop <= pos:
            self._received_ranges.popleft()
        return bool(self._received_ranges) and pos in self._received_ranges[0]

    def _may_read(self, area: str | None, expires: int | None, now: int) -> bool:
        """Every id that is offered and every item that is sent is checked here (SYNC-4, EM-24)."""
        return area is not None and names.carries(self._read, area) and not is_expired(expires, now)

    def fetch(self, ids: Sequence[bytes]) -> list[Item | None]:
        now = self._router.now()
        if self._recent:
            rows = [self._recent.items[each] for each in ids]
        else:
            with self._db.reading():
                self._check_link()
                rows = self._queries.items_for(ids)
        found = {
            emission_id: item
            for emission_id, area, expires, envelope, body in rows
            # A damaged row that fits no frame would hold up all that follows it.
            if (item := Item(envelope, body)).size <= MAX_BYTES
            and (self._may_read(area, expires, now) or emission_id in self._farewells)
        }
        return [found.get(each) for each in ids]

    def acknowledged(
        self, ids: Sequence[bytes], outcomes: Sequence[Outcome], position: int
    ) -> None:
        position = min(position, self._furthest_position)
        if self._recent:
            self._note_in_news(position)
            return
        links, key = self._router.links, put_off_by(self._peer)
        put_off = [each for each, outcome in zip(ids, outcomes, strict=True) if outcome.temporary]
        self._peer_has_put_off |= bool(put_off)
        self._may_have_put_off |= bool(put_off)
        if position or ids:
            with self._db.writing(durable=False):
                links.note_acknowledged(self._peer, self._read, position)
                if links.postponed(key, 1):
                    links.drop_postponed(key, ids)
                if put_off:
                    links.postpone(key, put_off[: _MAX_POSTPONED - links.count_postponed(key)])

    def _note_in_news(self, position: int) -> None:
        if self._news and position > self._noted_in_news and position > self._link.acknowledged:
            self._noted_in_news = position
            self._news.note_position(self._peer, self._read, position)

    def caught_up(self, position: int) -> None:
        position = min(position, self._furthest_position)
        if self._recent:
            self._note_in_news(position)
            return
        links, key = self._router.links, put_off_by(self._peer)
        settled = [] if self._peer_has_put_off else links.postponed(key, _MAX_POSTPONED)
        if settled or position > self._link.acknowledged:
            # Only a report depends on this, so a full disk need not end the connection.
            with suppress(StoreError), self._db.writing(durable=False):
                links.note_acknowledged(self._peer, self._read, position)
                links.drop_postponed(key, settled)

    def lacking(self, ids: Sequence[bytes]) -> list[bytes]:
        held = self._router.journal.held(ids)
        lacking = [each for each in dict.fromkeys(ids) if held.get(each, True)]
        self._verifier.announce(len(lacking))
        return lacking

    def wanted_again(self) -> list[bytes]:
        if self._recent:
            return []
        with self._db.reading():
            postponed = self._router.links.postponed(self._peer, frames.MAX_ENTRIES // 2)
            if self._cursor_held and not postponed:
                raise LinkFailure(
                    "link-changed", "what was refused for a while can be offered again"
                )
            return postponed + self._missing(frames.MAX_ENTRIES - len(postponed))

    def _missing(self, limit: int) -> list[bytes]:
        """The ids of missing bodies (ERA-8). Each call moves on, as a peer may lack the first."""
        now = self._router.now()
        missing = sorted(
            (pos <= self._missing_after, pos, emission_id)
            for pos, emission_id, area, expires in self._queries.missing_bodies()
            if area and self._may_read(area, expires, now) and names.carries(self._write, area)
        )
        batch, rest = missing[:limit], missing[limit:]
        self._has_unasked &= bool(rest) and not rest[0][0]
        self._missing_after = batch[-1][1] if batch else 0
        return [emission_id for _, _, emission_id in batch]

    def has_unasked(self) -> bool:
        return self._has_unasked

    def delay(self, items: Sequence[Item]) -> int:
        limits = self._router.limits()
        limits = limits._replace(link_per_second=self._link.rate or limits.link_per_second)
        return self._router.quotas.delay(self._peer, items, limits, self._router.now())

    def expect(self, items: Sequence[Item]) -> None:
        self._verifier.expect(items)

    def admit(
        self, items: Sequence[Item], gone: Sequence[bytes], cursor: bytes | None
    ) -> list[Outcome]:
        router, links = self._router, self._router.links
        checked = self._verifier.verify(items)  # Slow, so outside the transaction.
        self._verifier.announce(-len(gone))
        within_quota = router.quota_check(self._peer)
        with self._db.writing():
            self.check()
            start = router.journal.tip().pos + 1
            outcomes = router.admit(checked, self._peer, self._may_write, within_quota)
            added = range(start, router.journal.tip().pos + 1)
            self._postpone(items, outcomes, gone)
            if cursor and not self._cursor_held:
                links.keep_cursor(self._peer, cursor)
        if added:
            self._received_ranges.append(added)
        return outcomes

    def _may_write(self, emission: Emission) -> None:
        if emission.area is None:  # SYNC-14
            raise Refusal("wrong-lane", "an addressed emission travels in `carry`")
        if not names.carries(self._write, emission.area):  # SYNC-13
            raise Refusal("forbidden-area", f"this link may not write {emission.area}")

    def _postpone(
        self, items: Sequence[Item], outcomes: list[Outcome], gone: Sequence[bytes]
    ) -> None:
        """Remembers the items that were refused for now, to ask for them again (SYNC-22).

        If there are too many, the cursor stops advancing, so the next connection is offered them.
        """
        links = self._router.links
        temporary = [item.id for item, each in zip(items, outcomes, strict=True) if each.temporary]
        if links.postponed(self._peer, 1):
            forbidden = [
                item.id
                for item, each in zip(items, outcomes, strict=True)
                if each.code == "forbidden-area"
            ]
            if links.drop_postponed(self._peer, [*gone, *forbidden]):
                # The areas have narrowed. Should they widen again, the old cursor would skip these.
                links.keep_cursor(self._peer, None)
            links.drop_postponed(self._peer, [item.id for item in items])
        if temporary:
            room = max(0, _MAX_POSTPONED - links.count_postponed(self._peer))
            links.postpone(self._peer, temporary[:room])
            self._cursor_held |= len(temporary) > room

    def ready_parcels(self, in_flight: Container[bytes]) -> list[Parcel]:
        return [] if self._recent else self._mailer.ready(self._peer, in_flight)

    def note_takes_parcels(self, takes_parcels: bool) -> None:
        if takes_parcels:
            self._mailer.not_taking_parcels.discard(self._peer)
        else:
            self._mailer.not_taking_parcels.add(self._peer)

    def next_parcel_time(self, after: int) -> int | None:
        return None if self._recent else self._router.custody.next_due(after)

    def parcels_answered(self, parcels: Sequence[Parcel], outcomes: Sequence[Outcome]) -> None:
        self._mailer.parcels_answered(self._peer, parcels, outcomes)

    def take_parcels(self, parcels: Sequence[Parcel]) -> list[Outcome]:
        self.check()
        return self._mailer.take(parcels, self._peer)


class _UnlinkedView(LinkStoreView):
    """For a connection that only shows a ticket, and ends with its handshake."""

    def _check_link(self) -> None:
        """There is none yet."""
