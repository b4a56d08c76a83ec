"""What the commands for deciding print."""

from sayso.common.quoting import age, plural, quoted, short
from sayso.core.page import BAD, FAINT, GOOD, WARN, Page, Span
from sayso.core.text import belief_table, show_effect
from sayso.features.review import results

_STYLES = {"accepted": GOOD, "rejected": BAD, "failed": BAD, "unasked": FAINT}
_OPINIONS = {"accepted": "both stand", "rejected": "at odds", "deferred": "cannot tell"}


def show_consult(page: Page, result: results.Consulted) -> None:
    if any("similar" in each.question for each in result.consultations):
        _show_opinions(page, result)
        return

    def row(each: results.Consultation) -> list[Span]:
        claim = each.question["proposal"]
        changed = "the question changed meanwhile" if each.outcome == "overtaken" else ""
        outcome = (each.outcome, _STYLES.get(each.outcome, WARN))
        said = (claim["author"], claim["subject"], claim["predicate"], quoted(claim["value"], 60))
        return [(short(each.proposal), FAINT), *said, outcome, each.reason or changed]

    headings = ("proposal", "author", "subject", "predicate", "value", "outcome", "reason")
    page.table(headings, map(row, result.consultations))
    asked = len(result.consultations)
    if not asked:
        page.line("There is nothing that a reasoner may be asked about.")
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


def _show_opinions(page: Page, result: results.Consulted) -> None:
    def row(each: results.Consultation) -> list[Span]:
        notes = each.question["similar"], each.question["proposal"]
        opinion = _OPINIONS.get(each.outcome, each.outcome), _STYLES.get(each.outcome, WARN)
        return [
            *(f"{short(n['id'])} {quoted(n['value'], 60)}" for n in notes),
            opinion,
            each.reason or "",
        ]

    page.table(("older note", "newer note", "opinion", "reason"), map(row, result.consultations))
    page.hint(
        "This was a dry run: nothing was recorded."
        if result.dry_run
        else "No belief has changed. `sayso similar` now lists first those that are at odds."
    )


def show_unconsult(page: Page, result: results.Unconsulted) -> None:
    verb = "Would take" if result.dry_run else "Took"
    page.line(f"{verb} back the verdicts on {plural(len(result.reopened), 'proposal')}.")
    show_effect(page, result)


def show_pending(page: Page, result: results.Pending) -> None:
    def row(each: results.Deferred) -> list[Span]:
        said = ((page.area(each.area), FAINT), each.subject, each.predicate, quoted(each.value, 60))
        waiting = ((age(each.time), FAINT), (each.reason, WARN))
        return [(short(each.proposal), FAINT), each.author, *said, *waiting]

    page.table(
        ("proposal", "author", "area", "subject", "predicate", "value", "age", "waits because"),
        map(row, result.pending),
    )
    if result.pending:
        page.hint(
            f"{len(result.pending):,} of {result.total_pending:,} shown. Settle them with"
            " `sayso trust WHO`, or `sayso decide ID accept|reject`."
        )
    for group, who in dict.fromkeys(
        (each.unapproved_in, each.author.partition("@")[2]) for each in result.pending
    ):
        if group:
            approve = f"`sayso group approve {group} {who}`"
            page.hint(f"{who} is a member of {group} who waits for your approval: {approve}.")
    if result.pending and result.contested:
        page.line()
    belief_table(page, result.contested)
    if result.contested:
        page.hint(
            f"{len(result.contested):,} of {result.total_contested:,} contested shown. Settle one"
            " with `sayso resolve SUBJECT PREDICATE VALUE`."
        )
    if result.challenged:
        if result.pending or result.contested:
            page.line()
        belief_table(page, result.challenged)
        page.hint(
            f"{len(result.challenged):,} of {result.total_challenged:,} challenged notes shown."
            " Settle one with `sayso decide ID accept|reject`, on its challenger."
        )
    if not (result.pending or result.contested or result.challenged):
        page.line("Nothing awaits a verdict, and nothing is contested.")
    if result.total_disputed:
        held = plural(result.total_disputed, "belief")
        page.hint(f"{held} held over dissent: see `sayso beliefs --status disputed`.")


def show_decide(page: Page, result: results.Decided) -> None:
    if result.undone:
        also = ", and retracted the claim that settled it" * bool(result.retracted)
        page.line(f"Undid the verdicts on {plural(len(result.undone), 'proposal')}{also}.")
        if back := len(result.accepted + result.rejected):
            page.line(f"In force again: {plural(back, 'earlier verdict')}.")
    else:
        page.line(f"Accepted {len(result.accepted):,} and rejected {len(result.rejected):,}.")
    belief_table(page, result.beliefs)
    if result.passed_over:
        left = plural(len(result.passed_over), "proposal")
        page.hint(f"Not accepted: {left} of that value by strangers. See `sayso pending`.")
    if result.decision:
        what = "The rest of that decision stands: undo it" if result.undone else "Undo it"
        page.hint(f"{what} with `sayso decide {short(result.decision)} undo`.")


def show_decisions(page: Page, result: results.Decisions) -> None:
    def said(each: results.Ruling) -> list[Span]:
        about = (page.area(each.area), FAINT), each.subject, each.predicate
        return [(short(each.proposal), FAINT), each.author, *about, quoted(each.value, 60)]

    for decision in result.decisions:
        reason = f": {decision.reason}" if decision.reason else ""
        when = f"  {age(decision.time)}", FAINT
        page.line((f"{short(decision.id)}  ", FAINT), f"by {decision.by}{reason}", when)
        for each in decision.rulings:
            style = GOOD if each.verdict == "accept" else BAD
            words = f" {each.subject} {each.predicate} = {quoted(each.value, 60)}"
            whose = f"  {short(each.proposal)} by {each.author}{', ended' * (not each.live)}"
            page.line((f"  {each.verdict}ed", style), words, (whose, FAINT))
        if more := decision.total - len(decision.rulings):
            page.hint(f"  and {more:,} more")
    page.table(
        ("proposal", "author", "area", "subject", "predicate", "value", "rejected because"),
        ([*said(each), each.reason] for each in result.rejected),
    )
    if shown := len(result.decisions or result.rejected):
        page.hint(f"{shown:,} of {result.total:,} shown. `sayso decide ID undo` takes one back.")
    else:
        page.line("There are none.")


def show_publish(page: Page, result: results.Published) -> None:
    where = f"in {', '.join(result.areas)}, without reasons" if result.areas else "nowhere"
    page.line(f"Verdicts are published {where}.")
