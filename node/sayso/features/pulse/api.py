"""The methods of `Node` for the pulse."""

import dataclasses
import os
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sayso.common import times
from sayso.common.credentials import refuse_credentials
from sayso.core.arguments import checked_limit
from sayso.core.base import NodeBase, operator_only
from sayso.core.claim_writer import emit_claim
from sayso.core.drafts import make_draft, make_statement
from sayso.features.pulse import signals
from sayso.features.pulse.board import HOLD_MS, Board
from sayso.features.pulse.holds import require_releasable, signal_id, take_hold
from sayso.features.pulse.places import Places
from sayso.features.pulse.probes import (
    StoredProbe,
    add_probe,
    probe_result,
    probe_settings,
    stored_probes,
)
from sayso.features.pulse.results import Announced, Held, Probe, Probes, Promoted, Released, Roster
from sayso.features.pulse.roster import LISTED, build_roster, current_repository
from sayso.features.pulse.sessions import (
    attend,
    checked_text,
    owner_of,
    session_process,
    working_folder,
)
from sayso.rules.ontology import NOTE
from sayso_router.errors import SaysoError

_HOUR_MS = 3_600_000
_SESSIONLESS_HOLD_MS = 8 * _HOUR_MS
_ANNOUNCEMENT_MS = 4 * _HOUR_MS
_HANDOFF_MS = 7 * 24 * _HOUR_MS
_LONGEST = timedelta(days=30)


class Pulse(NodeBase):
    def who(self, *, limit: int = LISTED, all: bool = False) -> Roster:
        """List the sessions that are awake, with their holds and announcements.

        It runs no probe: its divergences are by the last findings.

        Args:
            limit: At most this many of each.
            all: No limit.
        """
        context = self._context
        most = checked_limit(limit, all)
        Board(context.router).tend()
        return cut_roster(build_roster(context, current_repository(context), just_run=False), most)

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
        context = self._context
        if (path is None) == (task is None):
            raise SaysoError("usage", "give either a path, or --task with what you are doing")
        places = Places(context.router)
        content: dict[str, Any] = (
            hold_target(places, path)
            if path is not None
            else {"task": checked_text("task", task or "", signals.MAX_LINE)}
        )
        if note:
            content["note"] = checked_text("note", note, signals.MAX_LINE)
        if not allow_secret:
            refuse_credentials(content)
        lifetime = lifetime_of(ttl, HOLD_MS if self.session else _SESSIONLESS_HOLD_MS)
        with context.projection.writing():
            places.save()
            return take_hold(context, content, context.area(area), lifetime)

    def release(self, id: str | None = None, *, all: bool = False) -> Released:
        """End a hold or an announcement.

        Anyone on this node may release a hand-off note. Another session's hold needs the operator.

        Args:
            id: The hold or announcement.
            all: In place of an id, every hold of this session's.
        """
        context = self._context
        if all == (id is not None):
            raise SaysoError("usage", "give either the id of what to release, or --all")
        board = Board(context.router)
        with context.projection.writing():
            present = board.present()
            others = {
                each.id
                for each in board.others_holds(present, owner_of(context), session_process(context))
            }
            ended = [each for each in present.holds if each.id not in others]
            if id is not None:
                mine, named = ended, signal_id(context, id, "hold", "announcement")
                ended = [s for s in (*present.holds, *present.announcements) if s.id == named]
                for each in ended:
                    if each not in mine:
                        require_releasable(context, each)
            board.release(owner_of(context), ended)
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
        context = self._context
        content = {"text": checked_text("announcement", text, signals.MAX_TEXT)}
        if not allow_secret:
            refuse_credentials(content)
        lifetime = lifetime_of(ttl, _HANDOFF_MS if handoff else _ANNOUNCEMENT_MS)
        area = context.area(area)
        with context.router.db.writing():
            flagged = content | ({"handoff": True} if handoff else {})
            said = attend(context, area).emit(
                "announcement", owner_of(context), area, flagged, lifetime
            )
        expires = times.moment(context.router.now() + lifetime)
        return Announced(announcement=said.hex(), handoff=bool(handoff), expires=expires)

    def promote(self, id: str, *, about: str = "notes", allow_secret: bool = False) -> Promoted:
        """Turn an announcement into a lasting note.

        The note is a claim of yours, which names the announcement as its source.

        Args:
            id: The announcement. If it is this node's, it ends.
            about: The subject of the note.
            allow_secret: Sign it even if it looks like a credential.
        """
        context = self._context
        board = Board(context.router)
        with context.projection.writing():
            named = signal_id(context, id, "announcement")
            said = next((each for each in board.present().announcements if each.id == named), None)
            if said is None:
                raise SaysoError("expired", "that announcement has ended: write a `sayso note`")
            if board.regard(said) != "trusted":
                raise SaysoError(
                    "stranger",
                    "its author is not trusted here, and a note would lend it your voice",
                )
            stated = make_statement(about, NOTE, said.content["text"], many=True)
            source = f"announcement {said.id.hex()} by {said.owner.actor}"
            drafted = make_draft(stated, "announced", source, allow_secret=allow_secret)
            observation, proposal = emit_claim(context, drafted, said.area)
            if said.owner.node == context.router.node:
                board.release(owner_of(context), [said])
        return Promoted(
            area=said.area, subject=about, observation=observation.hex(), proposal=proposal.hex()
        )

    def leave(self) -> Released:
        """End this session, and so its holds.

        A coding agent's session also ends when its process does.
        """
        if not self.session:
            raise SaysoError("no-session", "this command is in no session: name one with --session")
        board = Board(self._context.router)
        with self._context.router.db.writing():
            known = board.registry.get(self.actor, self.session)
            return Released(released=[each.id.hex() for each in board.end(known)] if known else [])

    @operator_only
    def probe_add(
        self,
        subject: str,
        predicate: str,
        command: Sequence[str] = (),
        *,
        process: str | None = None,
        port: str | None = None,
        http: str | None = None,
        file: str | None = None,
        area: str | None = None,
    ) -> Probe:
        """Add a local check of a belief, which `boot` runs.

        It takes the place of any probe of the same subject and predicate.

        Args:
            subject: What the belief is about.
            predicate: Which property of it.
            command: After `--`, a command whose trimmed output is the true value. It runs in this
                folder, without a shell.
            process: Finds up or down, by whether a program or script of this name is running.
            port: Finds up or down, by whether PORT or HOST:PORT takes a connection.
            http: Finds up or down, by whether this URL answers with a status below 400.
            file: Finds present or absent.
            area: Check only this area's belief, and record findings there. By default every
                area's is checked.
        """
        return add_probe(
            self._context, subject, predicate, command, process, port, http, file, area
        )

    @operator_only
    def probe_remove(self, subject: str, predicate: str) -> Probe:
        """Remove a probe.

        Args:
            subject: What its belief is about.
            predicate: Which property of it.
        """
        context = self._context
        with context.projection.writing():
            stored = probe_settings(context).get(subject, predicate)
            if stored is None:
                raise SaysoError("unknown-probe", "there is no such probe: see `sayso probe list`")
            probe_settings(context).put(subject, predicate, value=None)
            return probe_result(context, StoredProbe(**stored))

    def probe_list(self) -> Probes:
        """List the probes, and what each last found."""
        context = self._context
        with context.projection.reading():
            return Probes(probes=[probe_result(context, each) for each in stored_probes(context)])


def cut_roster(whole: Roster, most: int | None) -> Roster:
    lists = {name: getattr(whole, name) for name in ("sessions", "holds", "announcements")}
    kept = {name: listed[:most] for name, listed in lists.items()}
    omitted = sum(len(lists[name]) - len(kept[name]) for name in lists)
    return dataclasses.replace(whole, omitted=omitted, **kept)


def lifetime_of(ttl: timedelta | None, usual: int) -> int:
    if ttl is not None and ttl > _LONGEST:
        raise SaysoError("bad-duration", "the limit is 30 days: claim what has to last longer")
    return usual if ttl is None else times.span(ttl)


def hold_target(places: Places, given: str) -> dict[str, Any]:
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
