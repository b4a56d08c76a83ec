"""What the edits of all kinds of file have in common. No I/O.

`found` is what the file held before Sayso first touched it, in the places that Sayso touches: the
text of each that was empty, and None for the others. It tells `undo` what to leave standing.
"""

import re
from collections.abc import Sequence, Set
from typing import NamedTuple, Protocol

Found = dict[str, str | None]

SERVER = "sayso"


class CannotEdit(Exception):
    """The text is not what the agent keeps there, so no edit of it is safe."""


class Edit(Protocol):
    """Something that can be recognised as Sayso's wherever it is found."""

    def survey(self, text: str) -> Found: ...

    def install(self, text: str, found: Found) -> str: ...

    def undo(self, text: str, found: Found) -> str: ...


class Applied(NamedTuple):
    """`added` names the rules in the text that are setup's. `in_force` also has the user's."""

    text: str
    added: Set[str] = frozenset()
    in_force: Sequence[str] = ()


class Rules(Protocol):
    """Settings that the user may have made too, so that only those on record are setup's."""

    @property
    def names(self) -> Sequence[str]: ...

    def survey(self, text: str) -> Found: ...

    def apply(self, text: str, found: Found, added: Set[str], *, wanted: bool) -> Applied:
        """Adds the rules that are wanted, and removes the others of those that setup `added`."""


def place_name(path: Sequence[str | int]) -> str:
    return "/" + "/".join(map(str, path))


def has_own_server(found: Found) -> bool:
    """A server that the user entered under our name is theirs, and stays as it is."""
    return any(place_name((each, SERVER)) in found for each in ("mcpServers", "mcp_servers"))


def newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + newline(text)


def with_block(text: str, block: str, held: re.Match[str] | None = None) -> str:
    """Puts the block in the place of the one that is held, or else at the end.

    There it always adds one line break first, so that `without_block` can take one away.
    """
    if held is None:
        return text + (("\n" if text else "") + block).replace("\n", newline(text))
    block = block if held[0].endswith("\n") else block.removesuffix("\n")
    return text[: held.start()] + block.replace("\n", newline(held[0])) + text[held.end() :]


def without_block(text: str, block: re.Match[str] | None) -> str:
    if block is None:
        return text
    before, after = text[: block.start()], text[block.end() :]
    shorter = before.removesuffix(newline(block[0]))
    # A blank line after the block parts what follows from what came before.
    is_parted = after.startswith(newline(block[0])) and not shorter.endswith("\n")
    return (ended(shorter) if after and not is_parted else shorter) + after


def marked_block(text: str, begin: str, end: str) -> re.Match[str] | None:
    if not text.count(begin) == text.count(end) <= 1 or text.find(begin) > text.find(end):
        raise CannotEdit(f"it should have {begin} and then {end} once each, or neither")
    return re.search(rf"{begin}.*{end}(\r?\n)?", text, re.DOTALL)
