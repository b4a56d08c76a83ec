"""Derives a command's parser from the signature and docstring of its function."""

import argparse
import os
import re
import types
import typing
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NoReturn

from sayso.common import times
from sayso.core.operation import Parameter, description, parameters
from sayso.interfaces import VALUED_FLAGS
from sayso.interfaces.cli.catalogue import COMMANDS
from sayso.interfaces.cli.usage import Formatter, flag_of, help_of, metavar_of
from sayso.interfaces.schemas import alternatives
from sayso_router.errors import SaysoError

_COMMON_SWITCHES = ("--json", "--version", "--help", "-h")
# What starts with a dash and is no negative number.
_FLAG = re.compile(r"-(?!\d*\.?\d+$).+")
# Marks a word that came after `--`. No argument of a process can hold it.
_LITERAL = "\0"
_END_OF_OPTIONS = "--end-of-options"


class UsageError(SaysoError):
    def __init__(self, text: str) -> None:
        super().__init__("usage", text)


class HelpWanted(Exception):
    """Carries the help, so that it is printed like any other result."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.replace(_LITERAL, '')}; see `{self.prog} --help`")

    def print_help(self, file: object = None) -> NoReturn:
        raise HelpWanted(self.format_help().rstrip())


def split_command(argv: Sequence[str]) -> tuple[str | None, list[str]]:
    """The command's name, or its first word if the rest is absent; and the other arguments."""
    rest = list(argv)
    command = _pop_word(rest)
    if not any(each.startswith(f"{command} ") for each in COMMANDS):
        return command, rest
    if command not in COMMANDS:
        return " ".join(filter(None, (command, _pop_word(rest)))), rest
    # Like `project`, it is a command by itself too, and may be followed by its own options.
    with suppress(UsageError):
        if (longer := f"{command} {_pop_word(after := list(rest))}") in COMMANDS:
            return longer, after
    return command, rest


def _pop_word(argv: list[str]) -> str | None:
    at = 0
    while at < len(argv) and argv[at].startswith("-"):
        if (flag := argv[at].partition("=")[0]) not in (*VALUED_FLAGS, *_COMMON_SWITCHES):
            raise UsageError(
                f"{flag[:40]} cannot come before the command: only"
                f" {', '.join(VALUED_FLAGS)} and --json can"
            )
        at += 2 if argv[at] in VALUED_FLAGS else 1
    if at > len(argv):
        raise UsageError(f"{argv[-1]} needs a value")
    return argv.pop(at) if at < len(argv) else None


def parser_of(command: str) -> argparse.ArgumentParser:
    function = COMMANDS[command].function
    prog, about = f"sayso {command}", description(function)
    parser = _Parser(prog, description=about, formatter_class=Formatter, allow_abbrev=False)
    for parameter in parameters(function):
        _add(parser, command, parameter)
    common = parser.add_argument_group("every command")
    for flag, dest, metavar, about in (
        ("--home", "home", "DIR", "The node's folder (SAYSO_HOME)."),
        ("--as", "as_actor", "ACTOR", "Who acts (SAYSO_ACTOR)."),
        ("--session", "session", "ID", "Which run of the actor (SAYSO_SESSION)."),
        ("--database", "database", "URL", "A hub's PostgreSQL database (SAYSO_DATABASE)."),
    ):
        common.add_argument(flag, type=_not_empty, dest=dest, metavar=metavar, help=about)
    common.add_argument("--role", choices=("agent", "operator"), help="The role (SAYSO_ROLE).")
    common.add_argument("--json", action="store_true", help="Print one JSON object.")
    return parser


def parse(command: str, argv: Sequence[str]) -> tuple[argparse.Namespace, dict[str, Any]]:
    """Returns the options that every command takes, and the function's arguments."""
    parser, declared = parser_of(command), parameters(COMMANDS[command].function)
    # argparse drops every `--`, and loses a list of words that an option interrupts.
    end = argv.index("--") if "--" in argv else len(argv)
    _refuse_unknown_flags(parser, argv[:end])
    parser.add_argument(_END_OF_OPTIONS, action="store_true", help=argparse.SUPPRESS)
    literals = [_LITERAL + word for word in argv[end + 1 :]]
    options = parser.parse_intermixed_args([*argv[:end], _END_OF_OPTIONS, *literals])
    given = {p.name: value for p in declared if (value := getattr(options, p.name)) is not None}
    for name in (p.name for p in declared if p.type is Any):
        given[name] = _json_value(given.get(name)) if options.value_json else given.get(name)
    return options, given


def _refuse_unknown_flags(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    """argparse would say that an argument is missing, when a value only starts with a dash."""
    known = list(parser._option_string_actions)
    for word in argv:
        flag = word.partition("=")[0]
        if _FLAG.fullmatch(flag) and " " not in word and flag not in known:
            import difflib

            close = difflib.get_close_matches(flag, known, n=1, cutoff=0.75)
            remedy = f"try {close[0]}" if close else "if it is a value, put `--` before it"
            parser.error(f"there is no option {flag[:40]}: {remedy}")


def _add(parser: argparse.ArgumentParser, command: str, parameter: Parameter) -> None:
    name, kind = parameter.name, _without_none(parameter.type)
    settings: dict[str, Any] = {"help": help_of(parameter), "default": None}
    repeats = typing.get_origin(kind) is Sequence
    if kind is bool:
        tristate = parameter.default is None
        settings["action"] = argparse.BooleanOptionalAction if tristate else "store_true"
    elif typing.get_origin(kind) is Literal:
        settings |= {"choices": typing.get_args(kind), "type": _text}
    else:
        reader, metavar = _READERS.get(kind, (_text, metavar_of(command, parameter)))
        is_path = os.PathLike[str] in typing.get_args(kind)
        settings |= {"type": _not_empty if is_path else reader, "metavar": metavar}
    if not parameter.positional:
        settings |= {"action": "append"} if repeats else {}
        # `--evidence A B` reads as naturally as `--evidence A --evidence B`.
        settings |= {"action": "extend", "nargs": "+"} if repeats and parameter.required else {}
        parser.add_argument(flag_of(name), dest=name, required=parameter.required, **settings)
    else:
        settings["nargs"] = "*" if repeats else None if parameter.required else "?"
        parser.add_argument(name, **settings)
    if kind is Any:
        about = "Read VALUE as JSON, not text."
        parser.add_argument("--value-json", action="store_true", help=about)


def _without_none(hint: Any) -> Any:
    members = [each for each in alternatives(hint) if each is not types.NoneType]
    return members[0] if len(members) == 1 else hint


def _json_value(text: Any) -> Any:
    from sayso.features.files.importers.json_lines import read_json

    try:
        return read_json(text)
    except SaysoError as error:
        remedy = "mend the value, or leave out --value-json"
        raise SaysoError(error.code, f"{error}: {remedy}") from None


def _not_empty(argument: str) -> str:
    """An unset shell variable must not quietly choose the default node or actor."""
    if not argument.removeprefix(_LITERAL):
        raise argparse.ArgumentTypeError("it is empty")
    return argument.removeprefix(_LITERAL)


def _text(argument: str) -> str:
    try:
        return argument.removeprefix(_LITERAL).encode().decode()
    except UnicodeEncodeError:
        raise argparse.ArgumentTypeError("this is not valid UTF-8") from None


def _reader(read: Callable[[str], Any]) -> Callable[[str], Any]:
    def checked(argument: str) -> Any:
        try:
            return read(argument.removeprefix(_LITERAL))
        except SaysoError as error:
            raise argparse.ArgumentTypeError(error.text) from None
        except ValueError:
            wanted = "whole number" if read is int else "number"
            raise argparse.ArgumentTypeError(f"{argument[:40]!r} is not a {wanted}") from None

    return checked


_READERS: dict[Any, tuple[Callable[[str], Any], str]] = {
    int: (_reader(int), "N"),
    float: (_reader(float), "NUMBER"),
    timedelta: (_reader(times.read_duration), "DURATION"),
    datetime: (_reader(lambda text: times.read_time_or_age(text, datetime.now(UTC))), "TIME"),
}
