"""JSON Lines of claims, the MCP memory server's file, and mem0's export."""

import json

import pytest

from tests.node.features.files.importers.reading import observed, refusal
from tests.support import held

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
        (json.dumps({"results": ["Tea"]}), "`results` has to be a list of objects"),
        (json.dumps({"memory": "a", "expiration_date": "soon"}), "line 2: 'soon' is not a time"),
    ],
    ids=lambda given: given[:40],
)
def test_a_bad_record_is_named_and_nothing_is_imported(line, message, node, save):
    path = save("claims.jsonl", f"{lines(CLAIMS[:1])}\n{line}\n{lines(CLAIMS[1:])}")
    assert message in refusal(node, path)
