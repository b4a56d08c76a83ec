"""JSON Schemas for what operations take and return, derived from their annotations."""

import dataclasses
import inspect
import types
import typing
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

from sayso.core.operation import Parameter

Schema = dict[str, Any]

_LARGEST = 2**53 - 1
_PLAIN: dict[Any, Schema] = {
    Any: {},
    str: {"type": "string"},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    types.NoneType: {"type": "null"},
    datetime: {"type": "string", "format": "date-time"},
    timedelta: {"type": "string", "examples": ["90s", "15m", "2h", "7d"]},
}


def alternatives(hint: Any) -> tuple[Any, ...]:
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return typing.get_args(hint) if is_union else (hint,)


def duration_text(span: timedelta) -> str:
    seconds = span.total_seconds()
    units = (("d", 86_400), ("h", 3600), ("m", 60))
    return next((f"{seconds / n:g}{unit}" for unit, n in units if not seconds % n), f"{seconds:g}s")


def of_parameters(declared: Sequence[Parameter]) -> Schema:
    return {
        "type": "object",
        "properties": {each.name: _of_parameter(each) for each in declared},
        "required": [each.name for each in declared if each.required],
        "additionalProperties": False,
    }


def _of_parameter(parameter: Parameter) -> Schema:
    schema = SchemaRegistry().of(parameter.type) | {"description": parameter.help}
    if int in alternatives(parameter.type):
        schema |= {"minimum": -_LARGEST, "maximum": _LARGEST}
    default = parameter.default
    if isinstance(default, timedelta):
        default = duration_text(default)
    if default is not None:
        schema["default"] = list(default) if isinstance(default, tuple) else default
    return schema


class SchemaRegistry:
    """Describes types, and collects the result classes that they refer to."""

    def __init__(self) -> None:
        self.schemas: dict[str, Schema] = {}
        self._names: dict[type, str] = {}

    def of(self, hint: Any) -> Schema:
        origin, members = typing.get_origin(hint), typing.get_args(hint)
        if hint in _PLAIN:
            return dict(_PLAIN[hint])
        if origin is Literal:
            return {"enum": list(members)}
        if len(alternatives(hint)) > 1:
            return {"anyOf": [self.of(each) for each in members]}
        if origin in (list, Sequence):
            return {"type": "array", "items": self.of(members[0])}
        if isinstance(hint, type) and dataclasses.is_dataclass(hint):
            return {"$ref": f"#/components/schemas/{self._names.get(hint) or self._add(hint)}"}
        raise TypeError(f"{hint} has no form in JSON")

    def _add(self, result: type) -> str:
        name = result.__name__
        assert name not in self._names.values(), f"two results are called {name}"
        self._names[result] = name
        hints = typing.get_type_hints(result)
        fields = {field.rstrip("_"): self.of(hint) for field, hint in hints.items()}
        # More properties stay allowed, since a later release may add fields.
        self.schemas[name] = {"type": "object", "properties": fields, "required": list(fields)}
        # A dataclass with no docstring is given its signature as one.
        if not (text := inspect.getdoc(result) or "").startswith(f"{name}("):
            self.schemas[name]["description"] = text
        return name
