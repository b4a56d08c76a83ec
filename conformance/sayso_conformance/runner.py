"""Runs cases: side by side through adapters, or one by one against a live node."""

import time
import traceback
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial

import trio

from .harness.case import Case
from .harness.checks import Failure, Inapplicable, TimedOut
from .harness.context import Context
from .harness.display import printable, show
from .harness.killer import STEPS, Killer
from .harness.node import Node
from .harness.stage import LiveNode, LiveStage, Stage
from .harness.workbench import Workbench, workbench
from .results import Result, Run, Status
from .wire.cbor import Malformed
from .wire.names import node_text

# After this many time-outs in a row in one profile, the node is taken to hang on all of it.
_MOST_HANGS = 12
# A node that does each step just in time must not be able to drag a case out for ever.
_TIMEOUTS_PER_CASE, _SECONDS_OF_CLOCKS, _LONG_CASES_TAKE = 6, 60, 3


@dataclass(frozen=True)
class Options:
    timeout: float
    jobs: int
    # Profiles that were asked for by name, so that a node which lacks one fails.
    demanded: Sequence[str] = ()
    expected_failures: frozenset[str] = frozenset()
    transcripts: bool = False
    websocket: bool = False


class Runner:
    def __init__(self, run: Run, options: Options, on_result: Callable[[Result], None]) -> None:
        self._run, self._options, self._on_result = run, options, on_result
        self._hangs: Counter[str] = Counter()

    async def through_adapter(self, command: str, cases: Sequence[Case]) -> None:
        async with workbench(command) as bench:
            fault = await self._attempt(cases[0], partial(self._introduce, bench), bench)
            if fault.status is Status.FAILED:
                self._give_up(cases, fault)
                return
            waiting = deque(sorted(filter(self._applies, cases), key=_turn))
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._work, bench, waiting)
                for _ in range(min(self._options.jobs, len(waiting)) - 1):
                    nursery.start_soon(self._work_apart, command, waiting)

    async def against_live_node(self, live: LiveNode, cases: Sequence[Case]) -> None:
        self._run.implementation = f"the live node {node_text(live.id)}"
        fault = await self._attempt(cases[0], partial(self._pair, live))
        if fault.status is Status.FAILED:
            self._give_up(cases, fault)
            return
        self._run.profiles = sorted({case.profile for case in cases if case.live})
        guest = node_text(live.guest.node)
        self._run.notice = f"The node still has a link to the suite, as {guest}. Remove it."
        for case in cases:
            if case.live:
                await self._try(case, partial(self._play_live, live, case))
            else:
                self._report(Result(case, Status.SKIPPED, "It is not safe for a live node."))

    async def _introduce(self, bench: Workbench, context: Context) -> None:
        """Finds out once, and not in every case, that the adapter is of no use."""
        with _blaming_no_case():
            self._run.implementation, self._run.profiles = await bench.describe(context)
            context.websocket = self._options.websocket
            if context.websocket and "websocket" not in self._run.profiles:
                raise Failure("The adapter's profiles", "`websocket`", show(self._run.profiles))
            async with bench.node(context) as node:
                await node.start()

    async def _pair(self, live: LiveNode, context: Context) -> None:
        with ExitStack() as sockets, _blaming_no_case():
            guest = LiveStage(context, sockets, live).guest
            await (await guest.shake_hands(live.ticket)).hang_up()

    def _give_up(self, cases: Sequence[Case], fault: Result) -> None:
        for case in cases:
            self._report(replace(fault, case=case, tried=False, seconds=0))

    def _applies(self, case: Case) -> bool:
        if case.profile in self._run.profiles:
            return True
        if case.profile in self._options.demanded:
            expected, actual = f"`{case.profile}`", show(self._run.profiles)
            failure = Failure("The adapter's profiles", expected, actual, ())
            self._report(replace(Result.of_failure(case, failure), tried=False))
        else:
            self._report(Result(case, Status.SKIPPED, f"The node lacks `{case.profile}`."))
        return False

    async def _work_apart(self, command: str, waiting: deque[Case]) -> None:
        async with workbench(command) as bench:
            await self._work(bench, waiting)

    async def _work(self, bench: Workbench, waiting: deque[Case]) -> None:
        while waiting:
            await self.try_case(bench, waiting.popleft())

    async def try_case(self, bench: Workbench, case: Case) -> Result:
        return await self._try(case, partial(self._play, bench, case), bench)

    async def _try(
        self,
        case: Case,
        play: Callable[[Context], Awaitable[None]],
        bench: Workbench | None = None,
    ) -> Result:
        if self._hangs[case.profile] >= _MOST_HANGS:
            actual = f"{_MOST_HANGS} time-outs in a row in the profile `{case.profile}`"
            failure = Failure("The case was not tried", "a node that answers", actual, ())
            return self._report(replace(Result.of_failure(case, failure), tried=False))
        result = self._report(await self._attempt(case, play, bench))
        if result.status is Status.FAILED and result.timed_out:
            self._hangs[case.profile] += 1
        else:
            self._hangs[case.profile] = 0
        return result

    async def _play(self, bench: Workbench, case: Case, context: Context) -> None:
        if not case.repeats:
            await self._play_once(bench, case, context, lambda _: Killer())
            return
        kills = 0
        for step in STEPS:
            with context.trying(f"killed before each {step}"):
                kills += await self._play_once(bench, case, context, partial(Killer, before=step))
        if not kills:
            raise Inapplicable("The node confirmed nothing that a kill could cost.")

    async def _play_once(
        self, bench: Workbench, case: Case, context: Context, killer_for: Callable[[Node], Killer]
    ) -> int:
        """Returns how often the node was killed between steps."""
        # The sockets outlive the node, or it might dial a port that has passed to another case.
        with ExitStack() as sockets:
            obtain = bench.shared_node if case.shares_node else bench.node
            async with obtain(context) as node:
                if not node.running:
                    node.transit = case.transit
                    with _blaming_no_case():
                        await node.start()
                killer = context.killer = killer_for(node)
                try:
                    await _perform(case, Stage(context, sockets, node))
                finally:
                    context.killer = Killer()
                await node.expect_alive()
                return killer.kills

    async def _play_live(self, live: LiveNode, case: Case, context: Context) -> None:
        with ExitStack() as sockets:
            await _perform(case, LiveStage(context, sockets, live))

    async def _attempt(
        self,
        case: Case,
        play: Callable[[Context], Awaitable[None]],
        bench: Workbench | None = None,
    ) -> Result:
        websocket = self._options.websocket or case.websocket
        keep_all, started = self._options.transcripts, time.monotonic()
        context = Context(self._options.timeout, websocket=websocket, keep_all=keep_all)
        trace: list[str] = []
        try:
            await play(context)
            result = Result(case, Status.PASSED)
        except Inapplicable as reason:
            result = Result(case, Status.SKIPPED, str(reason))
        except Failure as failure:
            result = replace(
                Result.of_failure(case, failure), timed_out=isinstance(failure, TimedOut)
            )
        except Malformed as fault:
            result = Result.of_failure(case, Failure("What the node wrote", "validity", str(fault)))
        except Exception as error:
            # One case's surprise must neither end the run nor count as a pass.
            place = traceback.extract_tb(error.__traceback__)[-1]
            trace = [printable(f"the suite stopped at {place.filename}:{place.lineno}")]
            what = "The suite could not make sense of what the node did"
            result = Result.of_failure(case, Failure(what, "the usual course", repr(error), ()))
        log, whole_log = bench.adapter.take_log() if bench else ([], [])
        return replace(
            result,
            seconds=time.monotonic() - started,
            transcript=context.transcript() if result.status is Status.FAILED else [],
            log=log + trace,
            whole_transcript=context.whole_transcript() if keep_all else [],
            whole_log=whole_log + trace if keep_all else [],
        )

    def _report(self, result: Result) -> Result:
        result = result.judged(self._options.expected_failures)
        self._run.results.append(result)
        self._on_result(result)
        return result


def _turn(case: Case) -> tuple[bool, ...]:
    """Cases that wait for a clock go first, and those that share a node go together."""
    shares = case.shares_node
    return not case.long, not case.slow, not shares, shares and case.profile != "format"


async def _perform(case: Case, stage: Stage) -> None:
    context = stage.context
    allowance = (_TIMEOUTS_PER_CASE - 1) * context.timeout + _SECONDS_OF_CLOCKS
    if case.long or case.repeats:
        allowance *= _LONG_CASES_TAKE
    with context.waiting_for("the case to end", allowance=allowance):
        await case.script(stage)
    if not context.refusals.issuperset(case.refusals):
        raise Failure("The node's refusals", show(case.refusals), show(sorted(context.refusals)))


@contextmanager
def _blaming_no_case() -> Iterator[None]:
    """A node that does not even start has not broken the requirements of the case at hand."""
    try:
        yield
    except Failure as failure:
        failure.requirements = failure.requirements or ()
        raise
