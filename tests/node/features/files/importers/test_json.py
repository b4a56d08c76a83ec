"""JSON Lines of claims, the MCP memory server's file, and mem0's export."""

import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from tests.node.features.files.importers.reading import observed, read_rows, refusal, starts
from tests.support import held, run

CLAIMS = [
    {"subject": "a", "predicate": "p", "value": "007"},
    {"Subject": "b", "predicate": "p", "value": {"n": [1, None]}, "actor": "moss"},
]
ENTITY = {"type": "entity", "name": "Zoë", "entityType": "person", "observations": ["Tea", "Late"]}
WORKS = {"type": "relation", "from": "Zoë", "to": "Acme", "relationType": "works_at"}
GRAPH = [ENTITY, WORKS, WORKS | {"to": "Initech"}]
MEMORIES = [
    {"id": "m1", "memory": "Likes tea", "user_id": "zoe", "metadata": {"app": "chat"}},
    {"id": "m2", "memory": "Hates tea", "user_id": "zoe", "created_at": "2025-07-26T10:29-07:00"},
    {"memory": "Be brief", "user_id": None, "metadata": None},
]


def lines(records):
    return "\n".join(json.dumps(each, ensure_ascii=False) for each in records)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("claims.jsonl", lines(CLAIMS)),
        ("claims.txt", f"\n{lines(CLAIMS)}\n\n".replace("\n", "\r\n").encode("utf-16")),
        ("claims", json.dumps(CLAIMS, indent=2)),
    ],
)
def test_json_keeps_its_types(name, content, node, save):
    node.import_file(save(name, content))
    assert held(node) == [("a", "p", "007"), ("b", "p", {"n": [1, None]})]


def test_a_memory_graph_becomes_types_notes_and_relations(node, save):
    path = save("private/memory.jsonl", lines(GRAPH))
    node.import_file(path)
    assert observed(node) == [
        ("Zoë", "type", "person", "memory.jsonl, line 1"),
        ("Zoë", "note", "Tea", "memory.jsonl, line 1"),
        ("Zoë", "note", "Late", "memory.jsonl, line 1"),
        ("Zoë", "works_at", "Acme", "memory.jsonl, line 2"),
        ("Zoë", "works_at", "Initech", "memory.jsonl, line 3"),
    ]
    assert node.digest().believed == 5
    whole = {"entities": [ENTITY], "relations": GRAPH[1:]}
    for again in (path, save("memory.json", lines(GRAPH[::-1])), save("graph", json.dumps(whole))):
        result = node.import_file(again)
        assert (result.imported, result.unchanged, result.replaced) == (0, 5, 0)


def test_mem0_memories_become_notes_on_their_owner(node, save):
    relation = {"source": "zoe", "relationship": "drinks", "target": "tea"}
    export = json.dumps({"results": MEMORIES, "relations": [relation]}, indent=2)
    node.import_file(save("mem0.json", export))
    assert observed(node) == [
        ("zoe", "note", "Likes tea", 'mem0.json, id m1, user_id zoe, metadata {"app": "chat"}'),
        (
            *("zoe", "note", "Hates tea"),
            "mem0.json, id m2, user_id zoe, created_at 2025-07-26T10:29-07:00",
        ),
        ("notes", "note", "Be brief", "mem0.json"),
        ("zoe", "drinks", "tea", "mem0.json, relation 1"),
    ]
    assert node.digest().believed == 4
    assert node.import_file(save("bare.json", json.dumps(MEMORIES))).unchanged == 3


def test_an_expired_memory_is_kept_but_not_believed(node, save):
    export = {"results": [{"memory": "On holiday", "expiration_date": "2020-01-01"}]}
    assert node.import_file(save("mem0.json", json.dumps(export))).imported == 1
    assert held(node) == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"subject": "s", "predicate": "p", "value": 1', "line 2: this is not JSON"),
        ('{"subject": "s",\n"predicate": oops}', "line 3: this is not JSON"),
        ("7", "line 2: this is not a JSON object"),
        ('{"subject": "s", "predicate": "p"}', "line 2: the value is missing"),
        ('{"subject": "s", "predicate": "p", "value": 1, "value": 2}', "same key twice"),
        ('{"subject": "s", "predicate": "p", "value": 1, "Value": 2}', "line 2: two keys"),
        ('{"subject": "s", "predicate": "p", "value": NaN}', "line 2: nan is not a finite"),
        ('{"subject": "s", "predicate": "p", "value": "\\ud800"}', "line 2: the text is not"),
        ('{"subject": [], "predicate": "p", "value": 1}', "line 2: the subject has to be text"),
        ('{"value": ' + "[" * 100_000, "line 2: the JSON is nested too deeply"),
        (json.dumps(ENTITY | {"name": " "}), "line 2: `name` is missing"),
        (json.dumps(ENTITY | {"observations": "Tea"}), "line 2: `observations` has to be a list"),
        (json.dumps(WORKS | {"to": None}), "line 2: `to` is missing"),
        (json.dumps(WORKS | {"type": "edge"}), "line 2: `type` has to be entity or relation"),
        (json.dumps({"results": [*MEMORIES, {"id": "m4"}]}), "memory 4: `memory` is missing"),
        ('{"id": 1, "text": "Tea"}', "line 2: an object with the keys id, text is not a claim"),
        ('{"name": "a", "observations": [{"id": 1}]}', "observation 1: `content` is missing"),
        (json.dumps({"results": ["Tea"]}), "`results` has to be a list of objects"),
        (json.dumps({"memory": "a", "expiration_date": "soon"}), "line 2: 'soon' is not a time"),
    ],
    ids=lambda given: given[:40],
)
def test_a_bad_record_is_named_and_nothing_is_imported(line, message, node, save):
    path = save("claims.jsonl", f"{lines(CLAIMS[:1])}\n{line}\n{lines(CLAIMS[1:])}")
    assert message in refusal(node, path)


def test_a_confidence_in_json_may_be_a_fraction(save):
    rows = [CLAIMS[0] | {"confidence": each} for each in (1.0, 0.85, 1)]
    assert [row.confidence for row in read_rows(save("a.jsonl", lines(rows)))] == [100, 85, 100]


def test_a_memory_holds_from_when_its_text_was_written(make_node, clock, save, caplog):
    node, old = make_node("home", clock), datetime(2019, 6, 1, 10, tzinfo=UTC)
    times = {
        "created": {"created_at": "2019-06-01T10:00:00Z", "updated_at": None},
        "edited": {"created_at": "2018-01-01T00:00Z", "updated_at": "2019-06-01T03:00:00-07:00"},
        "from JavaScript": {"createdAt": old.timestamp() * 1000},
        "clock ahead": {"created_at": "2026-01-01T00:02:00Z"},
        "unreadable": {"created_at": "lately"},
    }
    path = save("m.json", json.dumps([{"memory": text, **each} for text, each in times.items()]))
    node.import_file(path)
    assert starts(node, "notes") == dict(zip(times, [old, old, old, None, None], strict=True))
    assert node.digest().believed == 5
    assert "`created_at` is not a time" in caplog.text
    clock.advance(3600)
    assert node.import_file(path, sync=True).imported == 0


def test_a_memory_lasts_through_its_expiration_date(make_node, clock, save):
    node = make_node("home", clock)
    memories = [
        {"memory": "Today", "expiration_date": "2026-01-01"},
        {"memory": "Over", "expiration_date": "2025-01-01", "updated_at": "2025-06-01T00:00Z"},
    ]
    node.import_file(save("m.json", json.dumps(memories)))
    clock.advance(86_399)
    assert held(node) == [("notes", "note", "Today")]
    clock.advance(1)
    assert held(node) == []


@pytest.mark.slow
def test_mem0_means_utc_wherever_its_export_is_read(node, save):
    memory = {"memory": "a", "created_at": "2020-01-01T00:00:00", "expiration_date": "2199-12-31"}
    run(node.home, "import", save("m.json", json.dumps(memory)), env=os.environ | {"TZ": "JST-9"})
    [claim] = node.why("notes", "note").proposals
    assert claim.valid_from == datetime(2020, 1, 1, tzinfo=UTC)
    assert claim.valid_until == datetime(2200, 1, 1, tzinfo=UTC)


def page(numbers, **fields):
    return {"results": [{"id": f"m{n}", "memory": f"Fact {n}"} for n in numbers], **fields}


@pytest.mark.parametrize(
    ("pages", "said"),
    [
        ([page([1, 2], count=3, next="?page=2", previous=None)], "longer export, with 2 of 3"),
        ([page([3], count=3, next=None, previous="?page=1")], "longer export, with 1 of 3"),
        ([page([1], next="?page=2")], "one page of a longer export"),
        ([page([1], count=2, next="?page=2")] * 2, "with 1 of 2"),
        ([{"entities": [ENTITY], "pagination": {"hasMore": True}}], "one page of a longer export"),
        ([page([1, 2], count=2, next=None, previous=None)], ""),
        ([page([1, 2], count=3, next="?page=2"), page([3], count=3, previous="?page=1")], ""),
    ],
)
def test_a_page_of_a_longer_export_says_that_it_is_one(pages, said, node, save, caplog):
    result = node.import_file(save("export.json", lines(pages)))
    assert result.imported
    assert result.partial == bool(said)
    assert said in caplog.text if said else not caplog.text


@pytest.mark.parametrize(
    "records",
    [
        [{k: v for k, v in each.items() if k != "type"} for each in (ENTITY, WORKS)],
        [{"type": "_aim", "source": "a-fork"}, {"type": "metadata", "version": 2}, ENTITY, WORKS],
        [ENTITY | {"observations": [{"text": "Tea"}, {"content": "Late", "id": 2}]}, WORKS],
        [{"type": each["type"], "data": each} for each in (ENTITY, WORKS)],
        [
            {"name": "Zoë", "entity_type": "person", "observations": ["Tea", "Late"]},
            {"from_": "Zoë", "to": "Acme", "relation_type": "works_at"},
        ],
        [
            {"name": "Zoë", "type": "person", "observations": ["Tea"]},
            {"type": "observation", "entityName": "Zoë", "content": "Late"},
            {"relations": [{"source": "Zoë", "target": "Acme", "type": "works_at"}]},
        ],
        [{"entities": {"Zoë": {"type": "person", "observations": ["Tea", "Late"]}}}, WORKS],
        [ENTITY | {"observations": ["Tea", {"text": "Early", "superseded_by": 3}, "Late"]}, WORKS],
    ],
)
def test_a_forks_file_reads_like_the_memory_servers_own(records, save):
    rows = read_rows(save("memory.jsonl", lines(records)))
    assert [(row.subject, row.predicate, row.value, row.also) for row in rows] == [
        ("Zoë", "type", "person", False),
        ("Zoë", "note", "Tea", True),
        ("Zoë", "note", "Late", True),
        ("Zoë", "works_at", "Acme", True),
    ]


def test_a_forks_times_and_confidences_reach_the_claims(node, save):
    day = datetime(2024, 3, 1, tzinfo=UTC)
    own = {"content": "Late", "timestamp": "2024-03-02T00:00:00.000Z", "confidence": 1}
    entity = ENTITY | {
        "createdAt": day.timestamp(),
        "confidence": 0.6,
        "observations": ["Tea", own],
    }
    ended = WORKS | {"validFrom": 1_600_000_000_000, "validTo": 1_700_000_000_000}
    node.import_file(save("memory.jsonl", lines([entity, ended])))
    assert starts(node, "Zoë") == {"Tea": day, "Late": day + timedelta(days=1)}
    notes = node.why("Zoë", "note").proposals
    assert {each.value: each.evidence[0].confidence for each in notes} == {"Tea": 60, "Late": 100}
    assert "works_at" not in [predicate for _, predicate, _ in held(node)]


@pytest.mark.parametrize(
    ("record", "said", "kept"),
    [
        (ENTITY | {"tags": ["vip"]}, "kept tags only in each claim's source", 'tags ["vip"]'),
        (WORKS | {"strength": 0}, "kept strength only", "strength 0"),
        ({"memory": "a", "actor_id": "ann", "hash": "0f"}, "kept actor_id only", "actor_id ann"),
        ({"memory": "a", "metadata": {"b": "c" * 2000}}, "line 1: its fields were cut", "ccc"),
        ({"entities": [ENTITY], "episodes": [1]}, "left out episodes", ""),
        (page([1], profile="Zoë"), "left out profile", ""),
        ({"entities": [ENTITY, {"name": "Bare"}]}, "entity 2: left out, as the entity has no", ""),
        ({"results": [{"memory": "a"}, {"memory": "b", "event": "DELETE"}]}, "memory 2: left", ""),
    ],
)
def test_no_field_is_dropped_in_silence(record, said, kept, save, caplog):
    assert kept in read_rows(save("export.json", json.dumps(record)))[0].source
    assert said in caplog.text
