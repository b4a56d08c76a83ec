"""What `sayso setup` returns, and how the command line prints it."""

import difflib
from typing import Literal

from sayso.core.page import BAD, FAINT, GOOD, STRONG, Page
from sayso.core.result_base import Result
from sayso.interfaces.setup.plan import Change

NodeOutcome = Literal["created", "removed", "kept", "unchanged"]
ModelOutcome = Literal["fetched", "failed", "no-extra", "removed", "kept", "unchanged"]

_DIFF = {"+": GOOD, "-": BAD}
_WOULD = {"created": "would create", "changed": "would change", "removed": "would remove"}


class FileChange(Result):
    """`diff` is given only with `--print`."""

    file: str
    change: Literal["created", "changed", "removed", "unchanged"]
    diff: str | None


class Check(Result):
    """`problem` is None if it passed. `PATH` is checked only for a project."""

    name: Literal["PATH", "hook", "MCP server"]
    problem: str | None


class Setup(Result):
    """`remarks` say what was done beside the files, or with `--print` what would be."""

    agent: str
    undone: bool
    written: bool
    files: list[FileChange]
    advice: list[str]
    node: NodeOutcome
    model: ModelOutcome
    projects: bool
    allowed: list[str]
    checks: list[Check]
    remarks: list[str]
    warnings: list[str]


class Report:
    """Gathers what each step of a run has to say. A dry run's steps change nothing."""

    def __init__(self, *, is_dry: bool) -> None:
        self.is_dry = is_dry
        self.node: NodeOutcome = "unchanged"
        self.model: ModelOutcome = "unchanged"
        self.projects = False
        self.remarks: list[str] = []
        self.warnings: list[str] = []

    def did(self, verb: str, past: str, rest: str) -> None:
        self.remarks.append(f"Would {verb} {rest}" if self.is_dry else f"{past} {rest}")


def describe(change: Change, *, with_diff: bool) -> FileChange:
    path, before, after = change
    old, new = (before or "").splitlines(), (after or "").splitlines()
    # No context, as the lines nearby may hold another server's secrets.
    lines = difflib.unified_diff(old, new, n=0, lineterm="")
    diff = "\n".join(list(lines)[2:]) if with_diff else None
    if not change.is_real:
        return FileChange(file=str(path), change="unchanged", diff=diff)
    if before is None:
        return FileChange(file=str(path), change="created", diff=diff)
    return FileChange(file=str(path), change="removed" if after is None else "changed", diff=diff)


def show_setup(page: Page, result: Setup) -> None:
    for each in result.files:
        change = each.change if result.written else _WOULD.get(each.change, each.change)
        page.line((f"{change:<9} ", FAINT if each.change == "unchanged" else STRONG), each.file)
        for line in (each.diff or "").splitlines():
            page.line((line.expandtabs(), _DIFF.get(line[:1], FAINT)))
    for remark in result.remarks:
        page.line(remark)
    for warning in result.warnings:
        page.warn(warning)
    for check in result.checks:
        outcome = (f"failed: {check.problem}.", BAD) if check.problem else ("it works.", GOOD)
        page.line(f"Checked the {check.name}", ", and it " if check.problem else ": ", outcome)
    if any(each.problem for each in result.checks):
        page.line("The settings are written, but Sayso will not work until that is mended.")
    elif all(each.change == "unchanged" for each in result.files):
        state = "not" if result.undone else "already"
        page.line(f"Sayso is {state} set up for {result.agent} here.")
    elif result.written:
        verb = "Took Sayso out of" if result.undone else "Set up"
        page.line((verb, GOOD), f" {result.agent}.")
    for advice in result.advice:
        page.hint(advice)
