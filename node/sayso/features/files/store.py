"""The SQL of an import: its scratch space on disk, and a search for this node's own claims."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import blake2b
from itertools import groupby
from operator import itemgetter
from typing import Any

from sayso.core.context import Context
from sayso.rules.fold import Key
from sayso_router.store import failures

_SCHEMA = """
PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE;
CREATE TABLE rows (number INTEGER PRIMARY KEY, key BLOB, value BLOB, origin BLOB, pickled BLOB);
CREATE TABLE texts (file TEXT PRIMARY KEY, text TEXT);
CREATE TABLE unseen (claim BLOB, file TEXT, PRIMARY KEY (claim, file)) WITHOUT ROWID;
BEGIN;
"""
# A batch is named by its first row. Keys keep the order in which they first appear.
_SORT = """
CREATE TABLE sorted AS
SELECT number, first_on_key, min(number) OVER (PARTITION BY first_on_key, part) AS batch FROM (
    SELECT number, min(number) OVER on_key AS first_on_key,
           iif(max(value IS NULL) OVER on_key, NULL, value) AS part
    FROM rows WINDOW on_key AS (PARTITION BY key)
) ORDER BY first_on_key, batch, number
"""


class Staging:
    """Holds all that grows with an import's size, so that memory does not."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute
        self.count = 0

    def add(self, row: object, key: object, value: str | None, origin: object) -> None:
        """`value` is given if it is one of many, and so has no bearing on the key's others."""
        self.count += 1
        digests = _digest(key), value and _digest(value), _digest(origin)
        self._run("INSERT INTO rows VALUES (NULL, ?, ?, ?, ?)", (*digests, pickle.dumps(row)))

    def sort(self) -> None:
        self._run(_SORT)

    def batches(self) -> Iterator[Iterator[Any]]:
        """The rows that have to be written together: all on a key, or all with one of its many."""
        sql = "SELECT batch, pickled FROM sorted CROSS JOIN rows USING (number)"
        for _, rows in groupby(self._run(f"{sql} ORDER BY sorted.rowid"), itemgetter(0)):
            yield (pickle.loads(each) for _, each in rows)

    def first_on_each_key(self) -> Iterator[Any]:
        sql = "SELECT pickled FROM sorted CROSS JOIN rows USING (number)"
        return (pickle.loads(each) for (each,) in self._run(f"{sql} WHERE number = first_on_key"))

    def has_origin(self, origin: object) -> bool:
        self._run("CREATE INDEX IF NOT EXISTS rows_origin ON rows (origin)")
        return bool(self._run("SELECT 1 FROM rows WHERE origin = ?", [_digest(origin)]).fetchone())

    def add_text(self, file: str, text: str) -> None:
        self._run("INSERT INTO texts VALUES (?, ?)", (ascii(file), text))

    def text(self, file: str) -> str:
        found = self._run("SELECT text FROM texts WHERE file = ?", [ascii(file)]).fetchone()
        return found[0] if found else ""

    def expect(self, claim: bytes, files: Iterable[str]) -> None:
        """Records that these files held the claim. A sync drops what it does not `see` again."""
        for file in files:
            self._run("INSERT OR IGNORE INTO unseen VALUES (?, ?)", (claim, file))

    def see(self, claim: bytes, file: str) -> None:
        self._run("DELETE FROM unseen WHERE claim = ? AND file = ?", (claim, file))

    def unseen(self) -> Iterator[tuple[bytes, set[str]]]:
        rows = self._run("SELECT claim, file FROM unseen ORDER BY claim")
        return ((claim, {f for _, f in files}) for claim, files in groupby(rows, itemgetter(0)))


@contextmanager
def staging() -> Iterator[Staging]:
    """SQLite keeps it in memory while it is small, and else in a nameless temporary file."""
    with (
        failures.translated("the temporary folder"),
        closing(sqlite3.connect("", isolation_level=None)) as connection,
    ):
        connection.executescript(_SCHEMA)
        yield Staging(connection)


def own_proposals(context: Context, actor: str, key: Key) -> Iterator[bytes]:
    """The ids of what `own_claims` would find, without reading any claim."""
    projection = context.projection
    for ref in projection.index.sharing(key, projection.merges.current().merged_by_operator(key)):
        for (each,) in context.router.db.scan(
            "SELECT id FROM claims CROSS JOIN journal USING (pos)"
            " WHERE key = ? AND live = 1 AND kind = 'proposal' AND node = ? AND actor = ?",
            (ref, context.router.node, actor),
        ):
            yield each


def _digest(parts: object) -> bytes:
    return blake2b(repr(parts).encode(), digest_size=16).digest()
