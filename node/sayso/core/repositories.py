"""Names a path by its repository, so that it means the same in every worktree and clone."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from sayso_router import platforms
from sayso_router.router import Router
from sayso_router.wire import cbor

# The prefix of the settings that cache each repository's marks.
MARKS = "repository"
PROJECT_FILE = ".sayso.toml"
_HOST = "host name"
_URL = r"(?:[a-z+]+://)?(?:[^/]*@)?([^/:]{2,})(?::\d+(?=/))?[:/]+(.+?)(?:\.git)?/*"


class Checkout(NamedTuple):
    """A working tree. Outside any, `root` is that of the file system and `git` is None."""

    root: Path
    git: Path | None

    @classmethod
    def enclosing(cls, path: Path) -> "Checkout":
        """Takes a resolved path, which need not exist."""
        for folder in (path, *path.parents):
            try:
                git = folder / ".git"
                if git.is_file():  # A linked worktree, or a submodule.
                    git = folder / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
                if (shared := git / "commondir").is_file():
                    git /= os.fsdecode(shared.read_bytes()).strip()
                if (git / "HEAD").is_file():
                    return cls(folder, git.resolve())
            except (OSError, ValueError):
                continue
        return cls(Path(path.anchor), None)

    @property
    def name(self) -> str:
        """That of the repository's own folder, also in a linked worktree."""
        git = self.git or self.root
        return git.parent.name if git.name.startswith(".") else git.name.removesuffix(".git")

    def worktrees(self) -> Iterator[Path]:
        """The roots of the repository's working trees, the main one first."""
        if self.git is None:
            return
        if self.git.name == ".git":
            yield self.git.parent
        with suppress(OSError):
            for each in sorted((self.git / "worktrees").iterdir()):
                with suppress(OSError):
                    yield (each / os.fsdecode((each / "gitdir").read_bytes()).strip()).parent


class PathNamer:
    """Asks git for the marks that identify a repository, and caches them in the settings."""

    def __init__(self, router: Router, timeout: float = 5.0) -> None:
        self._settings = router.settings
        self._timeout = timeout
        self._unsaved: dict[str, Any] = {}
        # Folders are marked with the host's first name, since a laptop's changes with its network.
        if not (host := self._settings.get(_HOST)):
            host = self._unsaved[_HOST] = platforms.host_name()
        self._host = host

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def target(self, path: Path, shape: str = "file") -> dict[str, Any]:
        """The fields of a hold on this path."""
        path = Path(os.path.realpath(path))
        checkout = Checkout.enclosing(path)
        return {
            "path": normal_path(path.relative_to(checkout.root).as_posix()),
            "shape": shape,
            "repository": self.marks(checkout),
            "checkout": self._folder_mark(checkout.root),
        }

    def save(self) -> None:
        """Stores the marks that were found. Call it inside a write transaction."""
        for name, known in self._unsaved.items():
            self._settings.set(name, known)
        self._unsaved = {}

    def marks(self, checkout: Checkout) -> list[str]:
        """Its folder's, then its origin's and its first commit's if it has those."""
        if checkout.git is None:
            return [self._folder_mark(checkout.root)]
        own = self._folder_mark(checkout.git)
        name = f"{MARKS} {own}"
        try:
            stamp = (checkout.git / "config").stat().st_mtime_ns
        except OSError:
            stamp = 0
        known = self._unsaved.get(name) or self._settings.get(name)
        if known and known[0] == stamp and len(known) > 2:  # Release 1.0 kept no folder.
            return [own, *known[1]]
        from sayso.common.git import run_git

        url = run_git(checkout.root, "config", "--get", "remote.origin.url", timeout=self._timeout)
        marks = [mark("origin", origin)] if (origin := normal_origin(url or "")) else []
        roots = ("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
        first = run_git(checkout.root, *roots, timeout=self._timeout)
        if first:
            marks.append(mark("commit", first.strip()))
        # A repository with no commit yet is asked again; one too slow to answer is not.
        if first != "":
            self._unsaved[name] = [stamp, marks, str(checkout.git)]
        return [own, *marks]

    def known_checkouts(self) -> Iterator[tuple[Checkout, list[str]]]:
        """The main working tree of each repository that was named here, with its marks."""
        for _, marks, *folder in self._settings.under(MARKS):
            for git in map(Path, folder):
                root = next(Checkout(git, git).worktrees(), None)
                if root and (checkout := Checkout.enclosing(root)).git == git:
                    yield checkout, [self._folder_mark(git), *marks]

    def _folder_mark(self, folder: Path) -> str:
        return mark("folder", ascii(f"{self._host}:{folder}"))


def project_name(folder: Path) -> str | None:
    checkout = Checkout.enclosing(folder)
    return checkout.root.name.encode(errors="replace").decode() if checkout.git else None


def normal_path(path: str) -> str:
    """The same text on every file system. Bytes that are not UTF-8 become `?`."""
    if path.isascii():
        return path
    import unicodedata

    return unicodedata.normalize("NFC", path.encode(errors="replace").decode())


def mark(kind: str, name: str) -> str:
    return sha256(cbor.encode(["sayso/1 repository", kind, name])).hexdigest()[:32]


def normal_origin(url: str) -> str | None:
    """Host and path alone, so that SSH and HTTPS agree and no password is hashed."""
    text = url.strip().lower()
    found = None if text.startswith((".", "/", "file:")) else re.fullmatch(_URL, text)
    return f"{found[1]}/{found[2]}" if found else None
