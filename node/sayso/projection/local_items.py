"""Keeps the local policy's items, with the span for which each was in force."""

import json
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256

from sayso.common.credentials import texts_within
from sayso.rules import policy
from sayso.rules.claims import value_text
from sayso.rules.items import EMPTY, Fields, LocalPolicy, Name, item_id
from sayso_router.errors import SaysoError
from sayso_router.store.journal import Entry
from sayso_router.store.queries import Queries
from sayso_router.wire.bodies import Content

# The most that one edit holds, which leaves room to spare in an emission.
_EDIT_BYTES = 56_000


def edits(changes: Mapping[Name, Fields | None]) -> Iterator[Content]:
    """Bodies that set each item by its id, or with null remove it."""
    texts: dict[str, str | None] = {}
    for name, fields in changes.items():
        texts[item_id(name)] = None if fields is None else value_text([name, fields])
    return _bodies(texts)


def mentions(item: str | None, text: str) -> bool:
    """Leaves the format's own words out, so that erasing "rule" does not erase every rule."""
    if item is None:
        return False
    name, fields = json.loads(item)
    return any(text in each for each in texts_within([*name[1:], *fields.values()]))


def _bodies(texts: Mapping[str, str | None]) -> Iterator[Content]:
    items: dict[str, str | None] = {}
    size = 0
    for item, text in texts.items():
        needed = len(item) + len((text or "").encode()) + 8
        if needed > _EDIT_BYTES:
            raise SaysoError("too-large", f"one entry of the policy is over {_EDIT_BYTES:,} bytes")
        if size + needed > _EDIT_BYTES:
            yield {"items": items}
            items, size = {}, 0
        items[item] = text
        size += needed
    if items:
        yield {"items": items}


class LocalItems:
    def __init__(self, db: Queries) -> None:
        self._db = db
        self._cached = EMPTY

    def current(self) -> LocalPolicy:
        fingerprint = self._db.value("SELECT hash FROM policy_hash")
        cached = self._cached
        if cached.fingerprint != fingerprint:
            cached = self._cached = self._load("until IS NULL", (), fingerprint)
        return cached

    def at(self, time: int) -> LocalPolicy:
        return self._load("since <= ?1 AND (until IS NULL OR until > ?1)", (time,), None)

    def edit_times(self) -> list[int]:
        return self._db.column(
            "SELECT since FROM policy_items UNION SELECT until FROM policy_items WHERE until"
        )

    def _load(self, where: str, times: Sequence[int], fingerprint: bytes | None) -> LocalPolicy:
        sections: dict[str, list[str]] = {}
        sql = f"SELECT json_extract(text, '$[0][0]'), text FROM policy_items WHERE {where}"
        for section, text in self._db.rows(sql, times):
            sections.setdefault(section, []).append(text)
        return LocalPolicy(sections, fingerprint)

    def apply(self, entry: Entry, content: Content) -> None:
        items = content["items"]
        self._db.run_many(
            "UPDATE policy_items SET until = ? WHERE id = ? AND until IS NULL",
            ((entry.time, item) for item in items),
        )
        self._db.run_many(
            "INSERT INTO policy_items VALUES (?, ?, NULL, ?)",
            ((item, entry.time, text) for item, text in items.items() if text is not None),
        )

    def update_hash(self) -> None:
        """Hashes the items in force. Adjudications name the policy by this."""
        texts = self._db.column("SELECT text FROM policy_items WHERE until IS NULL ORDER BY id")
        self._db.run("DELETE FROM policy_hash")
        if texts:
            hashed = sha256(value_text([policy.NAME, *texts]).encode()).digest()
            self._db.run("INSERT INTO policy_hash VALUES (?)", (hashed,))

    def restated(self, items: Sequence[str], without: str) -> Iterator[Content]:
        """Bodies that set these items as they now stand, but remove those that hold a text."""
        sql = "SELECT id, text FROM policy_items WHERE until IS NULL AND id IN (?)"
        kept = {i: text for i, text in self._db.rows_for(sql, items) if not mentions(text, without)}
        return _bodies({each: kept.get(each) for each in items})
