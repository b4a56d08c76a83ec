"""What each command does. Each returns whether all was well."""

import json
import shlex
import time
from argparse import Namespace
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import trio

from .cases import CASES, select
from .cli import TIMEOUT
from .coverage import Coverage
from .differential.compare import compare, replay_command
from .harness.adapter import command_line
from .harness.checks import Unusable
from .harness.platforms import STOP_SIGNALS
from .harness.stage import LiveNode
from .interop import cells_for, interoperate
from .reports import data, terminal
from .reports.page import page
from .results import Run, Status, read_expected_failures
from .runner import Options, Runner
from .spec import requirements
from .wire.cbor import Map
from .wire.names import read_ticket

T = TypeVar("T")


def _until_done(work: Callable[[], Awaitable[T]]) -> T:
    """Runs the work. A signal cancels it, so that it stops its adapters before the suite exits."""

    async def supervise() -> list[T]:
        outcome: list[T] = []
        with trio.open_signal_receiver(*STOP_SIGNALS) as signals:
            async with trio.open_nursery() as nursery:

                async def cancel_on_signal() -> None:
                    await anext(signals)
                    nursery.cancel_scope.cancel()

                nursery.start_soon(cancel_on_signal)
                outcome.append(await work())
                nursery.cancel_scope.cancel()
        return outcome

    try:
        outcome = trio.run(supervise)
    except ExceptionGroup as group:
        raise group.exceptions[0] from None
    if not outcome:
        raise KeyboardInterrupt
    return outcome[0]


def _print_json(report: Map) -> None:
    print(json.dumps(report, indent=1))


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise Unusable(f"The report {path} cannot be written: {error.strerror}.") from None


def _live_node(ticket: str, websocket: bool) -> LiveNode:
    try:
        return LiveNode(read_ticket("".join(ticket.split())), websocket)
    except ValueError as error:
        raise Unusable(f"That is not a ticket: {error}.") from None


def run(options: Namespace) -> bool:
    cases = select(options.profile, options.case, options.requirement)
    expected = frozenset[str]()
    if options.expected_failures:
        expected = read_expected_failures(options.expected_failures, {it.name for it in CASES})
    flag = " --websocket" * options.websocket
    flag += f" --timeout {options.timeout:g}" * (options.timeout != TIMEOUT)
    if options.ticket is None:
        command_line(options.adapter)
        live, report = None, Run(f"--adapter {shlex.quote(options.adapter)}{flag}")
    else:
        live, report = (
            _live_node(options.ticket, options.websocket),
            Run(f"--ticket NEW_TICKET{flag}"),
        )
    # A report that cannot be written is better found out before the run than after it.
    for path in filter(None, (options.junit, options.html)):
        _write(path, "")

    settings = Options(
        options.timeout,
        options.jobs,
        options.profile,
        expected,
        bool(options.html),
        options.websocket,
    )
    started = time.monotonic()
    with terminal.progress(len(cases), "cases") as advance:
        runner = Runner(report, settings, lambda result: advance(result.status))
        if live is None:
            _until_done(lambda: runner.through_adapter(options.adapter, cases))
        else:
            _until_done(lambda: runner.against_live_node(live, cases))
    report.seconds = time.monotonic() - started
    report.results.sort(key=lambda result: cases.index(result.case))

    if options.junit:
        _write(options.junit, data.junit(report))
    if options.html:
        _write(options.html, page(report))
    if options.json:
        _print_json(data.run_json(report))
    else:
        terminal.print_run(report)
    return report.succeeded


def list_cases(options: Namespace) -> bool:
    cases = select(options.profile, options.case, options.requirement)
    if options.json:
        _print_json({"cases": list(map(data.case_json, cases))})
        return True
    for case in cases:
        about = [case.profile, " ".join(case.requirements), " ".join(case.refusals)]
        print(f"{case.name}  ({'; '.join(filter(None, [*about, 'live' * case.live]))})")
        print(f"    {case.summary}")
    print(f"{len(cases)} cases")
    return True


def coverage(options: Namespace) -> bool:
    found = Coverage.of(requirements().values(), CASES)
    if options.json:
        _print_json(
            {
                "musts": len(found.musts),
                "covered": found.covered,
                "uncovered": found.uncovered,
                "unobservable": {it.id: it.unobservable for it in found.unobservable},
                "unknown": found.unknown,
                "cases": found.musts,
            }
        )
    else:
        terminal.print_coverage(found)
    return found.complete


def differential(options: Namespace) -> bool:
    seeds = range(options.seed, options.seed + options.histories)
    with terminal.progress(len(seeds), "histories") as advance:
        comparisons = _until_done(
            lambda: compare(
                options.adapter,
                seeds,
                options.jobs,
                options.timeout,
                lambda it: advance(Status.FAILED if it.differences else Status.PASSED),
            )
        )
    mismatches = [it for it in comparisons if it.differences]
    agreed, beliefs = len(comparisons) - len(mismatches), sum(it.beliefs for it in comparisons)
    replays = [replay_command(options.adapter, it.seed) for it in mismatches]
    if options.json:
        details = [
            asdict(it) | {"replay": line} for it, line in zip(mismatches, replays, strict=True)
        ]
        counts = {"histories": len(comparisons), "passed": agreed, "failed": len(mismatches)}
        _print_json(counts | {"beliefs": beliefs, "mismatches": details})
        return not mismatches
    for mismatch, replay in zip(mismatches, replays, strict=True):
        print(f"\nMISMATCH in the history with seed {mismatch.seed}")
        print(*(f"  {line}" for line in [*mismatch.differences, f"replay: {replay}"]), sep="\n")
    print(f"\n{agreed} of {len(comparisons)} histories agree with the spec, on {beliefs} beliefs.")
    if len(comparisons) < len(seeds):
        print(f"The other {len(seeds) - len(comparisons)} were not tried.")
    return not mismatches


def interop(options: Namespace) -> bool:
    with terminal.progress(len(cells_for(len(options.adapter))), "cells") as advance:
        names, cells = _until_done(
            lambda: interoperate(
                options.adapter,
                options.jobs,
                options.timeout,
                lambda it: advance(it.status),
                websocket=options.websocket,
            )
        )
    failed = sum(cell.status is Status.FAILED for cell in cells)
    if options.json:
        counts = {"passed": len(cells) - failed, "failed": failed}
        _print_json(counts | {"nodes": names, "cells": list(map(asdict, cells))})
    else:
        terminal.print_matrix(names, cells)
    return not failed


COMMANDS: dict[str, Callable[[Namespace], bool]] = {
    "run": run,
    "list": list_cases,
    "coverage": coverage,
    "differential": differential,
    "interop": interop,
}
