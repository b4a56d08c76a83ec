"""The projection, as the rest of the node uses it: its transactions, and who waits for what.

The router calls nobody. This keeps its own position, and catches up after writes and before reads.
All long work is done in short transactions, which any process can carry on.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from sayso.common.collector import collecting_seldom
from sayso.projection import tables
from sayso.projection.changes import ChangeLog
from sayso.projection.merges import MergedSubjects
from sayso.projection.search_renewal import SearchRenewal
from sayso.projection.updater import Position, Updater
from sayso.rules.fold import Key
from sayso_router import scrubber
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress, quiet
from sayso_router.router import Router
from sayso_router.store import file_lock
from sayso_router.store.db import NotDurable
from sayso_router.store.sqlite import file_of

_POLL_SECONDS = 0.05
_Result = TypeVar("_Result")


def no_beliefs(hub: Router) -> SaysoError:
    remedy = "use a full node" if hub.db.is_shared else "serve it without --router-only first"
    return SaysoError("hub", f"a hub keeps no beliefs: {remedy}")


class Projection:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._db = router.db
        self._journal = router.journal
        self._publishes = False
        # A hook sets this, as it has no time to finish what a killed process left.
        self.is_hurried = False
        live = self._live = Updater(router)
        self.config, self.index, self.merges = live.config, live.index, live.merges
        self.verdicts, self.folding, self.beliefs = live.verdicts, live.folding, live.beliefs
        self.search, self.vectors = live.search, live.vectors

    @cached_property
    def _work_lock(self) -> Path:
        """Held by the process that is doing long work, so that others leave that work to it."""
        return file_of(self._db).path.with_name("work.lock")

    @cached_property
    def _draft(self) -> Updater:
        return Updater(self._router, is_draft=True)

    @contextmanager
    def reading(self, *, settled: bool = False) -> Iterator[None]:
        """A view that takes in at least everything committed before the call.

        While another process applies an edit of the policy, each key is as it was before the edit
        or as it will be after. A reader of all keys asks for `settled`, and waits until it is done.
        """
        is_nested = self._db.in_transaction

        def prepare() -> None:
            if self.catch_up().is_judging and not is_nested:
                while settled and self._is_another_working() and self.is_judging():
                    time.sleep(_POLL_SECONDS)
                if settled or not (self.is_hurried or self._is_another_working()):
                    self.finish_judging()

        while True:
            self._db.even_if_full(prepare)
            with self._db.reading():
                if is_nested or not (settled and self.is_judging()):
                    yield
                    return

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One durable transaction, which starts from an up-to-date projection and leaves one."""
        self.catch_up()
        with self._db.writing():
            self.catch_up()
            yield
            self.catch_up()

    @contextmanager
    def tracking_changes(self, *, dry_run: bool) -> Iterator[ChangeLog]:
        """Collects the beliefs that the block's writes change. A dry run works on a copy."""
        if not dry_run:
            self._db.require_writable()
        with self.reading(settled=dry_run):
            pass  # What was left to do before is no effect of this block.
        with (
            file_of(self._db).rehearsing() if dry_run else self._working(),
            self.folding.recording() as log,
        ):
            yield log

    def keys_behind(
        self, subject: str, predicate: str, merged: MergedSubjects | None = None
    ) -> dict[str, list[int]]:
        """By area, the keys whose claims count toward this belief, whatever name they used."""
        merged = self.merges.current() if merged is None else merged
        found: dict[str, list[int]] = {}
        for name in merged.all_names(subject):
            for area, ref in self.index.keys(name, predicate).items():
                if merged.is_about(Key(area, name, predicate), subject):
                    found.setdefault(area, []).append(ref)
        return found

    def is_judging(self) -> bool:
        """Whether an edit of the policy has yet to reach some beliefs."""
        position = self._live.position()
        return position is not None and position.is_judging

    def catch_up(self, progress: Progress = quiet) -> Position:
        """Takes in the journal up to its present end, and whatever the clock has changed."""
        live = self._live
        with self._db.reading():
            end, change = self._journal.tip(), self._journal.last_change()

            def is_done(at: Position) -> bool:
                is_behind = at.is_building or at.point.pos < end.pos or at.change < change
                return not (is_behind or live.is_work_due() or self._has_rows_to_open())

            if (first := live.position(end)) and is_done(first):
                return first

        def step() -> tuple[Position, bool]:
            nonlocal change
            if self._has_rows_to_open():
                self._router.groups.open_some()
                change = self._journal.last_change()
            position = live.position() or self._start(live)
            if position.is_building:
                position = self._build(live, position)
            elif not is_done(position):  # Another process may have done the work meanwhile.
                position = live.follow(position, end.pos)
            return position, is_done(position)

        start = min(first.point.pos, end.pos) if first else 0
        while True:
            position, is_last = self._in_step(step)
            if position.is_building:
                self._report(live, progress)
            else:
                progress(min(position.point.pos, end.pos) - start, end.pos - start)
            if is_last:
                return position
            self._db.let_others_write()

    def follow_one_step(self) -> None:
        """For a caller that is storing batch after batch, and will `catch_up` after the last."""

        def step() -> None:
            position = self._live.position()
            if position and not position.is_judging:
                self._live.follow(position, math.inf)

        self._in_step(step)

    def _has_rows_to_open(self) -> bool:
        """A newcomer to a group gets its history first, and the keys to that only afterwards."""
        return self._db.has_groups and self._router.sealed_rows.due() is not None

    def finish_judging(self, progress: Progress = quiet) -> None:
        """Applies the edits of the policy to every belief that they have yet to reach."""
        if not self.is_judging():
            return
        with self._working():
            while (position := self._in_step(self._judge_again)) and position.is_judging:
                self._report(self._live, progress)
                self._db.let_others_write()

    def rebuild(self, progress: Progress = quiet) -> None:
        """Builds new tables beside those in use, or carries on with those of a killed rebuild."""
        self._db.require_writable()
        if not self._live.position():
            self.catch_up(progress)
        else:
            self._in_step(lambda: self._draft.position() or self._start(self._draft))
            self._report(self._draft, progress)
        self.tidy(progress=progress)

    def tidy(self, *, steps: float = math.inf, progress: Progress = quiet) -> bool:
        """Carries on with the work that no reader needs. Returns whether none is left."""
        return self._do_chores(steps, math.inf, progress)

    def tidy_in_passing(self, seconds: float) -> bool:
        """Like `tidy`, for a caller with other things to do. It leaves what others are doing."""
        return not self._is_another_working() and self._do_chores(math.inf, seconds, quiet)

    def clear(self) -> None:
        """Leaves empty tables, for a hub. `tidy` then drops the old ones."""
        self._draft.remove()
        self._live.empty()
        if not self._db.is_shared:
            self.vectors.remove_unused()

    def _do_chores(self, steps: float, seconds: float, progress: Progress) -> bool:
        if self._db.is_shared:
            return True
        next_chore = partial(self._next_chore, with_judging=not self._is_another_working())
        if not next_chore():
            return True
        stop_at = time.monotonic() + seconds
        with self._working():
            while next_chore():
                if steps < 1 or time.monotonic() > stop_at:
                    return False
                steps -= 1
                # It is chosen under the lock, as another process may just have done one.
                position = self._in_step(lambda: (chore := next_chore()) and chore())
                if position and position.is_building:
                    self._report(self._draft, progress)
                self._db.let_others_write()
        return True

    def _next_chore(self, *, with_judging: bool) -> Callable[[], Position | None] | None:
        if self._draft.exists():
            return self._build_draft
        if with_judging and self.is_judging():
            return self._judge_again
        if (renewal := SearchRenewal(self._router)).is_due() and self._db.has_table("search"):
            return renewal.step
        return self._drop_retired if tables.retired(self._db) else None

    def _judge_again(self) -> Position | None:
        position = self._live.position()
        if position and position.is_building:
            return self._build(self._live, position)
        return self._live.judge_again(position) if position and position.is_judging else None

    def _start(self, updater: Updater) -> Position:
        if self._router.settings.get("hub"):
            raise no_beliefs(self._router)
        return updater.start()

    def _build(self, updater: Updater, position: Position) -> Position:
        def is_current() -> bool:
            return position[:2] == (self._journal.tip(), self._journal.last_change())

        if not is_current():
            position = updater.follow(position, 0)
        return updater.judge_again(position) if is_current() else position

    def _build_draft(self) -> Position:
        draft = self._draft
        position = self._build(draft, draft.position() or self._start(draft))
        if not position.is_building:
            tables.put_draft_in_use(self._db)
            draft.remove()
            self._live.save(position)
        return position

    def _drop_retired(self) -> None:
        first, *rest = tables.retired(self._db)
        tables.shrink(self._db, first)
        if not (rest or self._db.has_table(first)):
            scrubber.request(self._router)  # The write-ahead log may still have their text.

    def _report(self, updater: Updater, progress: Progress) -> None:
        """In a rebuild, reading the journal counts as the first third, and judging as the rest."""
        with self._db.reading():
            total, position = self._journal.tip().pos, updater.position()
            if not position:  # Another process has just put the draft in use.
                return
            done = total * updater.stale.share_done()
        progress(int((position.point.pos + 2 * done) / 3 if position.is_building else done), total)

    def _in_step(self, work: Callable[[], _Result]) -> _Result:
        """It needs no fsync, as it can be done again, unless it signs verdicts that others get."""
        try:
            with collecting_seldom(), self._db.writing(durable=self._publishes, for_reading=True):
                return work()
        except NotDurable:
            if self._db.in_transaction:
                raise
            self._publishes = True
            return self._in_step(work)

    @property
    def _is_private(self) -> bool:
        return self._db.is_shared or file_of(self._db).is_private

    def _working(self) -> AbstractContextManager[None]:
        return nullcontext() if self._is_private else file_lock.sharing(self._work_lock)

    def _is_another_working(self) -> bool:
        return not self._is_private and file_lock.is_shared(self._work_lock)
