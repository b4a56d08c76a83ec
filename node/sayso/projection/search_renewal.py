"""Replaces the search index with a fresh copy, because it keeps the words of removed rows.

FTS5's `rebuild` cannot be done in steps. Its `optimize` can leave such words behind on newer
SQLite, and on 3.40 about a thousand calls corrupt the index. Its `secure-delete` option needs 3.42,
and makes an index that older versions cannot read.
"""

from sayso.projection import tables
from sayso.projection.search import FRESH, definition
from sayso_router.router import Router

_WANTED = "search has erased words"
_ROWS_PER_STEP = 2048


class SearchRenewal:
    def __init__(self, router: Router) -> None:
        self._db = router.db
        self._settings = router.settings

    def request(self, *, now_if_small: bool) -> None:
        """A renewal that is under way may have copied the words already, so another follows it."""
        self._settings.set(_WANTED, True)
        # A draft's index may have the words too, so it has to be put in use first.
        has_draft = self._db.has_table(f"{tables.DRAFT}search")
        if now_if_small and not has_draft and tables.is_small(self._db, "search"):
            while self.is_due():
                self.step()

    def abandon(self) -> None:
        """For when the index is about to be replaced, or to be followed by a draft's."""
        if self._db.has_table(FRESH):
            tables.retire(self._db, FRESH)
            self._settings.set(_WANTED, True)

    def is_due(self) -> bool:
        return bool(self._settings.get(_WANTED)) or self._db.has_table(FRESH)

    def step(self) -> None:
        """Rows that are added meanwhile come last, and `Search.remove` removes from both."""
        db = self._db
        if not db.has_table(FRESH):
            db.run(definition(db, FRESH))
            self._settings.set(_WANTED, None)
        last = db.value(f"SELECT rowid FROM {FRESH} ORDER BY rowid DESC LIMIT 1")
        copied = db.run(
            f"INSERT INTO {FRESH} (rowid, about, says)"
            " SELECT rowid, about, says FROM search WHERE rowid > ? ORDER BY rowid LIMIT ?",
            (last or 0, _ROWS_PER_STEP),
        )
        if copied < _ROWS_PER_STEP:
            tables.retire(db, "search")
            db.run(f"ALTER TABLE {FRESH} RENAME TO search")
