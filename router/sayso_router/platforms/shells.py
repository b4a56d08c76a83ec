"""Turns a command's words into a line for a shell, and back."""

import re
import shlex
import sys
from collections.abc import Sequence

# A word of these characters means the same to Git Bash, PowerShell and cmd.exe.
_PLAIN = re.compile(r"[\w/-][\w:./~-]*", re.ASCII)
# PowerShell takes typographic quotes for plain ones.
_SINGLE_QUOTES = re.compile("['\u2018-\u201b]")


def split(line: str) -> list[str]:
    """As a POSIX shell would, except that on Windows a backslash is only part of a path."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    return list(words)


def join(words: Sequence[str]) -> str:
    """On Windows the line suits every shell if it can. Otherwise it `needs_powershell`."""
    if sys.platform != "win32":
        return shlex.join(words)
    words = [each.replace("\\", "/") for each in words]  # Git Bash would drop a backslash.
    if all(map(_PLAIN.fullmatch, words)):
        return " ".join(words)
    # Without `&`, PowerShell would take a quoted program for a string.
    return " ".join(["&", *map(_for_powershell, words)])


def needs_powershell(line: str) -> bool:
    return line.startswith("& ")


def command_for(line: str) -> list[str]:
    """The command that runs a line from `join`."""
    if needs_powershell(line):
        return ["powershell", "-NoProfile", "-NonInteractive", "-Command", line]
    return line.split() if sys.platform == "win32" else ["sh", "-c", line]


def _for_powershell(word: str) -> str:
    return word if _PLAIN.fullmatch(word) else "'" + _SINGLE_QUOTES.sub(r"\g<0>\g<0>", word) + "'"
