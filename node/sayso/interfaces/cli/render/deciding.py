"""The review queue, verdicts and trust."""

from sayso.interfaces.cli.render.beliefs import belief_table, change_table
from sayso.interfaces.cli.render.page import BAD, FAINT, GOOD, WARN, Page, short
from sayso.quoting import age, plural, quoted
from sayso.results.deciding import Decided, Effect, Pending, Published, TrustList


def show_effect(page: Page, result: Effect) -> None:
    if result.dry_run:
        change_table(page, result.changes, result.total_changes)
    verb = "would change" if result.dry_run else "changed"
    page.line(
        f"{plural(result.total_changes, 'belief')} {verb}: " * bool(result.total_changes),
        f"{result.believed:,} believed, {result.contested:,} contested,",
        f" {result.pending:,} pending.",
    )
    if result.dry_run:
        page.hint("This was a dry run: nothing has changed.")


def show_pending(page: Page, result: Pending) -> None:
    page.table(
        ("proposal", "author", "area", "subject", "predicate", "value", "age", "waits because"),
        (
            [
                (short(each.proposal), FAINT),
                each.author,
                (each.area, FAINT),
                each.subject,
                each.predicate,
                quoted(each.value, 60),
                (age(each.time), FAINT),
                (each.reason, WARN),
            ]
            for each in result.pending
        ),
    )
    if result.pending:
        page.hint(
            f"{len(result.pending):,} of {result.total_pending:,} shown. Settle them with"
            " `sayso trust WHO`, or `sayso decide ID accept|reject`."
        )
    if result.pending and result.contested:
        page.line()
    belief_table(page, result.contested)
    if result.contested:
        page.hint(
            f"{len(result.contested):,} of {result.total_contested:,} contested shown. Settle one"
            " with `sayso resolve SUBJECT PREDICATE VALUE`."
        )
    if not (result.pending or result.contested):
        page.line("Nothing awaits a verdict, and nothing is contested.")


def show_decide(page: Page, result: Decided) -> None:
    page.line(f"Accepted {len(result.accepted):,} and rejected {len(result.rejected):,}.")
    belief_table(page, result.beliefs)


def show_voices(page: Page, result: TrustList) -> None:
    page.table(
        ("who", "area", "weight", "voice"),
        (
            [
                *(each.who, each.area),
                ("blocked" + ", but for earlier claims" * each.keep_existing, BAD)
                if each.blocked
                else (str(each.weight), GOOD),
                "one for each actor" if each.each_actor else each.voice or "",
            ]
            for each in result.entries
        ),
    )
    if not result.entries:
        page.line("No entry is left for that node: it is a stranger.")
    elif len({each.blocked for each in result.entries}) > 1:
        page.hint("Where entries overlap, a block wins. `sayso untrust` lifts one.")
    show_effect(page, result)


def show_publish(page: Page, result: Published) -> None:
    where = f"in {', '.join(result.areas)}, without reasons" if result.areas else "nowhere"
    page.line(f"Verdicts are published {where}.")


show_resolve = show_decide
show_trust = show_untrust = show_block = show_voices
