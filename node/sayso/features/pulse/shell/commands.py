"""Lists the programs that a shell command would run, each with its arguments and its folder.

Nothing is run. Every branch of an `if`, a `case` or a list counts as taken, and `cd` as succeeding.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import NamedTuple

from sayso.core.repositories import Checkout
from sayso.features.pulse.shell.options import read_arguments
from sayso.features.pulse.shell.syntax import MOST_DEPTH, UNKNOWN, Block, Script, Statement, parse
from sayso.features.pulse.shell.words import expand, expand_text
from sayso_router.platforms import native_path

# Reading stops after this much CPU time, not counting the first parse.
_SECONDS = 0.1
_LONGEST_PATH = 4096
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=(.*)", re.S)
_KEYWORDS = {"!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done"}
_DECLARATIONS = {"export", "local", "declare", "readonly", "typeset"}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
# Programs that run their operands as a command, with their options. See `read_arguments`.
_WRAPPERS = {
    **dict.fromkeys(("builtin", "nohup", "setsid", "chronic", "unbuffer", "bundle exec"), ""),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "pnpm exec", "npx"), ""),
    "command": "v|V|describe",
    "doas": "u= C=",
    "env": "C|chdir= u|unset=",
    "exec": "a=",
    "flock": "w|timeout= E|conflict-exit-code=",
    "ionice": "c|class= n|classdata=",
    "nice": "n|adjustment=",
    "stdbuf": "i|input= o|output= e|error=",
    "sudo": "D|chdir= u|user= g|group= p|prompt= C|close-from= T|command-timeout= l|list|describe",
    "time": "f|format= o|output=",
    "timeout": "k|kill-after= s|signal=",
    "uv run": "directory|chdir= project= p|python= w|with= extra= group= package= env-file=",
    "xargs": "I= i|replace? n|max-args= P|max-procs= d|delimiter= a|arg-file= L= s= E=",
}
_WRAPPERS_WITH_OPERAND = {"timeout", "flock"}


class Command(NamedTuple):
    """Any text here, and the folder, may contain `UNKNOWN`. `piped` is the command before a `|`."""

    words: list[str]
    folder: Path
    variables: dict[str, str]
    redirections: list[tuple[str, str]]
    input: str | None = None
    piped: "Command | None" = None

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2] if self.words else ""


class _Scope:
    """What a subshell inherits, and cannot change for its parent."""

    def __init__(self, folder: Path, variables: dict[str, str]) -> None:
        self.folder, self.variables = folder, variables
        self.functions: dict[str, Script] = {}
        self.pushed: tuple[Path, ...] = ()

    def copy(self) -> "_Scope":
        inner = _Scope(self.folder, {**self.variables})
        inner.functions, inner.pushed = {**self.functions}, self.pushed
        return inner

    def enter(self, folder: Path) -> None:
        self.folder = folder
        root = UNKNOWN if UNKNOWN in str(folder) else str(Checkout.enclosing(folder).root)
        before = self.variables.get("PWD", UNKNOWN)
        self.variables |= {"OLDPWD": before, "PWD": str(folder), "_TREE_ROOT": root}


def read_commands(command: str, folder: Path) -> list[Command]:
    script = parse(command)
    scope = _Scope(folder, {"HOME": os.environ.get("HOME", UNKNOWN)})
    scope.enter(folder)
    reader = _Reader()
    with suppress(TimeoutError):
        reader.read(script, scope, 0)
    return reader.commands


def join_path(folder: Path, word: str) -> Path:
    """The result contains `UNKNOWN` if it cannot be known."""
    joined = os.path.join(folder, native_path(word))  # noqa: PTH118  Path is slow on long text.
    is_unknown = UNKNOWN in joined or len(joined) > _LONGEST_PATH
    return Path("/" + UNKNOWN if is_unknown else os.path.normpath(joined))


def is_folder(folder: Path, word: str) -> bool:
    return os.path.isdir(join_path(folder, word))  # noqa: PTH112  Path's raises on a long name.


class _Reader:
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self._deadline = time.thread_time() + _SECONDS

    def read(self, script: Script, scope: _Scope, depth: int) -> None:
        piped: Command | None = None
        loop: list[dict[str, str]] = [{}]
        for item in script if depth <= MOST_DEPTH else ():
            self._check_time()
            if not isinstance(item, Block):
                is_subshell = piped or item.ending in ("|", "|&", "&")
                command = self._expand(item, scope)._replace(piped=piped)
                self._run(command, scope.copy() if is_subshell else scope, depth)
                piped = command._replace(piped=None) if item.ending in ("|", "|&") else None
                loop = _loop_values(command.words)
            elif item.kind == "function":
                scope.functions[item.name] = item.body
            elif item.kind == "loop":
                for values in loop:
                    scope.variables |= values
                    self.read(item.body, scope, depth + 1)
                piped, loop = None, [{}]
            else:
                self.read(item.body, scope.copy(), depth + 1)

    def _check_time(self) -> None:
        if time.thread_time() > self._deadline:
            raise TimeoutError

    def _expand(self, statement: Statement, scope: _Scope) -> Command:
        def expanded(word: str) -> list[str]:
            self._check_time()
            return expand(word, scope.variables, scope.folder)

        given = list(dropwhile(_KEYWORDS.__contains__, statement.words))
        declares = bool(given) and given[0] in _DECLARATIONS
        leading = list(takewhile(_ASSIGNMENT.match, given))
        words = [] if declares else [w for word in given[len(leading) :] for w in expanded(word)]
        # An assignment before a program's name holds for that program alone.
        variables = {**scope.variables} if words else scope.variables
        for found in filter(None, map(_ASSIGNMENT.match, given if declares else leading)):
            self._check_time()
            is_plain = not found[2] and not found[3].startswith("(")
            variables[found[1]] = expand_text(found[3], variables) if is_plain else UNKNOWN
        text, redirections = statement.here_document, []
        for operator, word in statement.redirections:
            if operator == "<<<":
                text = expand_text(word, variables)
            elif not operator.startswith("<<"):
                redirections += [(operator, each) for each in expanded(word)]
        return Command(words, scope.folder, variables, redirections, text)

    def _run(self, command: Command, scope: _Scope, depth: int) -> None:
        self.commands.append(command)
        program, arguments = command.program, command.words[1:]
        if depth > MOST_DEPTH:
            return
        if program in scope.functions:
            scope.variables |= _numbered(arguments, 1)
            self.read(scope.functions[program], scope, depth + 1)
        elif program in ("cd", "pushd", "popd"):
            _change_folder(program, arguments, scope)
        elif program in ("read", "unset"):
            scope.variables |= dict.fromkeys(arguments, UNKNOWN)
        elif program == "eval":
            self.read(parse(" ".join(arguments)), scope, depth + 1)
        elif program in _SHELLS:
            text, parameters = _shell_script(command)
            inner = _Scope(command.folder, command.variables | _numbered(parameters, 0))
            inner.enter(command.folder)
            self.read(parse(text), inner, depth + 1)
        else:
            for wrapped in _wrapped(command):
                self._check_time()
                self._run(wrapped, scope, depth + 1)


def _numbered(words: list[str], first: int) -> dict[str, str]:
    return {str(number): word for number, word in enumerate(words[:10], first)}


def _loop_values(words: list[str]) -> list[dict[str, str]]:
    if words[:1] == ["for"] and words[2:3] == ["in"]:
        return [{words[1]: each} for each in words[3:]]
    return [{}]


def _change_folder(program: str, arguments: list[str], scope: _Scope) -> None:
    named = read_arguments(arguments, "").operands
    if program == "popd":
        if scope.pushed:
            scope.enter(scope.pushed[-1])
            scope.pushed = scope.pushed[:-1]
        return
    if program == "pushd":
        scope.pushed += (scope.folder,)
    target = named[0] if named else scope.variables["HOME"] if program == "cd" else UNKNOWN
    scope.enter(join_path(scope.folder, scope.variables["OLDPWD"] if target == "-" else target))


def _shell_script(command: Command) -> tuple[str, list[str]]:
    """The text that a shell is given to run, and its parameters. A script's file is not read."""
    given = read_arguments(command.words[1:], "o= O= rcfile= init-file=", in_order=True)
    if given.has("n"):
        return "", []
    if given.has("c"):
        return "".join(given.operands[:1]), given.operands[1:]
    if given.operands not in ([], ["-"]) and not given.has("s"):
        return "", []
    source = command.piped if command.input is None and command.piped else command
    if source.program == "echo":
        return " ".join(source.words[1:]), []
    return (source.input or "") if source is command or source.words == ["cat"] else "", []


def _wrapped(command: Command) -> Iterator[Command]:
    """The commands that a program such as `timeout` or `find` runs for its caller."""
    program, words = command.program, command.words[1:]
    command = command._replace(redirections=[])
    if program == "find":
        for at, word in enumerate(words, 1):
            if word == "-exec":
                inner = takewhile(lambda each: each not in (";", "+"), words[at:])
                yield command._replace(words=[each.replace("{}", UNKNOWN) for each in inner])
    if words and f"{program} {words[0]}" in _WRAPPERS:
        program, words = f"{program} {words[0]}", words[1:]
    if program not in _WRAPPERS:
        return
    given = read_arguments(words, _WRAPPERS[program], in_order=True)
    words = given.operands[program in _WRAPPERS_WITH_OPERAND :]
    assigned = list(takewhile(bool, map(_ASSIGNMENT.match, words)))
    words = list(dropwhile(_KEYWORDS.__contains__, words[len(assigned) :]))
    if program == "xargs":
        mark = given.value("I") or given.value("replace") or "{}" * given.has("replace")
        words = [each.replace(mark, UNKNOWN) for each in words] if mark else [*words, UNKNOWN]
    if not given.has("describe"):
        yield command._replace(
            words=words,
            folder=join_path(command.folder, given.value("chdir")),
            variables=command.variables | {each[1]: each[3] for each in assigned if each},
        )
