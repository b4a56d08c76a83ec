"""Which uncommitted files a shell command would have git sweep up or disturb."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

Effect = Literal["sweep", "disturb", "switch"]

_VALUED = ("-m", "-F", "-C", "-c", "-b", "-B")
_VALUED_WORDS = ("--message", "--file", "--author", "--date", "--source", "--fixup", "--trailer")
_PREFIXES = ("env", "sudo", "command", "time", "then", "do", "else", "if", "!", "{")
_HERE_DOCUMENT = r"(?sm)<<-?[ \t]*['\"]?(\w+)['\"]?([^\n]*)\n.*?^\t*\1$"


class Act(NamedTuple):
    """`states` picks files by what `git status` says: staged, changed or untracked."""

    verb: str
    effect: Effect
    folder: Path
    states: tuple[str, ...]
    paths: tuple[str, ...] = ()


def ask(folder: Path, *arguments: str, patience: float) -> str | None:
    """What git printed: nothing if it failed, and None if it is absent or too slow."""
    # A repository's settings may name a program to run, and its index is another's to lock.
    safely = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", str(folder))
    try:
        done = subprocess.run(
            [*safely, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=patience
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return "" if done.returncode else os.fsdecode(done.stdout)


def files(act: Act, patience: float) -> list[str] | None:
    """Relative to the root of the working tree. None if git does not say."""
    status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--")
    listed = ask(act.folder, *status, *act.paths, patience=patience)
    if listed is None:
        return None
    return [
        row[3:] for row in listed.split("\0") if row and not _states(row).isdisjoint(act.states)
    ]


def _states(row: str) -> set[str]:
    if row.startswith("??"):
        return {"untracked"}
    return {state for state, code in (("staged", row[0]), ("changed", row[1])) if code != " "}


def acts(command: str, folder: Path) -> Iterator[Act]:
    """Reads a command as a shell roughly would, and runs none of it."""
    for words in _simple_commands(command):
        while words and (words[0] in _PREFIXES or re.match(r"\w+=", words[0])):
            words = words[1:]
        program, *rest = words or [""]
        if program == "cd" and rest:
            folder /= os.path.expanduser(rest[-1])  # noqa: PTH111  Path's raises on a stray name.
        elif program in ("sh", "bash", "zsh") and len(rest) > 1 and rest[0] in ("-c", "-lc"):
            yield from acts(rest[1], folder)
        elif program.rpartition("/")[2] == "git":
            within = folder
            while len(rest) > 1 and rest[0].startswith("-"):
                within /= rest[1] if rest[0] == "-C" else ""
                rest = rest[2 if rest[0] in ("-C", "-c") else 1 :]
            if rest:
                yield from _read(rest[0], rest[1:], within)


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


def _read(verb: str, arguments: list[str], folder: Path) -> Iterator[Act]:
    flags, paths = _split(arguments)
    tracked = ("staged", "changed")
    everything = (*tracked, "untracked")

    def has(*names: str) -> bool:
        return not flags.isdisjoint(names)

    if has("--dry-run", "--help", "-h") or (verb in ("add", "clean") and has("-n")):
        return
    if verb == "add" and (paths or has("-A", "--all", "-u", "--update")):
        yield Act(verb, "sweep", folder, tracked if has("-u", "--update") else everything, paths)
    elif verb == "commit":
        if paths or has("-a", "--all"):
            yield Act(verb, "sweep", folder, tracked, paths)
        if not paths or has("-i", "--include"):
            yield Act(verb, "sweep", folder, ("staged",))
    elif verb == "stash" and (not arguments or arguments[0] in ("push", "save", "--", *flags)):
        states = everything if has("-u", "--include-untracked", "-a", "--all") else tracked
        yield Act(
            verb, "disturb", folder, states, () if "save" in paths[:1] else _after_push(paths)
        )
    elif verb == "clean":
        yield Act(verb, "disturb", folder, ("untracked",), paths or (".",))
    elif verb == "reset" and has("--hard", "--merge", "--keep"):
        yield Act(verb, "disturb", folder, tracked)
    elif verb == "restore":
        if has("-W", "--worktree") or not has("-S", "--staged"):
            yield Act(verb, "disturb", folder, tracked, paths)
    elif verb == "checkout" and ("--" in arguments or any(_is_path(folder, p) for p in paths)):
        yield Act(verb, "disturb", folder, tracked, paths)
    elif verb in ("checkout", "switch", "rebase", "merge", "pull"):
        yield Act(verb, "switch", folder, everything)


def _after_push(words: tuple[str, ...]) -> tuple[str, ...]:
    return words[1:] if "push" in words[:1] else words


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
            if word in _VALUED_WORDS:
                next(rest, None)
        elif word.startswith("-"):
            flags.add(word)
            for at, letter in enumerate(word[1:], 2):
                flags.add(f"-{letter}")
                if f"-{letter}" in _VALUED:
                    if at == len(word):
                        next(rest, None)
                    break
        else:
            others.append(word)
    return flags, tuple(others)
