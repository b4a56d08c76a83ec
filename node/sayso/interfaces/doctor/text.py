"""The doctor's report."""

from sayso.common.quoting import plural
from sayso.core.page import BAD, FAINT, GOOD, STRONG, WARN, Page
from sayso.interfaces.doctor.command import Diagnosis

_STATUSES = {"ok": GOOD, "warning": WARN, "failed": BAD, "skipped": FAINT}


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
