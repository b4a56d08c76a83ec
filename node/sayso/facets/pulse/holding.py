"""Holds and announcements."""

import os
from datetime import timedelta
from typing import Any

from sayso import times
from sayso.credentials import refuse_credentials
from sayso.facets import writing
from sayso.facets.pulse.attending import checked_text, working_folder
from sayso.facets.pulse.views import PulseViews
from sayso.facets.writing import Writing
from sayso.pulse import signals, tasks
from sayso.pulse.board import HOLD_MS, Board
from sayso.pulse.places import Places
from sayso.pulse.signals import Signal
from sayso.results.pulse import Announced, Held, Promoted, Released
from sayso.rules.ontology import NOTE
from sayso_router.errors import SaysoError
from sayso_router.wire.bodies import Content

_HOUR_MS = 3_600_000
_SESSIONLESS_HOLD_MS = 8 * _HOUR_MS
_ANNOUNCEMENT_MS = 4 * _HOUR_MS
_HANDOFF_MS = 7 * 24 * _HOUR_MS
_LONGEST = timedelta(days=30)
_MOST_COLLISIONS = 100
_MOST_OTHER_TASKS = 5


class Holding(PulseViews, Writing):
    def hold(
        self,
        path: str | None = None,
        *,
        task: str | None = None,
        note: str | None = None,
        ttl: timedelta | None = None,
        area: str | None = None,
        allow_secret: bool = False,
    ) -> Held:
        """Say that you are working on a path or a task, and learn who else is.

        A hold warns and never blocks. It ends with its session.

        Args:
            path: A file, a folder, or a glob with *, ? or **.
            task: In place of a path, the problem in your own words.
            note: What you are doing there, for others to read.
            ttl: When it ends at the latest. By default a day, or 8 hours outside a session.
            area: The topic, which decides which nodes hear of it.
            allow_secret: Sign it even if it looks like a credential.
        """
        if (path is None) == (task is None):
            raise SaysoError("usage", "give either a path, or --task with what you are doing")
        places = Places(self._router)
        content: dict[str, Any] = (
            _target(places, path)
            if path is not None
            else {"task": checked_text("task", task or "", signals.MAX_LINE)}
        )
        if note:
            content["note"] = checked_text("note", note, signals.MAX_LINE)
        if not allow_secret:
            refuse_credentials(content)
        lifetime = _lifetime(ttl, HOLD_MS if self.session else _SESSIONLESS_HOLD_MS)
        with self._projection.writing():
            places.save()
            return self._hold(content, self._area(area), lifetime)

    def _hold(self, content: Content, area: str, lifetime: int) -> Held:
        board = self._attend(area, content.get("task"))
        others = board.others_holds(board.present(), self._signaller, self._process())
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
        held = board.hold(self._signaller, area, content, lifetime)
        return Held(
            hold=held.hex(),
            expires=times.moment(self._router.now() + lifetime),
            collisions=self._holds(board, met[:_MOST_COLLISIONS], content.get("repository", ())),
            other_tasks=self._holds(board, unlike[:_MOST_OTHER_TASKS], ()),
        )

    def release(self, id: str | None = None, *, all: bool = False) -> Released:
        """End a hold or an announcement.

        Anyone on this node may release a hand-off note. Another session's hold needs the operator.

        Args:
            id: The hold or announcement.
            all: In place of an id, every hold of this session's.
        """
        if all == (id is not None):
            raise SaysoError("usage", "give either the id of what to release, or --all")
        board = Board(self._router)
        with self._projection.writing():
            present = board.present()
            others = {
                each.id for each in board.others_holds(present, self._signaller, self._process())
            }
            ended = [each for each in present.holds if each.id not in others]
            if id is not None:
                mine, named = ended, self._pulse_id(id, "hold", "announcement")
                ended = [s for s in (*present.holds, *present.announcements) if s.id == named]
                for each in ended:
                    if each not in mine:
                        self._require_releasable(each)
            board.release(self._signaller, ended)
            board.drop_task(ended)
        return Released(released=[each.id.hex() for each in ended])

    def announce(
        self,
        text: str,
        *,
        ttl: timedelta | None = None,
        handoff: bool = False,
        area: str | None = None,
        allow_secret: bool = False,
    ) -> Announced:
        """Tell the other sessions something that matters only for a while.

        Args:
            text: What to say.
            ttl: How long it lasts. By default 4 hours, or 7 days for a hand-off.
            handoff: Leave it for whoever carries on, who releases it.
            area: The topic, which decides which nodes hear of it.
            allow_secret: Sign it even if it looks like a credential.
        """
        content = {"text": checked_text("announcement", text, signals.MAX_TEXT)}
        if not allow_secret:
            refuse_credentials(content)
        lifetime = _lifetime(ttl, _HANDOFF_MS if handoff else _ANNOUNCEMENT_MS)
        area = self._area(area)
        with self._router.db.writing():
            flagged = content | ({"handoff": True} if handoff else {})
            said = self._attend(area).emit("announcement", self._signaller, area, flagged, lifetime)
        expires = times.moment(self._router.now() + lifetime)
        return Announced(announcement=said.hex(), handoff=bool(handoff), expires=expires)

    def promote(self, id: str, *, about: str = "notes", allow_secret: bool = False) -> Promoted:
        """Turn an announcement into a lasting note.

        The note is a claim of yours, which names the announcement as its source.

        Args:
            id: The announcement. If it is this node's, it ends.
            about: The subject of the note.
            allow_secret: Sign it even if it looks like a credential.
        """
        board = Board(self._router)
        with self._projection.writing():
            named = self._pulse_id(id, "announcement")
            said = next((each for each in board.present().announcements if each.id == named), None)
            if said is None:
                raise SaysoError("expired", "that announcement has ended: write a `sayso note`")
            if board.regard(said) != "trusted":
                raise SaysoError(
                    "stranger",
                    "its author is not trusted here, and a note would lend it your voice",
                )
            stated = writing.statement(about, NOTE, said.content["text"], many=True)
            source = f"announcement {said.id.hex()} by {said.owner.actor}"
            drafted = writing.draft(stated, "announced", source, allow_secret=allow_secret)
            observation, proposal = self._emit_claim(drafted, said.area)
            if said.owner.node == self._router.node:
                board.release(self._signaller, [said])
        return Promoted(
            area=said.area, subject=about, observation=observation.hex(), proposal=proposal.hex()
        )

    def leave(self) -> Released:
        """End this session, and so its holds.

        A coding agent's session also ends when its process does.
        """
        if not self.session:
            raise SaysoError("no-session", "this command is in no session: name one with --session")
        board = Board(self._router)
        with self._router.db.writing():
            known = board.registry.get(self.actor, self.session)
            return Released(released=[each.id.hex() for each in board.end(known)] if known else [])

    def _pulse_id(self, prefix: str, *kinds: str) -> bytes:
        entry = self._entry(prefix)
        if entry.kind not in kinds:
            raise SaysoError(
                "wrong-kind",
                f"{entry.id.hex()[:12]} is no {' or '.join(kinds)}: `sayso who` lists them",
            )
        return entry.id

    def _require_releasable(self, signal: Signal) -> None:
        if signal.owner.node != self._router.node:
            owner = self._name(signal.owner.node)
            raise SaysoError(
                "not-yours", f"that is from {owner}, and only that node can release it"
            )
        if signal.owner != self._signaller and not (
            signal.kind != "hold" and signal.content.get("handoff")
        ):
            self._caller.require_operator(f"to release another session's {signal.kind}")


def _lifetime(ttl: timedelta | None, usual: int) -> int:
    if ttl is not None and ttl > _LONGEST:
        raise SaysoError("bad-duration", "the limit is 30 days: claim what has to last longer")
    return usual if ttl is None else times.span(ttl)


def _target(places: Places, given: str) -> dict[str, Any]:
    if not given.strip() or "\0" in given or len(given) > 4096:
        raise SaysoError("bad-path", "give the path of a file or folder, or a glob")
    path = working_folder() / os.path.expanduser(given)  # noqa: PTH111  Path's raises on a stray name.
    exists = os.path.lexists(path)
    if not exists and ("*" in given or "?" in given):
        shape, path = "glob", path / "**" if given.endswith("/") else path
    elif path.is_dir() if exists else given.endswith("/") or "." not in path.name:
        shape = "folder"
    else:
        shape = "file"
    target = places.target(path, shape)
    if len(target["path"]) > signals.MAX_PATH:
        raise SaysoError("bad-path", "the path is over 512 characters: hold a folder above it")
    return target
