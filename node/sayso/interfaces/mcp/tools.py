"""Describes and calls the operations that the table offers to models."""

from typing import Any

from mcp import types

from sayso.core.operation import Operation, description, parameters
from sayso.features.recall.results import Recall
from sayso.interfaces.json_input import Signature
from sayso.interfaces.mcp.answers import MOST_CHARACTERS, format_result, nothing_recalled
from sayso.node import Node
from sayso.operations import OPERATIONS

# Some clients drop a tool if a parameter of it names no type.
_ANY_VALUE = [
    *({"type": each} for each in ("string", "number", "boolean", "object", "null")),
    {"type": "array", "items": {}},
]
_MOST = {"limit": 100, "budget": MOST_CHARACTERS}


class McpTool:
    def __init__(self, operation: Operation) -> None:
        name, choice = operation.name, operation.tool
        assert choice and operation.role == "agent", name
        self._function = operation.function
        declared = {each.name: each for each in parameters(self._function)}
        self._signature = Signature([declared[each] for each in choice.parameters.split()])
        properties = {
            name: schema | ({"anyOf": _ANY_VALUE} if declared[name].type is Any else {})
            for name, schema in self._signature.schema["properties"].items()
        }
        for each in properties.keys() & _MOST.keys():
            properties[each] |= {"minimum": 1, "maximum": _MOST[each]}
        hints = types.ToolAnnotations(read_only_hint=choice.reads_only, destructive_hint=False)
        self.described = types.Tool(
            name=name.replace(" ", "_"),
            description=" ".join([*description(self._function).split(), choice.advice]),
            input_schema=self._signature.schema | {"properties": properties},
            annotations=hints,
        )

    def call(self, node: Node, arguments: dict[str, Any]) -> str:
        given = self._signature.read(arguments)
        given |= {each: min(given[each], _MOST[each]) for each in given.keys() & _MOST.keys()}
        result = self._function(node, **given)
        if isinstance(result, Recall) and not result.text:
            return nothing_recalled(result)
        # An operation that takes a budget has already formatted its result for a prompt.
        if "budget" in self._signature.schema["properties"]:
            return str(result.text)
        return format_result(result, whole_texts=self.described.name == "inbox")


def tools() -> dict[str, McpTool]:
    made = (McpTool(each) for each in OPERATIONS.values() if each.tool)
    return {each.described.name: each for each in made}
