"""The spec's data: its requirements, schemas, vectors and profiles."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from jsonschema import Draft202012Validator

# Each profile, and those that it builds on. An extension adds its row here.
PROFILES: dict[str, tuple[str, ...]] = {
    "format": (),
    "link": ("format",),
    "websocket": ("link",),
    "routing": ("link",),
    "beliefs": ("link",),
    "pulse": ("beliefs",),
    "team": ("beliefs",),
    "groups": ("routing", "beliefs"),
}


@dataclass(frozen=True)
class Requirement:
    id: str
    level: str
    chapter: str
    section: str
    text: str
    unobservable: str | None


def read_json(path: str, **options: Any) -> Any:
    return json.loads(files("sayso_spec").joinpath(path).read_text(encoding="utf-8"), **options)


@cache
def vectors(name: str) -> Any:
    return read_json(f"vectors/{name}.json")


@cache
def requirements() -> dict[str, Requirement]:
    return {
        row["id"]: Requirement(**{name: row[name] for name in Requirement.__annotations__})
        for row in read_json("requirements.json")["requirements"]
    }


@cache
def _validator(kind: str) -> Draft202012Validator:
    schema = _read_schema(kind)
    if "statement" in schema["properties"]:
        schema["properties"]["statement"] = _read_schema("statement")
    return Draft202012Validator(schema)


def _read_schema(name: str) -> Any:
    return read_json(f"schemas/{name}.json", object_hook=_with_python_pattern)


def _with_python_pattern(schema: dict[str, Any]) -> dict[str, Any]:
    """The spec's patterns are ECMA-262. Python's `$` would also match before a final newline."""
    if isinstance(pattern := schema.get("pattern"), str) and pattern.endswith("$"):
        schema["pattern"] = pattern.removesuffix("$") + r"\Z"
    return schema


def meets_schema(kind: str, content: Any) -> bool:
    return _validator(kind).is_valid(content)
