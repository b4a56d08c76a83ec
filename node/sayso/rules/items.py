"""The local policy as the journal keeps it: named items, each a small JSON object.

An edit journals only the items that it changes. `sayso policy schema` describes the sections.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from hashlib import sha256
from typing import Any, Literal

from sayso.rules.claims import value_text
from sayso.rules.conditions import Rule, Rules
from sayso.rules.merges import Pair
from sayso.rules.ontology import CORRECTIONS, NOTE, UNDECLARED, Predicate
from sayso.rules.reliability import Labels, Reliability, Table, TrackRecord

Section = Literal["rule", "predicate", "subject", "same_as", "distinct_from", "option", "learned"]
# A section, and the names that pick one item in it.
Name = tuple[Any, ...]
Fields = dict[str, Any]

CLAIMED_CORRECTIONS: Name = ("option", "claimed_corrections")


def item_id(name: Name) -> str:
    """A hash of the name, so that the edit which removes an item repeats none of its text."""
    return sha256(value_text(name).encode()).hexdigest()[:32]


class LocalPolicy:
    """Takes the JSON text of each item's name and fields, and reads a section on first use."""

    def __init__(self, sections: Mapping[str, list[str]], fingerprint: bytes | None) -> None:
        self._sections = sections
        self.fingerprint = fingerprint

    def items(self, *sections: Section) -> dict[Name, Fields]:
        texts = (t for each in sections or self._sections for t in self._sections.get(each, ()))
        return {tuple(name): fields for name, fields in map(json.loads, texts)}

    @cached_property
    def rules(self) -> Rules:
        return Rules(Rule(name, **fields) for (_, name), fields in self.items("rule").items())

    @cached_property
    def predicates(self) -> dict[str, Predicate]:
        declared = {name: Predicate(**each) for (_, name), each in self.items("predicate").items()}
        for name in CORRECTIONS if self.claimed_corrections else ():
            declared[name] = declared.get(name, UNDECLARED)._replace(many=True)
        return declared

    def predicate(self, name: str) -> Predicate:
        return self.predicates.get(name, UNDECLARED)

    def accumulates(self, predicate: str) -> bool:
        """Whether a new claim stands beside its author's earlier ones, and replaces none."""
        many = self.predicate(predicate).many
        return predicate in (NOTE, *CORRECTIONS) if many is None else many

    @cached_property
    def subject_notes(self) -> dict[str, str]:
        return {name: fields["note"] for (_, name), fields in self.items("subject").items()}

    @cached_property
    def claimed_corrections(self) -> bool:
        return CLAIMED_CORRECTIONS in self.items("option")

    @cached_property
    def same_as(self) -> list[Pair]:
        items = self.items("same_as")
        return [name[1:] for name in sorted(items, key=lambda name: items[name]["order"])]

    @cached_property
    def distinct_from(self) -> list[Pair]:
        return sorted(name[1:] for name in self.items("distinct_from"))

    @cached_property
    def learned(self) -> dict[str, Reliability]:
        """By area. An item is about an area, a voice in it, a predicate in it, or both of those."""
        common: dict[str, TrackRecord] = {}
        voices: dict[str, dict[str, TrackRecord]] = defaultdict(dict)
        tables: dict[tuple[str, str], dict[str, Table]] = defaultdict(dict)
        labels: dict[str, dict[str, Labels]] = defaultdict(dict)
        special: dict[str, dict[tuple[str, str], float]] = defaultdict(dict)
        for (_, area, predicate, voice), fields in self.items("learned").items():
            if predicate and voice:
                if "table" in fields:
                    tables[area, predicate][voice] = fields["table"]
                if "accuracy" in fields:
                    special[area][predicate, voice] = fields["accuracy"]
            elif predicate:
                labels[area][predicate] = Labels(**fields, tables=tables[area, predicate])
            elif voice:
                voices[area][voice] = TrackRecord(**fields)
            else:
                common[area] = TrackRecord(**fields)
        return {a: Reliability(common[a], voices[a], labels[a], special[a]) for a in common}


EMPTY = LocalPolicy({}, None)


def learned_items(area: str, learned: Reliability) -> Iterator[tuple[Name, Fields]]:
    for voice, (accuracy, compared) in [(None, learned.common), *learned.voices.items()]:
        yield ("learned", area, None, voice), {"accuracy": round(accuracy, 4), "compared": compared}
    pairs: dict[tuple[str, str], Fields] = {
        pair: {"accuracy": round(accuracy, 4)} for pair, accuracy in learned.specialties.items()
    }
    for predicate, (values, counts, tables) in learned.labels.items():
        fields = {"values": list(values), "counts": list(map(_rounded, counts))}
        yield ("learned", area, predicate, None), fields
        for voice, table in tables.items():
            rows = [list(map(_rounded, row)) for row in table]
            pairs.setdefault((predicate, voice), {})["table"] = rows
    for pair, fields in pairs.items():
        yield ("learned", area, *pair), fields


def _rounded(count: float) -> float:
    rounded = round(count, 2)
    return int(rounded) if rounded.is_integer() else rounded
