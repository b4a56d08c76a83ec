"""The receiving half of sync (spec/sync.md): wants, and acknowledgements after a commit."""

from collections.abc import Iterator, Sequence
from itertools import islice

from sayso_router.errors import LinkFailure
from sayso_router.link.ports import StoreView
from sayso_router.link.tally import Tally
from sayso_router.wire import frames
from sayso_router.wire.emission import Item, Outcome, Parcel
from sayso_router.wire.frames import Frame, frame

_FIRST_ASK_MS = 1000
_MAX_ASK_MS = 60_000


class Receiver:
    """Gathers `send` frames that arrive together, so that they share one commit."""

    def __init__(self, store: StoreView, tally: Tally | None) -> None:
        self._tally = tally
        self._store = store
        self._offer_count = self._transfer_count = 0
        self._gathered: list[Frame] = []
        self._items: list[Item] = []
        self._parcels: list[Parcel] = []
        self._asked: set[bytes] = set()
        self._ask_interval = _FIRST_ASK_MS
        self.ask_at: int | None = None
        self.busy_until = 0

    @property
    def idle(self) -> bool:
        return not (self._gathered or self._asked)

    @property
    def wants_nothing(self) -> bool:
        return self.idle and self.ask_at is None

    @property
    def has_gathered(self) -> bool:
        return bool(self._gathered)

    def can_gather(self, incoming: Frame) -> bool:
        """Whether this frame can share the commit of those gathered so far."""
        return not self._gathered or (
            incoming["type"] == self._gathered[-1]["type"] == "send"
            and len(self._items) + len(incoming["items"]) <= frames.MAX_ENTRIES
            and len(self._gathered) < frames.MAX_ENTRIES
        )

    def subscribe(self) -> Frame:
        areas, cursor = self._store.subscription()
        return frame("subscribe", areas=list(areas), cursor=cursor)

    def offer(self, offer: Frame) -> Frame:
        """Answers an offer with a `want` for what this node lacks (SYNC-6)."""
        self._offer_count += 1
        if offer["number"] != self._offer_count:
            raise LinkFailure("unexpected-frame", f"offer {self._offer_count} should be next")
        return frame("want", offer=offer["number"], ids=self._store.lacking(offer["ids"]))

    def gather(self, incoming: Frame, now: int) -> None:
        """Takes a `send` or a `carry`."""
        self._transfer_count += 1
        if incoming["number"] != self._transfer_count:
            raise LinkFailure("unexpected-frame", f"number {self._transfer_count} should be next")
        if incoming["type"] == "carry":
            self._parcels = [
                Parcel(Item(envelope, body), *rest) for envelope, body, *rest in incoming["parcels"]
            ]
            items = [parcel.item for parcel in self._parcels]
        else:
            items = [Item(*row) for row in incoming["items"]]
        self._gathered.append(incoming)
        self._items += items
        self.busy_until = now + self._store.delay(items)

    def commit(self, following: Sequence[Frame]) -> Iterator[Frame]:
        """Stores what was gathered, and only then answers it (SYNC-11, SYNC-12).

        The signatures of the `following` `send` frames are checked meanwhile.
        """
        gathered, items = self._gathered, self._items
        self._gathered, self._items = [], []
        if following and gathered[0]["type"] == "send":
            self._store.expect([*items, *(Item(*row) for it in following for row in it["items"])])
        if gathered[0]["type"] == "carry":
            outcomes, field = self._store.take_parcels(self._parcels), "parcels"
        else:
            gone = [each for send in gathered for each in send.get("gone", ())]
            cursors = [send["cursor"] for send in gathered if "cursor" in send]
            outcomes = self._store.admit(items, gone, cursors[-1] if cursors else None)
            field = "items"
            self._note_answers(items, gone, outcomes)
        if self._tally:
            self._tally.add((item.id for item in items), outcomes)
        remaining = iter(outcomes)
        for each in gathered:
            yield frames.ack(each["number"], list(islice(remaining, len(each[field]))))

    def ask(self, now: int) -> Iterator[Frame]:
        """Asks again for missing bodies and postponed items, backing off (ERA-8, SYNC-22)."""
        if self._asked or (self.ask_at is not None and now < self.ask_at):
            return
        ids = self._store.wanted_again()
        if not ids:
            self.ask_at, self._ask_interval = None, _FIRST_ASK_MS
            return
        self._asked = set(ids)
        if self._store.has_unasked():
            self.ask_at = now
        else:
            self.ask_at = now + self._ask_interval
            self._ask_interval = min(2 * self._ask_interval, _MAX_ASK_MS)
        yield frame("want", ids=ids)

    def _note_answers(self, items: list[Item], gone: list[bytes], outcomes: list[Outcome]) -> None:
        if not self._asked:
            return
        answered = [
            each for item, each in zip(items, outcomes, strict=True) if item.id in self._asked
        ]
        self._asked.difference_update(gone, (item.id for item in items))
        if answered and all(each.status == "stored" for each in answered):
            self.ask_at, self._ask_interval = None, _FIRST_ASK_MS
