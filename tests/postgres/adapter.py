"""The adapter of a hub in PostgreSQL: `python -m tests.postgres.adapter`.

SAYSO_TEST_DATABASE has the URL of a database whose user may create others.
"""

import os
import secrets
from pathlib import Path

import psycopg

from sayso.common.caller import Caller
from sayso.interfaces.adapter import process, worker
from sayso.projection.follower import Projection

URL = os.environ["SAYSO_TEST_DATABASE"]
_NAME_FILE = "adapter-database"

start, work = process.Adapter.start, worker.work
made = {}


def administer(statement):
    with psycopg.connect(URL, autocommit=True) as connection:
        connection.execute(statement)


def drop_databases(but_for=None):
    for home in made.keys() - {but_for}:
        for name in made.pop(home):
            administer(f"DROP DATABASE {name}")


def start_in_new_database(adapter, request):
    """A restart copies the database, so a copy of a folder names the state that it had then."""
    home, name = Path(request["home"]), f"case_{secrets.token_hex(6)}"
    note = home / _NAME_FILE
    if note.exists() or adapter._running:
        adapter.kill()
    drop_databases(but_for=home)
    administer(
        f"CREATE DATABASE {name} TEMPLATE {note.read_text() if note.exists() else 'DEFAULT'}"
    )
    made.setdefault(home, []).append(name)
    note.write_text(name)
    return start(adapter, request)


def work_as_hub(*arguments):
    resolve = Caller.resolve

    def resolve_with_database(home, *more, **named):
        name = (Path(home) / _NAME_FILE).read_text()
        return resolve(home, *more, **named)._replace(database=f"{URL.rpartition('/')[0]}/{name}")

    Caller.resolve = resolve_with_database
    # No command lets a hub claim. The cases only need it to sign something, which its router can.
    Projection.writing = lambda projection: projection._db.writing()
    work(*arguments)


if __name__ == "__main__":
    process.Adapter.start, worker.work = start_in_new_database, work_as_hub
    try:
        process.main()
    finally:
        drop_databases()
