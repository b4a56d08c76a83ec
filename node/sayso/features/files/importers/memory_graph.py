"""The MCP memory server's entities and relations, from its file or its `read_graph` tool."""

from collections.abc import Iterator, Mapping
from typing import Any

from sayso.features.files.importers import rows
from sayso.features.files.importers.rows import ImportedRow, import_error, required_text
from sayso.rules.ontology import NOTE


def recognises(record: Mapping[str, Any]) -> bool:
    return ("type" in record and "subject" not in record) or "entities" in record


def read(place: str, record: Mapping[str, Any], source: str) -> Iterator[ImportedRow]:
    if record.get("type") == "entity":
        yield from _entity(place, record, source)
    elif record.get("type") == "relation":
        yield _relation(place, record, source)
    elif "type" in record:
        raise import_error(place, "`type` has to be entity or relation")
    else:
        for number, entity in enumerate(rows.list_field(place, record, "entities", dict), 1):
            yield from _entity(f"{place}, entity {number}", entity, source)
        for number, relation in enumerate(rows.list_field(place, record, "relations", dict), 1):
            yield _relation(f"{place}, relation {number}", relation, source)


def _entity(place: str, entity: Mapping[str, Any], source: str) -> Iterator[ImportedRow]:
    name = required_text(place, entity, "name")
    if entity.get("entityType"):
        yield ImportedRow(
            place, name, "type", required_text(place, entity, "entityType"), source=source
        )
    for observation in filter(
        None, map(str.strip, rows.list_field(place, entity, "observations", str))
    ):
        yield rows.one_of_many(place, name, NOTE, observation, source)


def _relation(place: str, relation: Mapping[str, Any], source: str) -> ImportedRow:
    start, kind, end = (required_text(place, relation, f) for f in ("from", "relationType", "to"))
    return rows.one_of_many(place, start, kind, end, source)
