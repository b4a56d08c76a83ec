"""What `setup` prints."""

from sayso.core.page import BAD, FAINT, GOOD, STRONG, Page
from sayso.interfaces.setup.command import Setup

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
