"""Cites files of a working tree, and checks citations against it (spec/notes.md)."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from sayso.common.caller import working_folder
from sayso.core.arguments import as_list
from sayso.core.context import Context
from sayso.core.repositories import Checkout, PathNamer, normal_path
from sayso.projection.beliefs import Held
from sayso.rules.citations import MAX_CITATIONS, MAX_PATH, Citation, is_plain_path, lines_of
from sayso.rules.claims import Observation
from sayso.rules.fold import Key
from sayso.rules.ontology import NOTE
from sayso_router import files
from sayso_router.errors import SaysoError

_MAX_FILE_BYTES = 8 * 2**20
# `a.py:10-20`, `a.py:10`, and `a.py#L10-L20` as in a forge's links.
_WITH_LINES = re.compile(r"(.+?)(?::|#L|:L)(\d{1,9})(?:[-\u2013]L?(\d{1,9}))?", re.DOTALL)

State = Literal["unchanged", "changed", "gone", "unknown"]


def cite(namer: PathNamer, given: Sequence[str]) -> list[Citation]:
    """Takes what the caller typed: each is a path, perhaps with a line or a range of lines."""
    if len(listed := dict.fromkeys(as_list(given))) > MAX_CITATIONS:
        raise SaysoError("bad-citation", f"a note cites at most {MAX_CITATIONS} places")
    return [_cite_one(namer, each) for each in listed]


def citations_of(context: Context, beliefs: Sequence[Held]) -> dict[int, tuple[Citation, ...]]:
    """By ref. If several voices back a note, the latest citations count."""
    projection, merged = context.projection, context.projection.merges.current()
    notes = {(b.key, b.folded.newest.value): b.ref for b in beliefs if b.key.predicate == NOTE}
    positions = projection.verdicts.annotations.citing(value for _, value in notes)
    seen = (each.claim for each in projection.index.by_position(positions))
    return {
        ref: each.cites
        for each in sorted((c for c in seen if isinstance(c, Observation)), key=lambda c: c.time)
        if (ref := notes.get((merged.canonical(Key.of(each)), each.statement.value)))
    }


class WorkingTree:
    """A checkout, and its repository's marks. It reads each file once, so it serves one call."""

    def __init__(self, checkout: Checkout, marks: Callable[[], Iterable[str]]) -> None:
        self.checkout = checkout
        self._marks = cache(lambda: set(marks()))  # Finding them may take git.
        self._files: dict[str, list[bytes] | State] = {}

    @classmethod
    def here(cls, namer: PathNamer) -> "WorkingTree":
        """The one that this process works in.

        A clone is recognised by its first commit or its origin, so not if the repository had
        neither when it was cited.
        """
        checkout = Checkout.enclosing(Path(os.path.realpath(working_folder())))
        # Outside a repository the root is that of the file system, which nobody may cite.
        return cls(checkout, lambda: namer.marks(checkout) if checkout.git else ())

    def has(self, citation: Citation) -> bool:
        return not self._marks().isdisjoint(citation.repository)

    def state_of(self, citation: Citation) -> State:
        if not self.has(citation):
            return "unknown"
        if citation.path not in self._files:
            self._files[citation.path] = self._lines(citation.path)
        if isinstance(found := self._files[citation.path], str):
            return found
        return "unchanged" if citation.is_unchanged_in(found) else "changed"

    def _lines(self, path: str) -> list[bytes] | State:
        """NOTE-4. The path is a peer's text, and the tree may hold links to anywhere."""
        root = self.checkout.root
        file = Path(os.path.realpath(root / path))
        if not (file.is_relative_to(root) and is_plain_path(file.relative_to(root).as_posix())):
            return "gone"
        try:
            data = _read(file)
        except PermissionError:
            return "unknown"
        except OSError:
            return "gone"
        return "changed" if data is None else lines_of(data)


def _cite_one(namer: PathNamer, given: str) -> Citation:
    if not given.strip() or "\0" in given or len(given) > 4096:
        raise SaysoError("bad-citation", "cite a file as PATH, PATH:LINE or PATH:FIRST-LAST")
    ranged = None if os.path.lexists(_resolved(given)) else _WITH_LINES.fullmatch(given)
    lines = (int(ranged[2]), int(ranged[3] or ranged[2])) if ranged else None
    file = _resolved(name := ranged[1] if ranged else given)

    def refusal(cause: str) -> SaysoError:
        return SaysoError("bad-citation", f"cannot cite {given[:200]}: {cause}")

    if not os.path.lexists(file):
        raise refusal(f"there is no file {name[:200]}; write PATH, PATH:LINE or PATH:FIRST-LAST")
    if (checkout := Checkout.enclosing(file)).git is None:
        raise refusal("it is not inside a git repository")
    with files.explained("read", file):
        if (data := _read(file)) is None:
            raise refusal("only an ordinary file of up to 8 MiB can be cited")
    path, text = normal_path(file.relative_to(checkout.root).as_posix()), lines_of(data)
    if not (
        is_plain_path(path) and len(path) <= MAX_PATH and os.path.lexists(checkout.root / path)
    ):
        raise refusal("its path is in .git, is very long, or would not be the same in every clone")
    if lines and not 1 <= lines[0] <= lines[1] <= len(text):
        raise refusal(f"its lines are 1 to {len(text):,}, and the first has to come first")
    return Citation.of(namer.marks(checkout), path, text, lines)


def _resolved(name: str) -> Path:
    # Path's own `expanduser` raises on a bad ~user.
    return Path(os.path.realpath(working_folder() / os.path.expanduser(name)))  # noqa: PTH111


def _read(file: Path) -> bytes | None:
    """None for what is too large, or is no regular file. Opening a pipe would block."""
    status = file.stat()
    if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_FILE_BYTES:
        return None
    with file.open("rb") as opened:
        return opened.read(_MAX_FILE_BYTES)
