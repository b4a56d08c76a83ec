"""Before and after a tool runs: holds the files that it writes, and warns of others' holds."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from sayso.common.caller import DEFAULT_AREA, working_folder
from sayso.common.processes import Process
from sayso.core.repositories import PROJECT_FILE, Checkout, PathNamer, normal_path
from sayso.features.pulse import overlap, prompt
from sayso.features.pulse.signal_journal import HOLD_MS, PRIVATE_AREA, SignalJournal, same_target
from sayso.features.pulse.signals import MAX_PATH, Owner, Signal
from sayso.interfaces.hook.dialects import HookCall
from sayso_router.router import Router

_MOST_PATHS = 200
# Some file systems date a file this coarsely.
_MTIME_STEP_MS = 2000


class _Warning(NamedTuple):
    """`attempt` names what the guard may deny, and is empty if the work is not in danger."""

    text: str
    hold: Signal
    attempt: tuple[object, ...] = ()
    destroys: bool = False


class HoldChecker:
    def __init__(self, call: HookCall, router: Router, me: Owner, process: Process | None) -> None:
        self._call, self._router, self._me, self._process = call, router, me, process
        self._pulse = SignalJournal(router)
        self._namer = PathNamer(router, timeout=call.time_left() / 3)
        self._current = self._pulse.current()
        self._others = self._pulse.others_holds(self._current, me, process)

    def warn_and_hold(self) -> None:
        """The warning is ready before anything is written, so a locked store cannot lose it."""
        call, me, waiting = self._call, self._me, self._pulse.registry.warnings
        paths = [Path(os.path.realpath(each)) for each in call.written_paths()[:_MOST_PATHS]]
        targets = {path: self._namer.target(path) for path in paths}
        of_writes = [each for target in targets.values() for each in self._write_warnings(target)]
        # What a command affects can be known only before it runs. If the model cannot be told
        # then, the warning is stored until after.
        of_command = list(self._command_warnings()) if call.stage == "before" else []
        delayed = waiting.get(me.actor, me.session) if call.stage == "after" else None
        if lines := [*(each.text for each in (*of_writes, *of_command)), *(delayed or ())]:
            call.for_model, for_user = prompt.warning_texts(lines)
            call.for_user = for_user if call.stage == "before" else ""
        if call.guards and call.stage == "before" and self._denies([*of_writes, *of_command]):
            return
        wanted = [(path, target) for path, target in targets.items() if self._needs_hold(target)]
        to_delay = [] if call.can_warn_before else of_command[: prompt.MOST_WARNINGS + 1]
        earlier = self._earlier_holds() if targets else []
        area, moving = self._area(earlier) if wanted or earlier else (PRIVATE_AREA, [])
        if not (wanted or moving or delayed or to_delay):
            return
        with self._router.db.writing():
            self._namer.save()
            self._pulse.run_maintenance()
            if delayed or to_delay:
                self._pulse.register(me, None, self._process)
                waiting.put(me.actor, me.session, value=[each.text for each in to_delay] or None)
            self._pulse.release(me, moving)
            for hold in moving:
                self._pulse.register(me, area, self._process)
                self._pulse.hold(me, area, hold.content, max(1, hold.until - self._router.now()))
            for path, target in wanted:
                # No other node has a file outside any repository, or needs its name.
                within = area if Checkout.enclosing(path).git else PRIVATE_AREA
                self._pulse.register(me, within, self._process)
                self._pulse.hold(me, within, target)

    def _earlier_holds(self) -> list[Signal]:
        """This session's holds in the working folder's checkout."""
        mine = [e for e in self._current.holds if e.owner == self._me and e.area != PRIVATE_AREA]
        here = mine and self._namer.target(working_folder())["checkout"]
        return [each for each in mine if each.content.get("checkout") == here]

    def _area(self, earlier: list[Signal]) -> tuple[str, list[Signal]]:
        """Where to hold, and those of the earlier holds that have to follow a project into a group.

        Finding the project takes milliseconds, so a session's later holds follow its first.
        """
        if earlier and not _may_have_moved(earlier):
            return earlier[0].area, []
        from sayso.core.projects import Projects

        projects = Projects(self._router)
        scope = projects.with_groups(projects.scope_of(working_folder(), self._namer))
        is_shared = scope.group and self._router.can_write(scope.area)
        left = (*scope.earlier, DEFAULT_AREA) if is_shared else ()
        # A note was written for whoever got the earlier area.
        return scope.area, [e for e in earlier if e.area in left and "note" not in e.content]

    def _denies(self, warnings: list[_Warning]) -> bool:
        """A stranger's hold only warns, or anyone could slow this node's agents down."""
        stopping = [each for each in warnings if each.attempt and self._pulse.is_trusted(each.hold)]
        if not stopping:
            return False
        from sayso.interfaces.hook.guard import Attempt, denies

        attempts = [Attempt((e.hold.owner, *e.attempt), e.destroys) for e in stopping]
        with self._router.db.writing(durable=False):
            self._pulse.register(self._me, None, self._process)
            is_denied = denies(self._router, self._me, attempts)
        if is_denied:
            self._call.denial = prompt.denial_text([each.text for each in stopping])
        return is_denied

    def _needs_hold(self, target: dict[str, Any]) -> bool:
        """A hold is renewed halfway through its life, unless that would lose its note."""
        soon = self._router.now() + HOLD_MS // 2
        return len(target["path"]) <= MAX_PATH and not any(
            each.owner == self._me
            and same_target(each.content, target)
            and (each.expires > soon or "note" in each.content)
            for each in self._current.holds
        )

    def _write_warnings(self, target: dict[str, Any]) -> Iterator[_Warning]:
        """A subagent may write what its parent holds, since that gave it the work."""
        for hold in self._pulse.collisions(self._others, target):
            if hold.owner != self._me.parent:
                text = prompt.write_warning(target["path"], self._held_by(hold))
                yield _Warning(text, hold, (target["checkout"], target["path"]))

    def _command_warnings(self) -> Iterator[_Warning]:
        if not (self._call.command and any("path" in each.content for each in self._others)):
            return
        from sayso.features.pulse import shell

        folder = Path(self._call.command_folder)
        for path in shell.written_paths(self._call.command, folder):
            yield from self._shell_write_warnings(Path(os.path.realpath(path)))
        yield from self._git_warnings(folder)

    def _shell_write_warnings(self, path: Path) -> Iterator[_Warning]:
        """A command may remove the file outright, so a permit to edit it does not cover this."""
        is_folder = os.path.isdir(path)  # noqa: PTH112  Path's may raise.
        target = self._namer.target(path, "folder" if is_folder else "file")
        attempt = ("shell", target["checkout"], target["path"])
        for hold in self._pulse.collisions(self._others, target):
            # A folder meets a glob, or a file in another clone, though no held work is in it.
            is_here = hold.content.get("checkout") == target["checkout"]
            if not is_folder or (is_here and hold.content["shape"] != "glob"):
                held = self._held_by(hold, with_path=is_folder)
                yield _Warning(prompt.write_warning(target["path"], held), hold, attempt)

    def _git_warnings(self, folder: Path) -> Iterator[_Warning]:
        from sayso.features.pulse import git

        for action in git.read_actions(self._call.command, folder, self._call.time_left() / 3):
            root = Checkout.enclosing(Path(os.path.realpath(action.folder))).root
            place = self._namer.target(root)
            # Another worktree's or clone's files are out of git's reach.
            near = [h for h in self._others if h.content.get("checkout") == place["checkout"]]
            if not near:
                continue
            files = git.affected_files(action, self._call.time_left() / 2)
            if files is None:
                for hold in self._pulse.collisions(near, place | {"shape": "folder"}):
                    held = self._held_by(hold, with_path=True)
                    yield _Warning(prompt.git_warning(action, None, held), hold)
            destroys = action.effect == "discard"
            attempt = (place["checkout"], action.verb, action.paths)
            names = dict.fromkeys(map(normal_path, files or ()))
            for hold in self._pulse.unblocked(near):
                for file in _covered(hold, names, place):
                    text = prompt.git_warning(action, file, self._held_by(hold))
                    yield _Warning(text, hold, (*attempt, file) * destroys, destroys)

    def _held_by(self, hold: Signal, *, with_path: bool = False) -> str:
        name, trusted = self._router.directory.name(hold.owner.node), self._pulse.is_trusted(hold)
        return prompt.held_by(hold, name, trusted=trusted, with_path=with_path)


def _may_have_moved(holds: list[Signal]) -> bool:
    """Whether the project's file has changed since one was taken, or its group may be joined."""
    folder, oldest = working_folder(), min(each.time for each in holds)
    for each in (folder, *folder.parents, *Checkout.enclosing(folder).worktrees()):
        with suppress(OSError):
            if (each / PROJECT_FILE).stat().st_mtime * 1000 > oldest - _MTIME_STEP_MS:
                return True
    return any(each.area.startswith("local.") for each in holds)


def _covered(hold: Signal, files: Collection[str], place: dict[str, Any]) -> Iterator[str]:
    """As many as can be shown. `git clean` may name thousands, so most holds only look one up."""
    if hold.content.get("shape") == "file":
        files = [each for each in [hold.content["path"]] if each in files]
    meeting = (each for each in files if overlap.meet(place | {"path": each}, hold.content))
    return islice(meeting, prompt.MOST_WARNINGS + 1)
