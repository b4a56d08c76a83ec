"""The entities and relations of the MCP memory server and its forks, from a file or `read_graph`.

Forks spell the fields in other ways, leave `type` out, add times, and make observations objects.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from sayso.features.files.importers import dates
from sayso.features.files.importers.confidence import read_confidence
from sayso.features.files.importers.foreign import Record, Remarks
from sayso.features.files.importers.rows import ImportedRow, import_error, one_of_many, plain_name
from sayso.rules.ontology import NOTE
from sayso_router.errors import SaysoError

_GRAPH_FIELDS = {"type", "entities", "relations", "entitytype", "observations", "relationtype"}
# A line of one of these types, or of one that starts with `_`, describes the file itself.
_HEADERS = ("meta", "metadata", "header", "marker", "schema", "version")
_TEXT = ("content", "text", "observation", "value")
_ENDS = ("valid_to", "valid_until", "expires_at")
_USUAL = ("id", *dates.WRITTEN, *_ENDS, "confidence")


def recognises(fields: Mapping[str, Any]) -> bool:
    return "subject" not in fields and not _GRAPH_FIELDS.isdisjoint(map(plain_name, fields))


def read(record: Record, source: str, remarks: Remarks) -> Iterator[ImportedRow]:
    graph, kind = _Graph(source, remarks), str(record.get("type") or "").lower()
    if kind in ("entity", "relation", "observation"):
        record.take("type")
        if isinstance(record.get("data"), dict) and not record.get("name", "from"):
            record = Record(record.place, record.take("data") | record.rest)
    if kind == "observation":
        yield from graph.observation(record, record.text("entityName", "entity"), None)
    elif kind == "relation" or (not kind and record.get("relationType")):
        yield graph.relation(record)
    elif kind != "entity" and record.get("entities"):
        yield from graph.whole(record)
    elif kind == "entity" or record.get("entityType", "observations"):
        yield from graph.entity(record)
    elif not kind:
        yield from graph.entity(record) if record.get("name") else graph.whole(record)
    elif kind.startswith("_") or kind in _HEADERS:
        remarks.add(record.place, "left out, as it describes the file and holds no memory")
    else:
        raise import_error(record.place, f"`type` has to be entity or relation, not {kind[:40]!r}")


class _Graph:
    def __init__(self, source: str, remarks: Remarks) -> None:
        self._source = source
        self._remarks = remarks

    def whole(self, graph: Record) -> Iterator[ImportedRow]:
        if isinstance(by_name := graph.get("entities"), dict):
            graph.rest[graph.name_of("entities") or ""] = [
                {"name": name, **each} if isinstance(each, dict) else each
                for name, each in by_name.items()
            ]
        for entity in self._remarks.page(graph, graph.records("entity", "entities")):
            if entity.get("type") == "entity":
                entity.take("type")
            yield from self.entity(entity)
        for relation in graph.records("relation", "relations"):
            if relation.get("type") == "relation":
                relation.take("type")
            yield self.relation(relation)
        self._remarks.leave_out(graph)

    def entity(self, entity: Record) -> Iterator[ImportedRow]:
        name, observations = entity.text("name"), entity.take("observations") or []
        kind = entity.text("entityType", "type") if entity.get("entityType", "type") else None
        if not isinstance(observations, list):
            raise import_error(entity.place, "`observations` has to be a list")
        about = self._row(entity, name, "type", kind, None)
        if kind:
            yield about._replace(also=False)
        elif not observations:
            self._remarks.add(entity.place, "left out, as the entity has no type or observation")
        for number, each in enumerate(observations, 1):
            if isinstance(each, str):
                if each.strip():
                    yield about._replace(predicate=NOTE, value=each.strip())
            else:
                fields = each if isinstance(each, dict) else {"content": each}
                record = Record(f"{entity.place}, observation {number}", fields)
                yield from self.observation(record, name, about)

    def observation(
        self, record: Record, name: str, entity: ImportedRow | None
    ) -> Iterator[ImportedRow]:
        if record.get("superseded_by"):
            self._remarks.add(record.place, "left out, as a later observation supersedes it")
        else:
            yield self._row(record, name, NOTE, record.text(*_TEXT), entity)

    def relation(self, relation: Record) -> ImportedRow:
        start = relation.text("from", "from_entity", "source")
        kind = relation.text("relationType", "relation", "type")
        return self._row(relation, start, kind, relation.text("to", "to_entity", "target"), None)

    def _row(
        self, record: Record, subject: str, predicate: str, value: Any, entity: ImportedRow | None
    ) -> ImportedRow:
        """An observation has its entity's times and confidence, unless it gives its own."""
        source = self._remarks.source(
            entity.source or "" if entity else self._source, record, _USUAL
        )
        row = one_of_many(record.place, subject, predicate, value, source)
        inherited, confidence = entity or row, self._confidence(record)
        return row._replace(
            written=self._remarks.written(record) or inherited.written,
            valid_until=self._end(record) or inherited.valid_until,
            confidence=inherited.confidence if confidence is None else confidence,
        )

    def _end(self, record: Record) -> datetime | None:
        try:
            return record.end(*_ENDS)
        except SaysoError:
            self._remarks.add(record.place, "its end is not a time, so the claim has no end")
            return None

    def _confidence(self, record: Record) -> int | None:
        """The forks write it from 0 to 1, and JavaScript writes 1.0 as 1."""
        if (field := record.get("confidence")) is None:
            return None
        try:
            return read_confidence(field).percent
        except SaysoError:
            self._remarks.add(
                record.place, "its confidence is no number, so only the source has it"
            )
            return None
