"""Describes and calls the operations that the table offers to models."""

from typing import Any

from mcp import types

from sayso.core.operation import Operation, description, parameters
from sayso.interfaces.json_input import Signature
from sayso.interfaces.mcp.answers import ANSWERS, MOST_CHARACTERS
from sayso.node import Node
from sayso.operations import OPERATIONS

# Some clients drop a tool if a parameter of it names no type.
_ANY_VALUE = [
    *({"type": each} for each in ("string", "number", "boolean", "object", "null")),
    {"type": "array", "items": {}},
]
# In every tool, the parameters with these names are capped, so that its answer fits a prompt.
_MOST = {"limit": 100, "budget": MOST_CHARACTERS}


class McpTool:
    def __init__(self, operation: Operation) -> None:
        tool = operation.tool
        assert tool and operation.role == "agent", operation.name
        self._function, self._answer = operation.function, ANSWERS[tool.answer]
        declared = {each.name: each for each in parameters(self._function)}
        self._signature = Signature([declared[each] for each in tool.parameters.split()])
        properties = {
            name: schema | ({"anyOf": _ANY_VALUE} if declared[name].type is Any else {})
            for name, schema in self._signature.schema["properties"].items()
        }
        for each in properties.keys() & _MOST.keys():
            properties[each] |= {"minimum": 1, "maximum": _MOST[each]}
        hints = types.ToolAnnotations(read_only_hint=tool.reads_only, destructive_hint=False)
        self.described = types.Tool(
            name=operation.name.replace(" ", "_"),
            description=" ".join([*description(self._function).split(), tool.advice]),
            input_schema=self._signature.schema | {"properties": properties},
            annotations=hints,
        )

    def call(self, node: Node, arguments: dict[str, Any]) -> str:
        given = self._signature.read(arguments)
        given |= {each: min(given[each], _MOST[each]) for each in given.keys() & _MOST.keys()}
        return self._answer(self._function(node, **given))


def tools() -> dict[str, McpTool]:
    made = (McpTool(each) for each in OPERATIONS.values() if each.tool)
    return {each.described.name: each for each in made}
