"""The node under test, as its operator sees it through the adapter."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from ..model.fold import Belief
from ..model.policy import Entry
from ..wire import admission, shapes
from ..wire.author import AREA, Claim, hex_ids
from ..wire.cbor import Malformed, Map
from ..wire.emission import Emission
from ..wire.names import NODE_LABEL, node_text, read_checked_text, read_ticket
from ..wire.packets import read_packet, write_packet
from ..wire.shapes import NATURAL, array, instance, matching, record
from ..wire.urls import Address, address_of, read_url
from .adapter import Adapter
from .checks import Failure, expect, expect_among, expect_that
from .context import NOTE, Context
from .display import show

EVERYTHING = ("*",)

_TEXT, _HEX_ID = instance(str), matching("[0-9a-f]{64}")


def _list_of(fields: shapes.Fields) -> shapes.Shape:
    return array(record(fields), most=float("inf"))


_BELIEF: shapes.Fields = dict.fromkeys(("area", "subject", "predicate", "status"), _TEXT)
_GROUP: shapes.Fields = dict.fromkeys(("name", "area", "keeper", "state"), _TEXT)
_REPLIES: dict[str, shapes.Fields] = {
    "describe": {"name": _TEXT, "profiles": array(_TEXT)},
    "start": {"node": _TEXT},
    "unpack": {"stored": NATURAL, "duplicate": NATURAL, "refused": array(_TEXT, most=float("inf"))},
    "claim": {"observation": _HEX_ID, "proposal": _HEX_ID},
    "invite": {"ticket": _TEXT},
    "join": {"node": _TEXT},
    "send": {"id": _HEX_ID},
    "inbox": {"messages": _list_of({"id": _HEX_ID, "node": _TEXT, "actor": _TEXT, "text": _TEXT})},
    "outbox": {"messages": _list_of({"id": _HEX_ID, "status": _TEXT})},
    "verdicts": {"verdicts": _list_of({"proposal": _HEX_ID, "verdict": _TEXT, "rule": _TEXT})},
    "beliefs": {
        "beliefs": _list_of(_BELIEF | {"value": instance(object), "dissent": instance(list)}),
        "digest": _HEX_ID,
    },
    "host": {"ticket": _TEXT},
    "found": {"area": _TEXT},
    "invite-member": {"invitation": _TEXT},
    "follow": {"area": _TEXT},
    "groups": {"groups": _list_of(_GROUP | {"members": array(_TEXT)})},
}

# These confirm no change.
_READS = {"describe", "start", "pack", "inbox", "outbox", "verdicts", "beliefs", "groups"}
_STOPS = {"stop", "kill"}


class Node:
    def __init__(
        self, context: Context, adapter: Adapter, folder: Path, name: str = "subject"
    ) -> None:
        self.context, self.name = context, name
        self.id = b""
        self.transit = False
        # More fields for `start`, from the profile `websocket`.
        self.settings: Map = {"websocket": True} if context.websocket else {}
        self.running = False
        self._adapter, self.folder = adapter, folder
        self._home, self._backup = folder / "home", folder / "backup"
        self._home.mkdir(parents=True)
        self._endpoint: Any = None
        self._files = count(1)
        self._unpacked: set[Emission] = set()
        self._party = "operator" if name == "subject" else name

    @property
    def is_idle(self) -> bool:
        """Whether it is running, and the operator waits for no reply."""
        return self.running and not self._adapter.busy

    async def begin(self, op: str, **fields: Any) -> None:
        """Asks without waiting, for an act that the suite has to take part in as a peer."""
        if op in _STOPS:
            self.context.killer.note_stopped()
        else:
            await self.context.killer.before("look" if op in _READS else "change")
        given = {name: value for name, value in fields.items() if value is not None}
        await self._adapter.request(self.context, self._party, op, given)

    async def replied(self, op: str) -> None:
        """Returns once the reply to `begin` has come, without taking it."""
        with suppress(Failure):
            await self._adapter.wait_for_reply(op)

    async def outcome(self, op: str) -> Map:
        """The reply to `begin`, which may be an error."""
        reply = await self._adapter.reply(self.context, self._party, op)
        if "error" in reply:
            self.context.refusals.add(str(reply["error"]))
        elif complaint := shapes.complaint(reply, _REPLIES.get(op, {})):
            actual = show(reply) + f", in which {complaint}"
            raise Failure(f"The adapter's reply to `{op}`", "the fields in adapter.md", actual, ())
        elif op not in _READS | _STOPS:
            self.context.killer.note_confirmed()
        return reply

    async def finish(self, op: str) -> Map:
        reply = await self.outcome(op)
        expect_that(f"The adapter's reply to `{op}`", "error" not in reply, "success", reply)
        return reply

    async def attempt(self, op: str, **fields: Any) -> Map:
        await self.begin(op, **fields)
        return await self.outcome(op)

    async def do(self, op: str, **fields: Any) -> Map:
        await self.begin(op, **fields)
        return await self.finish(op)

    # Every node

    async def start(self) -> None:
        self.running = True
        reply = await self.do(
            "start", home=str(self._home), name=self.name, transit=self.transit, **self.settings
        )
        try:
            node = read_checked_text(NODE_LABEL, reply["node"])
        except ValueError:
            node = b""
        if len(node) != 32 or reply["node"] != node_text(node):
            expected = "56 characters of checked text, in lower case"
            raise Failure("The node's id", expected, show(reply["node"]), ("ID-1",))
        if self.id:
            expect("The node's id after a restart", reply["node"], node_text(self.id))
        self.id, self._endpoint = node, reply.get("endpoint")

    @property
    def addresses(self) -> list[Address]:
        if self.context.websocket:
            if not ((url := read_url(self._endpoint)) and url[::2] == ("127.0.0.1", "ws")):
                raise Failure(
                    "The node's endpoint", "ws://127.0.0.1:PORT/", show(self._endpoint), ()
                )
            return [url]
        if not matching(r"127\.0\.0\.1:[0-9]{1,5}")(self._endpoint):
            raise Failure("The node's endpoint", "127.0.0.1:PORT", show(self._endpoint), ())
        return [address_of(self._endpoint)]

    async def stop(self, how: str = "stop") -> None:
        await self.do(how)
        self.running = False

    async def restart(self, how: str = "stop") -> None:
        await self.stop(how)
        await self.start()

    async def back_up(self) -> None:
        await self.stop()
        shutil.copytree(self._home, self._backup, symlinks=True)
        self.context.record("suite", NOTE, "copied the node's folder")
        await self.start()

    async def roll_back(self) -> None:
        await self.stop()
        shutil.rmtree(self._home)
        shutil.copytree(self._backup, self._home, symlinks=True)
        self.context.record("suite", NOTE, "put the copy of the node's folder back")
        await self.start()

    def _new_file(self) -> Path:
        return self.folder / f"{next(self._files)}.packet"

    async def read_file(self, data: bytes) -> Map:
        """What `unpack` says of these bytes: just its counts and codes, or just its error."""
        path = self._new_file()
        path.write_bytes(data)
        reply = await self.attempt("unpack", path=str(path))
        if "error" in reply:
            return {"error": reply["error"]}
        self.context.refusals.update(reply["refused"])
        return {name: reply[name] for name in _REPLIES["unpack"]}

    async def unpack(self, *emissions: Emission) -> Map:
        self.context.record("suite", NOTE, "wrote a packet of", list(emissions))
        # Bringing the same items again is a way of looking at what became of them.
        is_repeat = self._unpacked.issuperset(emissions)
        self._unpacked.update(emissions)
        async with self.context.killer.one_step("look" if is_repeat else "change"):
            return await self.read_file(write_packet(emissions))

    async def admit(self, emission: Emission) -> str:
        """The outcome of one item, by packet: `stored`, `duplicate` or the refusal's code."""
        match reply := await self.unpack(emission):
            case {"stored": 1, "duplicate": 0, "refused": []}:
                return "stored"
            case {"stored": 0, "duplicate": 1, "refused": []}:
                return "duplicate"
            case {"stored": 0, "duplicate": 0, "refused": [code]}:
                return str(code)
        raise Failure("A packet of one item", "one outcome", show(reply))

    async def store(self, *emissions: Emission) -> None:
        expected = {"stored": len(emissions), "duplicate": 0, "refused": []}
        expect("A packet of sound, new items", await self.unpack(*emissions), expected)

    async def expect_alive(self) -> None:
        """A node that gave every right answer may have crashed on giving the last."""
        if self.is_idle:
            reply = await self.read_file(write_packet([]))
            expect_that("The node, after the case", "error" not in reply, "to be running", reply)

    async def pack(self) -> bytes:
        path = self._new_file()
        await self.do("pack", path=str(path))
        if not path.is_file():
            raise Failure("What `pack` wrote", "a packet", "no file", ("PKT-1",))
        return path.read_bytes()

    async def held(self) -> dict[bytes, Emission]:
        """All that the node would pass on, by way of a packet."""
        try:
            emissions = read_packet(await self.pack())
            for emission in emissions:
                admission.check_fields(emission)
        except Malformed as fault:
            raise Failure("What `pack` wrote", "a packet of sound items", str(fault)) from None
        self.context.record("suite", NOTE, "read a packet of", emissions)
        return {emission.id: emission for emission in emissions}

    async def expect_holding(self, *emissions: Emission) -> None:
        """Checks that the node passes on exactly these items, among whatever else."""
        held = await self.held()
        expect_among("The node's packet", held, emissions)
        for emission in emissions:
            expect("An item in the node's packet", held[emission.id], emission)

    async def claim(
        self,
        statement: Map,
        *,
        area: str = AREA,
        actor: str = "owner",
        replaces: Sequence[Emission] = (),
    ) -> Claim:
        withdraws = hex_ids(replaces) or None
        async with self.context.killer.one_step("change"):
            reply = await self.do(
                "claim", area=area, actor=actor, statement=statement, withdraws=withdraws
            )
            held = await self.held()
        claimed = [bytes.fromhex(reply[kind]) for kind in Claim._fields]
        found = all(it in held for it in claimed)
        expect_that("The node's packet", found, "its claim, " + show(claimed), list(held))
        return Claim(*(held[it] for it in claimed))

    # Profile link

    async def invite(
        self,
        read: Sequence[str] = EVERYTHING,
        write: Sequence[str] = EVERYTHING,
        ttl: int | None = None,
    ) -> Map:
        text = (await self.do("invite", read=read, write=write, ttl=ttl))["ticket"]
        try:
            return read_ticket(text)
        except ValueError as error:
            actual = show(text) + f": {error}"
            raise Failure("The node's ticket", "a ticket", actual, ("LINK-14",)) from None

    async def link(
        self, peer: bytes, read: Sequence[str] = EVERYTHING, write: Sequence[str] = EVERYTHING
    ) -> None:
        await self.do("link", node=node_text(peer), read=read, write=write)

    # Profile routing

    async def send(self, to: bytes, text: str, **fields: Any) -> bytes:
        reply = await self.do("send", **({"actor": "owner"} | fields), to=node_text(to), text=text)
        return bytes.fromhex(reply["id"])

    async def inbox(self, actor: str = "owner") -> list[str]:
        return [it["text"] for it in (await self.do("inbox", actor=actor))["messages"]]

    async def status(self, mail: bytes) -> str | None:
        messages = (await self.do("outbox"))["messages"]
        return next((it["status"] for it in messages if it["id"] == mail.hex()), None)

    # Profile beliefs

    async def enter(self, entry: Entry) -> None:
        who = {"node": node_text(entry.node), "actor": entry.actor, "area": entry.area}
        if entry.weight is None:
            await self.do("block", **who)
        else:
            each_actor = entry.each_actor or None
            await self.do(
                "trust", **who, weight=entry.weight, voice=entry.voice, each_actor=each_actor
            )

    async def trust(self, node: bytes, weight: int = 1, area: str = "*", **more: Any) -> None:
        await self.enter(Entry(node, area, weight, **more))

    async def block(self, node: bytes, area: str = "*", actor: str | None = None) -> None:
        await self.enter(Entry(node, area, None, actor))

    async def untrust(self, node: bytes, area: str = "*", actor: str | None = None) -> None:
        await self.do("untrust", node=node_text(node), actor=actor, area=area)

    async def decide(self, proposal: Emission, verdict: str) -> None:
        await self.do("decide", proposal=proposal.id.hex(), verdict=verdict)

    async def verdicts(self) -> dict[bytes, tuple[str, str]]:
        rows = (await self.do("verdicts"))["verdicts"]
        verdicts = {bytes.fromhex(it["proposal"]): (it["verdict"], it["rule"]) for it in rows}
        expect_that("The verdicts", len(verdicts) == len(rows), "one for each proposal", rows)
        return verdicts

    async def beliefs(self) -> tuple[list[Belief], str]:
        """The beliefs, and their digest."""
        reply = await self.do("beliefs")
        beliefs = [Belief(*(row[name] for name in Belief._fields)) for row in reply["beliefs"]]
        return beliefs, reply["digest"]
