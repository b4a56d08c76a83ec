"""Works out which files a shell command writes or names. It runs nothing.

Paths are absolute if the folder is. One that only running the command would tell is left out.
"""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from sayso.features.pulse.shell.commands import Command, is_folder, join_path, read_commands
from sayso.features.pulse.shell.options import read_arguments
from sayso.features.pulse.shell.syntax import UNKNOWN

MOST_WRITTEN = 200
MOST_NAMED = 20
_MOST_CANDIDATES = 2000

_COPYING = "t|target-directory= T|no-target-directory n|no-clobber S|suffix="
# Programs that write files, with their options. See `read_arguments`.
_WRITERS = {
    **dict.fromkeys(("tee", "sponge", "unlink", "dd"), ""),
    **dict.fromkeys(("sed", "gsed"), "i|I|in-place? e|f|file|expression= l|line-length="),
    **dict.fromkeys(("perl", "ruby"), "i|in-place? e|E|expression= I= M? m? F? x? C? r="),
    **dict.fromkeys(("cp", "mv"), _COPYING),
    "install": f"{_COPYING} m|mode= o|owner= g|group= d|directory",
    "ln": f"{_COPYING} f|force",
    "rm": "r|R|recursive",
    "shred": "n|iterations= s|size=",
    "truncate": "s|size= r|reference=",
    "sort": "o|output= k= t= S= T=",
    "curl": "o|output= H= d= X= u= A= w= F=",
    "wget": "O|output-document|output=",
    "patch": "i|input= p|strip= o|output= dry-run",
}


def written_paths(command: str, folder: Path) -> list[Path]:
    """The files and folders that it plainly overwrites, edits or removes, to `MOST_WRITTEN`."""
    commands = read_commands(command, folder)
    paths = _known((each.folder, word) for each in commands for word in _written(each))
    return list(islice((p for p in paths if p.parts[:2] != ("/", "dev")), MOST_WRITTEN))


def named_paths(command: str, folder: Path) -> list[Path]:
    """The existing regular files that its words name, to `MOST_NAMED`."""
    commands = read_commands(command, folder)
    paths = _known((each.folder, word) for each in commands for word in _named(each))
    return list(islice(filter(os.path.isfile, paths), MOST_NAMED))


def _known(words: Iterable[tuple[Path, str]]) -> Iterable[Path]:
    paths = (join_path(folder, word) for folder, word in islice(words, _MOST_CANDIDATES) if word)
    return dict.fromkeys(path for path in paths if UNKNOWN not in str(path))


def _named(command: Command) -> Iterator[str]:
    """A word may have more than the name, as in `--config=a.toml`, `a.py:12` and `a.py::test`."""
    yield from (word for word in command.words[:1] if "/" in word and not word.startswith("/"))
    for word in command.words[1:]:
        yield word
        if found := re.match(r"[\w-]+=(.+)|([^:]+):", word):
            yield found[1] or found[2]
    yield from (word for _, word in command.redirections)


def _written(command: Command) -> Iterator[str]:
    for operator, word in command.redirections:
        copies_descriptor = operator == ">&" and (word.isdigit() or word == "-")
        if ">" in operator and not copies_descriptor:
            yield word
    program, folder = command.program, command.folder
    if program not in _WRITERS:
        return
    known = f"help version {_WRITERS[program]}"
    given = read_arguments(command.words[1:], known, in_order=program in ("perl", "ruby"))
    named = [each for each in given.operands[:_MOST_CANDIDATES] if each not in ("", "-")]

    if given.has("help", "version", "dry-run", "directory"):
        return
    match program:
        case "sed" | "gsed" | "perl" | "ruby":
            if given.has("in-place"):
                yield from named if given.has("expression") else named[1:]
        case "cp" | "mv" | "install" | "ln":
            target = given.value("target-directory") or (named.pop() if named else "")
            if program == "mv":
                yield from named
            if given.has("no-clobber") or (program == "ln" and not given.has("force")):
                return
            is_into = is_folder(folder, target) or target.endswith("/") or len(named) > 1
            if is_into and not given.has("no-target-directory"):
                yield from (f"{target}/{each.rstrip('/').rpartition('/')[2]}" for each in named)
            elif named:
                yield target
        case "rm":
            yield from (
                each for each in named if given.has("recursive") or not is_folder(folder, each)
            )
        case "dd":
            yield from (each[3:] for each in named if each.startswith("of="))
        case "sort" | "curl" | "wget":
            yield from (each for each in given.options.get("output", ()) if each != "-")
        case "patch":
            yield from given.options.get("output", named[:1])
        case _:
            yield from named
