"""What mem0's `get_all` returns: memories under `results` or in a bare list, and any relations."""

from collections.abc import Iterator, Mapping
from typing import Any

from sayso.features.files.importers import dates
from sayso.features.files.importers.foreign import Record, Remarks
from sayso.features.files.importers.rows import ImportedRow, one_of_many
from sayso.rules.ontology import DEFAULT_SUBJECT, NOTE

_OWNERS = ("user_id", "agent_id", "app_id", "run_id")
_USUAL = ("id", *_OWNERS, "created_at", "updated_at", "categories", "metadata")
# mem0 computes these from the text and from `created_at`, so they add nothing.
_COMPUTED = ("hash", "structured_attributes")


def recognises(fields: Mapping[str, Any]) -> bool:
    has_list = "results" in fields or "memories" in fields
    return (has_list or "memory" in fields) and fields.get("type") not in ("entity", "relation")


def read(record: Record, file: str, remarks: Remarks, *, is_list: bool) -> Iterator[ImportedRow]:
    if not is_list:
        yield from _memory(record, file, remarks)
        return
    for memory in remarks.page(record, record.records("memory", "results", "memories")):
        yield from _memory(memory, file, remarks)
    for number, relation in enumerate(record.records("relation", "relations"), 1):
        start, kind = relation.text("source"), relation.text("relationship")
        end = relation.text("target", "destination")
        source = remarks.source(f"{file}, relation {number}", relation, ())
        yield one_of_many(relation.place, start, kind, end, source)
    remarks.leave_out(record)


def _memory(memory: Record, file: str, remarks: Remarks) -> Iterator[ImportedRow]:
    """mem0 works in UTC, whatever the zone of the machine that reads its export."""
    if memory.get("event") == "DELETE":
        remarks.add(memory.place, "left out, as mem0 has deleted it")
        return
    text, written = memory.text("memory"), remarks.written(memory)
    end = memory.end("expiration_date")
    for name in ("expiration_date", *_COMPUTED):
        memory.take(name)
    source = remarks.source(file, memory, _USUAL)
    owner = memory.text(*_OWNERS) if memory.get(*_OWNERS) else DEFAULT_SUBJECT
    yield one_of_many(memory.place, owner, NOTE, text, source)._replace(
        written=written and dates.in_utc(written), valid_until=end and dates.in_utc(end)
    )
