"""The full-text index of beliefs. Only what the fold has produced is ever in it.

The ranking is BM25 without term counts, which say little in texts this short. It is done here,
because SQLite's own reads every match, and so slows down on common words as the store grows.
"""

import heapq
import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager

from sayso.projection import search_terms
from sayso.rules.fold import Folded, Key
from sayso.rules.ontology import RESERVED
from sayso_router.store.db import Database

# A word's newest matches only, if it has more. The best candidates are then tested for it.
_MOST_MATCHES = 1000
_CANDIDATES = 200
# A word in the subject or the predicate says more than one in the value.
_KEY_BOOST = 1.4
# What a word that only begins alike counts for.
_KIN_SHARE = 0.5
_USUAL_LENGTH = 80
_LENGTH_PENALTY = 0.08

_IN_AREA = (
    "CROSS JOIN beliefs b ON b.ref = search.rowid"
    " CROSS JOIN belief_keys k ON k.ref = b.key AND k.area GLOB :pattern"
)


def all_of(query: str) -> str:
    """An index query for every word, of which the last may be unfinished."""
    return " ".join(f'"{term}"' for term in search_terms.terms(query) or [""]) + "*"


class Search:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, beliefs: Iterable[tuple[int, Key, Folded]]) -> None:
        """A value that lost is left out, so it can never be the reason for a match."""
        self._db.run_many(
            "INSERT INTO search (rowid, about, says) VALUES (?, ?, ?)",
            [
                (
                    ref,
                    search_terms.indexed(" ".join((subject, *folded.aliases, predicate))),
                    " ".join(
                        search_terms.indexed_value(each.value)
                        for each in ([folded.winner] if folded.winner else folded.dissent)
                    ),
                )
                for ref, (_, subject, predicate), folded in beliefs
                if not predicate.startswith(RESERVED)
            ],
        )

    def remove(self, refs: Iterable[int]) -> None:
        self._db.run_many("DELETE FROM search WHERE rowid = ?", ((ref,) for ref in sorted(refs)))

    def forget_removed(self) -> None:
        """Indexes the remaining rows afresh, because the index keeps the words of removed ones.

        FTS5's `optimize` is quicker, but on newer SQLite it can leave such words behind, and on
        3.40 about a thousand calls corrupt the index. Its `secure-delete` option needs 3.42, and
        makes an index that older versions cannot read.
        """
        self._db.run("INSERT INTO search (search) VALUES ('rebuild')")

    def check(self) -> None:
        """Raises if the index is damaged, which SQLite's `quick_check` may overlook."""
        if self._db.has_table("search"):
            self._db.run("INSERT INTO search (search) VALUES ('integrity-check')")

    def drop(self) -> None:
        """Removes the index, even if it is damaged."""
        try:
            self._db.run("DROP TABLE IF EXISTS search")
        except sqlite3.DatabaseError as error:
            # Other errors, such as a full disk, are no damage and may have ended the transaction.
            if error.sqlite_errorcode not in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT_VTAB):
                raise
            self._drop_unreadable()

    def _drop_unreadable(self) -> None:
        """SQLite has to open a virtual table to drop it, and offers no way to force the drop.

        A virtual table owns no pages, so its row can safely be deleted from the schema. The tables
        that held its data are then ordinary ones. The steps are those that SQLite gives for editing
        the schema, in https://sqlite.org/lang_altertable.html.
        """
        version = self._db.value("PRAGMA schema_version")
        self._db.run("PRAGMA writable_schema = ON")
        try:
            self._db.run("DELETE FROM sqlite_master WHERE name = 'search'")
            self._db.run(f"PRAGMA schema_version = {version + 1}")  # Makes connections reload it.
        finally:
            self._db.run("PRAGMA writable_schema = OFF")
        for table in self._db.column(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'search_*'"
        ):
            self._db.run(f"DROP TABLE {table}")

    def ranked(self, query: str, pattern: str | None) -> list[tuple[int, float]]:
        """The best matches for any of the words, as refs of beliefs with their scores."""
        size = self._db.value("SELECT coalesce(max(ref), 0) FROM beliefs")
        words = [*search_terms.terms(query), *search_terms.joined_terms(query)]
        matches = {f'"{word}"': self._matching(f'"{word}"', pattern) for word in words}
        common = [term for term, refs in matches.items() if len(refs) == _MOST_MATCHES]
        rarity = {term: _rarity(refs, size) for term, refs in matches.items() if refs}
        if len(common) > 1:
            together = self._matching(" ".join(common), pattern)
            matches.update({term: [*matches[term], *together] for term in common})
        rough: dict[int, float] = defaultdict(float)
        for term, weight in rarity.items():
            for ref in set(matches[term]):
                rough[ref] += weight
        candidates = heapq.nlargest(_CANDIDATES, rough, key=lambda ref: (rough[ref], ref))
        scores = dict.fromkeys(candidates, 0.0)
        with self._copy_of(candidates, says=bool(common)) as having:
            for term, weight in rarity.items():
                in_key = having(f"about : {term}")
                for ref in having(term) if term in common else scores.keys() & matches[term]:
                    scores[ref] += weight * (_KEY_BOOST if ref in in_key else 1)
        for word in dict.fromkeys(words):
            if f'"{word}"' not in common:
                self._add_kin(scores, word, matches[f'"{word}"'], size, pattern)
        scores = dict(heapq.nlargest(_CANDIDATES, scores.items(), key=lambda each: each[::-1]))
        lengths = self._db.rows_for(
            "SELECT rowid, length(about) + length(says) FROM search WHERE rowid IN (?)", scores
        )
        for ref, length in lengths:
            scores[ref] /= 1 + _LENGTH_PENALTY * math.log1p(length / _USUAL_LENGTH)
        return sorted(scores.items(), key=lambda each: (-each[1], -each[0]))

    def _add_kin(
        self, scores: dict[int, float], word: str, exact: list[int], size: int, pattern: str | None
    ) -> None:
        """A short word begins too many others, so it only ranks what has been found already."""
        start = search_terms.beginning(word)
        alike = self._matching(f'"{start}"*', pattern) if start else []
        weight = _KIN_SHARE * _rarity(alike, size)
        for ref in set(alike).difference(exact):
            if ref in scores or not search_terms.is_short(word):
                scores[ref] = scores.get(ref, 0) + weight

    def _matching(self, query: str, pattern: str | None) -> list[int]:
        return self._db.column(
            f"SELECT search.rowid FROM search {_IN_AREA if pattern else ''}"
            " WHERE search MATCH :query ORDER BY search.rowid DESC LIMIT :most",
            {"query": query, "pattern": pattern, "most": _MOST_MATCHES},
        )

    @contextmanager
    def _copy_of(self, refs: Iterable[int], *, says: bool) -> Iterator[Callable[[str], set[int]]]:
        """Searches a copy of a few rows. Probing the whole index for each slows as it grows."""
        rows = self._db.rows_for(
            f"SELECT rowid, about, {'says' if says else 'NULL'} FROM search WHERE rowid IN (?)",
            sorted(refs),
        )
        with closing(sqlite3.connect(":memory:")) as copy:
            copy.execute(self._db.value("SELECT sql FROM sqlite_master WHERE name = 'search'"))
            copy.executemany("INSERT INTO search (rowid, about, says) VALUES (?, ?, ?)", rows)
            yield lambda query: {
                r for (r,) in copy.execute("SELECT rowid FROM search(?)", (query,))
            }


def _rarity(newest_first: list[int], size: int) -> float:
    count = float(len(newest_first))
    if count == _MOST_MATCHES:  # The rest are taken to lie as densely as these.
        count *= size / (size - newest_first[-1] + 1)
    return math.log1p((size - count + 0.5) / (count + 0.5))
