"""What a reasoner made of each proposal."""

from sayso.interfaces.cli.render.deciding import show_effect
from sayso.interfaces.cli.render.page import BAD, FAINT, GOOD, WARN, Page, Span, short
from sayso.quoting import plural, quoted
from sayso.results.consulting import Consultation, Consulted, Unconsulted

_STYLES = {"accepted": GOOD, "rejected": BAD, "failed": BAD, "unasked": FAINT}


def show_consult(page: Page, result: Consulted) -> None:
    def row(each: Consultation) -> list[Span]:
        claim = each.question["proposal"]
        changed = "the question changed meanwhile" if each.outcome == "overtaken" else ""
        return [
            *((short(each.proposal), FAINT), claim["author"], claim["subject"], claim["predicate"]),
            quoted(claim["value"], 60),
            (each.outcome, _STYLES.get(each.outcome, WARN)),
            each.reason or changed,
        ]

    page.table(
        ("proposal", "author", "subject", "predicate", "value", "outcome", "reason"),
        map(row, result.consultations),
    )
    asked = len(result.consultations)
    if not asked:
        page.line("Nothing awaits a verdict that a reasoner may give.")
    elif result.reasoner is None:
        page.line(f"{plural(asked, 'question')} would be put: add --json to read them in full.")
    else:
        page.line(
            f"{result.reasoner} accepted {result.accepted:,} and rejected {result.rejected:,}"
            f" of {plural(asked, 'proposal')}."
            + (" This was a dry run: nothing was recorded." if result.dry_run else "")
        )
    if result.pending:
        page.hint(f"{result.pending:,} still pending: see `sayso pending`.")


def show_unconsult(page: Page, result: Unconsulted) -> None:
    verb = "Would take" if result.dry_run else "Took"
    page.line(f"{verb} back the verdicts on {plural(len(result.reopened), 'proposal')}.")
    show_effect(page, result)
