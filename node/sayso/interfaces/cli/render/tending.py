"""Setting up agents, and the doctor's report."""

from typing import TYPE_CHECKING

from sayso.interfaces.cli.render.page import BAD, FAINT, GOOD, STRONG, WARN, Page
from sayso.quoting import plural

if TYPE_CHECKING:
    from sayso.interfaces.doctor.command import Diagnosis
    from sayso.interfaces.setup.command import Setup

_STATUSES = {"ok": GOOD, "warning": WARN, "failed": BAD, "skipped": FAINT}
_DIFF = {"+": GOOD, "-": BAD}
_WOULD = {"created": "would create", "changed": "would change", "removed": "would remove"}


def show_setup(page: Page, result: "Setup") -> None:
    for each in result.files:
        change = each.change if result.written else _WOULD.get(each.change, each.change)
        page.line((f"{change:<9} ", FAINT if each.change == "unchanged" else STRONG), each.file)
        for line in (each.diff or "").splitlines():
            page.line((line.expandtabs(), _DIFF.get(line[:1], FAINT)))
    if all(each.change == "unchanged" for each in result.files):
        page.line(
            f"Sayso is {'not' if result.undone else 'already'} set up for {result.agent} here."
        )
    elif result.written:
        verb = "Took Sayso out of" if result.undone else "Set up"
        page.line((verb, GOOD), f" {result.agent}.")
    for advice in result.advice:
        page.hint(advice)


def show_doctor(page: Page, result: "Diagnosis") -> None:
    width = max(len(each.check) for each in result.checks)
    for each in result.checks:
        status = (f"{each.status:<9}", _STATUSES[each.status])
        page.line(status, (f"{each.check:<{width}}  ", STRONG), each.text)
        if each.remedy:
            page.line(" " * (width + 11), ("To mend it: ", FAINT), each.remedy)
    if not result.failed:
        warnings = plural(result.warnings, "warning")
        page.line(f"The node works, with {warnings}." if result.warnings else "All is well.")
