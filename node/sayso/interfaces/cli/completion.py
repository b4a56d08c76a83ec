"""Shell completion. The shell asks at each Tab, so the answers follow the table of commands."""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from sayso.common.caller import Caller
from sayso.common.quoting import printable
from sayso.core.operation import description, parameters
from sayso.interfaces.cli.catalogue import COMMANDS
from sayso.interfaces.cli.output import show_text
from sayso.interfaces.cli.parsing import parser_of, split_command
from sayso_router.errors import SaysoError
from sayso_router.home import Home
from sayso_router.router import Router
from sayso_router.store.sqlite import SqliteDatabase

# Each script in shells/ passes the words up to the cursor in this variable, one to a line. It reads
# lines of a word, a tab and its help. A single line of `_FILES` hands over to the shell.
_WORDS = "SAYSO_COMPLETE"
_FILES = ":files"
_BEFORE_THE_COMMAND = "status"  # It has no options of its own, only those of every command.


class _Offer(NamedTuple):
    word: str
    help: str = ""


def completion(caller: Caller, shell: Literal["bash", "zsh", "fish"], *, in_json: bool) -> None:
    """Print the script that completes commands in a shell.

    Load it with `source <(sayso completion bash)` in ~/.bashrc, the same with zsh in ~/.zshrc, or
    `sayso completion fish | source` in config.fish.

    Args:
        shell: The shell.
    """
    if (typed := os.environ.get(_WORDS)) is None:
        script = Path(__file__).with_name("shells") / f"sayso.{shell}"
        show_text("script", script.read_text().rstrip(), in_json)
        return
    # fish ends the last word with a line break too.
    words = (typed.removesuffix("\n") if shell == "fish" else typed).split("\n")[1:] or [""]
    for line in complete(caller, words):
        print(line)


def complete(caller: Caller, words: Sequence[str]) -> list[str]:
    """What the last word could become. The words are those after `sayso`."""
    *before, typed = words
    offers = list(_offers(caller, before, typed))
    if _Offer(_FILES) in offers:
        return [_FILES]
    fitting = (each for each in offers if each.word.startswith(typed))
    return [f"{each.word}\t{printable(each.help)}".rstrip() for each in fitting]


def _offers(caller: Caller, before: list[str], typed: str) -> Iterator[_Offer]:
    common = _flags(parser_of(_BEFORE_THE_COMMAND))
    wants_value = bool(before) and before[-1] in common and common[before[-1]].nargs != 0
    try:
        command, rest = split_command(before[:-1] if wants_value else before)
    except SaysoError:
        return
    rest += before[-1:] if wants_value else []
    known = command in COMMANDS
    name = command if command and known else _BEFORE_THE_COMMAND
    parser = parser_of(name)
    flags, given, awaited = _flags(parser), 0, None
    for word in rest:
        if awaited and awaited.dest == "home":
            caller = Caller.resolve(word, caller.actor, caller.session, caller.role)
        given += not awaited and not word.startswith("-")
        option = None if awaited else flags.get(word)
        awaited = option if option and option.nargs != 0 else None
    if awaited:
        yield from _values(caller, name, awaited, typed)
    elif typed.startswith("-"):
        yield from (_Offer(flag, _first_sentence(each.help)) for flag, each in flags.items())
    else:
        if not given:
            yield from _commands(command, typed)
        places = [each for each in parser._actions if not each.option_strings]
        repeating = [each for each in places[-1:] if each.nargs in ("*", "+")]
        for action in places[given : given + 1] or repeating:
            yield from _values(caller, name, action, typed)


def _flags(parser: argparse.ArgumentParser) -> dict[str, argparse.Action]:
    return {flag: action for action in parser._actions for flag in action.option_strings}


def _commands(first: str | None, typed: str) -> Iterator[_Offer]:
    """A summary means loading its command, so a long list goes without them."""
    start = f"{first} " if first else ""
    names = [each for each in COMMANDS if each.startswith(start + typed)]
    for word in dict.fromkeys(each.removeprefix(start).split()[0] for each in names):
        described = (first or typed) and start + word in names
        summary = description(COMMANDS[start + word].function) if described else ""
        yield _Offer(word, _first_sentence(summary))


def _values(caller: Caller, command: str, action: argparse.Action, typed: str) -> Iterator[_Offer]:
    kinds = {each.name: str(each.type) for each in parameters(COMMANDS[command].function)}
    if action.choices:
        yield from map(_Offer, action.choices)
    elif action.metavar in ("FILE", "DIR", "PATH") or "Path" in kinds.get(action.dest, ""):
        yield _Offer(_FILES)
    elif action.metavar == "WHO":
        actor = typed[: typed.rfind("@") + 1]
        yield from (_Offer(actor + each) for each in ("self", *_nicknames(caller)))


def _nicknames(caller: Caller) -> list[str]:
    """A nickname has no character that is special to a shell, so it needs no quoting."""
    with (
        suppress(SaysoError),
        closing(SqliteDatabase(Home(caller.home).store, busy_seconds=0.2)) as db,
    ):
        return sorted(Router(db).directory.nicknames().values(), key=str.lower)
    return []


def _first_sentence(text: str | None) -> str:
    return (text or "").partition("\n")[0].partition(". ")[0].removesuffix(".").replace("%%", "%")
