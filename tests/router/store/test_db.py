import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from sayso_router.errors import StoreError
from sayso_router.store.layout import FORMAT
from sayso_router.store.sqlite import SqliteDatabase


@pytest.fixture
def db(tmp_path):
    with closing(SqliteDatabase.create(tmp_path / "store.db")) as created:
        yield created


def put(db, name, value="1"):
    db.run("REPLACE INTO settings VALUES (?, ?)", (name, value))


def names(db):
    return db.column("SELECT name FROM settings")


def code_of(action):
    with pytest.raises(StoreError) as caught:
        action()
    return caught.value.code


def write(db, name="a", value="1"):
    with db.writing():
        put(db, name, value)


def test_a_write_is_durable_and_the_file_is_private(db):
    with db.writing():
        pragmas = [
            db.value(f"PRAGMA {p}") for p in ("journal_mode", "synchronous", "secure_delete")
        ]
    assert pragmas == ["wal", 2, 1]
    assert db.path.stat().st_mode & 0o077 == 0


def test_a_failure_undoes_the_inner_blocks_too(db):
    with pytest.raises(ZeroDivisionError), db.writing():
        write(db, "inner")
        put(db, "outer", 1 / 0)
    assert names(db) == []


def test_a_reader_keeps_its_view_and_notices_commits_later(db):
    with db.reading():
        assert names(db) == []
        writer = threading.Thread(target=write, args=(db,))
        writer.start()
        writer.join()
        assert names(db) == []
    assert names(db) == ["a"]


def test_threads_lose_no_update(db):
    def count(_):
        with db.writing(durable=False):
            put(db, "count", int(db.value("SELECT value FROM settings") or 0) + 1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count, range(200)))
    assert db.value("SELECT value FROM settings") == "200"


def test_any_number_of_members_may_be_asked_for(db):
    with db.writing():
        db.run_many("INSERT INTO settings VALUES (?, '')", ((str(n),) for n in range(1200)))
    found = db.rows_for("SELECT name FROM settings WHERE name IN (?)", map(str, range(2000)))
    assert len(found) == 1200


def test_a_full_disk_loses_only_the_write_in_hand(db):
    write(db, "kept")

    def overfill():
        with db.writing():
            db.value("PRAGMA max_page_count = 1")
            put(db, "large", "x" * 1_000_000)

    assert code_of(overfill) == "disk-full"
    assert names(db) == ["kept"]


def test_a_lock_that_is_never_given_up_is_reported(db):
    with closing(SqliteDatabase(db.path, busy_seconds=0.01)) as other, db.writing():
        assert code_of(lambda: write(other)) == "busy"


def test_a_newer_format_stops_even_a_store_that_is_open(db):
    with closing(sqlite3.connect(db.path)) as newer:
        newer.execute(f"PRAGMA user_version = {FORMAT + 1}")
    assert code_of(lambda: write(db)) == code_of(lambda: SqliteDatabase(db.path)) == "newer-format"


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_file_that_is_no_store_is_left_alone(content, tmp_path):
    (path := tmp_path / "other.db").write_bytes(content)
    assert code_of(lambda: SqliteDatabase(path)) == "corrupt"
    assert path.read_bytes() == content
