"""A row of the table of operations, and how an interface reads a function's parameters and help."""

import dataclasses
import inspect
import pkgutil
import re
import typing
from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal, NamedTuple, Self, TypeVar

from sayso.common.caller import Role
from sayso.common.times import stamp
from sayso.core.page import Page

# The interface supplies these parameters itself, so its user is never asked for them.
_SUPPLIED = ("self", "cls", "caller", "progress", "in_json", "named_session")

_Result = TypeVar("_Result")
# How a tool's result is put to the model. interfaces/mcp/answers.py explains each.
Answer = Literal["json", "whole_texts", "text", "recall"]


class Tool(NamedTuple):
    """How an operation is offered to models. Each tool takes room in every prompt, so few are."""

    parameters: str
    advice: str
    reads_only: bool
    answer: Answer


class Operation:
    def __init__(
        self,
        name: str,
        function: Callable[..., _Result | None],
        render: Callable[[Page, _Result], None] | None,
        *,
        local_only: bool = False,
    ) -> None:
        """One row of the table.

        Args:
            name: The command, and the route after `/v1/`.
            function: What it calls.
            render: Shows the result to a person.
            local_only: Leave it out of the HTTP API, as is right if it reads or writes files, runs
                a program or hands out access. It may still be an MCP tool.
        """
        self.name, self.local_only = name, local_only
        self._function: Any = function
        self._render: Any = render
        self.topic: str | None = None
        self.tool: Tool | None = None

    def as_tool(
        self, parameters: str, advice: str, *, reads_only: bool = False, answer: Answer = "json"
    ) -> Self:
        """Offers it over MCP, with only these parameters, and advice on when to call it."""
        self.tool = Tool(parameters, advice, reads_only, answer)
        return self

    @property
    def function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = pkgutil.resolve_name(str(self._function))
        return function

    @property
    def owner(self) -> Any:
        """The class of which the function is a method, or None for a plain function."""
        module, _, path = str(self._function).partition(":")
        owner = path.rpartition(".")[0]
        return pkgutil.resolve_name(f"{module}:{owner}") if owner else None

    @property
    def role(self) -> Role:
        """The role needed to call it. A single option may still need an operator."""
        return "operator" if getattr(self.function, "role", None) else "agent"

    def render(self, page: Page, result: object) -> None:
        pkgutil.resolve_name(str(self._render))(page, result)


def under_topic(topic: str, *rows: Operation) -> tuple[Operation, ...]:
    """Makes these operations commands, which `sayso help TOPIC` lists in this order."""
    for each in rows:
        each.topic = topic
    return rows


class _Lazy:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix

    def __getattr__(self, name: str) -> str:
        return self._prefix + name


def lazily(module: str, owner: str | None = None) -> Any:
    """Stands in for a module or a class. Its attributes are names that `Operation` can load."""
    return _Lazy(f"{module}:{owner}." if owner else f"{module}:")


class Parameter(NamedTuple):
    name: str
    type: Any
    positional: bool
    required: bool
    default: Any
    help: str


def description(function: Callable[..., Any]) -> str:
    """The docstring up to its arguments. The first line is the summary."""
    return (inspect.getdoc(function) or "").partition("\n\nArgs:")[0]


def parameters(function: Callable[..., Any]) -> list[Parameter]:
    documented = (inspect.getdoc(function) or "").partition("\n\nArgs:")[2]
    helps = dict(re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", documented, re.MULTILINE))
    hints = typing.get_type_hints(function)
    return [
        Parameter(
            name,
            hints[name],
            positional=each.kind is not each.KEYWORD_ONLY,
            required=each.default is each.empty,
            default=None if each.default is each.empty else each.default,
            help=" ".join(helps[name].split()),
        )
        for name, each in inspect.signature(function).parameters.items()
        if name not in _SUPPLIED
    ]


def takes(function: Callable[..., Any], name: str) -> bool:
    return name in inspect.signature(function).parameters


def as_json(result: Any) -> Any:
    """A result as JSON data. Times become RFC 3339 texts, and `from_` becomes `from`."""
    if dataclasses.is_dataclass(result):
        return {name.rstrip("_"): as_json(value) for name, value in vars(result).items()}
    if isinstance(result, list):
        return [as_json(member) for member in result]
    if isinstance(result, datetime):
        return stamp(result)
    return result
