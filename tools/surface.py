"""Lists the public surface, one promise to a line. `make pins` adds new lines, and removes none."""

import argparse
import dataclasses
import inspect
import re
import types
import typing
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import sayso
import sayso.reasoners
import sayso.results
from sayso.interfaces.cli import catalogue, parsing
from sayso.interfaces.http.served import served
from sayso.interfaces.mcp.tools import offered
from sayso.operations import OPERATIONS
from sayso_conformance.cases import CASES
from sayso_conformance.cli import _parser as conformance_parser
from sayso_conformance.spec import requirements

TARGET = Path(__file__).parent.parent / "tests" / "release" / "surface.txt"
_WATCH_INIT = (sayso.Watch, "__init__")
_PRODUCT = ("node/**/*.py", "router/**/*.py")
_LITERALS = (
    ("code", _PRODUCT, r'\b(?:SaysoError|Refusal|StoreError|LinkFailure)\(\s*"([a-z-]+)"'),
    ("variable", _PRODUCT, r'"(SAYSO_[A-Z_]+)"'),
    ("metric", ("node/sayso/interfaces/http/metrics.py",), r'"((?:sayso|process)_[a-z_]+)":'),
)


def surface() -> set[str]:
    return {*_python(), *_commands(), *_routes(), *_tools(), *_conformance(), *_literals()}


def pinned() -> set[str]:
    return set(TARGET.read_text(encoding="utf-8").splitlines())


def _python() -> Iterator[str]:
    for package in (sayso, sayso.reasoners, sayso.results):
        for name in package.__all__:
            yield from _named(f"python {package.__name__}.{name}", getattr(package, name))


def _named(name: str, member: Any) -> Iterator[str]:
    yield name
    if not inspect.isclass(member):
        return
    if dataclasses.is_dataclass(member) or typing.is_typeddict(member):
        for field, hint in typing.get_type_hints(member).items():
            yield from (f"{name}.{field} is {each}" for each in _kinds(hint))
        return
    yield from (f"{name}.{each}" for each in _attributes(member))
    for attribute, value in inspect.getmembers(member):
        is_ours = getattr(getattr(value, "fget", value), "__module__", None) or ""
        # Only `Node.watch` builds a watch.
        is_public = not re.match("_(?!_)", attribute) and (member, attribute) != _WATCH_INIT
        if is_public and is_ours.startswith("sayso") and attribute != "__init_subclass__":
            yield f"{name}.{attribute}"
            yield from _signature(f"{name}.{attribute}", value) if callable(value) else ()


def _attributes(of: type) -> list[str]:
    """Those that an instance is given as it is built."""
    ours = (each for each in of.__mro__ if each.__module__.startswith("sayso"))
    source = "".join(map(inspect.getsource, ours))
    return re.findall(r"self\.([a-z]\w*) = ", source)


def _kinds(hint: Any) -> list[str]:
    """A line for each choice of a `Literal`, as a later release may add one."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Literal:
        return list(map(repr, arguments))
    if origin in (typing.Union, types.UnionType):
        return [kind for each in arguments for kind in _kinds(each)]
    if origin is list:
        return [f"a list of {each}" for each in _kinds(arguments[0])]
    return ["None" if hint is types.NoneType else hint.__name__]


def _signature(name: str, function: Callable[..., Any]) -> Iterator[str]:
    signature = inspect.signature(function)
    declared = [p for p in signature.parameters.values() if p.name != "self"]
    # A parameter that becomes required changes this line, and so breaks the promise.
    yield " ".join([name, "requires", *(p.name for p in declared if p.default is p.empty)])
    for place, each in enumerate(declared):
        yield f"{name} takes {each.name}" + f" at {place}" * (each.kind is not each.KEYWORD_ONLY)
    if dataclasses.is_dataclass(signature.return_annotation):
        yield f"{name} returns {_kinds(signature.return_annotation)[0]}"


def _commands() -> Iterator[str]:
    for command in catalogue.COMMANDS:
        parser = parsing.parser_of(command)
        yield from _options(f"command sayso {command}", parser)
    yield from _options("command sayso-conformance", conformance_parser())
    for experiment in ("swap", "rooms"):
        source = inspect.getsource(import_module(f"sayso_lab.{experiment}.cli"))
        flags = re.findall(r'add_argument\(\s*"(--[a-z-]+)"', source)
        yield from (f"command sayso-lab {experiment} {flag}" for flag in flags)


def _options(name: str, parser: argparse.ArgumentParser) -> Iterator[str]:
    common = {"-h", "--help", "--home", "--as", "--session", "--role"}
    required = (
        a.option_strings[0] if a.option_strings else a.dest for a in parser._actions if a.required
    )
    yield " ".join([name, "requires", *required])
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, each in action.choices.items():
                yield from _options(f"{name} {word}", each)
        elif not (common | {"--json"}).intersection(action.option_strings):
            for flag in action.option_strings or [action.dest.upper()]:
                yield from (f"{name} {flag} {each}".rstrip() for each in action.choices or [""])


def _routes() -> Iterator[str]:
    yield from (f"operation {name} is for the {each.role}" for name, each in OPERATIONS.items())
    yield from (f"route POST {path}" for path in served())


def _tools() -> Iterator[str]:
    for name, tool in offered().items():
        schema = tool.described["inputSchema"]
        yield " ".join([f"tool {name} requires", *schema.get("required", ())])
        yield from (f"tool {name} takes {each}" for each in schema["properties"])


def _literals() -> Iterator[str]:
    """Names that only the source holds. A code that is computed is not seen."""
    root = Path(__file__).parent.parent
    for sort, folders, pattern in _LITERALS:
        for file in (each for folder in folders for each in root.glob(folder)):
            found = re.findall(pattern, file.read_text(encoding="utf-8"))
            yield from (f"{sort} {each}" for each in found)


def _conformance() -> Iterator[str]:
    """Users list cases by name among their expected failures, and cite requirements by id."""
    yield from (f"case {each.name}" for each in CASES)
    yield from (f"requirement {each}" for each in requirements())


if __name__ == "__main__":
    lines = surface() | (pinned() if TARGET.exists() else set())
    TARGET.write_text("".join(f"{each}\n" for each in sorted(lines)), encoding="utf-8")
