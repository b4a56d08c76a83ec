import json
import re

import jsonschema_rs
import pytest

from sayso_router.wire import bodies, emission
from tests.spec.chapters import table
from tests.spec.vectors import item, load
from tools.requirements import SPEC

SCHEMAS = {path.stem: json.loads(path.read_bytes()) for path in SPEC.glob("sayso_spec/schemas/*")}
KINDS = {kind for row in table("emissions", "Body") for kind in row[0].split(", ")} - {"any other"}


@pytest.mark.parametrize("name", sorted(SCHEMAS))
def test_a_schema_is_valid_json_schema(name):
    assert SCHEMAS[name]["$schema"] == "https://json-schema.org/draft/2020-12/schema"
    assert SCHEMAS[name]["title"] == name
    jsonschema_rs.meta.validate(SCHEMAS[name])


def test_every_kind_has_a_schema():
    signals = {re.findall(r"\w+", row[0])[0] for row in table("pulse", "Kinds")}
    records = {row[0].strip("[").partition("]")[0] for row in table("groups", "Records")}
    kinds = KINDS | signals | records | {"sealed"}
    assert SCHEMAS.keys() - {"annotations", "letter", "statement", "team"} == kinds


@pytest.mark.parametrize("kind", sorted(KINDS))
def test_every_kind_has_a_vector_that_meets_its_schema_with_any_other_field(kind):
    [case] = (each for each in load("emissions")["valid"] if each["name"] == kind)
    read = emission.read(item(case))
    assert read.kind == kind
    extended = {**bodies.read(kind, read.body), "org.example.x": 1}
    assert bodies.validate(kind, extended) == extended
