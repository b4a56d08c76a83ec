"""What each of git's verbs does to uncommitted work."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from sayso.common.git import run_git
from sayso.core.repositories import Checkout
from sayso.features.pulse.git import GitAction, State
from sayso.features.pulse.shell.commands import is_folder, join_path
from sayso.features.pulse.shell.options import Arguments, read_arguments
from sayso.features.pulse.shell.syntax import UNKNOWN

_UNSTAGED: tuple[State, ...] = ("changed", "restaged", "conflicted")
_TRACKED: tuple[State, ...] = ("staged", *_UNSTAGED)
_VISIBLE: tuple[State, ...] = (*_TRACKED, "untracked")
_EVERYTHING: tuple[State, ...] = (*_VISIBLE, "ignored")
_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")
# What git keeps in its folder while an operation that can be aborted is under way.
_UNDER_WAY = {
    "merge": ("MERGE_HEAD",),
    "cherry-pick": ("CHERRY_PICK_HEAD", "sequencer"),
    "revert": ("REVERT_HEAD", "sequencer"),
    "rebase": ("rebase-merge", "rebase-apply"),
    "am": ("rebase-apply",),
}

Actions = Iterator[GitAction]


class GitCall(NamedTuple):
    """One call of git. `overrides` are its `-c` settings, and `piped` the command that feeds it."""

    verb: str
    given: Arguments
    folder: Path
    options: tuple[str, ...]
    overrides: dict[str, str]
    piped: list[str]
    revisions_changed: bool
    deadline: float

    @property
    def root(self) -> Path:
        return Checkout.enclosing(self.folder).root

    def ask(self, *question: str, folder: Path | None = None) -> str:
        left = self.deadline - time.monotonic()
        if left <= 0 or not (self.options or Checkout.enclosing(self.folder).git):
            return ""
        options = () if folder else self.options
        return run_git(folder or self.folder, *options, *question, timeout=left) or ""

    def setting(self, name: str) -> str:
        return self.overrides.get(name.lower()) or self.ask("config", "--get", name).strip()

    def revision(self, word: str) -> str:
        """HEAD stands in for one that cannot be looked up yet: the same tracked work is lost."""
        return (
            "HEAD" if UNKNOWN in word or self.revisions_changed else {"-": "@{-1}"}.get(word, word)
        )

    def submodules(
        self, paths: Sequence[str], *, recursive: bool = True, folder: Path | None = None
    ) -> Iterator[Path]:
        """Those that are checked out."""
        if os.path.lexists((folder or self.root) / ".gitmodules"):
            for row in self.ask("ls-files", "-z", "-s", "--", *paths, folder=folder).split("\0"):
                if row.startswith("160000 "):
                    each = join_path(folder or self.folder, row.partition("\t")[2])
                    if os.path.lexists(each / ".git"):
                        yield each
                        yield from self.submodules((), folder=each) if recursive else ()

    def switch(self) -> GitAction:
        return GitAction(self.verb, "switch", self.folder)

    def action(
        self,
        effect: Literal["include", "discard"],
        states: tuple[State, ...],
        paths: Sequence[str] = (),
    ) -> GitAction:
        """If the files are chosen only when the command runs, all that is sure is the tree."""
        is_chosen_later = self.given.has("patch", "interactive", "pathspec-from-file", "stdin")
        if is_chosen_later or any(UNKNOWN in each for each in paths):
            return self.switch()
        return GitAction(self.verb, effect, self.folder, states, tuple(paths), options=self.options)


def _add(call: GitCall) -> Actions:
    given = call.given
    if given.operands or given.has("all", "update", "patch", "pathspec-from-file"):
        states = (
            _TRACKED if given.has("update") else _EVERYTHING if given.has("force") else _VISIBLE
        )
        yield call.action("include", states, given.operands)


def _commit(call: GitCall) -> Actions:
    given = call.given
    if given.operands or given.has("all"):
        yield call.action("include", _TRACKED, given.operands)
    if not (given.operands or given.has("all", "only")) or given.has("include"):
        yield call.action("include", ("staged", "restaged"))


def _stash(call: GitCall) -> Actions:
    given = call.given
    names_subcommand = given.operands and given.dashes != 0
    subcommand, *paths = given.operands if names_subcommand else ["push", *given.operands]
    if subcommand not in ("push", "save"):
        return
    paths = paths if subcommand == "push" else []
    states = _UNSTAGED if given.has("keep-index") else _TRACKED
    states = ("staged",) if given.has("staged") else states
    if given.has("include-untracked", "all"):
        states += ("untracked", "ignored") if given.has("all") else ("untracked",)
    yield call.action("discard", states, paths)._replace(
        needs_tracked_paths=bool(paths) and "untracked" not in states, refused_by=("conflicted",)
    )


def _clean(call: GitCall) -> Actions:
    given = call.given
    if given.has("force", "interactive") or call.setting("clean.requireForce").lower() in _FALSE:
        others = [f"--exclude={each}" for each in given.options.get("exclude", ())]
        others += ["--exclude-standard"] * (not given.has("x")) + ["--ignored"] * given.has("X")
        others += ["--directory"] * (not given.has("d") and not given.operands)
        action = call.action("discard", (), given.operands or ["."])
        yield call.switch() if UNKNOWN in "".join(others) else action._replace(others=tuple(others))


def _overwrite(call: GitCall, source: str | None, paths: Sequence[str] = ()) -> Actions:
    """Files are replaced with those of a revision or, with no source, those of the index."""
    given = call.given
    action = call.action("discard", _VISIBLE if source else _UNSTAGED, paths)
    yield action._replace(
        source=source and call.revision(source),
        overlay=given.has("overlay")
        or (call.verb == "checkout" and bool(paths) and not given.has("no-overlay")),
        needs_tracked_paths=bool(paths),
    )
    if action.effect == "switch" or given.has("no-recurse-submodules"):
        return
    if given.has("recurse-submodules") or call.setting("submodule.recurse").lower() in _TRUE:
        for each in call.submodules(paths or [":/"]):
            yield GitAction(call.verb, "discard", each, _TRACKED)


def _reset_merge(call: GitCall) -> GitAction:
    return call.action("discard", ("staged", "conflicted"))._replace(refused_by=("restaged",))


def _reset(call: GitCall) -> Actions:
    given = call.given
    modes = [each for each in given.options if each in ("hard", "merge", "keep", "soft", "mixed")]
    if not modes or given.operands[1 if given.dashes is None else given.dashes :]:
        return  # With paths, only the index changes.
    if modes[-1] == "hard":
        yield from _overwrite(call, (*given.operands, "HEAD")[0])
    elif modes[-1] in ("merge", "keep"):
        yield _reset_merge(call) if modes[-1] == "merge" else call.switch()


def _restore(call: GitCall) -> Actions:
    given = call.given
    has_paths = given.operands or given.has("patch", "pathspec-from-file")
    if has_paths and (given.has("worktree") or not given.has("staged")):
        source = given.value("source") or ("HEAD" if given.has("staged") else None)
        yield from _overwrite(call, source, given.operands)


def _checkout(call: GitCall) -> Actions:
    words, revisions = call.given.operands, call.given.dashes
    if revisions is None:
        revisions = 1 if words and not _is_path(call, words[0]) else 0
        if revisions and words[1:] and os.path.lexists(call.folder / words[0]):
            return  # Git refuses it as ambiguous.
    if words[revisions:]:
        yield from _overwrite(call, words[0] if revisions else None, words[revisions:])
    else:
        yield from _switch(call)


def _is_path(call: GitCall, word: str) -> bool:
    """Git takes a word that names both a revision and a file for the revision."""
    if UNKNOWN in word or call.given.has("create"):
        return False
    could_be = word.startswith(":") or "*" in word or os.path.lexists(call.folder / word)
    return could_be and not call.ask("rev-parse", "--verify", "--end-of-options", word)


def _switch(call: GitCall) -> Actions:
    given = call.given
    target = (*given.operands, "HEAD")[0]
    takes_paths = call.verb == "checkout" and not (given.has("create") or given.dashes)
    if given.has("force", "discard-changes") and not (takes_paths and UNKNOWN in target):
        yield from _overwrite(call, target)
    yield call.switch()


def _checkout_index(call: GitCall) -> Actions:
    given = call.given
    paths = ["."] if given.has("all", "stdin") else given.operands
    if paths and given.has("force") and not given.has("prefix", "temp"):
        yield call.action("discard", ("changed", "restaged"), paths)


def _read_tree(call: GitCall) -> Actions:
    if call.given.has("u") and call.given.operands:
        is_forced = call.given.has("reset")
        yield from _overwrite(call, call.given.operands[-1]) if is_forced else [call.switch()]


def _rm(call: GitCall) -> Actions:
    """Without `--force`, git refuses to remove a file that has uncommitted work."""
    given, paths = call.given, call.given.operands
    if given.has("cached") or not given.has("force"):
        return
    submodules = list(call.submodules(paths)) if paths else []
    folders = {join_path(call.folder, each) for each in paths if is_folder(call.folder, each)}
    if given.has("pathspec-from-file") or (paths and (given.has("r") or folders <= {*submodules})):
        action = call.action("discard", _TRACKED, paths)
        yield action._replace(needs_tracked_paths=not given.has("ignore-unmatch"))
        yield from (GitAction(call.verb, "discard", each, _EVERYTHING) for each in submodules)


def _mv(call: GitCall) -> Actions:
    if len(call.given.operands) > 1:
        *sources, target = call.given.operands
        yield call.action("include", _TRACKED, sources)
        if call.given.has("force"):
            inside = [f"{target}/{Path(each).name}" for each in sources]
            targets = inside if is_folder(call.folder, target) else [target]
            yield call.action("discard", _EVERYTHING, targets)


def _integrate(call: GitCall) -> Actions:
    """The verbs that bring in commits. They spare uncommitted work, unless aborted or told to."""
    given, verb = call.given, call.verb
    if given.has("abort", "skip"):
        git = Path(call.ask("rev-parse", "--absolute-git-dir").removesuffix("\n"))
        if git.name and any(os.path.lexists(git / each) for each in _UNDER_WAY.get(verb, ())):
            yield call.action("discard", _TRACKED) if verb == "rebase" else _reset_merge(call)
    elif verb in ("merge", "rebase", "pull"):
        if not given.has("continue", "quit", "no-autostash") and _autostashes(call):
            yield call.action("discard", _TRACKED)._replace(refused_by=("conflicted",))
        yield call.switch()


def _autostashes(call: GitCall) -> bool:
    given, verb = call.given, call.verb
    if given.has("autostash"):
        return True
    if verb == "pull":
        rebases = (given.value("rebase") or "true") if given.has("rebase") else None
        rebases = "false" if given.has("no-rebase") else rebases or call.setting("pull.rebase")
        verb = "merge" if rebases.lower() in ("", *_FALSE) else "rebase"
    return call.setting(f"{verb}.autoStash").lower() in _TRUE


def _apply(call: GitCall) -> Actions:
    """Applying a patch in reverse takes back the changes in it."""
    given, patches = call.given, [each for each in call.given.operands if each != "-"]
    only_reports = given.has("check", "stat", "numstat", "summary") and not given.has("apply")
    if not given.has("reverse") or given.has("cached") or only_reports:
        return
    diff = read_arguments(call.piped[2:], "")
    is_of_paths = diff.dashes == 0 or all(_is_path(call, each) for each in diff.operands[:1])
    if not patches and call.piped[:2] == ["git", "diff"] and not diff.options and is_of_paths:
        yield call.action("discard", _UNSTAGED, diff.operands)
    elif patches and all(map(os.path.isfile, (join_path(call.folder, each) for each in patches))):
        strip = [f"-p{each}" for each in given.options.get("p", ())]
        rows = call.ask("apply", "-R", "--check", "--numstat", "-z", *strip, "--", *patches)
        if files := [row.split("\t", 2)[-1] for row in rows.split("\0") if row]:
            yield call.action("discard", _VISIBLE, [f":(top,literal){each}" for each in files])
    else:
        yield call.switch()


def _worktree(call: GitCall) -> Actions:
    if len(call.given.operands) != 2 or call.given.operands[0] != "remove":
        return
    word, force = call.given.operands[1], len(call.given.options.get("force", ()))
    if UNKNOWN in word:
        return
    # The first record is the main working tree, which git never removes.
    records = call.ask("worktree", "list", "--porcelain").split("\n\n")[1:]
    trees = {each.partition("\n")[0].removeprefix("worktree "): each for each in records}
    # The end of a worktree's path names it too, if no other's ends that way.
    endings = [each for each in trees if each.endswith(f"/{word}")]
    tree = endings[0] if len(endings) == 1 else os.path.realpath(join_path(call.folder, word))
    if tree in trees and ("\nlocked" not in trees[tree] or force > 1):
        refused_by = () if force else _VISIBLE
        for each in (Path(tree), *(call.submodules((), folder=Path(tree)) if force else ())):
            yield GitAction("worktree remove", "discard", each, _EVERYTHING, refused_by=refused_by)


def _submodule(call: GitCall) -> Actions:
    given = call.given
    subcommand, *paths = given.operands or [""]
    if subcommand == "update" and given.has("force") and not given.has("merge", "rebase"):
        verb, states, recursive = "submodule update", _TRACKED, given.has("recursive")
    elif subcommand == "deinit" and given.has("force") and (paths or given.has("all")):
        verb, states, recursive = "submodule deinit", _EVERYTHING, True
    else:
        return
    is_known = UNKNOWN not in "".join(paths)
    for each in call.submodules(paths if paths and is_known else [":/"], recursive=recursive):
        yield GitAction(verb, "discard" if is_known else "switch", each, states)


_CHOOSING = "p|patch pathspec-from-file="
_SWITCHING = "f|force discard-changes recurse-submodules no-recurse-submodules conflict="
_INTEGRATING = "abort skip continue quit autostash no-autostash s|strategy= X|strategy-option="
_ADDING = f"{_CHOOSING} n|dry-run A|all u|update f|force i|interactive chmod="
# Each verb's options that matter or take a value (see `read_arguments`), and its rule.
VERBS: dict[str, tuple[str, Callable[[GitCall], Actions]]] = {
    "add": (_ADDING, _add),
    "stage": (_ADDING, _add),
    "commit": (
        f"{_CHOOSING} a|all i|include o|only m|message= F|file= C|reuse-message= c|reedit-message="
        " t|template= author= date= fixup= squash= trailer= cleanup= S? u?",
        _commit,
    ),
    "stash": (f"{_CHOOSING} m|message= u|include-untracked a|all k|keep-index S|staged", _stash),
    "clean": ("n|dry-run f|force i|interactive e|exclude=", _clean),
    "reset": ("hard merge keep soft mixed recurse-submodules no-recurse-submodules", _reset),
    "restore": (f"{_CHOOSING} {_SWITCHING} s|source= S|staged W|worktree overlay", _restore),
    "checkout": (f"{_CHOOSING} {_SWITCHING} b|B|orphan|create= overlay no-overlay", _checkout),
    "switch": (f"{_SWITCHING} c|C|force-create|orphan|create=", _switch),
    "checkout-index": ("f|force a|all prefix= temp stdin", _checkout_index),
    "read-tree": ("n|dry-run reset recurse-submodules no-recurse-submodules", _read_tree),
    "rm": ("n|dry-run f|force cached ignore-unmatch pathspec-from-file=", _rm),
    "mv": ("n|dry-run f|force", _mv),
    "merge": (f"{_INTEGRATING} m|message= F|file=", _integrate),
    "rebase": (f"{_INTEGRATING} onto= x|exec=", _integrate),
    "pull": (f"{_INTEGRATING} r|rebase? no-rebase", _integrate),
    **dict.fromkeys(("cherry-pick", "revert", "am"), (_INTEGRATING, _integrate)),
    "apply": ("R|reverse check stat numstat summary apply cached p= C=", _apply),
    "worktree": ("f|force", _worktree),
    "submodule": ("f|force all recursive merge rebase j|jobs= depth= reference=", _submodule),
}
