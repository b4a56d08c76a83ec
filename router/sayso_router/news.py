"""What is new in the store, read once for all the links of a server.

A link that is up to date takes its next rows from here, and asks the store nothing. It may do so
only while the `era` lasts in which it last checked the store itself. Rows and era come from one
snapshot, so no row that was stored after a revocation, or after a link was narrowed, can pass them.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from sayso_router.mailer import Mailer
from sayso_router.router import Router
from sayso_router.store.sync import ItemRow, PlaceRow, StoreState

# With more new rows than this, each link reads them for itself, as it does in a long sync.
_MOST_ROWS = 64
# A link sleeps through rows that it may not read, so they are kept. At this many, all links wake.
_KEPT_ROWS = 128

Positions = dict[tuple[bytes, tuple[str, ...]], int]


class Recent(NamedTuple):
    """All the rows after the position `start`, and the peers that a parcel may be waiting for.

    Only those peers, and the links that read one of `new_areas`, have to wake. None wakes all.
    """

    state: StoreState
    session: int
    era: int
    start: int
    rows: Sequence[PlaceRow]
    items: Mapping[bytes, ItemRow]
    hops: frozenset[bytes]
    new_areas: frozenset[str] | None


class News:
    def __init__(self, router: Router, mailer: Mailer) -> None:
        self._router = router
        self._mailer = mailer
        self._era = 0
        self.recent: Recent | None = None
        # What peers have acknowledged, by peer and read patterns, until one commit saves it all.
        self._positions: Positions = {}
        self.on_position: Callable[[], None] = lambda: None

    def refresh(self) -> Recent:
        """Reads the store again. The result is the same object if nothing has changed for links.

        Most commits only note an acknowledgement or a connection. If each woke every link, a hub's
        work would grow with the square of its links.
        """
        db, before = self._router.db, self.recent
        with db.reading():
            session, state = db.session, self._router.sync_queries.state()
            if before and before.session != session:
                before = None
            if before and before.state == state:
                return before
            if before and db.is_shared and not self._router.journal.has(before.state.tip):
                db.end_session()  # It was restored while it ran.
            self.recent = self._read(before, state, session)
        return self.recent

    def _read(self, before: Recent | None, state: StoreState, session: int) -> Recent:
        queries, old = self._router.sync_queries, before.state if before else None
        new: Sequence[PlaceRow] = ()
        items: dict[bytes, ItemRow] = {}
        is_plain = old is not None and old.rules == state.rules
        if old and is_plain and old.tip != state.tip:
            is_plain = 0 < state.tip.pos - old.tip.pos <= _MOST_ROWS
            if is_plain:
                new = queries.rows_after(old.tip.pos, _MOST_ROWS)
                items = {each[0]: each for each in queries.items_for(row[1] for row in new)}
                # A link has to ask its peer for a body that is missing.
                is_plain = all(body is not None for *_, body in items.values())
        self._era += not is_plain
        has_same_hops = before and is_plain and before.state.custody == state.custody
        hops = before.hops if before and has_same_hops else self._mailer.possible_hops()
        if not (before and is_plain):
            return Recent(state, session, self._era, state.tip.pos, (), {}, hops, None)
        start, rows = before.state.tip.pos, new
        if len(before.rows) < _KEPT_ROWS:
            start, rows, items = before.start, [*before.rows, *new], {**before.items, **items}
        areas = frozenset(row[2] for row in new if row[2]) if len(rows) < _KEPT_ROWS else None
        return Recent(state, session, self._era, start, rows, items, hops, areas)

    def note_position(self, peer: bytes, read: tuple[str, ...], position: int) -> None:
        self._positions[peer, read] = position
        self.on_position()

    def take_positions(self) -> Positions:
        taken, self._positions = self._positions, {}
        return taken
