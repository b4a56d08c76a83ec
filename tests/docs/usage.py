"""Checks the commands that a page shows against the real parsers, without running them."""

import re
import shlex
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from sayso import SaysoError
from sayso.interfaces.cli import catalogue, parsing
from sayso_conformance import cli as conformance
from sayso_conformance.cases import select
from sayso_conformance.harness.checks import Unusable
from tests.docs.pages import ROOT, SHELL, blocks, code_spans

_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)")
_BEFORE_THE_PROGRAM = re.compile(r"^(?:sudo (?:-u \S+ )?|[A-Z_]+=\S* )+")
_OPTION = re.compile(r"(?<!\S)--[a-z][a-z-]*")


def complaints(text):
    found = []
    for check, shown in [(_check_line, _lines(text)), (_check_span, code_spans(text))]:
        for each in shown:
            try:
                check(each)
            except (AssertionError, SaysoError, SystemExit, Unusable) as error:
                found.append(f"{each}: {error}")
    return found


def _lines(text):
    for block in blocks(text):
        if block.language in SHELL:
            yield from (step.command.replace("\\\n", "") for step in block.steps())
        else:
            yield from re.findall(r"^(?:ExecStart=| +rerun +)(.*)", block.text, re.MULTILINE)


def _check_line(line):
    for inner in _SUBSTITUTION.findall(line):
        _check_line(inner)
    lexer = shlex.shlex(_SUBSTITUTION.sub("x", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for is_operator, words in groupby(lexer, lambda word: bool(re.fullmatch("[|&;<>]+", word))):
        if not is_operator:
            _check_command(*shlex.split(_BEFORE_THE_PROGRAM.sub("", shlex.join(words))))


def _check_command(program, *given):
    match Path(program).name, given:
        case "sayso", _:
            command, rest = parsing.split_command(given)
            assert command in catalogue.COMMANDS, "there is no such command"
            parsing.parse(command, rest)
        case "sayso-conformance", _:
            options = conformance._parser().parse_args(given)
            select(globs=getattr(options, "case", ()))
        case "sayso-lab", (experiment, *rest):
            _lab_parser(experiment).parse_args(rest)
        case "python", ("-m", module, *_):
            assert find_spec(module), "there is no such module"
        case "pytest", _:
            assert all((ROOT / each).exists() for each in given if "/" in each), "no such tests"
        case "make", targets:
            known = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
            assert set(targets) <= set(known), "there is no such target"


def _check_span(span):
    """Prose leaves arguments out, so only the command and its options have to exist."""
    words = _BEFORE_THE_PROGRAM.sub("", span).split()
    named = set(_OPTION.findall(span.partition(" -- ")[0]))
    match words:
        case ["git" | "make" | "pytest" | "python", *_]:
            _check_line(span)
        case ["sayso", word, *_] if not word.isupper():
            command, _ = parsing.split_command(words[1:])
            assert command in catalogue.COMMANDS, "there is no such command"
            assert named <= _options_of(command), "there is no such option"
        case [word, *_] if named and word.isalpha() and _command_of(words):
            assert named <= _options_of(_command_of(words)), "there is no such option"
        case _:
            assert named <= _all_options(), "no program has that option"


def _command_of(words):
    starts = (" ".join(words[:2]), words[0])
    return next((each for each in starts if each in catalogue.COMMANDS), None)


def _lab_parser(experiment):
    assert find_spec(f"sayso_lab.{experiment}"), "there is no such experiment"
    return import_module(f"sayso_lab.{experiment}.cli")._parser()


@cache
def _options_of(command):
    return set(parsing.parser_of(command)._option_string_actions)


@cache
def _all_options():
    [suite] = conformance._parser()._subparsers._group_actions
    others = [*suite.choices.values(), _lab_parser("swap"), _lab_parser("rooms")]
    return {"--version"}.union(
        *map(_options_of, catalogue.COMMANDS), *(each._option_string_actions for each in others)
    )
