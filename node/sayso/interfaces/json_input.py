"""Checks a JSON object against a function's parameters, and turns it into their values."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NoReturn

import jsonschema_rs

from sayso.common import times
from sayso.core.operation import Parameter
from sayso.features.files.importers import json_lines
from sayso.interfaces import schemas
from sayso_router.errors import SaysoError


def read_json(data: bytes) -> Any:
    """Refuses what Python would let through: NaN, a repeated key, half a surrogate pair."""
    try:
        value = json_lines.read_json(data.decode("utf-8-sig"))
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except SaysoError as error:
        raise SaysoError("bad-json", f"cannot read the body: {error}") from None
    except UnicodeError:
        raise SaysoError("bad-json", "the body is not valid UTF-8 text") from None
    except (ValueError, RecursionError):
        raise SaysoError("bad-json", "the body has NaN, infinity or too deep a nesting") from None
    return value


class Signature:
    """The schema that describes the parameters is also the one that checks them."""

    def __init__(self, declared: Sequence[Parameter]) -> None:
        self._declared = {each.name: each for each in declared}
        self.schema = schemas.of_parameters(declared)
        self._validators = {
            name: jsonschema_rs.Draft202012Validator(schema, validate_formats=False)
            for name, schema in self.schema["properties"].items()
        }

    def read(self, given: object) -> dict[str, Any]:
        if not isinstance(given, dict):
            _refuse("the parameters have to be one JSON object")
        if unknown := [name for name in given if name not in self._declared]:
            known = ", ".join(self._declared) or "none"
            _refuse(f"there is no parameter {unknown[0][:40]!r}: this takes {known}")
        if missing := [name for name in self.schema["required"] if name not in given]:
            _refuse(f"{', '.join(missing)} has to be given")
        return {name: self._value(name, value) for name, value in given.items()}

    def _value(self, name: str, value: Any) -> Any:
        kinds = schemas.alternatives(self._declared[name].type)
        if Any in kinds:
            return value
        try:
            fits = self._validators[name].is_valid(value)
        except ValueError:  # Nested too deeply, or no valid text.
            fits = False
        if not fits:
            _refuse(f"{name} has to be {_in_words(self.schema['properties'][name])}")
        if isinstance(value, str) and timedelta in kinds:
            return times.read_duration(value)
        if isinstance(value, str) and datetime in kinds:
            return times.read_time(value)
        # To JSON Schema, 2.0 is an integer.
        return int(value) if isinstance(value, float) and float not in kinds else value


def _in_words(schema: schemas.Schema) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_in_words, schema["anyOf"]))
    if "enum" in schema:
        return " or ".join(map(json.dumps, schema["enum"]))
    if "items" in schema:
        return f"a list, each member {_in_words(schema['items'])}"
    if "examples" in schema:
        return f"a text such as {json.dumps(schema['examples'][0])}"
    return {
        "string": "a text",
        "boolean": "true or false",
        "integer": "a whole number below 2^53",
        "number": "a number",
        "object": "an object",
        "null": "null",
    }[schema["type"]]


def _refuse(text: str) -> NoReturn:
    raise SaysoError("bad-arguments", text)
