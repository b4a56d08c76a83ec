"""Runs git, and works out which uncommitted files a shell command's git calls would affect."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from sayso.common.git import run_git

# The options that take a value.
_SHORT_VALUED = ("-m", "-F", "-C", "-c", "-b", "-B")
_LONG_VALUED = ("--message", "--file", "--author", "--date", "--source", "--fixup", "--trailer")
_PREFIXES = ("env", "sudo", "command", "time", "then", "do", "else", "if", "!", "{")
_HERE_DOCUMENT = r"(?sm)<<-?[ \t]*['\"]?(\w+)['\"]?([^\n]*)\n.*?^\t*\1$"


class GitAction(NamedTuple):
    """`states` picks files by what `git status` says: staged, changed or untracked."""

    verb: str
    effect: Literal["include", "discard", "switch"]
    folder: Path
    states: tuple[str, ...]
    paths: tuple[str, ...] = ()


def affected_files(action: GitAction, timeout: float) -> list[str] | None:
    """Relative to the root of the working tree. None if git does not say."""
    status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--")
    listed = run_git(action.folder, *status, *action.paths, timeout=timeout)
    if listed is None:
        return None
    return [row[3:] for row in listed.split("\0") if row and _states(row) & {*action.states}]


def _states(row: str) -> set[str]:
    if row.startswith("??"):
        return {"untracked"}
    return {state for state, code in (("staged", row[0]), ("changed", row[1])) if code != " "}


def read_actions(command: str, folder: Path) -> Iterator[GitAction]:
    """Finds the git calls in a shell command, by parsing it roughly. It runs nothing."""
    for words in _simple_commands(command):
        while words and (words[0] in _PREFIXES or re.match(r"\w+=", words[0])):
            words = words[1:]
        program, *rest = words or [""]
        if program == "cd" and rest:
            folder /= os.path.expanduser(rest[-1])  # noqa: PTH111  Path's raises on a bad ~user.
        elif program in ("sh", "bash", "zsh") and len(rest) > 1 and rest[0] in ("-c", "-lc"):
            yield from read_actions(rest[1], folder)
        elif program.rpartition("/")[2] == "git":
            within = folder
            while len(rest) > 1 and rest[0].startswith("-"):
                within /= rest[1] if rest[0] == "-C" else ""
                rest = rest[2 if rest[0] in ("-C", "-c") else 1 :]
            if rest:
                yield from _actions_of(rest[0], rest[1:], within)


def _simple_commands(command: str) -> Iterator[list[str]]:
    text = re.sub(_HERE_DOCUMENT, r"\2", command).replace("\\\n", " ")
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)  # shlex would also end a word at its `#`.
    lexer = shlex.shlex(text, posix=True, punctuation_chars="();&|<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    try:
        for word in lexer:
            if not word or word.strip("();&|<>\n"):
                words.append(word)
            elif "<" in word or ">" in word:
                words = words[:-1] if words and words[-1] in ("1", "2") else words
                next(lexer, None)
            else:
                yield words
                words = []
    except ValueError:  # An open quote. What came before it is still worth reading.
        pass
    yield words


def _actions_of(verb: str, arguments: list[str], folder: Path) -> Iterator[GitAction]:
    flags, paths = _split(arguments)
    tracked = ("staged", "changed")
    everything = (*tracked, "untracked")

    def has(*names: str) -> bool:
        return not flags.isdisjoint(names)

    if has("--dry-run", "--help", "-h") or (verb in ("add", "clean") and has("-n")):
        return
    if verb == "add" and (paths or has("-A", "--all", "-u", "--update")):
        states: tuple[str, ...] = tracked if has("-u", "--update") else everything
        yield GitAction(verb, "include", folder, states, paths)
    elif verb == "commit":
        if paths or has("-a", "--all"):
            yield GitAction(verb, "include", folder, tracked, paths)
        if not paths or has("-i", "--include"):
            yield GitAction(verb, "include", folder, ("staged",))
    elif verb == "stash" and (not arguments or arguments[0] in ("push", "save", "--", *flags)):
        states = everything if has("-u", "--include-untracked", "-a", "--all") else tracked
        named = paths[1:] if "push" in paths[:1] else () if "save" in paths[:1] else paths
        yield GitAction(verb, "discard", folder, states, named)
    elif verb == "clean":
        yield GitAction(verb, "discard", folder, ("untracked",), paths or (".",))
    elif verb == "reset" and has("--hard", "--merge", "--keep"):
        yield GitAction(verb, "discard", folder, tracked)
    elif verb == "restore":
        if has("-W", "--worktree") or not has("-S", "--staged"):
            yield GitAction(verb, "discard", folder, tracked, paths)
    elif verb == "checkout" and ("--" in arguments or any(_is_path(folder, p) for p in paths)):
        yield GitAction(verb, "discard", folder, tracked, paths)
    elif verb in ("checkout", "switch", "rebase", "merge", "pull"):
        yield GitAction(verb, "switch", folder, everything)


def _is_path(folder: Path, word: str) -> bool:
    return "*" in word or os.path.lexists(folder / word)


def _split(arguments: list[str]) -> tuple[set[str], tuple[str, ...]]:
    """Flags, with bundles such as -am taken apart, and the other words."""
    flags: set[str] = set()
    others: list[str] = []
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            others += rest
        elif word.startswith("--"):
            flags |= {word, word.partition("=")[0]}
            if word in _LONG_VALUED:
                next(rest, None)
        elif word.startswith("-"):
            flags.add(word)
            for at, letter in enumerate(word[1:], 2):
                flags.add(f"-{letter}")
                if f"-{letter}" in _SHORT_VALUED:
                    if at == len(word):
                        next(rest, None)
                    break
        else:
            others.append(word)
    return flags, tuple(others)
