"""Rules: conditions on a claim, and what they do to the support that it brings."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from sayso.rules.claims import Author, Claim, Observation
from sayso_router.wire import names


class Rule(NamedTuple):
    """Conditions, then effects. A condition that is None holds for every claim."""

    name: str
    order: int
    area: str | None = None
    predicate: str | None = None
    node: str | None = None
    actor: str | None = None
    method: str | None = None
    confidence_from: int | None = None
    confidence_below: int | None = None
    verdict: Literal["accept", "defer", "reject"] | None = None
    weight: int | None = None
    voices: int | None = None
    may_replace: bool = False

    def covers(self, author: Author, area: str, predicate: str) -> bool:
        return (
            (self.area is None or names.matches(self.area, area))
            and _like(self.predicate, predicate)
            and self.node in (None, names.node_text(author.node))
            and self.actor in (None, author.actor)
        )

    def matches(self, claim: Claim) -> bool:
        """A conclusion has the method `concluded`, and a confidence of 0 as it states none."""
        method, confidence = "concluded", 0
        if isinstance(claim, Observation):
            method, confidence = claim.method, claim.confidence
        return (
            self.covers(claim.author, claim.area, claim.statement.predicate)
            and _like(self.method, method)
            and (self.confidence_from is None or confidence >= self.confidence_from)
            and (self.confidence_below is None or confidence < self.confidence_below)
        )


class Rules:
    """For each effect, the first rule that matches and has that effect decides."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self.all = sorted(rules, key=lambda rule: rule.order)

    def objection(self, claim: Claim) -> Rule | None:
        rule = next((each for each in self._matching(claim) if each.verdict), None)
        return rule if rule and rule.verdict != "accept" else None

    def weight(self, claim: Claim, usual: int) -> int:
        return next((each.weight for each in self._matching(claim) if each.weight), usual)

    def quorum(self, claim: Claim) -> int:
        return next((each.voices for each in self._matching(claim) if each.voices), 1)

    def may_replace(self, author: Author, claim: Claim) -> bool:
        return any(
            rule.may_replace and rule.covers(author, claim.area, claim.statement.predicate)
            for rule in self.all
        )

    def _matching(self, claim: Claim) -> Iterator[Rule]:
        return (rule for rule in self.all if rule.matches(claim))


def _like(pattern: str | None, text: str) -> bool:
    """Only `*` is special."""
    return pattern is None or fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))
