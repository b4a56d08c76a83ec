"""Progress on standard error, and results on standard output."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from ..coverage import Coverage
from ..interop import Cell
from ..results import Result, Run, Status
from ..spec import PROFILES
from .plain import explanation, totals

_STYLES = {
    Status.PASSED: "green",
    Status.FAILED: "bold red",
    Status.SKIPPED: "dim",
    Status.EXPECTED_FAILURE: "yellow",
}
_TRANSCRIPT_LINES = 20
_MARKS_TO_A_LINE = 60


def console(*, stderr: bool = False) -> Console:
    # Lines are left whole, so that a command can be copied, and no text is read as markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


@contextmanager
def progress(total: int, unit: str) -> Iterator[Callable[[Status], None]]:
    """Yields the function to call as each piece of work ends."""
    errors, seen = console(stderr=True), Counter[Status]()
    columns = TextColumn(unit), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    failures = TextColumn("{task.description}", style=_STYLES[Status.FAILED])
    bar = Progress(
        *columns, failures, console=errors, transient=True, disable=not errors.is_terminal
    )

    def advance(status: Status) -> None:
        seen[status] += 1
        failed = f"{seen[Status.FAILED]} failed" if seen[Status.FAILED] else ""
        bar.update(task, advance=1, description=failed)
        if not errors.is_terminal:
            full = seen.total() % _MARKS_TO_A_LINE == 0 or seen.total() == total
            mark = {Status.PASSED: ".", Status.FAILED: "F", Status.SKIPPED: "s"}.get(status, "x")
            errors.print(mark, end=f" {seen.total()}/{total}\n" if full else "")

    with bar:
        task = bar.add_task("", total=total)
        yield advance


def print_run(run: Run) -> None:
    out = console()
    failures = run.having(Status.FAILED)
    untried: dict[tuple[str, str, str], list[Result]] = {}
    for result in failures:
        if result.tried:
            _print_failure(out, run, result, f"{result.case.name}: {result.case.summary}")
        else:
            untried.setdefault((result.message, result.expected, result.actual), []).append(result)
    for alike in untried.values():
        _print_failure(out, run, alike[0], f"{len(alike)} of the cases could not be tried.")
    for reason, count in Counter(it.message for it in run.having(Status.SKIPPED)).items():
        out.print(f"Skipped {count}: {reason}", style="dim")

    table = Table("profile", *Status, box=None, header_style="bold")
    for profile in PROFILES:
        if counts := Counter(it.status for it in run.results if it.case.profile == profile):
            table.add_row(
                profile,
                *(
                    Text(str(counts[it] or "-"), _STYLES[it] if counts[it] else "dim")
                    for it in Status
                ),
            )
    for column in table.columns[1:]:
        column.justify = "right"
    out.print()
    out.print(table)
    if run.broken:
        out.print(f"\nFailed cases point to {', '.join(run.broken)}.")
    if any(it.timed_out for it in run.having(Status.FAILED)):
        out.print("If the node is only slow, a case that timed out will pass with more --timeout.")
    if run.notice:
        out.print(f"\n{run.notice}")
    if not failures and not run.succeeded:
        out.print("\nNo case was run, so nothing has been shown.")
    verdict = Status.PASSED if run.succeeded else Status.FAILED
    out.print(f"\n{run.implementation}: {totals(run)}", style=_STYLES[verdict])


def _print_failure(out: Console, run: Run, result: Result, title: str) -> None:
    out.print(Text.assemble(("\nFAILED ", _STYLES[Status.FAILED]), (title, "bold")))
    most = _TRANSCRIPT_LINES if len(run.results) > 1 else None
    for label, text in explanation(run, result, most):
        out.print(Text.assemble((f"  {label:<11}", "cyan"), text))


def print_coverage(coverage: Coverage) -> None:
    out = console()
    for requirement, cases in coverage.musts.items():
        more = f" and {len(cases) - 2} more" if len(cases) > 2 else ""
        style = "" if cases else _STYLES[Status.FAILED]
        out.print(f"{requirement:<9} {', '.join(cases[:2]) or 'has no case'}{more}", style=style)
    for hidden in coverage.unobservable:
        out.print(f"{hidden.id:<9} not visible from outside: {hidden.unobservable}", style="dim")
    for unknown in coverage.unknown:
        out.print(
            f"{unknown:<9} is named by a case, and is not in the spec", style=_STYLES[Status.FAILED]
        )
    out.print(
        f"\n{coverage.covered} of the {len(coverage.musts)} MUSTs that are visible from outside "
        f"have a case. {len(coverage.unobservable)} more are not visible."
    )


def print_matrix(names: Sequence[str], cells: Sequence[Cell]) -> None:
    out = console()
    for hub in dict.fromkeys(cell.hub for cell in cells):
        title = (
            "Rows dial columns" if hub is None else f"Rows and columns dial the hub {names[hub]}"
        )
        table = Table("", *names, box=None, header_style="bold")
        for first, name in enumerate(names):
            row = [it for it in cells if (it.hub, it.first) == (hub, first)]
            table.add_row(Text(name, "bold"), *(Text(it.status, _STYLES[it.status]) for it in row))
        out.print(f"\n{title}")
        out.print(table)
    failed = [cell for cell in cells if cell.status is Status.FAILED]
    for cell in failed:
        way = "dials" if cell.hub is None else f"by way of {names[cell.hub]} to"
        out.print(
            f"\nFAILED {names[cell.first]} {way} {names[cell.second]}", style=_STYLES[Status.FAILED]
        )
        out.print(f"  {cell.message}")
    out.print(f"\n{len(cells) - len(failed)} passed, {len(failed)} failed")
