"""The sending half of sync (spec/sync.md): offers, pushes, answers to wants, and parcels."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from sayso_router.errors import LinkFailure
from sayso_router.link.ports import JournalPage, StoreView
from sayso_router.link.tally import Tally
from sayso_router.wire import frames
from sayso_router.wire.emission import MAX_BYTES, Item, Outcome, Parcel
from sayso_router.wire.frames import Frame, frame

_WINDOW = 8  # SYNC-23
_MAX_WAITING = 64
_MAX_PUSH = 64
_FETCH_BATCH = 128
# Leaves room for each item's CBOR headers, a full `gone` list and the cursor.
_MOST_ITEM_BYTES = frames.MAX_BYTES - 64 * 1024
# A peer may say nothing until it has a whole frame, and a lost connection keeps only whole frames.
# So frames start small. One that is acknowledged quickly allows for others some times its size.
_QUICK_MS, _GROWTH = 10_000, 4
_LEAST_ITEM_BYTES = MAX_BYTES  # Any one item fits.
# Each new cursor costs the peer a commit. With no items to send, it waits for this many rows.
_CURSOR_LAG = 1024
_PAGES_PER_STEP = 16
_STALL_MS = 30_000


class _PendingSend(NamedTuple):
    """Ids that we still have to send, and their page, unless they were wanted with no offer."""

    ids: deque[bytes]
    page: JournalPage | None


class _SentFrame(NamedTuple):
    """A `send` or `carry` that awaits its `ack`."""

    number: int
    time: int
    ids: Sequence[bytes]
    item_bytes: int
    page: JournalPage | None = None
    ends_page: bool = False
    parcels: Sequence[Parcel] = ()


class Sender:
    def __init__(self, store: StoreView, position: int, *, mail: bool, tally: Tally | None) -> None:
        self._tally = tally
        self._store = store
        self._mail = mail
        self._scanned = self._cursor_at = position
        self._last_page: JournalPage | None = None
        self._caught_up = False
        self._offers: deque[tuple[int, JournalPage]] = deque()
        self._pending: deque[_PendingSend] = deque()
        self._unacknowledged: deque[_SentFrame] = deque()
        # For each `sync` still to be answered: its token, and the journal's tip when it came.
        self._sync_requests: deque[tuple[int, int]] = deque()
        self._offer_count = self._transfer_count = 0
        self._item_bytes = _LEAST_ITEM_BYTES
        self._flushing = False
        self._awaited = self._awaited_since = 0
        self.has_more = False

    @property
    def idle(self) -> bool:
        """Whether the peer has acknowledged all that there was at the last `frames`."""
        return not (self.has_more or self._offers or self._pending or self._unacknowledged)

    @property
    def settled_position(self) -> int | None:
        """How far it has read, if it has nothing left to do but to wait for `ack`s of items."""
        is_busy = self.has_more or self._offers or self._pending or self._sync_requests
        if is_busy or not self._caught_up or any(each.parcels for each in self._unacknowledged):
            return None
        return self._scanned

    def is_stalled(self, now: int) -> bool:
        """Whether the oldest frame in flight has been waiting too long for its `ack`."""
        oldest = self._unacknowledged[0].number if self._unacknowledged else 0
        if oldest != self._awaited or now < self._awaited_since:
            self._awaited, self._awaited_since = oldest, now
        return bool(oldest) and now >= self._awaited_since + _STALL_MS

    def flush(self) -> None:
        """From now on moves the peer's cursor at once, as the connection is about to end."""
        self._flushing = True

    def want(self, want: Frame) -> None:
        page = None
        if "offer" in want:
            if not self._offers or self._offers[0][0] != want["offer"]:
                raise LinkFailure("unexpected-frame", "a `want` answers no offer that is next")
            page = self._offers.popleft()[1]
        if len(self._pending) >= _MAX_WAITING + _WINDOW:
            raise LinkFailure("flooding", "too many `want` frames are waiting")
        self._pending.append(_PendingSend(deque(dict.fromkeys(want["ids"])), page))

    def ack(self, ack: Frame, now: int) -> None:
        if not self._unacknowledged or self._unacknowledged[0].number != ack["number"]:
            raise LinkFailure("unexpected-frame", "an `ack` answers no frame that is next")
        sent = self._unacknowledged.popleft()
        if len(ack["results"]) != len(sent.ids):
            raise LinkFailure("bad-frame", "an `ack` has the wrong count of results")
        grown = min(max(self._item_bytes, _GROWTH * sent.item_bytes), _MOST_ITEM_BYTES)
        self._item_bytes = grown if now - sent.time < _QUICK_MS else _LEAST_ITEM_BYTES
        outcomes = [Outcome(*result) for result in ack["results"]]
        if self._tally:
            self._tally.add(sent.ids, outcomes)
        if sent.parcels:
            self._store.parcels_answered(sent.parcels, outcomes)
        else:
            position = sent.page.end if sent.page and sent.ends_page else 0
            self._store.acknowledged(sent.ids, outcomes, position)

    def note_if_idle(self) -> None:
        """Rows that are not due to the peer get no `ack`, and an `ack` can be lost."""
        if self.idle and self._caught_up:
            self._store.caught_up(self._scanned)

    def sync(self, sync: Frame) -> None:
        if len(self._sync_requests) >= _MAX_WAITING:
            raise LinkFailure("flooding", "too many `sync` frames are waiting")
        self._sync_requests.append((sync["token"], self._store.tip()))

    def frames(self, room: int, now: int) -> Iterator[Frame]:
        """The frames to send now. It stops adding items once about `room` bytes are out."""
        yield from self._scan()
        while self._mail and room > 0 and len(self._unacknowledged) < _WINDOW:
            in_flight = {each for sent in self._unacknowledged if sent.parcels for each in sent.ids}
            if not (parcels := self._store.ready_parcels(in_flight)):
                break
            yield self._carry(parcels, now)
            room -= self._unacknowledged[-1].item_bytes
        while self._pending and room > 0 and len(self._unacknowledged) < _WINDOW:
            yield self._send(now)
            room -= self._unacknowledged[-1].item_bytes
        self.has_more |= room <= 0
        while self._sync_requests and room > 0 and self._is_settled(self._sync_requests[0][1]):
            yield frame("synced", token=self._sync_requests.popleft()[0])

    def _scan(self) -> Iterator[Frame]:
        """Reads on in the journal, and offers or pushes what is due (SYNC-2, SYNC-3)."""
        self.has_more = False
        for _ in range(_PAGES_PER_STEP):
            if len(self._offers) + len(self._pending) >= _WINDOW:
                return
            page = self._store.due(self._scanned)
            if page is None:
                self._caught_up = True
                # The row that a `sync` waits for may have expired and been forgotten.
                self._sync_requests = deque(
                    (t, min(at, self._scanned)) for t, at in self._sync_requests
                )
                self._move_cursor()
                return
            self._scanned, self._last_page = page.end, page
            if not page.ids:
                continue
            self._cursor_at = page.end
            # A push must not overtake an open offer, or its cursor would be untrue (SYNC-16).
            if self._caught_up and not self._offers and len(page.ids) <= _MAX_PUSH:
                self._pending.append(_PendingSend(deque(page.ids), page))
            else:
                self._offer_count += 1
                self._offers.append((self._offer_count, page))
                yield frame("offer", number=self._offer_count, ids=page.ids)
        self.has_more = True

    def _move_cursor(self) -> None:
        lag = self._scanned - self._cursor_at
        wanted = lag >= _CURSOR_LAG or (lag > 0 and (self._flushing or bool(self._sync_requests)))
        if wanted and not self._offers:
            self._pending.append(_PendingSend(deque(), self._last_page))
            self._cursor_at = self._scanned

    def _send(self, now: int) -> Frame:
        """The next `send`, with as many of the oldest wanted ids as fit (SYNC-7, SYNC-8)."""
        ids, page = self._pending[0]
        items: list[Item] = []
        found: list[bytes] = []
        gone: list[bytes] = []
        size, is_full = 0, False
        while ids and not is_full:
            for item in self._store.fetch([ids[at] for at in range(min(_FETCH_BATCH, len(ids)))]):
                if item is None:
                    gone.append(ids.popleft())
                elif is_full := size + item.size > self._item_bytes:
                    break
                else:
                    size += item.size
                    items.append(item)
                    found.append(ids.popleft())
        if not ids:
            self._pending.popleft()
        self._transfer_count += 1
        self._unacknowledged.append(
            _SentFrame(self._transfer_count, now, found, size, page, ends_page=not ids)
        )
        cursor = page.cursor if page and not ids else None
        return frame(
            "send", number=self._transfer_count, items=items, gone=gone or None, cursor=cursor
        )

    def _carry(self, parcels: Sequence[Parcel], now: int) -> Frame:
        """The next `carry`, with as many of the parcels as fit."""
        totals = accumulate(parcel.item.size for parcel in parcels)
        fitting = [total for total in totals if total <= self._item_bytes]
        parcels = parcels[: len(fitting)]
        ids = [parcel.item.id for parcel in parcels]
        self._transfer_count += 1
        self._unacknowledged.append(
            _SentFrame(self._transfer_count, now, ids, fitting[-1], parcels=parcels)
        )
        rows = [[*parcel.item, parcel.hops, parcel.attempt] for parcel in parcels]
        return frame("carry", number=self._transfer_count, parcels=rows)

    def _is_settled(self, position: int) -> bool:
        """Whether all up to the position is acknowledged. Later pages do not count (SYNC-26)."""
        pages = [
            *(page for _, page in self._offers),
            *(pending.page for pending in self._pending),
            *(sent.page for sent in self._unacknowledged),
        ]
        return (
            self._scanned >= position
            and len(self._unacknowledged) < _WINDOW
            and all(page and page.start >= position for page in pages)
        )
