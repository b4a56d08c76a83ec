"""Finds the claims in the journal, and which are live. A `ref` is the row id of a claim's key."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple
from zlib import crc32

from sayso.common.spelling import bare_name
from sayso.projection.config import Config
from sayso.projection.contents import open_entry
from sayso.rules.claims import CLAIM_KINDS, Author, Claim, Observation, Proposal, read_claim
from sayso.rules.fold import Key
from sayso.rules.ontology import NOTE
from sayso.rules.trust import Voice
from sayso_router.errors import Refusal
from sayso_router.router import Router
from sayso_router.store.columns import columns
from sayso_router.store.journal import Entry
from sayso_router.store.queries import Queries
from sayso_router.wire.emission import SEALED
from sayso_router.wire.groups import is_group_area

_KEYS_AT_ONCE = 128
_CHECKSUM_BITS = 31
# How `import` writes the source of what it read from a line of a file.
_FILE_AND_LINE = re.compile(r"(.*?), line \d")
_SELECT_KEYS = "SELECT ref, area, subject, predicate FROM belief_keys"


class ClaimEntry(NamedTuple):
    """A journal row as the node sees it. `claim` is None unless it is one that can be read."""

    entry: Entry
    claim: Claim | None
    withdrawn: bool

    @property
    def live(self) -> Claim | None:
        """CLAIM-6."""
        return self.claim if self.entry.standing and not self.withdrawn else None


def is_held_as_evidence(cited: Entry, proposal: Entry) -> bool:
    """POL-8, GRP-13: evidence in another area counts as missing, so trust there has no effect.

    A member who came after an erasure cannot tell the inner area, and so no member goes by it.
    """
    if cited.expires is not None:
        return False
    if not proposal.group_area:
        is_sealed = cited.group_area or (cited.kind == SEALED and is_group_area(cited.area or ""))
        return cited.area == proposal.area and not is_sealed
    if cited.group_area != proposal.group_area:
        return (cited.kind, cited.area) == (SEALED, proposal.group_area)
    return cited.area == proposal.area or cited.erased is not None


class Place(NamedTuple):
    """Where a claim counts: the ref of its key, and the checksum of its value."""

    key: int
    value: int


class Withdrawal(NamedTuple):
    """The emission that withdraws another."""

    pos: int
    author: Author
    kind: str
    session: str | None
    received: int


class Index:
    def __init__(self, router: Router, db: Queries, config: Config) -> None:
        self._db = db
        self._router = router
        self._journal = router.journal
        self._config = config

    def records(self, entries: Sequence[Entry]) -> list[ClaimEntry]:
        records = [ClaimEntry(entry, _claim(entry), False) for entry in entries]
        gone = self.withdrawals(records)
        return [r._replace(withdrawn=True) if r.entry.id in gone else r for r in records]

    def withdrawals(self, records: Sequence[ClaimEntry]) -> dict[bytes, list[Withdrawal]]:
        """Those that apply (CLAIM-3 to CLAIM-5), by the id of their target."""
        if not self._db.has_rows("withdrawals"):
            return {}
        targets = {record.entry.id: record for record in records}
        of_group = columns(self._router.db).of_group
        rows = self._db.rows_for(
            f"""SELECT target, b.area, {of_group}, b.pos, b.node, b.actor, b.kind, session, received
               FROM withdrawals w CROSS JOIN journal b ON b.pos = w.pos
               WHERE target IN (?) AND b.standing""",
            targets,
        )
        if not rows:
            return {}
        trust, rules = self._config.trust(), self._config.local().rules
        found: dict[bytes, list[Withdrawal]] = {}
        for target, area, group_area, vouched, pos, node, actor, *rest in rows:
            entry, claim, _ = targets[target]
            author = Author(node, actor)
            if (group_area or area) != entry.wire_area:  # GRP-12
                continue
            if trust.blocked_after(author, entry.area or area, pos):
                continue
            if node == entry.node or (
                isinstance(claim, Proposal)
                and area == claim.area
                and rules.may_replace(author, claim)
                and isinstance(trust.of_author(author, area, pos, vouched), Voice)
            ):
                found.setdefault(target, []).append(Withdrawal(pos, author, *rest))
        return found

    def by_id(self, ids: Iterable[bytes]) -> list[ClaimEntry]:
        return self.records(self._journal.entries_for(ids))

    def by_position(self, positions: Iterable[int]) -> list[ClaimEntry]:
        return self.records(self._journal.entries_at(positions))

    def by_key(
        self, key: int, *, live_only: bool, author: Author | None = None, value: str | None = None
    ) -> list[ClaimEntry]:
        """The claims on a key, oldest first. Only those that match the filters are read."""
        filters = {
            "key": key,
            "author": author and _author_checksum(author),
            "value": value and value_checksum(value),
        }
        given = {column: each for column, each in filters.items() if each is not None}
        positions = self._db.column(
            f"SELECT pos FROM claims WHERE live IN {'(1)' if live_only else '(0, 1)'}"
            + "".join(f" AND {column} = :{column}" for column in given),
            given,
        )
        # Two authors or values can share a checksum.
        return [
            each
            for each in self.by_position(sorted(positions))
            if author in (None, (each.entry.node, each.entry.actor))
            if value is None or (each.claim and each.claim.statement.value == value)
        ]

    def keys(self, subject: str, predicate: str) -> dict[str, int]:
        """The keys with this subject and predicate, by area."""
        sql = "SELECT area, ref FROM belief_keys WHERE subject = ? AND predicate = ? ORDER BY area"
        return dict(self._db.rows(sql, (subject, predicate)))

    def update(self, entries: Sequence[Entry]) -> tuple[list[ClaimEntry], dict[int, Place]]:
        """Takes in new or changed rows.

        Returns them and all that they withdraw, and the place of each claim among those.
        """
        withdrawing = [e for e in entries if e.joined_withdraws and e.expires is None]
        pairs = [(target, entry.pos) for entry in withdrawing for target in entry.withdraws]
        self._db.run_many("INSERT OR IGNORE INTO withdrawals VALUES (?, ?)", pairs)
        targets = {target for target, _ in pairs}.difference(entry.id for entry in entries)
        records = self.records([*entries, *self._journal.entries_for(sorted(targets))])

        keyed = [(r, c, Key.of(c)) for r in records if (c := r.claim)]
        refs = self._key_refs(list({key: None for *_, key in keyed}))
        rows = []
        for record, claim, key in keyed:
            live, start = int(record.live is not None), start_of(claim, record.entry)
            checksums = _author_checksum(claim.author), value_checksum(claim.statement.value)
            rows.append((claim.pos, refs[key], live, *checksums, start, _thread(record)))
        self._db.run_many("REPLACE INTO claims VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        unreadable = self._db.rows_for(
            "DELETE FROM claims WHERE pos IN (?) RETURNING pos, key, value",
            (r.entry.pos for r in records if r.entry.kind in CLAIM_KINDS and not r.claim),
        )
        places = {pos: Place(ref, value) for pos, ref, _, _, value, *_ in rows}
        return records, places | {pos: Place(*place) for pos, *place in unreadable}

    def store_liveness(self, records: Sequence[ClaimEntry]) -> None:
        """Whether a withdrawal applies can depend on trust and on rules."""
        if self._db.has_rows("withdrawals"):
            rows = ((each.entry.pos, each.live is not None) for each in records)
            self._db.run_many("UPDATE claims SET live = ?2 WHERE pos = ?1 AND live != ?2", rows)

    def key_ref(self, key: Key) -> int:
        return self._key_refs([key])[key]

    def _key_refs(self, keys: Sequence[Key]) -> dict[Key, int]:
        """Takes distinct keys, and adds those that are new."""
        refs: dict[Key, int] = {}
        while left := len(keys) - len(refs):
            # Powers of two, so that there are few statements to compile and to keep.
            batch = keys[len(refs) :][: min(_KEYS_AT_ONCE, 1 << (left.bit_length() - 1))]
            # The update changes nothing; it makes the statement return the rows that were there.
            rows = self._db.rows(
                "INSERT INTO belief_keys (area, subject, predicate, spelling)"
                f" VALUES {','.join(['(?, ?, ?, ?)'] * len(batch))}"
                " ON CONFLICT DO UPDATE SET recheck = recheck"
                " RETURNING ref, area, subject, predicate",
                [part for key in batch for part in (*key, _spelling(key))],
            )
            refs.update((Key(*key), ref) for ref, *key in rows)
        return refs

    def named(self, refs: Iterable[int]) -> dict[int, Key]:
        return _by_ref(self._db.rows_for(f"{_SELECT_KEYS} WHERE ref IN (?)", refs))

    def about(self, subjects: Iterable[str]) -> dict[int, Key]:
        return _by_ref(self._db.rows_for(f"{_SELECT_KEYS} WHERE subject IN (?)", subjects))

    def sharing(self, key: Key, subjects: Iterable[str]) -> dict[int, Key]:
        """The keys that differ from this one only by having one of these subjects."""
        found = ((self.keys(each, key.predicate).get(key.area), each) for each in subjects)
        return {ref: key._replace(subject=subject) for ref, subject in found if ref}

    def spelled_like(self, key: Key, most: int) -> list[Key]:
        """Other keys of its area that may mean the same, and then some whose subject may."""
        spelling = _spelling(key)
        first = spelling >> _CHECKSUM_BITS << _CHECKSUM_BITS
        sql = f"{_SELECT_KEYS} WHERE spelling BETWEEN ? AND ? ORDER BY spelling LIMIT ?"
        twins = _by_ref(self._db.rows(sql, (spelling, spelling, most)))
        others = _by_ref(self._db.rows(sql, (first, first + 2**_CHECKSUM_BITS - 1, most)))
        return [
            each
            for ref, each in (twins | others).items()
            if each.area == key.area and bare_name(each.subject) == bare_name(key.subject)
            if each != key and (ref in twins or each.subject != key.subject)
        ]

    def within(self, pattern: str) -> dict[int, Key]:
        return _by_ref(self._db.rows(f"{_SELECT_KEYS} WHERE area GLOB ?", (pattern,)))

    def merge_keys(self) -> dict[int, Key]:
        where = "predicate IN ('same_as', 'distinct_from')"
        return _by_ref(self._db.rows(f"{_SELECT_KEYS} WHERE {where}"))

    def places(self, positions: Iterable[int]) -> dict[int, Place]:
        rows = self._db.rows_for("SELECT pos, key, value FROM claims WHERE pos IN (?)", positions)
        return {pos: Place(*place) for pos, *place in rows}

    def drop_unused(self, keys: Iterable[int]) -> None:
        """A subject can be a secret too, so its key is deleted with the last claim on it."""
        self._db.rows_for(
            "DELETE FROM belief_keys WHERE ref IN (?)"
            " AND NOT EXISTS (SELECT 1 FROM claims WHERE key = ref)"
            " AND NOT EXISTS (SELECT 1 FROM beliefs WHERE key = belief_keys.ref)",
            keys,
        )


def start_of(claim: Claim, entry: Entry) -> int:
    """A statement that gives no start is known to have held only from when it was made."""
    start = claim.statement.start
    return min(claim.time, entry.received) if start is None else start


def _by_ref(rows: Iterable[Any]) -> dict[int, Key]:
    return {ref: Key(*key) for ref, *key in rows}


@lru_cache(maxsize=1024)
def _author_checksum(author: Author) -> int:
    return crc32(author.node + author.actor.encode()) >> 1


def value_checksum(value: str) -> int:
    return crc32(value.encode()) >> 1


def _spelling(key: Key) -> int:
    subject, predicate = (value_checksum(bare_name(each)) for each in key[1:])
    return subject << _CHECKSUM_BITS | predicate


def _thread(record: ClaimEntry) -> int | None:
    """The same for notes that were written in one session, or imported from one document."""
    entry, claim, _ = record
    if not isinstance(claim, Observation) or claim.statement.predicate != NOTE:
        return None
    if document := _FILE_AND_LINE.match(claim.source or ""):
        origin = [entry.actor, document[1], claim.statement.subject]
    elif entry.session and not claim.source:
        origin = [entry.session]
    else:
        return None
    return crc32(entry.node + "\0".join([claim.area, *origin]).encode())


def _claim(entry: Entry) -> Claim | None:
    if entry.kind not in CLAIM_KINDS or entry.area is None:
        return None
    _, kind, content = open_entry(entry)
    author = Author(entry.node, entry.actor)
    try:
        stored = entry.pos, entry.received, entry.vouched
        return read_claim(kind, entry.id, author, entry.area, entry.time, content, *stored)
    except Refusal:
        return None
