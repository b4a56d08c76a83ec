"""PostgreSQL takes the statements of members and keepers too, since any node can become a hub."""

import sys
from pathlib import Path

import psycopg

from sayso_router.errors import StoreError
from sayso_router.store import queries
from sayso_router.store.dialect import for_postgres
from sayso_router.store.postgres import _statement
from sayso_router.store.sqlite import SqliteDatabase
from tests.simulation.groups.scenario import simulate
from tests.support import LONG, router_of

_STORE = Path(queries.__file__).parent
_OF_FILES = {"sqlite", "whole_file", "layout", "gaps", "salvaged", "damaged", "snapshot", "moving"}


def record(monkeypatch):
    """Gathers each statement of the router's store that runs on a file, with its first values."""
    statements = {}

    def noting(method):
        def noted(db, sql, values=()):
            if method.__name__ == "run_many":
                values = list(values)
            caller = sys._getframe(1)
            while caller.f_code.co_filename == queries.__file__:
                caller = caller.f_back
            file = Path(caller.f_code.co_filename)
            is_query = sql.split()[0] in ("SELECT", "INSERT", "UPDATE", "DELETE")
            is_shared = file.parent == _STORE and file.stem not in _OF_FILES
            if is_query and is_shared and "sqlite_master" not in sql:
                for each in values[:1] if method.__name__ == "run_many" else [values]:
                    statements.setdefault(sql, each)
            return method(db, sql, values)

        return noted

    for name in ("rows", "scan", "run", "run_many"):
        monkeypatch.setattr(SqliteDatabase, name, noting(getattr(SqliteDatabase, name)))
    return statements


def refused(db, statements):
    found = []
    for sql, values in statements.items():
        try:
            db.rows(f"EXPLAIN {for_postgres(sql)[0]}", _statement(sql, values)[1])
        except (StoreError, psycopg.Error) as error:
            found.append((sql, values, str(error)))
    return found


def test_postgres_can_plan_every_statement_of_a_simulated_group(hub, monkeypatch):
    statements = record(monkeypatch)
    for seed in range(1, 30) if LONG else [4]:
        simulate(seed)
    assert any("group_kept" in each for each in statements)
    assert refused(router_of(hub).db, statements) == []
