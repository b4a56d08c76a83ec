"""Takes holds, and releases holds and announcements."""

import os
from collections.abc import Mapping
from typing import Any

from sayso.common import times
from sayso.common.caller import working_folder
from sayso.common.quoting import short
from sayso.core.context import Context
from sayso.core.meaning import is_readable
from sayso.core.repositories import PathNamer
from sayso.features.pulse import sessions, tasks
from sayso.features.pulse.results import Held
from sayso.features.pulse.roster import hold_results
from sayso.features.pulse.signal_journal import SignalJournal
from sayso.features.pulse.signals import MAX_PATH, Signal
from sayso_router.errors import SaysoError
from sayso_router.wire.bodies import Content

_MOST_COLLISIONS = 100
_MOST_OTHER_TASKS = 5
# The model takes about 4 ms for each.
_MOST_TASKS_EMBEDDED = 200


def path_target(namer: PathNamer, given: str) -> dict[str, Any]:
    """The fields of a hold on what the caller typed, which may be a file, a folder or a glob."""
    if not given.strip() or "\0" in given or len(given) > 4096:
        raise SaysoError("bad-path", "give the path of a file or folder, or a glob")
    path = working_folder() / os.path.expanduser(given)  # noqa: PTH111  Path's raises on a bad ~user.
    exists = os.path.lexists(path)
    ends_in_slash = given.endswith(("/", os.sep))
    if not exists and ("*" in given or "?" in given):
        shape, path = "glob", path / "**" if ends_in_slash else path
    elif path.is_dir() if exists else ends_in_slash or "." not in path.name:
        shape = "folder"
    else:
        shape = "file"
    target = namer.target(path, shape)
    if len(target["path"]) > MAX_PATH:
        raise SaysoError("bad-path", "the path is over 512 characters: hold a folder above it")
    return target


def task_cosines(context: Context, task: str) -> dict[str, float]:
    """How near in meaning each task that a trusted voice holds is. It takes no write lock."""
    pulse = SignalJournal(context.router)
    with context.projection.reading():
        held = [h for h in pulse.current().holds if "task" in h.content and pulse.is_trusted(h)]
    others = [text for h in held if (text := h.content["task"]) != task and is_readable(text)]
    if not (others and is_readable(task) and (model := context.meaning.model())):
        return {}
    return {each: model.similarity(task, each) for each in others[:_MOST_TASKS_EMBEDDED]}


def take_hold(
    context: Context, content: Content, area: str, lifetime: int, cosines: Mapping[str, float]
) -> Held:
    """Call it inside a write transaction, with `task_cosines` from just before."""
    context.router.require_key(area)
    me, task = sessions.owner_of(context), content.get("task")
    pulse = sessions.register_caller(context, area, task)
    others = pulse.others_holds(pulse.current(), me, sessions.session_process(context))
    collisions, other_tasks = [] if task else pulse.collisions(others, content), []
    if task:

        def similarity(hold: Signal) -> float:
            return tasks.similarity(task, hold.content["task"], cosines.get(hold.content["task"]))

        for each in pulse.unblocked(each for each in others if "task" in each.content):
            if tasks.alike(task, each.content["task"], cosines.get(each.content["task"])):
                collisions.append(each)
            elif pulse.is_trusted(each):
                other_tasks.append(each)
        other_tasks.sort(key=similarity, reverse=True)
    repository = content.get("repository", ())
    return Held(
        hold=pulse.hold(me, area, content, lifetime).hex(),
        expires=times.moment(context.router.now() + lifetime),
        collisions=hold_results(context, pulse, collisions[:_MOST_COLLISIONS], repository),
        other_tasks=hold_results(context, pulse, other_tasks[:_MOST_OTHER_TASKS]),
    )


def release(context: Context, prefix: str | None) -> list[Signal]:
    """Ends one hold or announcement, or with no id all the caller's holds. Returns what ended."""
    pulse = SignalJournal(context.router)
    with context.projection.writing():
        now = pulse.current()
        ended = mine = sessions.own_holds(context, pulse, now)
        if prefix is not None:
            named = signal_id(context, prefix, "hold", "announcement")
            ended = [each for each in (*now.holds, *now.announcements) if each.id == named]
            if ended and ended[0] not in mine:
                _require_releasable(context, ended[0])
        pulse.release(sessions.owner_of(context), ended)
        pulse.drop_task(ended)
    return ended


def signal_id(context: Context, prefix: str, *kinds: str) -> bytes:
    entry = context.names.emission(prefix)
    if entry.kind not in kinds:
        wrong = f"{short(entry.id)} is no {' or '.join(kinds)}"
        raise SaysoError("wrong-kind", f"{wrong}: `sayso who` lists them")
    return entry.id


def _require_releasable(context: Context, signal: Signal) -> None:
    if signal.owner.node != context.router.node:
        owner = context.names.name(signal.owner.node)
        raise SaysoError("not-yours", f"that is from {owner}, and only that node can release it")
    is_handoff = signal.kind != "hold" and signal.content.get("handoff")
    if signal.owner != sessions.owner_of(context) and not is_handoff:
        context.caller.require_operator(f"to release another session's {signal.kind}")
