"""Takes holds, and checks who may release one."""

from sayso.common import times
from sayso.core.context import Context
from sayso.features.pulse import tasks
from sayso.features.pulse.results import Held
from sayso.features.pulse.sessions import attend, owner_of, session_process
from sayso.features.pulse.signals import Signal
from sayso.features.pulse.to_results import hold_results
from sayso_router.errors import SaysoError
from sayso_router.wire.bodies import Content

_MOST_COLLISIONS = 100
_MOST_OTHER_TASKS = 5


def take_hold(context: Context, content: Content, area: str, lifetime: int) -> Held:
    board = attend(context, area, content.get("task"))
    others = board.others_holds(board.present(), owner_of(context), session_process(context))
    unlike: list[Signal] = []
    if task := content.get("task"):
        met = []
        for each in board.heard(s for s in others if "task" in s.content):
            if tasks.alike(task, each.content["task"]):
                met.append(each)
            elif board.regard(each) == "trusted":
                unlike.append(each)
        unlike.sort(key=lambda each: -tasks.likeness(task, each.content["task"]))
    else:
        met = board.meeting(others, content)
    held = board.hold(owner_of(context), area, content, lifetime)
    return Held(
        hold=held.hex(),
        expires=times.moment(context.router.now() + lifetime),
        collisions=hold_results(
            context, board, met[:_MOST_COLLISIONS], content.get("repository", ())
        ),
        other_tasks=hold_results(context, board, unlike[:_MOST_OTHER_TASKS], ()),
    )


def signal_id(context: Context, prefix: str, *kinds: str) -> bytes:
    entry = context.names.emission(prefix)
    if entry.kind not in kinds:
        raise SaysoError(
            "wrong-kind",
            f"{entry.id.hex()[:12]} is no {' or '.join(kinds)}: `sayso who` lists them",
        )
    return entry.id


def require_releasable(context: Context, signal: Signal) -> None:
    if signal.owner.node != context.router.node:
        owner = context.names.name(signal.owner.node)
        raise SaysoError("not-yours", f"that is from {owner}, and only that node can release it")
    if signal.owner != owner_of(context) and not (
        signal.kind != "hold" and signal.content.get("handoff")
    ):
        context.caller.require_operator(f"to release another session's {signal.kind}")
