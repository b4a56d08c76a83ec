"""Works out which uncommitted files a shell command's git calls would affect.

Git is asked only questions that change nothing. Each call is judged by the working tree as it is
now, and not as earlier calls in the same command would leave it.
"""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from sayso.common.git import run_git

# What `git status` says of a file. "restaged" has one change in the index and another on disk.
State = Literal["staged", "changed", "restaged", "conflicted", "untracked", "ignored"]


class GitAction(NamedTuple):
    """`verb` never comes from the command's text. A "switch" may affect any file in the tree."""

    verb: str
    effect: Literal["include", "discard", "switch"]
    folder: Path
    states: tuple[State, ...] = ()
    paths: tuple[str, ...] = ()
    # The revision that files are overwritten from. A file that is the same there loses nothing.
    source: str | None = None
    # Whether a file that the source lacks is left alone.
    overlay: bool = False
    # Git refuses the call if a path matches no tracked file, or a file is in one of these states.
    needs_tracked_paths: bool = False
    refused_by: tuple[State, ...] = ()
    # Options of `git ls-files --others`, which then lists the files in place of `states`.
    others: tuple[str, ...] | None = None
    # Git's own options that say where the repository is, and how to read paths.
    options: tuple[str, ...] = ()


def read_actions(command: str, folder: Path, timeout: float = 1.0) -> Iterator[GitAction]:
    """`timeout` is for all the questions to git, about aliases, submodules and the like."""
    from sayso.features.pulse.git.calls import CallReader

    return iter(dict.fromkeys(CallReader(timeout).read(command, folder)))


def affected_files(action: GitAction, timeout: float) -> list[str] | None:
    """Relative to the root of the working tree. None if git does not say."""
    deadline = time.monotonic() + timeout

    def ask(*question: str) -> list[str]:
        left = deadline - time.monotonic()
        answer = run_git(action.folder, *action.options, *question, timeout=left)
        if answer is None:
            raise TimeoutError
        return [row for row in answer.split("\0") if row]

    try:
        return None if action.effect == "switch" else _list_files(action, ask)
    except TimeoutError:
        return None


def _list_files(action: GitAction, ask: Callable[..., list[str]]) -> list[str]:
    paths = ("--", *action.paths)
    if action.others is not None:
        listed = ask("ls-files", "-z", "--full-name", "--others", *action.others, *paths)
        return [each for each in listed if not each.endswith("/")]
    # A submodule's own files belong to an action of their own.
    submodules = f"--ignore-submodules={'all' if action.effect == 'discard' else 'dirty'}"
    listing = ("-z", "--no-renames", submodules)
    ignored = ["--ignored"] * ("ignored" in action.states)
    rows = ask("status", "--porcelain", "--untracked-files=all", *listing, *ignored, *paths)
    files = list(dict.fromkeys(row[3:] for row in rows if _state(row) in action.states))
    if not files or any(_state(row) in action.refused_by for row in rows):
        return []
    with_tree = []
    if action.source is not None:
        # A branch that only a remote has is made when it is first checked out.
        remote = f"refs/remotes/*/{action.source}"
        found = ask("rev-parse", "--verify", "--end-of-options", action.source)
        found = found or ask("for-each-ref", "--count=1", "--format=%(objectname)", remote)
        if not found:
            return []
        tree, kept = found[0].strip(), ["--diff-filter=a"] * action.overlay
        differing = set(ask("diff-index", "--name-only", *listing, *kept, tree, *paths))
        files, with_tree = [each for each in files if each in differing], [f"--with-tree={tree}"]
    if action.needs_tracked_paths and not ask("ls-files", "--error-unmatch", *with_tree, *paths):
        return []
    return files


def _state(row: str) -> State:
    code = row[:2]
    if code in ("??", "!!"):
        return "untracked" if code == "??" else "ignored"
    if "U" in code or code in ("AA", "DD"):
        return "conflicted"
    return "changed" if code[0] == " " else "staged" if code[1] == " " else "restaged"
