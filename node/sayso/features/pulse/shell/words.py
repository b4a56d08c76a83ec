"""Expands a shell word as far as that needs no program to run: quotes, variables and globs."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from sayso.features.pulse.shell.syntax import MOST_BYTES, UNKNOWN

# A word is unknown if it would become more words than this, or its glob would read more entries.
MOST_WORDS = 1000
MOST_ENTRIES = 10_000
_LONGEST_PATTERN = 1000

# While a word is expanded, its quoted special characters are swapped for surrogates, which
# the parsed text never contains.
_HIDE = {ord(each): 0xD800 + ord(each) for each in "*?[]{},~ \t\n"}
_SHOW = {hidden: shown for shown, hidden in _HIDE.items()}
_SHOW_IN_GLOB = {hidden: f"[{chr(shown)}]" for hidden, shown in _SHOW.items()}
_VARIABLE = r"\$(?:\{[^}]*\}?|[A-Za-z_]\w*|[\d@*#?$!(\[-])"
_UNQUOTED = re.compile(
    rf"""\\.|\$?"(?:\\.|[^"\\])*"?|\$'(?:\\.|[^'\\])*'?|'[^']*'?|{_VARIABLE}""", re.S
)
_IN_DOUBLE_QUOTES = re.compile(rf'\\[$`"\\\n]|{_VARIABLE}')
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_ESCAPES = {"n": "\n", "t": "\t", "'": "'", '"': '"', "\\": "\\"}


def expand_text(word: str, variables: Mapping[str, str]) -> str:
    """As the value of an assignment is expanded: with no splitting and no globs."""
    return _substitute(word, variables).translate(_SHOW)


def expand(word: str, variables: Mapping[str, str], folder: Path) -> list[str]:
    text = _substitute(word, variables)
    if not text:
        return [""] if word.endswith(("'", '"')) else []
    waiting, words = re.findall(r"[^ \t\n]+", text)[::-1], list[str]()
    allowance = iter(range(MOST_ENTRIES))
    while waiting:
        each = waiting.pop()
        if len(waiting) + len(words) >= MOST_WORDS:
            return [UNKNOWN]
        if len(each) > _LONGEST_PATTERN or UNKNOWN in each:
            words.append(each.translate(_SHOW))
        elif found := _BRACES.search(each):
            before, after = each[: found.start()], each[found.end() :]
            waiting += [before + choice + after for choice in reversed(found[1].split(","))]
        else:
            words += (_is_glob(each) and _glob(each, folder, allowance)) or [each.translate(_SHOW)]
    return words


def _substitute(word: str, variables: Mapping[str, str]) -> str:
    room = MOST_BYTES  # Variables that repeat each other would otherwise grow without bound.

    def replace(found: re.Match[str]) -> str:
        nonlocal room
        text = found[0]
        if text[0] == "\\":
            return text[1].replace("\n", "").translate(_HIDE)
        if text[0] == "'":
            inner = text[1:-1]
        elif text.startswith("$'"):
            inner = re.sub(r"\\(.)", lambda each: _ESCAPES.get(each[1], UNKNOWN), text[2:-1])
        elif text.startswith(('"', '$"')):
            inner = _IN_DOUBLE_QUOTES.sub(replace, text.removeprefix("$")[1:-1])
        else:
            value = variables.get(text[1:].strip("{}"), UNKNOWN)
            room -= len(value)
            return value if room > 0 else UNKNOWN
        return inner.translate(_HIDE)

    if word == "~" or word.startswith("~/"):
        word = '"$HOME"' + word[1:]
    elif word.startswith("~"):
        word = UNKNOWN + word
    return _UNQUOTED.sub(replace, word)


def _is_glob(text: str) -> bool:
    return "*" in text or "?" in text or "]" in text.partition("[")[2]


def _glob(pattern: str, folder: Path, allowance: Iterator[int]) -> list[str]:
    """The standard library's glob cannot be stopped while it searches without finding."""
    found = [""]
    for part in pattern.split("/"):
        if not _is_glob(part):
            found = [f"{each}{part.translate(_SHOW)}/" for each in found]
            continue
        parents, found, wanted = found, [], part.translate(_SHOW_IN_GLOB).replace("[^", "[!")
        for parent in parents:
            with suppress(OSError, ValueError), os.scandir(folder / parent) as entries:
                names = sorted(each.name for each, _ in zip(entries, allowance, strict=False))
                if next(allowance, None) is None:
                    return [UNKNOWN]
                visible = (name for name in names if name[0] != "." or part[0] == ".")
                found += [f"{parent}{name}/" for name in visible if fnmatchcase(name, wanted)]
    # Joined as text, since a path would drop the last slash of `*/`, which asks for folders.
    paths = (each[:-1] for each in found)
    return [p for p in paths if os.path.lexists(os.path.join(folder, p))]  # noqa: PTH118
