"""Finds the rows of the router's tables in a damaged file. All other tables can be built again."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from sayso_router.store.db import Database
from sayso_router.store.pages import INDEX_PAGES, TABLE_PAGES, Pages, Record, Tree

_SCHEMA = "sqlite_master"
_TYPES: dict[str, Any] = {"INTEGER": (int, float), "TEXT": str, "BLOB": bytes}
_MOST_BETWEEN_ROOTS = 16
_JSON_COLUMNS = ("value", "read", "write", "endpoints", "progress")
# A row from before format 2 lacks that format's columns. Only as many as the first number are read,
# since what format 2 adds to the journal is worked out again.
_WIDTHS = {"journal": (20, 23), "streams": (6, 5)}

Row = dict[str, Any]


class DamagedStore:
    """`broken` names the tables and indexes that may have lost rows. Reading can add to it."""

    def __init__(self, pages: Pages, fresh: Database) -> None:
        """`fresh` is a new store, which shows what the damaged one should hold."""
        self._pages, self._fresh = pages, fresh
        layout = fresh.rows("SELECT name, type, sql FROM sqlite_master ORDER BY rowid")
        self._kinds = {
            name: TABLE_PAGES if sort == "table" and "WITHOUT ROWID" not in sql else INDEX_PAGES
            for name, sort, sql in layout
        }
        self.tables = [n for n, sort, _ in layout if sort == "table" and n != "sqlite_sequence"]
        schema, roots = _read_schema(pages)
        if not schema.is_whole:
            in_order = [name for name, sort, sql in layout if sort == "table" or sql is None]
            if "followed" in in_order:  # The tables of format 2 came later, and may be anywhere.
                del in_order[in_order.index("followed") :]
            self._add_usual_roots(roots, in_order)
        # The router's trees go first, so that a stray pointer in another cannot take their pages.
        self._trees = {_SCHEMA: schema} | {
            name: pages.tree(roots.get(name, 0)) for name in dict.fromkeys([*self._kinds, *roots])
        }
        self.broken = {name for name, tree in self._trees.items() if not tree.is_whole}
        # An older store may never have had some index, and then no stray page is that one's.
        self._cut = self.broken & {_SCHEMA, *self.tables, *roots}

    def _add_usual_roots(self, roots: dict[str, int], names: list[str]) -> None:
        """Stands in for a lost schema. It takes the tables and their constraints' indexes in order.

        SQLite gives those their root pages in that order, also in a VACUUM. Only other indexes and
        the schema's own pages, of which the lost ones are blank, can come in between.
        """
        pages, page = self._pages, 1
        for name in names:
            later = (
                number
                for number in range(page + 1, page + _MOST_BETWEEN_ROOTS)
                if pages.kind(number) in self._kinds[name]
                and not _roots_in(pages.records([number]))
            )
            page = roots.setdefault(name, next(later, 0)) or page

    def rows(self, table: str) -> Iterator[Row]:
        columns = self._fresh.rows(
            'SELECT name, type, "notnull", pk FROM pragma_table_info(?)', (table,)
        )
        keys = [(name, declared) for name, declared, _, key in columns if key]
        has_rowid = self._kinds[table] == TABLE_PAGES
        alias = keys[0][0] if has_rowid and [each for _, each in keys] == ["INTEGER"] else None
        if not has_rowid:  # Its records start with the key.
            columns.sort(key=lambda column: (not column[3], column[3]))
        names = [name for name, *_ in columns]
        # The journal's texts are copies of what its envelopes say, so those need not be sound.
        checked = [each for each in columns if table != "journal" or each[1] != "TEXT"]
        widths = _WIDTHS.get(table, (len(names),))
        for record in self._records(table):
            if record and len(record.values) in widths:
                row = dict.fromkeys(names) | dict(
                    zip(names, record.values[: widths[0]], strict=False)
                )
                if alias:
                    row[alias] = record.rowid
                if all(_fits(row[name], name, *rest) for name, *rest, _ in checked):
                    yield row
                    continue
            self.broken.add(table)

    def entries(self, index: str, width: int) -> Iterator[list[Any]]:
        """An index's entries: the indexed values, and then the rowid."""
        for record in self._records(index):
            if record and len(record.values) == width and type(record.values[-1]) is int:
                yield record.values
            else:
                self.broken.add(index)

    def _records(self, name: str) -> Iterator[Record | None]:
        """Takes in the pages that were cut off from their tree, if they can only be this one's.

        Rows of the journal prove themselves. No such page is a stale one, as freed pages are wiped.
        """
        takes_strays = self._cut == {name} or (name == "journal" and name in self._cut)
        strays = self._pages.unreached(self._kinds[name]) if takes_strays else []
        return self._pages.records(self._trees[name].pages + strays)


def had_groups(pages: Pages) -> bool:
    """Whether the header or what is left of the schema shows format 2."""
    _, roots = _read_schema(pages)
    return pages.user_version() == 2 or not roots.keys().isdisjoint(("followed", "invitations"))


def _read_schema(pages: Pages) -> tuple[Tree, dict[str, int]]:
    """Also reads those of its pages that were cut off, as all are when the first is lost."""
    schema = pages.tree(1)
    records = list(pages.records(schema.pages))
    if not schema.is_whole:
        for number in pages.unreached(TABLE_PAGES):
            if _roots_in(islice(pages.records([number]), 1)):
                records += pages.records(pages.tree(number).pages)
    return schema._replace(is_whole=schema.is_whole and all(records)), _roots_in(records)


def _roots_in(records: Iterable[Record | None]) -> dict[str, int]:
    """The root page of each table and index, from those records that are rows of the schema."""
    rows = (each.values for each in records if each and len(each.values) == 5)
    return {r[1]: r[3] for r in rows if r[0] in ("table", "index") and type(r[3]) is int and r[3]}


def _fits(value: Any, column: str, declared: str, is_required: int) -> bool:
    if value is None:
        return not is_required
    if not isinstance(value, _TYPES[declared]):
        return False
    if column in _JSON_COLUMNS:
        try:
            json.loads(value)
        except ValueError:
            return False
    return True
