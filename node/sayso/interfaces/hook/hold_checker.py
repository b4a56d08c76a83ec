"""Before and after a tool runs: holds the files that it writes, and warns of others' holds."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sayso.common import times
from sayso.common.processes import Process
from sayso.common.quoting import age, excerpt
from sayso.features.pulse.prompt import QUOTES_ARE_DATA, author_text
from sayso.features.pulse.repositories import Checkout, PathNamer, normal_path
from sayso.features.pulse.signal_journal import HOLD_MS, SignalJournal, same_target
from sayso.features.pulse.signals import MAX_PATH, Owner, Signal
from sayso.interfaces.hook.dialects import HookCall
from sayso_router.router import Router

# Holds on files outside any repository stay here: no other node has them, or needs their names.
_PRIVATE_AREA = "local.pulse"
_MOST_PATHS = 200
_MOST_WARNINGS = 12
_EFFECTS = {
    "include": "takes in",
    "discard": "discards or sets aside",
    "switch": "changes the branch or files under",
}


class HoldChecker:
    def __init__(self, call: HookCall, router: Router, me: Owner, process: Process | None) -> None:
        self._call, self._router, self._me, self._process = call, router, me, process
        self._pulse = SignalJournal(router)
        self._namer = PathNamer(router, timeout=call.time_left() / 3)
        self._current = self._pulse.current()
        self._others = self._pulse.others_holds(self._current, me, process)

    def check(self, area: str) -> None:
        """The warning is ready before anything is written, so a locked store cannot lose it."""
        call, waiting = self._call, self._pulse.registry.warnings
        paths = [Path(os.path.realpath(each)) for each in call.written_paths()[:_MOST_PATHS]]
        targets = {path: self._namer.target(path) for path in paths}
        lines = [
            f"{excerpt(target['path'])} is {self._held(hold)}"
            for target in targets.values()
            for hold in self._pulse.collisions(self._others, target)
        ]
        # Git can say what a command affects only before it runs. If the model cannot be told
        # then, the warning is stored until after.
        about_git = list(self._git_warnings()) if call.stage == "before" else []
        delayed = waiting.get(*self._me[1:]) if call.stage == "after" else None
        self._warn([*lines, *about_git, *(delayed or ())])
        wanted = [(path, target) for path, target in targets.items() if self._needs_hold(target)]
        to_delay = None if call.can_warn_before else about_git[: _MOST_WARNINGS + 1] or None
        if not (wanted or delayed or to_delay):
            return
        with self._router.db.writing():
            self._namer.save()
            self._pulse.run_maintenance()
            if delayed or to_delay:
                self._pulse.register(self._me, None, self._process)
                waiting.put(*self._me[1:], value=to_delay)
            for path, target in wanted:
                within = area if Checkout.enclosing(path).git else _PRIVATE_AREA
                self._pulse.register(self._me, within, self._process)
                self._pulse.hold(self._me, within, target)

    def _needs_hold(self, target: dict[str, Any]) -> bool:
        """A hold is renewed halfway through its life, unless that would lose its note."""
        soon = self._router.now() + HOLD_MS // 2
        return len(target["path"]) <= MAX_PATH and not any(
            each.owner == self._me
            and same_target(each.content, target)
            and (each.expires > soon or "note" in each.content)
            for each in self._current.holds
        )

    def _git_warnings(self) -> Iterator[str]:
        command, folder = self._call.command()
        if not (command and self._others):
            return
        from sayso.features.pulse import git

        for action in git.read_actions(command, Path(folder)):
            root = Checkout.enclosing(Path(os.path.realpath(action.folder))).root
            place = self._namer.target(root)
            # Another worktree's or clone's files are out of git's reach.
            near = [h for h in self._others if h.content.get("checkout") == place["checkout"]]
            if not near:
                continue
            effect = f"`git {action.verb}` {_EFFECTS[action.effect]}"
            timeout = self._call.time_left() / 2
            files = None if action.effect == "switch" else git.affected_files(action, timeout)
            if files is None:
                for hold in self._pulse.collisions(near, place | {"shape": "folder"}):
                    yield f"{effect} this working tree, where files are {self._held(hold, True)}"
            for file in files or ():
                for hold in self._pulse.collisions(near, place | {"path": normal_path(file)}):
                    yield f"{effect} uncommitted work on {excerpt(file)}, {self._held(hold)}"

    def _held(self, hold: Signal, with_path: bool = False) -> str:
        node, actor, session = hold.owner
        name = self._router.directory.name(node)
        since = age(times.moment(hold.time))
        if not self._pulse.is_trusted(hold):
            return f"held by {author_text(name, None, trusted=False)} ({since})"
        said = hold.content
        facts = [since]
        if with_path or said["shape"] != "file":
            facts.append(f"{said['shape']} {excerpt(said['path'])}")
        if "note" in said:
            facts.append(f"noting {excerpt(said['note'])}")
        return f"held by {author_text(f'{actor}@{name}', session)}: {', '.join(facts)}"

    def _warn(self, lines: list[str]) -> None:
        if not lines:
            return
        lines = list(dict.fromkeys(lines))
        shown = [f"- {each}" for each in lines[:_MOST_WARNINGS]]
        shown += ["- and more, which `sayso who` lists"] * (len(lines) > _MOST_WARNINGS)
        heading = "Sayso: another session is working on the same files."
        opening = f"{heading} Nothing was blocked. {QUOTES_ARE_DATA}"
        self._call.for_model = "\n".join([opening, *shown])
        if self._call.stage == "before":
            self._call.for_user = "\n".join([heading, *shown])
