"""An honest peer's side of sync, on a connection whose handshake is over.

A session reads only while a case waits for something, and answers whatever comes meanwhile. It
keeps what it saw, so cases can ask what the node told it without caring whether that came by
offer or by push, or in how many frames.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

import trio

from ..wire import admission
from ..wire.author import Author, ids
from ..wire.cbor import Malformed, Map
from ..wire.emission import Emission, Parcel
from ..wire.frames import WINDOW, frame
from .checks import Failure, expect, expect_among
from .connection import Connection
from .display import show

STORED = ["stored"]

_SETTLING_ROUNDS = 6
_SETTLING_PAUSE = 0.05


def refused(code: str) -> list[str]:
    return ["refused", code, "refused by the conformance suite"]


class Session:
    def __init__(self, connection: Connection, author: Author) -> None:
        self.author, self.context = author, connection.context
        self._begin(connection)

        # What the node has said.
        self.frames: list[Map] = []
        # Ids that were offered or pushed, in order. A dict is the ordered set.
        self.announced: dict[bytes, None] = {}
        self.items: dict[bytes, Emission] = {}
        self.gone: list[bytes] = []
        self.wanted: list[bytes] = []
        self.parcels: list[Parcel] = []
        # Each cursor, with the ids of all the items that had come by then.
        self.cursors: list[tuple[bytes, set[bytes]]] = []

        # How we answer. A case may change these at any time.
        self.library: dict[bytes, Emission] = {}
        self.lacks: Callable[[bytes], bool] = lambda _: True
        self.outcome = STORED
        self.answers_wants = True
        # Answers of these types are kept back until `release`.
        self.withholding: set[str] = set()
        self.withheld: list[Map] = []

        self._asked_outright: set[bytes] = set()
        self._handed_before_a_kill: set[Parcel] = set()

    def _begin(self, connection: Connection) -> None:
        """Sets up all that lasts only as long as one connection."""
        self.connection = connection
        self.subscription: Map = {}
        self._own_offers, self._own_sends, self._tokens = count(1), count(1), count(1)
        self._counted = {"offer": 0, "send": 0, "want": 0, "ack": 0}
        self._answers: dict[tuple[str, int], Map] = {}

    @property
    def node(self) -> bytes:
        """The id of the node that we play."""
        return self.author.node

    @property
    def revealed(self) -> set[bytes]:
        """Every id that the node has brought up."""
        return {*self.announced, *self.items, *self.wanted}

    async def subscribe(
        self, areas: Sequence[str] = ("*",), cursor: bytes | None = None
    ) -> "Session":
        self._areas = areas
        await self.connection.send("subscribe", areas=areas, cursor=cursor)
        await self.until("`subscribe`", lambda: self.subscription)
        return self

    async def resume(self, connection: Connection) -> None:
        """Goes on from the last cursor, as a real peer does when the node is back from a kill."""
        self.connection.close()
        self._begin(connection)
        # The node may not have read our `ack`s, and then rightly hands these over again.
        self._handed_before_a_kill = set(self.parcels)
        await self.subscribe(self._areas, self.cursors[-1][0] if self.cursors else None)
        await self.sync()

    async def until(self, expected: str, done: Callable[[], object], allowance: float = 0) -> None:
        with self.context.waiting_for(expected, allowance=allowance):
            while not done():
                await self._take(await self.connection.next_frame(expected))

    async def serve(self) -> None:
        """Answers whatever comes, and raises `Closed` when the node ends the connection."""
        while True:
            await self._take(await self.connection.next_frame("any frame"))

    async def idle(self, seconds: float) -> None:
        """Answers whatever comes for so long, and asks nothing."""
        end = trio.current_time() + seconds
        while True:
            # Only the wait is cut short, so that no answer of ours is left half written.
            with trio.move_on_at(end) as waiting:
                received = await self.connection.next_frame("the connection to stay open")
            if waiting.cancelled_caught:
                return
            await self._take(received)

    async def answer(self, frame_type: str, number: int) -> Map:
        """The frame of this type that repeats this number or token."""
        await self.until(f"`{frame_type}` {number}", lambda: self.has_answer(frame_type, number))
        return self._answers[frame_type, number]

    def has_answer(self, frame_type: str, number: int) -> bool:
        return (frame_type, number) in self._answers

    # Requests. Those that end in `_frame` take their number, and leave the sending to the case.

    def send_frame(self, *emissions: Emission, **fields: Any) -> Map:
        items = [emission.item for emission in emissions]
        return frame("send", number=next(self._own_sends), items=items, **fields)

    def offer_frame(self, *emissions: Emission) -> Map:
        self.library |= {emission.id: emission for emission in emissions}
        return frame("offer", number=next(self._own_offers), ids=ids(emissions))

    def carry_frame(self, *emissions: Emission, hops: int = 0, attempt: int = 0) -> Map:
        parcels = [[*emission.item, hops, attempt] for emission in emissions]
        return frame("carry", number=next(self._own_sends), parcels=parcels)

    async def outcomes(self, request: Map) -> list[str]:
        """The `ack` for a frame that has been sent: `stored`, `duplicate` or a code, by item."""
        results = (await self.answer("ack", request["number"]))["results"]
        sent = len(request["items" if request["type"] == "send" else "parcels"])
        if len(results) != sent:
            raise Failure("An `ack`", f"{sent} results", show(results), ("SYNC-11",))
        self.context.refusals.update(result[1] for result in results if len(result) > 1)
        return [result[1] if len(result) > 1 else result[0] for result in results]

    async def exchange(self, request: Map) -> list[str]:
        await self.connection.send_frames(request)
        return await self.outcomes(request)

    async def push(self, *emissions: Emission, **fields: Any) -> list[str]:
        await self.context.killer.before("change")
        return await self.exchange(self.send_frame(*emissions, **fields))

    async def admit(self, emission: Emission) -> str:
        return (await self.push(emission))[0]

    async def store(self, *emissions: Emission, **fields: Any) -> None:
        outcomes = await self.push(*emissions, **fields)
        expect("The outcomes of sound, new items", outcomes, STORED * len(emissions))

    async def carry(self, emission: Emission, *, hops: int = 0, attempt: int = 0) -> str:
        await self.context.killer.before("change")
        return (await self.exchange(self.carry_frame(emission, hops=hops, attempt=attempt)))[0]

    async def offer(self, *emissions: Emission) -> list[bytes]:
        """Offers, sends what is wanted, and returns those ids once they are acknowledged."""
        await self.context.killer.before("change")
        request = self.offer_frame(*emissions)
        await self.connection.send_frames(request)
        want = await self.answer("want", request["number"])
        await self.sync()
        return list(want["ids"])

    async def ask(self, wanted: Iterable[bytes]) -> None:
        wanted = list(wanted)
        self._asked_outright.update(wanted)
        await self.connection.send("want", ids=wanted)

    async def fetch(self, *wanted: bytes) -> list[Emission | None]:
        """Wants the ids outright. Returns each item, or None for one that is gone."""
        await self.context.killer.before("look")
        self.items = {it: item for it, item in self.items.items() if it not in wanted}
        self.gone = []
        await self.ask(wanted)
        await self.until(
            "each of " + show(wanted) + " in `items` or `gone`",
            lambda: all(it in self.items or it in self.gone for it in wanted),
        )
        return [self.items.get(it) for it in wanted]

    async def ping(self) -> None:
        token = next(self._tokens)
        await self.connection.send("ping", token=token)
        await self.answer("pong", token)

    async def start_sync(self) -> int:
        token = next(self._tokens)
        await self.connection.send("sync", token=token)
        return token

    async def sync(self) -> None:
        """The barrier: when this returns, the node has told us all that was due."""
        await self.answer("synced", await self.start_sync())

    async def expect_given(self, *emissions: Emission) -> None:
        """Syncs, and checks that exactly these items have come, among whatever else."""
        await self.context.killer.before("look")
        await self.sync()
        expect_among(f"What {self.connection.party} was sent", self.items, emissions)
        for emission in emissions:
            expect(f"An item sent to {self.connection.party}", self.items[emission.id], emission)

    async def settle(self) -> None:
        """Gives the node time to do wrong, where `sync` cannot serve because we are withholding.

        On a slow machine this may miss a fault, but it cannot fail a sound node.
        """
        for _ in range(_SETTLING_ROUNDS):
            await trio.sleep(_SETTLING_PAUSE)
            await self.ping()

    async def release(self) -> None:
        withheld, self.withheld, self.withholding = self.withheld, [], set()
        await self.connection.send_frames(*withheld)

    async def hang_up(self) -> None:
        await self.connection.hang_up()

    # Answering

    async def _take(self, received: Map) -> None:
        self.frames.append(received)
        match received["type"]:
            case "ping":
                await self.connection.send("pong", token=received["token"])
            case "pong":
                self._answers["pong", received["token"]] = received
            case "subscribe" if not self.subscription:
                self.subscription = received
            case "hello" | "auth" | "welcome":
                raise Failure("After the handshake", "none of it", show(received), ("LINK-7",))
            case other if other == "subscribe" or not self.subscription:
                raise Failure("`subscribe`", "once, and first", show(received), ("SYNC-1",))
            case "offer":
                await self._take_offer(received)
            case "want":
                await self._take_want(received)
            case "send":
                await self._take_send(received)
            case "carry":
                await self._take_carry(received)
            case "ack":
                self._count("ack", received["number"], "SYNC-11")
                self._answers["ack", received["number"]] = received
                self.context.killer.note_confirmed()
            case "sync":
                await self.connection.send("synced", token=received["token"])
            case "synced":
                self._answers["synced", received["token"]] = received

    def _count(self, series: str, number: int, requirement: str) -> None:
        self._counted[series] += 1
        if number != self._counted[series]:
            expected = str(self._counted[series])
            raise Failure(
                f"The number of the next `{series}`", expected, str(number), (requirement,)
            )

    async def _reply(self, answer: Map) -> None:
        if answer["type"] not in self.withholding:
            await self.connection.send_frames(answer)
            return
        self.withheld.append(answer)
        waiting = sum(it["type"] == answer["type"] for it in self.withheld)
        if waiting > WINDOW:
            what = f"Frames that wait for our `{answer['type']}`"
            raise Failure(what, f"at most {WINDOW}", str(waiting), ("SYNC-23",))

    async def _take_offer(self, offer: Map) -> None:
        self._count("offer", offer["number"], "SYNC-2")
        self.announced |= dict.fromkeys(offer["ids"])
        lacking = list(filter(self.lacks, offer["ids"]))
        await self._reply(frame("want", offer=offer["number"], ids=lacking))

    async def _take_want(self, want: Map) -> None:
        if "offer" in want:
            self._count("want", want["offer"], "SYNC-6")
            self._answers["want", want["offer"]] = want
        else:
            self.wanted += want["ids"]
        if want["ids"] and self.answers_wants:
            found = [self.library[it] for it in want["ids"] if it in self.library]
            gone = [it for it in want["ids"] if it not in self.library]
            await self.connection.send_frames(self.send_frame(*found, gone=gone or None))

    async def _take_send(self, send: Map) -> None:
        self._count("send", send["number"], "SYNC-7")
        emissions = [self._read_item(item) for item in send["items"]]
        for emission in emissions:
            if emission.area is None:
                raise Failure("A `send`", "no parcel in it", show(emission), ("MAIL-4", "SYNC-8"))
            if emission.id not in self._asked_outright:
                self.announced[emission.id] = None
            self.items[emission.id] = emission
        self.gone += send.get("gone", [])
        if "cursor" in send:
            self.cursors.append((send["cursor"], set(self.items)))
        await self._acknowledge(send, emissions)

    async def _take_carry(self, carry: Map) -> None:
        if "mail" not in self.connection.extensions:
            raise Failure("Without the extension `mail`", "no `carry`", show(carry), ("VER-5",))
        self._count("send", carry["number"], "MAIL-4")
        parcels = [Parcel(self._read_item(it[:2]), *it[2:]) for it in carry["parcels"]]
        self.parcels += [it for it in parcels if it not in self._handed_before_a_kill]
        await self._acknowledge(carry, [parcel.emission for parcel in parcels])

    async def _acknowledge(self, request: Map, emissions: list[Emission]) -> None:
        results = [self.outcome] * len(emissions)
        await self._reply(frame("ack", number=request["number"], results=results))

    @staticmethod
    def _read_item(item: list[Any]) -> Emission:
        emission = Emission(*item)
        try:
            admission.check_fields(emission)
        except Malformed as fault:
            actual = show(emission) + f": {fault}"
            raise Failure("An item from the node", "a sound envelope", actual) from None
        return emission
