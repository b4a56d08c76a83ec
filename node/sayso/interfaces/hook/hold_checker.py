"""Before and after a tool runs: holds the files that it writes, and warns of others' holds."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sayso.common.processes import Process
from sayso.core.repositories import Checkout, PathNamer, normal_path
from sayso.features.pulse import prompt
from sayso.features.pulse.signal_journal import HOLD_MS, SignalJournal, same_target
from sayso.features.pulse.signals import MAX_PATH, Owner, Signal
from sayso.interfaces.hook.dialects import HookCall
from sayso_router.router import Router

# Holds on files outside any repository stay here: no other node has them, or needs their names.
_PRIVATE_AREA = "local.pulse"
_MOST_PATHS = 200


class HoldChecker:
    def __init__(self, call: HookCall, router: Router, me: Owner, process: Process | None) -> None:
        self._call, self._router, self._me, self._process = call, router, me, process
        self._pulse = SignalJournal(router)
        self._namer = PathNamer(router, timeout=call.time_left() / 3)
        self._current = self._pulse.current()
        self._others = self._pulse.others_holds(self._current, me, process)

    def warn_and_hold(self, area: str) -> None:
        """The warning is ready before anything is written, so a locked store cannot lose it."""
        call, me, waiting = self._call, self._me, self._pulse.registry.warnings
        paths = [Path(os.path.realpath(each)) for each in call.written_paths()[:_MOST_PATHS]]
        targets = {path: self._namer.target(path) for path in paths}
        lines = [
            prompt.write_warning(target["path"], self._held_by(hold))
            for target in targets.values()
            for hold in self._pulse.collisions(self._others, target)
        ]
        # Git can say what a command affects only before it runs. If the model cannot be told
        # then, the warning is stored until after.
        about_git = list(self._git_warnings()) if call.stage == "before" else []
        delayed = waiting.get(me.actor, me.session) if call.stage == "after" else None
        if lines := [*lines, *about_git, *(delayed or ())]:
            call.for_model, for_user = prompt.warning_texts(lines)
            call.for_user = for_user if call.stage == "before" else ""
        wanted = [(path, target) for path, target in targets.items() if self._needs_hold(target)]
        to_delay = None if call.can_warn_before else about_git[: prompt.MOST_WARNINGS + 1] or None
        if not (wanted or delayed or to_delay):
            return
        with self._router.db.writing():
            self._namer.save()
            self._pulse.run_maintenance()
            if delayed or to_delay:
                self._pulse.register(me, None, self._process)
                waiting.put(me.actor, me.session, value=to_delay)
            for path, target in wanted:
                within = area if Checkout.enclosing(path).git else _PRIVATE_AREA
                self._pulse.register(me, within, self._process)
                self._pulse.hold(me, within, target)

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
        if not (self._call.command and self._others):
            return
        from sayso.features.pulse import git

        for action in git.read_actions(self._call.command, Path(self._call.command_folder)):
            root = Checkout.enclosing(Path(os.path.realpath(action.folder))).root
            place = self._namer.target(root)
            # Another worktree's or clone's files are out of git's reach.
            near = [h for h in self._others if h.content.get("checkout") == place["checkout"]]
            if not near:
                continue
            timeout = self._call.time_left() / 2
            files = None if action.effect == "switch" else git.affected_files(action, timeout)
            if files is None:
                for hold in self._pulse.collisions(near, place | {"shape": "folder"}):
                    yield prompt.git_warning(action, None, self._held_by(hold, with_path=True))
            for file in files or ():
                for hold in self._pulse.collisions(near, place | {"path": normal_path(file)}):
                    yield prompt.git_warning(action, file, self._held_by(hold))

    def _held_by(self, hold: Signal, *, with_path: bool = False) -> str:
        name, trusted = self._router.directory.name(hold.owner.node), self._pulse.is_trusted(hold)
        return prompt.held_by(hold, name, trusted=trusted, with_path=with_path)
