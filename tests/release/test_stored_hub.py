"""A hub's file, with its packed envelopes, opens whole in every later release."""

import sqlite3
from contextlib import closing

from sayso_router.home import Home
from tests.release import hub


def test_the_file_of_a_released_hub_opens_whole(tmp_path):
    expected, home = hub.extract(tmp_path), Home(tmp_path / "hub")
    with closing(sqlite3.connect(home.store)) as db:
        assert db.execute("SELECT 1 FROM streams WHERE template IS NOT NULL").fetchone()
    assert all(expected["hub"].values())
    hub.check(home, expected)
