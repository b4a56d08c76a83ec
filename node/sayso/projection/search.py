"""The full-text index of beliefs. Only what the fold has produced is ever in it.

The ranking is BM25 without term counts, which say little in texts this short. It is done here,
because SQLite's own reads every match, and so slows down on common words as the store grows.
"""

import heapq
import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from sayso.common.spelling import without_accents
from sayso.projection import search_terms
from sayso.projection.search_terms import Term
from sayso.rules.fold import Folded, Key
from sayso.rules.ontology import RESERVED
from sayso_router.store.queries import Queries
from sayso_router.store.sqlite import SqliteDatabase

# A word's newest matches only, if it has more. The best candidates are then tested for it.
_MOST_MATCHES = 1000
_CANDIDATES = 200
_FEW_MATCHES = 40
# A word in the subject or the predicate says more than one in the value.
_KEY_BOOST = 1.4
# What a word that only begins alike counts for.
_KIN_SHARE = 0.5

# The index that is being filled to replace this one, after an erasure.
FRESH = "fresh_search"

_WITH_KEYS = "CROSS JOIN beliefs b ON b.ref = search.rowid CROSS JOIN belief_keys k ON k.ref = key"


class Matches(NamedTuple):
    """By the ref of each belief, the weight of each term that it has. `needed` is that of all."""

    weights: dict[int, dict[str, float]]
    needed: float


def in_areas(patterns: Sequence[str]) -> str:
    """A condition with one parameter for each pattern. With none, it holds for every area."""
    # Without the plus, SQLite compiles the statement again for every pattern.
    return f"({' OR '.join(['area GLOB +?'] * len(patterns)) or 1})"


def all_of(query: str) -> str:
    """An index query for every word, of which the last may be unfinished."""
    words = search_terms.words(without_accents(query))
    return " ".join(f'"{word}"' for word in words or [""]) + "*"


def definition(db: Queries, name: str) -> str:
    """The statement that makes an empty index like the one in use."""
    sql: str = db.value("SELECT sql FROM sqlite_master WHERE name = 'search'")
    return f"CREATE VIRTUAL TABLE {name} {sql[sql.index('USING') :]}"


def check_index(db: SqliteDatabase) -> None:
    """Raises if the index is damaged, which SQLite's own check may overlook.

    FTS5 takes this command for a write, so it is given a copy of the store.
    """
    with db.writing(for_reading=True) if db.is_read_only else db.rehearsing():
        if db.has_table("search"):
            db.run("INSERT INTO search (search) VALUES ('integrity-check')")


class Search:
    def __init__(self, db: Queries) -> None:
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
                        search_terms.indexed(search_terms.text_of(each.value))
                        for each in ([folded.winner] if folded.winner else folded.dissent)
                    ),
                )
                for ref, (_, subject, predicate), folded in beliefs
                if not predicate.startswith(RESERVED)
            ],
        )

    def remove(self, refs: Iterable[int]) -> None:
        if rows := [(ref,) for ref in sorted(refs)]:
            for table in ("search", FRESH) if self._db.has_table(FRESH) else ("search",):
                self._db.run_many(f"DELETE FROM {table} WHERE rowid = ?", rows)

    def matches(self, query: str, patterns: Sequence[str]) -> Matches:
        """The beliefs that match any of the words best."""
        size, terms = self._size(), search_terms.terms(query)
        having = {term: self._matching(term.query, patterns) for term in terms}
        weights = {term: term.share * _rarity(refs, size) for term, refs in having.items()}
        common = [term for term, refs in having.items() if len(refs) == _MOST_MATCHES]
        if len(common) > 1:
            together = self._matching(" AND ".join(f"({t.query})" for t in common), patterns)
            having.update({term: [*having[term], *together] for term in common})
        rough: dict[int, float] = defaultdict(float)
        for term, refs in having.items():
            for ref in set(refs):
                rough[ref] += weights[term]
        found: dict[int, dict[str, float]] = {ref: {} for ref in _best(rough)}
        with self._copy_of(found, says=bool(common)) as search_copy:
            for term in (each for each in terms if having[each]):
                in_key = search_copy(f"about : ({term.query})")
                for ref in (
                    search_copy(term.query) if term in common else found.keys() & having[term]
                ):
                    found[ref][term.query] = weights[term] * (_KEY_BOOST if ref in in_key else 1)
        for term in terms:
            if term.word and term not in common:
                self._add_kin(found, term, having[term], size, patterns)
        best = _best({ref: sum(each.values()) for ref, each in found.items()})
        needed = sum(weight for term, weight in weights.items() if not term.optional)
        return Matches({ref: found[ref] for ref in best}, needed)

    def sharing_words(self, text: str, area: str, most: int) -> list[int]:
        """Some beliefs of an area with a text's rarer words. It costs no more in a big store."""
        size, rough = self._size(), defaultdict[int, float](float)
        for word in search_terms.words(without_accents(text)):
            refs = self._matching(f'says : "{word}"', [area], _FEW_MATCHES)
            for ref in refs:
                rough[ref] += _rarity(refs, size, _FEW_MATCHES)
        return _best(rough, most)

    def _size(self) -> int:
        """Counting the beliefs would read them all, and their last ref is near enough."""
        return int(self._db.value("SELECT coalesce(max(ref), 0) FROM beliefs"))

    def _add_kin(
        self,
        found: dict[int, dict[str, float]],
        term: Term,
        exact: list[int],
        size: int,
        patterns: Sequence[str],
    ) -> None:
        """A short word begins too many others, so it only ranks what has been found already."""
        assert term.word
        start, is_short = search_terms.beginning(term.word), search_terms.is_short(term.word)
        alike = self._matching(f'"{start}"*', patterns) if start else []
        weight = _KIN_SHARE * term.share * _rarity(alike, size)
        for ref in set(alike).difference(exact):
            if ref in found or not is_short:
                found.setdefault(ref, {})[term.query] = weight

    def _matching(self, query: str, patterns: Sequence[str], most: int | None = None) -> list[int]:
        return self._db.column(
            f"SELECT search.rowid FROM search {_WITH_KEYS if patterns else ''}"
            f" WHERE search MATCH ? AND {in_areas(patterns)} ORDER BY search.rowid DESC LIMIT ?",
            (query, *patterns, most or _MOST_MATCHES),
        )

    @contextmanager
    def _copy_of(self, refs: Iterable[int], *, says: bool) -> Iterator[Callable[[str], set[int]]]:
        """Searches a copy of a few rows. Probing the whole index for each slows as it grows."""
        rows = self._db.rows_for(
            f"SELECT rowid, about, {'says' if says else 'NULL'} FROM search WHERE rowid IN (?)",
            sorted(refs),
        )
        with closing(sqlite3.connect(":memory:")) as copy:
            copy.execute(definition(self._db, "search"))
            copy.executemany("INSERT INTO search (rowid, about, says) VALUES (?, ?, ?)", rows)
            yield lambda query: {
                r for (r,) in copy.execute("SELECT rowid FROM search(?)", (query,))
            }


def _best(scores: dict[int, float], most: int = _CANDIDATES) -> list[int]:
    """Of equals, the newer comes first."""
    return [ref for _, ref in heapq.nlargest(most, zip(scores.values(), scores, strict=True))]


def _rarity(newest_first: list[int], size: int, most: int | None = None) -> float:
    count = float(len(newest_first))
    if count == (most or _MOST_MATCHES):  # The rest are taken to lie as densely as these.
        count *= size / (size - newest_first[-1] + 1)
    return math.log1p((size - count + 0.5) / (count + 0.5))
