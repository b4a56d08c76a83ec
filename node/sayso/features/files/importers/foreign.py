"""Another program's JSON records: finds their fields, and accounts for those that are not used."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from sayso.common.quoting import as_text
from sayso.common.text_files import note
from sayso.features.files.importers import dates
from sayso.features.files.importers.rows import Places, import_error, listed, plain_name
from sayso_router.errors import SaysoError

_MAX_SOURCE = 1024
_EMPTY: tuple[object, ...] = (None, "", [], {})
_OTHER_PAGES = ("next", "previous", "has_more", "next_cursor", "next_page", "next_page_token")
_TOTALS = ("count", "total", "total_count", "total_entities")


class Record:
    """A JSON object whose fields are taken one by one. Any spelling of a name finds its field."""

    def __init__(self, place: str, fields: Mapping[str, Any]) -> None:
        self.place = place
        self.rest = {name: field for name, field in fields.items() if field not in _EMPTY}
        self._spellings = {plain_name(name): name for name in reversed(self.rest)}

    def name_of(self, *names: str) -> str | None:
        """How the record spells the first of these fields that it still has."""
        spellings = (self._spellings.get(plain_name(each)) for each in names)
        return next((each for each in spellings if each in self.rest), None)

    def get(self, *names: str) -> Any:
        return None if (name := self.name_of(*names)) is None else self.rest[name]

    def take(self, *names: str) -> Any:
        return None if (name := self.name_of(*names)) is None else self.rest.pop(name)

    def text(self, *names: str) -> str:
        field = self.take(*names)
        if type(field) not in (str, int) or not str(field).strip():
            raise import_error(self.place, f"`{names[0]}` is missing, or is not text")
        return str(field).strip()

    def records(self, noun: str, *names: str) -> "Iterator[Record]":
        """Takes a list of objects, which may be absent."""
        members = self.take(*names) or []
        if not isinstance(members, list) or not all(isinstance(each, dict) for each in members):
            raise import_error(self.place, f"`{names[0]}` has to be a list of objects")
        return (Record(f"{self.place}, {noun} {n}", each) for n, each in enumerate(members, 1))

    def end(self, *names: str) -> datetime | None:
        """When it expires. A date with no time is the last day on which it holds."""
        if not (field := self.get(*names)):
            return None
        try:
            when = dates.read_time(field)
        except SaysoError as error:
            raise import_error(self.place, error) from None
        return dates.day_after(when) if dates.is_whole_day(field) else when


class Remarks:
    """Gathers what became of one file's fields, so that each thing is said once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._left_out: set[str] = set()
        self._in_source: set[str] = set()
        self._places = defaultdict[str, Places](Places)
        self._items: set[int] = set()
        self._total = 0
        self._has_other_pages = False

    def add(self, place: str, remark: str) -> None:
        self._places[remark].add(place)

    def leave_out(self, record: Record) -> None:
        self._left_out.update(record.rest)

    def source(self, start: str, record: Record, usual: Collection[str]) -> str:
        """A source that keeps the fields that have not been taken, with the usual ones first."""
        names = [name for name in map(record.name_of, usual) if name]
        others = [name for name in record.rest if name not in names]
        self._in_source.update(others)
        parts = (f"{name} {as_text(record.rest[name])}" for name in (*names, *others))
        source = ", ".join([start, *parts])
        if len(source) > _MAX_SOURCE:
            self.add(
                record.place, f"its fields were cut to fit a source of {_MAX_SOURCE:,} letters"
            )
        return source[:_MAX_SOURCE]

    def written(self, record: Record) -> datetime | None:
        for name in filter(None, map(record.name_of, dates.WRITTEN)):
            if when := dates.time_if_any(record.rest[name]):
                return when
            self.add(record.place, f"`{name[:40]}` is not a time, so it does not date the claim")
        return None

    def page(self, wrapper: Record, items: Iterator[Record]) -> Iterator[Record]:
        """Counts the items, and takes the fields by which a list says that it is one page."""
        paging = wrapper.take("pagination")
        for record in (wrapper, Record("", paging if isinstance(paging, dict) else {})):
            links = [record.take(name) for name in _OTHER_PAGES]
            totals = [record.take(name) for name in _TOTALS]
            self._has_other_pages |= any(links)
            self._total = max([self._total, *(each for each in totals if type(each) is int)])
        for each in items:
            self._items.add(hash(str(each.get("id") or each.place)))
            yield each

    @property
    def partial(self) -> bool:
        """A file may hold all the pages, one after another. Only a total can show that it does."""
        return len(self._items) < self._total if self._total else self._has_other_pages

    def say(self) -> None:
        if self.partial:
            share = f", with {len(self._items):,} of {self._total:,}" if self._total else ""
            note(f"{self._path} is one page of a longer export{share}: import the other pages too")
        if self._left_out:
            note(f"{self._path}: left out {listed(self._left_out)}, unknown to import")
        if self._in_source:
            note(f"{self._path}: kept {listed(self._in_source)} only in each claim's source")
        for remark, places in self._places.items():
            note(f"{places}: {remark}")
