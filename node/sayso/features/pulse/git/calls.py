"""Finds the git calls in a shell command, through aliases and `git submodule foreach`."""

import os
import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sayso.features.pulse.git import GitAction
from sayso.features.pulse.git.verbs import VERBS, GitCall
from sayso.features.pulse.shell.commands import Command, join_path, read_commands
from sayso.features.pulse.shell.options import read_arguments
from sayso.features.pulse.shell.syntax import UNKNOWN

MOST_CALLS = 200
_MOST_DEPTH = 4
_PATH_MODES = ("literal-pathspecs", "glob-pathspecs", "noglob-pathspecs", "icase-pathspecs")
_GIT_OPTIONS = "C= c= git-dir= work-tree= namespace= config-env= h|help v|version"
# After one of these, a revision that does not exist now may exist.
_MAKE_REVISIONS = {"fetch", "pull", "remote", "branch", "tag", "commit"}
# Frequent verbs that are known not to be aliases, so git need not be asked.
_HARMLESS = {"status", "diff", "log", "show", "grep", "blame", "push", "rev-parse", "ls-files"}


class CallReader:
    def __init__(self, timeout: float) -> None:
        self._deadline = time.monotonic() + timeout
        self._calls_left = MOST_CALLS
        self._revisions_changed = False

    def read(self, text: str, folder: Path, depth: int = 0) -> Iterator[GitAction]:
        if depth and time.monotonic() > self._deadline:
            return
        for command in read_commands(text, folder):
            if command.program == "git":
                yield from self._read_call(command, depth)

    def _read_call(self, command: Command, depth: int) -> Iterator[GitAction]:
        self._calls_left -= 1
        given = read_arguments(command.words[1:], _GIT_OPTIONS, in_order=True)
        if self._calls_left < 0 or depth > _MOST_DEPTH or given.has("help", "version"):
            return
        folder = command.folder
        for each in given.options.get("C", ()):
            folder = join_path(folder, each)
        options = [f"--{each}" for each in _PATH_MODES if given.has(each)]
        git_dir = given.value("git-dir") or command.variables.get("GIT_DIR")
        tree = given.value("work-tree") or command.variables.get("GIT_WORK_TREE")
        if git_dir:
            options.append(f"--git-dir={join_path(folder, git_dir)}")
        if tree:
            root = join_path(folder, tree)
            options.append(f"--work-tree={root}")
            folder = folder if folder.is_relative_to(root) else root
        if not given.operands or UNKNOWN in "".join([str(folder), *options]):
            return
        verb, *words = given.operands
        # A setting can name a program, so those of `-c` are read here and never passed to git.
        pairs = (each.partition("=") for each in given.options.get("c", ()))
        known, rule = VERBS.get(verb, ("", None))
        call = GitCall(
            verb=verb,
            given=read_arguments(words, f"h|help dry-run {known}"),
            folder=Path(os.path.realpath(folder)),
            options=tuple(options),
            overrides={name.lower(): value if equals else "true" for name, equals, value in pairs},
            piped=command.piped.words if command.piped else [],
            revisions_changed=self._revisions_changed,
            deadline=self._deadline,
        )
        self._revisions_changed |= verb in _MAKE_REVISIONS
        if verb == "submodule" and call.given.operands[:1] == ["foreach"]:
            yield from self._read_foreach(call, words[words.index("foreach") + 1 :], depth)
        elif rule:
            yield from () if call.given.has("help", "dry-run") else rule(call)
        elif verb not in _HARMLESS | _MAKE_REVISIONS:
            alias = call.setting(f"alias.{verb}")
            if alias.startswith("!"):
                yield from self.read(f"{alias[1:]} {shlex.join(words)}", call.root, depth + 1)
            elif alias:
                with suppress(ValueError):  # Git refuses an alias with an open quote too.
                    before = command.words[: -len(given.operands)]
                    meant = command._replace(words=[*before, *shlex.split(alias), *words])
                    yield from self._read_call(meant, depth + 1)

    def _read_foreach(self, call: GitCall, words: list[str], depth: int) -> Iterator[GitAction]:
        given = read_arguments(words, "recursive", in_order=True)
        text = " ".join([*given.operands[:1], *map(shlex.quote, given.operands[1:])])
        for folder in call.submodules([":/"], recursive=given.has("recursive")):
            yield from self.read(text, folder, depth + 1)
