"""Around a tool's use: holds what it writes, and warns of what other sessions hold."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sayso.common import times
from sayso.common.processes import Process
from sayso.common.quoting import age
from sayso.features.pulse import prose
from sayso.features.pulse.board import HOLD_MS, Board, same_target
from sayso.features.pulse.places import Checkout, Places, spelled
from sayso.features.pulse.signals import MAX_PATH, Owner, Signal
from sayso.interfaces.hook.dialects import Call
from sayso_router.router import Router
from sayso_router.wire import names

# Nobody elsewhere has a file that is outside every repository, or needs to know its name.
_PRIVATE_AREA = "local.pulse"
_MOST_PATHS = 200
_MOST_WARNINGS = 12
_EFFECTS = {
    "sweep": "takes in",
    "disturb": "discards or sets aside",
    "switch": "changes the branch or files under",
}


class Lookout:
    def __init__(self, call: Call, router: Router, me: Owner, process: Process | None) -> None:
        self._call = call
        self._router = router
        self._me = me
        self._process = process
        self._board = Board(router)
        self._places = Places(router, patience=call.time_left() / 3)
        self._present = self._board.present()
        self._others = self._board.others_holds(self._present, me, process)

    def watch(self, area: str) -> None:
        """The warning is ready before anything is written, so a locked store cannot lose it."""
        call, waiting = self._call, self._board.registry.warnings
        paths = [Path(os.path.realpath(each)) for each in call.written()[:_MOST_PATHS]]
        targets = {path: self._places.target(path) for path in paths}
        lines = [
            f"{prose.quote(target['path'])} is {self._held(hold)}"
            for target in targets.values()
            for hold in self._board.meeting(self._others, target)
        ]
        # Once git has run, it can no longer say what it was going to take.
        about_git = list(self._git_warnings()) if call.moment == "before" else []
        kept = waiting.get(*self._me[1:]) if call.moment == "after" else None
        self._say([*lines, *about_git, *(kept or ())])
        wanted = [(path, target) for path, target in targets.items() if self._lacks(target)]
        keep = None if call.hears_before else about_git[: _MOST_WARNINGS + 1] or None
        if not (wanted or kept or keep):
            return
        with self._router.db.writing():
            self._places.save()
            self._board.tend()
            if kept or keep:
                self._board.attend(self._me, None, self._process)
                waiting.put(*self._me[1:], value=keep)
            for path, target in wanted:
                within = area if Checkout.around(path).git else _PRIVATE_AREA
                self._board.attend(self._me, within, self._process)
                self._board.hold(self._me, within, target)

    def _lacks(self, target: dict[str, Any]) -> bool:
        soon = self._router.now() + HOLD_MS // 2
        return len(target["path"]) <= MAX_PATH and not any(
            each.owner == self._me
            and same_target(each.content, target)
            and (each.expires > soon or "note" in each.content)
            for each in self._present.holds
        )

    def _git_warnings(self) -> Iterator[str]:
        command, folder = self._call.command()
        if not (command and self._others):
            return
        from sayso.features.pulse import git

        for act in git.acts(command, Path(folder)):
            root = Checkout.around(Path(os.path.realpath(act.folder))).root
            place = self._places.target(root)
            # Another worktree's or clone's files are out of git's reach.
            near = [h for h in self._others if h.content.get("checkout") == place["checkout"]]
            if not near:
                continue
            effect = f"`git {act.verb}` {_EFFECTS[act.effect]}"
            files = None if act.effect == "switch" else git.files(act, self._call.time_left() / 2)
            if files is None:
                for hold in self._board.meeting(near, place | {"shape": "folder"}):
                    yield f"{effect} this working tree, where files are {self._held(hold, True)}"
            for file in files or ():
                for hold in self._board.meeting(near, place | {"path": spelled(file)}):
                    yield f"{effect} uncommitted work on {prose.quote(file)}, {self._held(hold)}"

    def _held(self, hold: Signal, with_path: bool = False) -> str:
        node, actor, session = hold.owner
        name = self._router.directory.nickname(node) or names.node_text(node)[:12]
        since = age(times.moment(hold.time))
        if self._board.regard(hold) != "trusted":
            return f"held by {prose.party(name, None, trusted=False)} ({since})"
        said = hold.content
        facts = [since]
        if with_path or said["shape"] != "file":
            facts.append(f"{said['shape']} {prose.quote(said['path'])}")
        if "note" in said:
            facts.append(f"noting {prose.quote(said['note'])}")
        return f"held by {prose.party(f'{actor}@{name}', session)}: {', '.join(facts)}"

    def _say(self, lines: list[str]) -> None:
        if not lines:
            return
        lines = list(dict.fromkeys(lines))
        shown = [f"- {each}" for each in lines[:_MOST_WARNINGS]]
        shown += ["- and more, which `sayso who` lists"] * (len(lines) > _MOST_WARNINGS)
        heading = "Sayso: another session is working on the same files."
        self._call.for_model = "\n".join([f"{heading} Nothing was blocked. {prose.FRAME}", *shown])
        if self._call.moment == "before":
            self._call.for_person = "\n".join([heading, *shown])
