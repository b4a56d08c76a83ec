"""The API's description, in OpenAPI 3.1."""

import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, NamedTuple

from sayso.core.operation import description
from sayso.features.beliefs.results import Update
from sayso.interfaces.http.served import ServedOperation
from sayso.interfaces.json_input import Signature
from sayso.interfaces.schemas import Schema, SchemaRegistry

_JSON = "application/json"


def _optional(name: str, place: str, text: str) -> Schema:
    return {"name": name, "in": place, "description": text, "schema": {"type": "string"}}


_SESSION = _optional("Sayso-Session", "header", "Which run of the token's actor is calling.")
_EVENT_PARAMETERS = [
    _optional("Last-Event-ID", "header", "Resume after the event with this id."),
    _optional("area", "query", "Only beliefs in areas that match this pattern."),
    _optional("subject", "query", "Only beliefs about this."),
]


@dataclass(frozen=True)
class Failure:
    """`code` is for programs. `error` names the cause and the remedy."""

    error: str
    code: str


class ExtraRoute(NamedTuple):
    """A route that is not in the table of operations. `result` is a class or a media type."""

    method: str
    path: str
    handler: Callable[..., Any]
    result: type | str
    signature: Signature | None = None
    is_public: bool = False


def describe(operations: Mapping[str, ServedOperation], extra: Sequence[ExtraRoute]) -> Schema:
    registry = SchemaRegistry()
    paths: dict[str, Schema] = {}
    for path, (operation, signature) in operations.items():
        result = typing.get_type_hints(operation.function)["return"]
        entry = _describe_route(registry, path, operation.function, signature, result)
        paths[path] = {"post": entry | {"parameters": [_SESSION], "x-role": operation.role}}
    for each in extra:
        entry = _describe_route(registry, each.path, each.handler, each.signature, each.result)
        paths[each.path] = {
            each.method.lower(): entry | ({"security": []} if each.is_public else {})
        }
    paths["/v1/events"]["get"] |= {"parameters": _EVENT_PARAMETERS, "x-event": registry.of(Update)}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Sayso", "version": version("sayso")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": registry.schemas,
        },
    }


def _describe_route(
    registry: SchemaRegistry,
    path: str,
    function: Callable[..., Any],
    signature: Signature | None,
    result: Any,
) -> Schema:
    summary, _, more = description(function).partition("\n\n")
    if isinstance(result, str):
        content = {result: {"schema": {"type": "string"}}}
    else:
        content = {_JSON: {"schema": registry.of(result)}}
    failure = {_JSON: {"schema": registry.of(Failure)}}
    entry: Schema = {
        "operationId": path.removeprefix("/v1").strip("/").replace("/", "_").replace("-", "_"),
        "summary": summary,
        "responses": {
            "200": {"description": "Done.", "content": content},
            "default": {"description": "Refused or failed.", "content": failure},
        },
    }
    if more:
        entry["description"] = more
    if signature:
        entry["requestBody"] = {
            "required": bool(signature.schema["required"]),
            "content": {_JSON: {"schema": signature.schema}},
        }
    return entry
