"""The adapter's ops for the profile `pulse`."""

from datetime import timedelta

from sayso.common.processes import Process
from sayso.core.context import Context
from sayso.features.pulse import places
from sayso.features.pulse.board import Board
from sayso.features.pulse.holds import take_hold
from sayso.features.pulse.sessions import owner_of
from sayso.interfaces.adapter.messages import Message
from sayso.node import Node

_HOUR_MS = 3_600_000


class PulseOps:
    _context: Context
    _node: Node

    def attend(self, request: Message) -> None:
        context = self._context.acting_as(request["actor"], request.get("session"))
        process = Process.of(request["pid"]) if "pid" in request else None
        Board(context.router).attend(
            owner_of(context), request["area"], process, task=request.get("task")
        )

    def hold(self, request: Message) -> Message:
        context = self._context.acting_as(request["actor"], request.get("session"))
        with context.projection.writing():
            held = take_hold(
                context, request["content"], request["area"], request.get("ttl", _HOUR_MS)
            )
        return {"id": held.hold, "collisions": [each.id for each in held.collisions]}

    def announce(self, request: Message) -> Message:
        ttl = timedelta(milliseconds=request.get("ttl", _HOUR_MS))
        said = self._in_session(request).announce(request["text"], ttl=ttl, area=request["area"])
        return {"id": said.announcement}

    def release(self, request: Message) -> None:
        self._node.release(request["id"])

    def leave(self, request: Message) -> None:
        self._in_session(request).leave()

    def pulse(self, request: Message) -> Message:
        now = self._node.who(all=True)
        return {
            "sessions": [
                {
                    "node": each.node,
                    "actor": each.author.rpartition("@")[0] or None,
                    "session": each.session,
                    "task": each.task,
                }
                for each in now.sessions
                if each.registered  # Whatever else runs on this machine is no signal.
            ],
            "holds": [
                {"id": h.id, "path": h.path, "task": h.task, "note": h.note} for h in now.holds
            ],
            "announcements": [{"id": each.id, "text": each.text} for each in now.announcements],
        }

    def mark(self, request: Message) -> Message:
        if "commit" in request:
            return {"mark": places.mark("commit", request["commit"])}
        return {"mark": places.mark("origin", places.normal_origin(request["origin"]) or "")}

    def _in_session(self, request: Message) -> Node:
        return self._node.acting_as(request["actor"], session=request.get("session"))
