"""What happened to one group, as plain data. Machines go by name, and emissions by id.

A `moment` is a number that grows with each thing that is recorded. All that one step of a machine
wrote has the same moment.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from tests.simulation.record import Record

NAME = "kestrels"
AREAS = (NAME, f"{NAME}.nesting", f"{NAME}.nesting.ledges")


class Written(NamedTuple):
    """`known` is all that its writer held the body of, at the time. A thief has no `machine`."""

    machine: str | None
    moment: int
    envelope: bytes
    body: bytes
    known: frozenset[bytes]


class Said(NamedTuple):
    """A claim if it has a value, which no other has. `ends` has the claims that it takes back."""

    machine: str
    id: bytes
    area: str
    subject: str
    value: str | None
    ends: frozenset[bytes]


class Joined(NamedTuple):
    """The keeper's operator made the invitation, for this machine, at the moment `invited`."""

    machine: str
    invited: int
    moment: int


class Theft(NamedTuple):
    """`secrets` are sealing secrets by public key, and `epochs` those in the stolen store."""

    victim: str
    key: bytes
    secrets: dict[bytes, bytes]
    epochs: frozenset[bytes]


class Outlook(NamedTuple):
    """One follower at rest. `beliefs` has the status and the values by area and subject."""

    members: frozenset[str]
    obstacle: str | None
    beliefs: dict[tuple[str, str], tuple[str, str | None, frozenset[str]]]
    secrets: dict[bytes, bytes]


@dataclass
class GroupRecord(Record):
    keeper: str = ""
    area: str = ""
    ids: dict[str, bytes] = field(default_factory=dict)
    written: dict[bytes, Written] = field(default_factory=dict)
    # Every sealing secret that each machine ever had.
    secrets: dict[str, dict[bytes, bytes]] = field(default_factory=lambda: defaultdict(dict))
    said: list[Said] = field(default_factory=list)
    joins: list[Joined] = field(default_factory=list)
    thefts: list[Theft] = field(default_factory=list)
    # What was on a disk when that was lost, and not in the backup that replaced it.
    forgotten: set[bytes] = field(default_factory=set)
    # What the hub holds in the end.
    survivors: set[bytes] = field(default_factory=set)
    # Once all is healed each member claims something, and this has the id, or None if it could not.
    last_words: dict[str, bytes | None] = field(default_factory=dict)
    outlooks: dict[str, Outlook] = field(default_factory=dict)
    # What was written or sent when there should have been nothing more to do.
    noise: list[str] = field(default_factory=list)
    wires: bytearray = field(default_factory=bytearray)
    files: dict[str, bytes] = field(default_factory=dict)
    tally: Counter = field(default_factory=Counter)
    _moments: count = field(default_factory=count)

    def moment(self):
        return next(self._moments)

    def note_traffic(self, time, data):
        super().note_traffic(time, data)
        self.wires += data

    def note_written(self, machine, router, after):
        """Takes down what a store has signed past a position. Returns the ids."""
        if not router.db.value("SELECT 1 FROM journal WHERE pos > ? AND here", (after,)):
            return []
        moment, known, new = self.moment(), set(), []
        sql = "SELECT id, here, envelope, body, area FROM journal WHERE body NOT NULL ORDER BY pos"
        for each, here, envelope, body, area in router.db.rows(sql):
            if here and each not in self.written and not area.startswith("local."):
                self.written[each] = Written(machine, moment, envelope, body, frozenset(known))
                new.append(each)
            known.add(each)
        return new
