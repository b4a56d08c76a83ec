"""What the commands for claiming print."""

from sayso.common.quoting import plural, quoted, short
from sayso.core.page import GOOD, Page
from sayso.core.text import change_table
from sayso.features.claims.results import Cleaned, Observed, Proposed, Redated, Retracted

_SHOWN = 20


def show_observe(page: Page, result: Observed) -> None:
    page.line(("Observed", GOOD), f" in {page.area(result.area)}: {result.observation}")
    page.hint(f"To ask for belief: `sayso propose ... --evidence {short(result.observation)}`.")


def show_propose(page: Page, result: Proposed) -> None:
    page.line(("Proposed", GOOD), f" in {page.area(result.area)}: {result.proposal}")
    page.hint(f"The verdict here is {result.verdict}: {result.reason}.")


def show_retract(page: Page, result: Retracted) -> None:
    if result.withdrawn:
        ids = ", ".join(map(short, result.withdrawn))
        page.line(("Retracted", GOOD), f" {ids}. It stays on record.")
    else:
        page.line("That claim was withdrawn already.")


def show_retract_session(page: Page, result: Cleaned) -> None:
    verbs = ("Would retract", "claim again") if result.dry_run else ("Retracted", "claimed again")
    page.line(
        (f"{verbs[0]} {plural(len(result.retracted), 'claim')}", GOOD),
        f" of session {result.session}, and {verbs[1]} {plural(len(result.restored), 'value')}"
        " that it replaced.",
    )
    if result.lost:
        page.warn(f"{plural(result.lost, 'value')} cannot come back, being erased.")
    change_table(page, result.changes, result.total_changes)
    if result.dry_run:
        page.hint("This was a dry run: nothing has changed.")


def show_retract_redate(page: Page, result: Redated) -> None:
    verb = "Would give" if result.dry_run else "Gave"
    page.line((f"{verb} {plural(len(result.claims), 'claim')}", GOOD), " today's date.")
    rows = ([e.actor, e.subject, e.predicate, quoted(e.value, 60)] for e in result.claims[:_SHOWN])
    page.table(("actor", "subject", "predicate", "value"), rows)
    if len(result.claims) > _SHOWN:
        page.hint("`--json` lists them all.")


def show_retracted(page: Page, result: Retracted | Cleaned | Redated) -> None:
    if isinstance(result, Cleaned):
        show_retract_session(page, result)
    elif isinstance(result, Redated):
        show_retract_redate(page, result)
    else:
        show_retract(page, result)
