"""Steps that the cases about team memory have in common."""

from typing import Any

from ..harness.checks import expect, expect_that
from ..harness.display import show
from ..harness.stage import Stage
from ..wire.author import AREA, Author, hex_ids, statement
from ..wire.cbor import Map
from ..wire.emission import Emission

_LISTS = ("plans", "hypotheses", "procedures")


def state(subject: str, value: Any, **more: Any) -> Map:
    return statement(value, subject, "state", **more)


OPEN, SHUT = state("door", "open"), state("door", "shut")
DOWN, UP = state("plate", "down"), state("plate", "up")


def who(node: bytes, actor: str = "alice") -> str:
    return f"{actor}@{node.hex()}"


def step(doer: Author | str, verb: str, *action: str, **more: Any) -> Map:
    name = doer if isinstance(doer, str) else who(doer.node)
    return {"who": name, "verb": verb, **({"action": list(action)} if action else {}), **more}


def in_order(value: Any) -> Any:
    """The adapter's lists come in any order."""
    return sorted(value, key=str) if isinstance(value, list) else value


class Team:
    """Writes records, and brings them to the node in one packet before it is next asked."""

    def __init__(self, stage: Stage) -> None:
        self._node = stage.node
        self._unsent: list[Emission] = []

    async def send(self, *others: Emission) -> None:
        items, self._unsent = [*self._unsent, *others], []
        if items:
            await self._node.store(*items)

    def record(
        self, author: Author, kind: str, subject: Any, value: Any, *sources: Emission, **f: Any
    ) -> Emission:
        """Writes a record, which is a claim unless it has sources. Returns its proposal."""
        name = subject if isinstance(subject, str) else subject.id.hex()
        said = statement(value, name, f"sayso.{kind}", many=True)
        items = [author.propose(said, *sources, **f)] if sources else author.claim(said, **f)
        self._unsent += items
        return items[-1]

    def plan(self, author: Author, *steps: Map, **more: Any) -> Emission:
        value = {"steps": list(steps) or [step(author, "do", "push")]}
        value |= more if "predictions" in more else {"goal": [OPEN], **more}
        return self.record(author, "plan", "a plan", value)

    def answer(self, author: Author, to: Emission, consent: bool = True, **fields: Any) -> Emission:
        return self.record(author, "answer", to, {"consent": consent}, **fields)

    def episode(self, author: Author, *saw: Map) -> Emission:
        return self.record(author, "episode", "door", {"action": "push", "saw": list(saw)})

    def review(self, author: Author, of: Emission, *saw: Map) -> Emission:
        return self.record(author, "review", of, {}, self.episode(author, *saw))

    def mechanism(self, author: Author, *sources: Emission) -> Emission:
        value = {"effect": OPEN, "mode": "while", "causes": [DOWN]}
        return self.record(author, "mechanism", "door", value, *sources)

    async def report(self, area: str = AREA) -> Map:
        await self.send()
        reply = await self._node.do("team", area=area)
        is_sound = isinstance(reply.get("records"), list) and all(
            isinstance(rows := reply.get(name), list) and all(isinstance(it, dict) for it in rows)
            for name in _LISTS
        )
        expect_that("The adapter's reply to `team`", is_sound, "the fields in team.md", reply)
        return reply

    async def expect_records(self, *records: Emission) -> None:
        actual = in_order((await self.report())["records"])
        expect("The records that count", actual, sorted(hex_ids(records)))

    async def expect_that_of(self, subject: Emission, **expected: Any) -> None:
        """Checks some of what the node reports of a plan, a hypothesis or a procedure."""
        reply = await self.report()
        rows = (it for name in _LISTS for it in reply[name] if it.get("id") == subject.id.hex())
        row: Map = next(rows, {})
        for name, value in expected.items():
            actual = in_order(row.get(name, "nothing"))
            expect(f"The `{name}` of " + show(subject), actual, in_order(value))

    async def perform(self, which: Emission, *actions: str) -> tuple[Any, Any] | None:
        """The calls made and whether the steps ended, or None if the node refuses."""
        await self.send()
        reply = await self._node.attempt(
            "perform", actor="owner", plan=which.id.hex(), actions=list(actions or ["push"])
        )
        return None if "error" in reply else (reply.get("calls"), reply.get("done"))

    async def own_answer(self, to: Emission, consent: bool = True) -> None:
        await self.send()
        await self._node.do("answer", actor="owner", plan=to.id.hex(), consent=consent)
