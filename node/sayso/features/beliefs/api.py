"""The methods of `Node` for reading beliefs."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime
from itertools import islice, pairwise
from typing import Literal

from sayso.common import times
from sayso.core.arguments import as_list, checked_limit, checked_offset
from sayso.core.base import NodeBase
from sayso.core.context import Context
from sayso.core.to_results import belief_results, changed_beliefs, log_entry, unmarked_results
from sayso.features.beliefs import rebuilding, results
from sayso.features.beliefs.areas import areas_in_use
from sayso.features.beliefs.explanation import explain
from sayso.features.beliefs.watch import Watch
from sayso.projection.beliefs import BeliefFilter
from sayso.projection.changes import differences
from sayso.projection.feed import Cursor, Feed
from sayso.projection.history import Clocks, History
from sayso.projection.transitions import State, TransitionFinder
from sayso.rules import fold
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress, quiet
from sayso_router.router import Environment
from sayso_router.store.queries import ALL_ROWS
from sayso_router.wire import names

_MAX_SUBJECTS = 32
_MAX_SPANS = 1000
_SUGGESTED = 12


class BeliefsApi(NodeBase):
    def beliefs(
        self,
        subject: str | None = None,
        *,
        predicate: str | None = None,
        area: str | None = None,
        status: Literal["believed", "contested", "disputed"] | None = None,
        search: str | None = None,
        at: datetime | None = None,
        known_at: datetime | None = None,
        records: bool = False,
        limit: int = 100,
        offset: int = 0,
        all: bool = False,
    ) -> results.Beliefs:
        """List what this node believes, with any dissent.

        Args:
            subject: Only beliefs about this.
            predicate: Only beliefs with this predicate.
            area: Only areas that match this pattern.
            status: Only these. A disputed one is believed, though some voice backs another value.
            search: Only beliefs that have all these words.
            at: What was true at this time, by all that is known now.
            known_at: What this node believed at this time. With --at, by what it knew then.
            records: Also the team's records, such as plans, whose predicates start with `sayso.`.
            limit: At most this many.
            offset: Skip this many first.
            all: No limit.
        """
        context = self._context
        pattern = names.require("pattern", area) if area else None
        if status not in (None, "believed", "contested", "disputed"):
            raise SaysoError("bad-status", "the status is believed, contested or disputed")
        most, skipped = checked_limit(limit, all), checked_offset(offset)
        hide_records = not (records or predicate)
        wanted = BeliefFilter(
            subject=subject,
            predicate=predicate,
            pattern=pattern,
            contested=None if status is None else status == "contested",
            disputed=status == "disputed" or None,
            search=search or None,
            reserved=False if hide_records else None,
        )
        with context.projection.reading(settled=subject is None):
            if at or known_at:
                history = History(context.router, context.projection)
                found = history.beliefs(_clocks(at, known_at), wanted)
                seen = list(islice(found, None if most is None else skipped + most + 1))
                rows, total, hidden = seen[skipped:][:most], len(seen), 0
            else:
                held = context.projection.beliefs
                rows, total = held.select(limit=most, offset=skipped, **wanted)
                count_hidden = hide_records and not search
                hidden = held.count(**wanted | {"reserved": True}) if count_hidden else 0
            return results.Beliefs(
                beliefs=(unmarked_results if at or known_at else belief_results)(context, rows),
                total=total,
                more=total > skipped + len(rows),
                records=hidden,
                pending=context.projection.verdicts.count_deferred(pattern),
            )

    def why(
        self,
        subject: str,
        predicate: str,
        *,
        area: str | None = None,
        id: str | None = None,
        at: datetime | None = None,
        known_at: datetime | None = None,
        limit: int = 50,
        all: bool = False,
    ) -> results.Explanation:
        """Trace a belief to its verdicts, evidence and signers.

        Args:
            subject: What the belief is about.
            predicate: Which property of it.
            area: Only areas that match this pattern.
            id: Begin with this claim's value. Of notes, or of many values, show only that one.
            at: Why it was true at this time, by all that is known now.
            known_at: Why this node believed it at this time.
            limit: At most this many proposals, the accepted first.
            all: No limit.
        """
        key = fold.Key(names.require("pattern", area or "*"), subject, predicate)
        clocks = _clocks(at, known_at) if at or known_at else None
        return explain(self._context, key, id, clocks, checked_limit(limit, all))

    def areas(self) -> results.Areas:
        """List the areas that have beliefs or are a project's or a group's, the fullest first."""
        return areas_in_use(self._context)

    def suggest(
        self, field: Literal["subject", "predicate"], text: str = "", *, area: str | None = None
    ) -> results.Suggestions:
        """Complete a name from those that beliefs use, the most used first.

        Args:
            field: Which sort of name.
            text: A part of it.
            area: Only areas that match this pattern.
        """
        if field not in ("subject", "predicate"):
            raise SaysoError("usage", "the field is either subject or predicate")
        projection, pattern = self._context.projection, names.require("pattern", area or "*")
        with projection.reading():
            found = projection.beliefs.names_in_use(field, text, pattern, _SUGGESTED)
        return results.Suggestions(names=found)

    def log(
        self,
        *,
        kind: str | None = None,
        area: str | None = None,
        author: str | None = None,
        in_session: str | None = None,
        id: str | None = None,
        limit: int = 50,
        all: bool = False,
    ) -> results.Log:
        """Show the latest emissions in the journal, oldest first.

        Args:
            kind: Only this kind, such as observation or proposal.
            area: Only areas that match this pattern.
            author: Only from this node, or actor@node.
            in_session: Only from this session.
            id: Only the emission with this id.
            limit: At most this many.
            all: No limit.
        """
        context, most = self._context, checked_limit(limit, all)
        with context.router.db.reading():
            node, actor = context.names.address(author) if author else (None, None)
            entries = context.router.journal.latest(
                ALL_ROWS if most is None else most + 1,
                kind=kind,
                pattern=area and names.require("pattern", area),
                node=node,
                actor=actor,
                session=in_session,
                id=context.names.emission(id).id if id else None,
            )
            shown = [log_entry(context, each) for each in reversed(entries[:most])]
        return results.Log(emissions=shown, more=len(shown) < len(entries))

    def digest(self, *, area: str | None = None) -> results.Digest:
        """Hash all beliefs, to compare them with another node's.

        Args:
            area: Only areas that match this pattern, such as those that the two nodes share.
        """
        pattern = None if area is None else names.require("pattern", area)
        beliefs = self._context.projection.beliefs
        with self._context.projection.reading(settled=True):
            believed, contested = beliefs.counts(pattern)
            digest = fold.digest(beliefs.in_digest_order(pattern))
        return results.Digest(digest=digest, believed=believed, contested=contested)

    def rebuild(self, *, progress: Progress = quiet) -> results.Digest:
        """Mend a damaged store, and build the beliefs again from the journal."""
        context, router = self._context, self._context.router
        mended = rebuilding.mend(context.caller, Environment(router.now, router.random), progress)
        return rebuilding.rebuild(context, mended, progress)

    def flipbook(
        self,
        subjects: Sequence[str],
        *,
        predicate: str | None = None,
        area: str | None = None,
        clock: Literal["true", "believed"] = "true",
        since: datetime | None = None,
        until: datetime | None = None,
        limit: int = 50,
        all: bool = False,
    ) -> results.Flipbook:
        """Play subjects side by side through time.

        There is a frame for each time at which some belief changed.

        Args:
            subjects: One or more.
            predicate: Only this predicate.
            area: Only areas that match this pattern.
            clock: What was true, by all that is now known; or what this node believed at the time.
            since: Only frames from this time on.
            until: Only frames up to this time. By default, now.
            limit: At most this many frames, the latest ones.
            all: No limit.
        """
        context = self._context
        wanted, pattern = as_list(subjects), names.require("pattern", area or "*")
        if not 1 <= len(wanted) <= _MAX_SUBJECTS:
            raise SaysoError("bad-subjects", f"name 1 to {_MAX_SUBJECTS} subjects")
        if clock not in ("true", "believed"):
            raise SaysoError("bad-clock", "the clock is either true or believed")

        def is_wanted(key: fold.Key) -> bool:
            return names.matches(pattern, key.area) and predicate in (None, key.predicate)

        with context.projection.reading():
            history, believed = History(context.router, context.projection), clock == "believed"
            finder = TransitionFinder(history, wanted, is_wanted, believed=believed)
            transitions, more = finder.find(
                times.instant(since) if since else None,
                times.instant(until) if until else history.now,
                checked_limit(limit, all),
            )
            frames = [_frame_result(context, *each) for each in transitions]
        return results.Flipbook(frames=frames, more=more)

    def watch(
        self, subject: str | None = None, *, area: str | None = None, since: str | None = None
    ) -> Watch:
        """Follow changes of belief, whichever process or peer causes them.

        Each change has what is believed now, so a reader that falls behind gets only the latest.

        Args:
            subject: Only beliefs about this.
            area: Only areas that match this pattern.
            since: A cursor from an earlier watch. Without it, the watch starts now.
        """
        context = self._context
        pattern = names.require("pattern", area or "*")
        with context.projection.reading():
            start = Feed(context.router).end() if since is None else Cursor.read(since)
        return Watch(context, subject, pattern, start)

    def timeline(self, *, spans: int = 60) -> results.Timeline:
        """Count what the journal took in, from its first emission until now.

        Args:
            spans: How many equal spans to count in.
        """
        if not 1 <= spans <= _MAX_SPANS:
            raise SaysoError("bad-limit", f"ask for 1 to {_MAX_SPANS:,} spans")
        router = self._context.router
        end = router.now()

        def received(pos: int, start: int = 0) -> int:
            """A row that a wrong clock put outside the timeline counts with a later row."""
            step = 1
            while (found := router.journal.received_at(pos)) is not None:
                if start <= found <= end:
                    return found
                pos, step = pos + step, 2 * step
            return end

        # The journal is in order of receipt, so it can be bisected and need not be read.
        with router.db.reading():
            positions, start = range(1, router.journal.tip().pos + 1), received(1)
            edges = [0]
            for span in range(1, spans + 1):
                until = start + (end - start) * span // spans
                edges.append(
                    bisect_right(positions, until, edges[-1], key=lambda pos: received(pos, start))
                )
        counts = [later - earlier for earlier, later in pairwise(edges)]
        return results.Timeline(start=times.moment(start), end=times.moment(end), counts=counts)


def _clocks(at: datetime | None, known_at: datetime | None) -> Clocks:
    return Clocks(*(times.instant(each) if each else None for each in (at, known_at)))


def _frame_result(context: Context, time: int, before: State, after: State) -> results.Frame:
    keys = sorted({*before, *after})
    found = [d for k in keys for d in differences(k, before.get(k, []), after.get(k, []))]
    changes = changed_beliefs(context, found)
    beliefs = unmarked_results(
        context, ((key, each) for key in sorted(after) for each in after[key])
    )
    return results.Frame(time=times.moment(time), beliefs=beliefs, changes=changes)
