"""What mem0's `get_all` returns: memories under `results` or in a bare list, and any relations."""

from collections.abc import Iterator, Mapping
from typing import Any

from sayso.common import times
from sayso.common.quoting import as_text
from sayso.features.files.importers import rows
from sayso.features.files.importers.rows import ImportedRow, import_error, required_text
from sayso.rules.ontology import DEFAULT_SUBJECT, NOTE
from sayso_router.errors import SaysoError

_OWNERS = ("user_id", "agent_id", "app_id", "run_id")
_PROVENANCE = ("id", *_OWNERS, "created_at", "updated_at", "categories", "metadata")


def recognises(record: Mapping[str, Any]) -> bool:
    return "results" in record or "memory" in record


def read(place: str, record: Mapping[str, Any], file: str) -> Iterator[ImportedRow]:
    if "memory" in record:
        yield _memory(place, record, file)
        return
    for number, memory in enumerate(rows.list_field(place, record, "results", dict), 1):
        yield _memory(f"{place}, memory {number}", memory, file)
    for number, relation in enumerate(rows.list_field(place, record, "relations", dict), 1):
        at = f"{place}, relation {number}"
        fields = ("source", "relationship", "target" if "target" in relation else "destination")
        start, kind, end = (required_text(at, relation, name) for name in fields)
        yield rows.one_of_many(at, start, kind, end, f"{file}, relation {number}")


def _memory(place: str, memory: Mapping[str, Any], file: str) -> ImportedRow:
    owner = next((required_text(place, memory, o) for o in _OWNERS if memory.get(o)), None)
    known = (f"{name} {as_text(memory[name])}" for name in _PROVENANCE if memory.get(name))
    text = required_text(place, memory, "memory")
    row = rows.one_of_many(place, owner or DEFAULT_SUBJECT, NOTE, text, ", ".join([file, *known]))
    if not memory.get("expiration_date"):
        return row
    try:
        return row._replace(valid_until=times.read_as_written(str(memory["expiration_date"])))
    except SaysoError as error:
        raise import_error(place, error) from None
