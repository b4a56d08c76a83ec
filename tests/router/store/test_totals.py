import random
import sqlite3
from contextlib import closing

from sayso_router.store import totals
from tools.loopback import Clock, Node

COUNTED = """SELECT (SELECT count(*) FROM journal), count(*)
             FROM (SELECT 1 FROM journal GROUP BY stream, seq HAVING count(*) > 1)"""
APPEND = """INSERT INTO journal (pos, id, chain, kind, node, actor, stream, seq, time, received,
            here, standing, envelope) VALUES (?1, ?1, '', '', '', '', ?2, ?3, 0, 0, 0, 1, '')"""


def test_the_totals_stay_right_whatever_another_program_adds_and_deletes(tmp_path, monkeypatch):
    monkeypatch.setattr(totals, "_ROWS_PER_STEP", 5)
    chance, most_forks = random.Random(1), 0
    with (
        closing(Node(tmp_path, "home", Clock())) as node,
        closing(sqlite3.connect(node.router.db.path, isolation_level=None)) as other,
    ):
        router = node.router
        other.execute("PRAGMA synchronous = OFF")
        for pos in range(2, 400):
            other.execute(APPEND, (pos, chance.randrange(3), chance.randrange(6)))
            if chance.random() < 0.2:
                other.execute("DELETE FROM journal WHERE pos % 7 = ?", (chance.randrange(7),))
            if chance.random() < 0.2:
                with router.db.writing(durable=False):
                    totals.advance(router.db)
            found = router.journal.count(), router.streams.count_forks()
            assert found == other.execute(COUNTED).fetchone()
            most_forks = max(most_forks, found[1])
    assert most_forks > 3
