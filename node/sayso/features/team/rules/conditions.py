"""Conditions, and when one entails or contradicts another."""

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sayso.rules.claims import Statement, value_text
from sayso_router.wire.bodies import Content


class Condition(NamedTuple):
    """`value` is canonical JSON. Only a condition that was read from a claim can have `many`."""

    subject: str
    predicate: str
    value: str
    negated: bool = False
    many: bool = False

    @classmethod
    def read(cls, content: Content) -> "Condition":
        value = value_text(content["value"])
        return cls(content["subject"], content["predicate"], value, content.get("not", False))

    @classmethod
    def of(cls, stated: Statement) -> "Condition":
        return cls(stated.subject, stated.predicate, stated.value, many=stated.many)

    @property
    def key(self) -> tuple[str, str]:
        return self.subject, self.predicate

    def content(self) -> Content:
        said = {"subject": self.subject, "predicate": self.predicate}
        return {**said, "value": json.loads(self.value), **({"not": True} if self.negated else {})}

    def entails(self, other: "Condition") -> bool:
        if self.subject != other.subject or self.predicate != other.predicate:
            return False
        if self.value == other.value:
            return self.negated == other.negated
        return other.negated and not (self.negated or self.many)

    def contradicts(self, other: "Condition") -> bool:
        return self.subject == other.subject and self.entails(
            other._replace(negated=not other.negated)
        )


Conditions = tuple[Condition, ...]


def read_all(contents: Iterable[Content]) -> Conditions:
    return tuple(map(Condition.read, contents))


def truth(wanted: Iterable[Condition], seen: Collection[Condition]) -> bool | None:
    """Whether all the conditions are met. None if what was seen says neither, or both."""
    verdicts = {
        (any(s.entails(each) for s in seen), any(s.contradicts(each) for s in seen))
        for each in wanted
    }
    if (False, True) in verdicts:
        return False
    return True if verdicts <= {(True, False)} else None
