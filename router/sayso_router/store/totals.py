"""How many emissions and forks the journal holds, without reading all of it.

A table has the totals up to a position, and the rows after that are counted when asked for. So
appending costs nothing more. Deletions go through a trigger, which older programs fire too.
"""

from typing import NamedTuple

from sayso_router.store.db import Database
from sayso_router.store.queries import ALL_ROWS

_ROWS_PER_STEP = 8192
# Not in schema.sql, since a store from release 1.0 has to gain these too.
_SCHEMA = """
CREATE TABLE journal_totals (upto INTEGER NOT NULL, rows INTEGER NOT NULL, forks INTEGER NOT NULL);
INSERT INTO journal_totals VALUES (0, 0, 0);
CREATE TRIGGER journal_totals_fall AFTER DELETE ON journal BEGIN
    UPDATE journal_totals SET rows = rows - 1, forks = forks - (1 = (SELECT count(*) FROM (
        SELECT 1 FROM journal WHERE stream = old.stream AND seq = old.seq AND pos <= upto LIMIT 2)))
    WHERE old.pos <= upto;
END;
"""
# A fork is counted once, at the second row in its slot.
_COUNT = """
SELECT max(pos), count(*), count(*) FILTER (WHERE 1 = (SELECT count(*) FROM (
    SELECT 1 FROM journal WHERE stream = new.stream AND seq = new.seq AND pos < new.pos LIMIT 2
) AS earlier))
FROM (SELECT pos, stream, seq FROM journal WHERE pos > ? ORDER BY pos LIMIT ?) AS new
"""


class Totals(NamedTuple):
    upto: int = 0
    rows: int = 0
    forks: int = 0


def current(db: Database) -> Totals:
    with db.reading():
        return _counted_on(db, _saved(db), ALL_ROWS)


def advance(db: Database) -> bool:
    """Takes more rows into the saved totals. Returns whether any may be left."""
    if not db.has_table("journal_totals"):
        db.run_script(_SCHEMA)
    saved = _saved(db)
    if (totals := _counted_on(db, saved, _ROWS_PER_STEP)) != saved:
        db.run("UPDATE journal_totals SET upto = ?, rows = ?, forks = ?", totals)
    return totals.rows - saved.rows == _ROWS_PER_STEP


def _saved(db: Database) -> Totals:
    has_table = db.has_table("journal_totals")
    return Totals(*db.row("SELECT * FROM journal_totals")) if has_table else Totals()


def _counted_on(db: Database, saved: Totals, limit: int) -> Totals:
    upto, rows, forks = db.row(_COUNT, (saved.upto, limit))
    return Totals(upto, saved.rows + rows, saved.forks + forks) if rows else saved
