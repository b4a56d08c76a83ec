"""Finds the notes that cite a path. The hook asks after every tool, so this imports little."""

from collections.abc import Iterable
from zlib import crc32

from sayso_router.store.db import Database


def path_checksum(path: str) -> int:
    return crc32(path.encode())


def any_cited(db: Database) -> bool:
    """False too if the projection has yet to be built by this release."""
    return db.has_table("citing_notes") and db.has_rows("citing_notes")


def citing(db: Database, paths: Iterable[str]) -> set[int]:
    """The positions of the accepted observations that may cite such a path, in any repository."""
    sql = "SELECT observation FROM citing_notes WHERE path IN (?)"
    return db.set_for(sql, map(path_checksum, paths))
