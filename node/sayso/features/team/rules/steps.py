"""The steps of plans and procedures, and the addresses (ACTOR@NODE) of those who take them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from sayso.features.team.rules.conditions import Condition, Conditions, read_all
from sayso.rules.claims import Author, value_text
from sayso_router.wire.bodies import Content

Verb = Literal["do", "hold", "release", "wait", "handoff"]


def address(author: Author) -> str:
    return f"{author.actor}@{author.node.hex()}"


def author_at(text: str) -> Author:
    actor, _, node = text.rpartition("@")
    return Author(bytes.fromhex(node), actor)


class Step(NamedTuple):
    """`action` is a name and its arguments. In a procedure, any text may be a `$parameter`."""

    who: str
    verb: Verb
    action: tuple[str, ...] = ()
    until: Conditions = ()
    to: str | None = None
    makes: Conditions = ()

    @classmethod
    def read(cls, content: Content) -> "Step":
        verb = content["verb"]
        return cls(
            content["who"],
            verb,
            tuple(content["action"]) if verb in ("do", "hold") else (),
            read_all(content["until"]) if verb == "wait" else (),
            content["to"] if verb == "handoff" else None,
            read_all(content.get("makes", ())),
        )

    def content(self) -> Content:
        fields: dict[str, Any] = {
            **self._asdict(),
            "action": list(self.action),
            "until": [each.content() for each in self.until],
            "makes": [each.content() for each in self.makes],
        }
        return {name: field for name, field in fields.items() if field}


def bind(
    steps: Iterable[Step], goal: Conditions, bindings: Mapping[str, str]
) -> tuple[tuple[Step, ...], Conditions]:
    """A procedure's steps and goal, with each parameter that is bound replaced."""

    def word(text: str) -> str:
        return bindings.get(text[1:], text) if text.startswith("$") else text

    def value(text: str) -> str:
        return value_text(word(json.loads(text))) if text.startswith('"$') else text

    def conditions(given: Conditions) -> Conditions:
        return tuple(
            Condition(word(c.subject), word(c.predicate), value(c.value), c.negated) for c in given
        )

    bound = tuple(
        Step(
            word(each.who),
            each.verb,
            tuple(map(word, each.action)),
            conditions(each.until),
            each.to and word(each.to),
            conditions(each.makes),
        )
        for each in steps
    )
    return bound, conditions(goal)


def parameters(steps: Sequence[Step], goal: Conditions) -> list[str]:
    words: list[Any] = [w for each in steps for w in (each.who, *each.action, each.to)]
    for each in (*goal, *(c for step in steps for c in (*step.until, *step.makes))):
        words += [each.subject, each.predicate, json.loads(each.value)]
    return list(dict.fromkeys(w[1:] for w in words if isinstance(w, str) and w.startswith("$")))


def awaited_handoffs(steps: Sequence[Step], at: int) -> list[int]:
    """The indexes of the handoffs that have to be made before the step at `at` may start."""
    return [index for index, each in enumerate(steps[:at]) if each.to == steps[at].who]
