"""The methods of `Node` for the pulse."""

from collections.abc import Sequence
from datetime import timedelta

from sayso.common import times
from sayso.common.caller import working_folder
from sayso.common.credentials import refuse_credentials
from sayso.core.arguments import as_list, checked_limit
from sayso.core.base import NodeBase, operator_only
from sayso.core.claim_writer import emit_claim
from sayso.core.drafts import make_draft, make_statement
from sayso.core.repositories import PathNamer
from sayso.features.pulse import holds, signals
from sayso.features.pulse.results import (
    Announced,
    Held,
    Probe,
    ProbeRun,
    Probes,
    Promoted,
    Released,
    Roster,
)
from sayso.features.pulse.roster import DEFAULT_LIMIT, build_roster, in_full
from sayso.features.pulse.sessions import checked_text, maintain, owner_of, register_caller
from sayso.features.pulse.signal_journal import HOLD_MS, SignalJournal
from sayso.rules.ontology import NOTE
from sayso_router.errors import SaysoError

_HOUR_MS = 3_600_000
_SESSIONLESS_HOLD_MS = 8 * _HOUR_MS
_ANNOUNCEMENT_MS = 4 * _HOUR_MS
_HANDOFF_MS = 7 * 24 * _HOUR_MS
_PROBE_SECONDS = 10
_LONGEST = timedelta(days=30)


class PulseApi(NodeBase):
    def who(self, *, limit: int = DEFAULT_LIMIT, all: bool = False) -> Roster:
        """List the sessions that are awake, with their holds and announcements.

        It runs no probe: the divergences that it lists come from the probes' last run.

        Args:
            limit: At most this many of each.
            all: No limit.
        """
        context, most = self._context, checked_limit(limit, all)
        context.router.db.even_if_full(lambda: maintain(context))
        repository = PathNamer(context.router).target(working_folder())["repository"]
        return in_full(context, build_roster(context, repository, just_run=False), most)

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

        A hold warns, and is no lock. It ends with its session.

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
        namer = PathNamer(context.router)
        if path is not None:
            content = holds.path_target(namer, path)
        else:
            content = {"task": checked_text("task", task or "", signals.MAX_LINE)}
        if note:
            content["note"] = checked_text("note", note, signals.MAX_LINE)
        refuse_credentials(content, unless=allow_secret)
        lifetime = _lifetime(ttl, HOLD_MS if self.session else _SESSIONLESS_HOLD_MS)
        cosines = holds.task_cosines(context, content["task"]) if path is None else {}
        with context.projection.writing():
            namer.save()
            return holds.take_hold(context, content, context.area(area), lifetime, cosines)

    def release(self, id: str | None = None, *, all: bool = False) -> Released:
        """End a hold or an announcement.

        Anyone on this node may release a hand-off note. Another session's hold needs the operator.

        Args:
            id: The hold or announcement.
            all: In place of an id, every hold of this session's.
        """
        if all == (id is not None):
            raise SaysoError("usage", "give either the id of what to release, or --all")
        return Released(released=[each.id.hex() for each in holds.release(self._context, id)])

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
        refuse_credentials(content, unless=allow_secret)
        lifetime = _lifetime(ttl, _HANDOFF_MS if handoff else _ANNOUNCEMENT_MS)
        area = context.area(area)
        flagged = content | ({"handoff": True} if handoff else {})
        with context.router.db.writing():
            context.router.require_key(area)
            pulse = register_caller(context, area)
            said = pulse.emit("announcement", owner_of(context), area, flagged, lifetime)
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
        context, pulse = self._context, SignalJournal(self._context.router)
        with context.projection.writing():
            named = holds.signal_id(context, id, "announcement")
            said = next((each for each in pulse.current().announcements if each.id == named), None)
            if said is None:
                raise SaysoError("expired", "that announcement has ended: write a `sayso note`")
            if not pulse.is_trusted(said):
                raise SaysoError(
                    "stranger",
                    "its author is not trusted here, and a note would lend it your voice",
                )
            stated = make_statement(about, NOTE, said.content["text"], many=True)
            source = f"announcement {said.id.hex()} by {said.owner.actor}"
            drafted = make_draft(stated, "announced", source, allow_secret=allow_secret)
            area = context.area(said.area)
            observation, proposal = emit_claim(context, drafted, area)
            if said.owner.node == context.router.node:
                pulse.release(owner_of(context), [said])
        return Promoted(
            area=area, subject=about, observation=observation.hex(), proposal=proposal.hex()
        )

    def leave(self) -> Released:
        """End this session, and so its holds.

        A coding agent's session also ends when its process does.
        """
        if not self.session:
            raise SaysoError("no-session", "this command is in no session: name one with --session")
        pulse = SignalJournal(self._context.router)
        with self._context.router.db.writing():
            ended = pulse.end_session(pulse.registry.get(self.actor, self.session))
        return Released(released=[each.id.hex() for each in ended])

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
            area: Check only this area's belief, and record findings there. By default this
                project's is checked, or outside one every area's.
        """
        from sayso.features.pulse import probes  # It is slow to load, and `hold` does not need it.

        options = {"process": process, "port": port, "http": http, "file": file}
        given = {kind: [str(each)] for kind, each in options.items() if each}
        given |= {"command": list(as_list(command))} if command else {}
        return probes.add_probe(self._context, subject, predicate, area, given)

    @operator_only
    def probe_remove(self, subject: str, predicate: str) -> Probe:
        """Remove a probe.

        Args:
            subject: What its belief is about.
            predicate: Which property of it.
        """
        from sayso.features.pulse import probes

        return probes.remove_probe(self._context, subject, predicate)

    @operator_only
    def probe_run(self) -> ProbeRun:
        """Run the probes now, and compare what they find with the beliefs."""
        from sayso.features.pulse import probes

        context = self._context
        context.require_beliefs()
        context.router.db.require_writable()
        probes.run_probes(context, _PROBE_SECONDS)
        with context.projection.reading():
            return ProbeRun(
                probes=probes.probe_states(context, just_run=True),
                divergences=probes.divergences(context, just_run=True),
            )

    def probe_list(self) -> Probes:
        """List the probes, and what each last found."""
        from sayso.features.pulse import probes

        with self._context.projection.reading():
            stored = probes.stored_probes(self._context)
            return Probes(probes=[probes.probe_result(self._context, each) for each in stored])


def _lifetime(ttl: timedelta | None, default: int) -> int:
    if ttl is not None and ttl > _LONGEST:
        remedy = "claim what has to last longer"
        raise SaysoError("bad-duration", f"the limit is {_LONGEST.days} days: {remedy}")
    return default if ttl is None else times.span(ttl)
