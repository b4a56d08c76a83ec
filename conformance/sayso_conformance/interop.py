"""Links real nodes to each other, with no peer played by the suite."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from itertools import product

import trio

from .harness.checks import Failure, expect
from .harness.context import Context
from .harness.display import printable
from .harness.node import EVERYTHING, Node
from .harness.stage import Stage
from .harness.workbench import Workbench, introduce, workbench
from .interop_groups import GroupCompany
from .results import Status
from .wire.author import Claim, hex_ids, statement
from .wire.cbor import Malformed
from .wire.emission import Emission
from .wire.names import node_text

ODD_VALUE = {"\U00010000": [0.1, 2.0**53, None], "\uffff": "\ufeffe\u0301"}


@dataclass(frozen=True)
class Cell:
    """A dialler and a listener, or two nodes that have dialled a hub."""

    first: int
    second: int
    hub: int | None = None
    status: Status = Status.PASSED
    message: str = ""
    # Whether all its nodes have the profile `groups`, and so were tried as a group too.
    groups: bool = False

    @property
    def cast(self) -> list[int]:
        return [self.first, self.second] + ([] if self.hub is None else [self.hub])


def cells_for(count: int) -> list[Cell]:
    pairs = list(product(range(count), repeat=2))
    return [Cell(first, second, hub) for hub in (None, *range(count)) for first, second in pairs]


async def interoperate(
    adapters: Sequence[str],
    jobs: int,
    patience: float,
    on_cell: Callable[[Cell], None],
    *,
    websocket: bool = False,
) -> tuple[list[str], list[Cell]]:
    """The nodes' names, and the outcome of every cell."""
    names = await introduce(adapters, "websocket" if websocket else "link", patience)
    cells = cells_for(len(adapters))
    waiting = iter(range(len(cells)))

    async def work() -> None:
        async with AsyncExitStack() as stack:
            # A cell may cast one implementation in all three parts. Idle adapters never start.
            benches = [
                [await stack.enter_async_context(workbench(it)) for it in adapters]
                for _ in range(3)
            ]
            for index in waiting:
                cast = [benches[part][it] for part, it in enumerate(cells[index].cast)]
                cells[index] = await _judge(
                    cells[index], cast, Context(patience, websocket=websocket)
                )
                on_cell(cells[index])

    async with trio.open_nursery() as nursery:
        for _ in range(jobs):
            nursery.start_soon(work)
    return names, cells


async def _judge(cell: Cell, benches: list[Workbench], context: Context) -> Cell:
    try:
        profiles = [{*(await bench.describe(context))[1]} for bench in benches]
        async with _started(benches, context) as nodes:
            await _Company(nodes, profiles).perform()
        if cell.hub is not None and all("groups" in it for it in profiles):
            cell = replace(cell, groups=True)
            # The nodes are fresh, as the links from before would hide what the hub grants.
            async with _started(benches, context) as nodes:
                await GroupCompany(*nodes).perform()
    except (Failure, Malformed) as failure:
        return replace(cell, status=Status.FAILED, message=printable(str(failure)))
    return cell


@asynccontextmanager
async def _started(benches: list[Workbench], context: Context) -> AsyncIterator[list[Node]]:
    async with AsyncExitStack() as stack:
        nodes = []
        for bench, name in zip(benches, ("first", "second", "hub"), strict=False):
            node = await stack.enter_async_context(bench.node(context, name))
            node.transit = name == "hub"
            await node.start()
            nodes.append(node)
        yield nodes


class _Company:
    def __init__(self, nodes: list[Node], profiles: list[set[str]]) -> None:
        self._first, self._second, *self._hub = nodes
        self._ways = [(self._first, self._second), (self._second, self._first)]
        self._mail = all("routing" in it for it in profiles)
        self._beliefs = all("beliefs" in it for it in profiles[:2])
        self._stage = Stage(self._first.context, ExitStack(), self._first)

    async def perform(self) -> None:
        """Claims from before and after pairing, mail, an erasure, a rotation and a kill."""
        early = [await node.claim(statement(node.name)) for node, _ in self._ways]
        if self._hub:
            for node, _ in self._ways:
                await _pair(node, self._hub[0])
        else:
            await _pair(self._first, self._second)
        for (author, reader), claim in zip(self._ways, early, strict=True):
            await self._expect_arrival(reader, *claim)
            await self._expect_arrival(reader, *await author.claim(statement(ODD_VALUE, "odd")))
        await self._exchange_mail("before")

        secret = await self._claim_across(self._first, self._second, "hunter2")
        await self._first.do("erase", ids=hex_ids(secret))
        await self._expect_arrival(self._second, *(it.bodiless() for it in secret))

        await self._first.do("rotate")
        await self._claim_across(self._first, self._second, "after rotating")
        await self._second.restart("kill")
        await self._claim_across(self._second, self._first, "after a kill")
        await self._exchange_mail("after")
        await self._compare_beliefs()

    async def _wait(self, expected: str, look: Callable[[], Awaitable[object]]) -> None:
        # A step may take a redial, and then the retry of a piece of mail.
        await self._stage.eventually(expected, look, allowance=15)

    async def _expect_arrival(self, reader: Node, *emissions: Emission) -> None:
        async def arrived() -> bool:
            held = await reader.held()
            return all(held.get(it.id) == it for it in emissions)

        await self._wait(
            f"{emissions[-1].kind} {emissions[-1].id[:4].hex()} at {reader.name}", arrived
        )

    async def _claim_across(self, author: Node, reader: Node, value: str) -> Claim:
        claim = await author.claim(statement(value, value))
        await self._expect_arrival(reader, *claim)
        return claim

    async def _exchange_mail(self, when: str) -> None:
        if self._mail:
            for sender, recipient in self._ways:
                await self._mail_across(sender, recipient, f"{when} \U0001f600")

    async def _mail_across(self, sender: Node, recipient: Node, text: str) -> None:
        async def knows_recipient() -> bool:
            held = (await sender.held()).values()
            return any(it.kind == "card" and it.node == recipient.id for it in held)

        async def delivered() -> bool:
            return await sender.status(mail) == "delivered"

        await self._wait(f"the card of {recipient.name} at {sender.name}", knows_recipient)
        mail = await sender.send(recipient.id, text)
        await self._wait(f"a receipt for the mail from {sender.name}", delivered)
        expect(f"Copies in the inbox of {recipient.name}", (await recipient.inbox()).count(text), 1)

    async def _compare_beliefs(self) -> None:
        if not self._beliefs:
            return
        for node, other in self._ways:
            await node.trust(other.id)
        (beliefs, first), (_, second) = [await node.beliefs() for node, _ in self._ways]
        expect("The second node's digest", second, first)
        subjects = ["after a kill", "after rotating", "db", "odd"]
        expect("The subjects of the beliefs", [it.subject for it in beliefs], subjects)


async def _pair(dialler: Node, listener: Node) -> None:
    ticket = (await listener.do("invite", read=EVERYTHING, write=EVERYTHING))["ticket"]
    joined = await dialler.do("join", ticket=ticket, read=EVERYTHING, write=EVERYTHING)
    expect("The node that was joined", joined["node"], node_text(listener.id))
