"""Claiming, erasing, and the journal."""

from collections.abc import Sequence

from sayso.interfaces.cli.render.page import BAD, FAINT, GOOD, WARN, Page, Span, short
from sayso.quoting import age, plural, quoted
from sayso.results.claiming import Claimed, Erased, Imported, Observed, Proposed, Retracted
from sayso.results.knowing import Log, LogEntry
from sayso.results.running import Grace


def show_claim(page: Page, result: Claimed) -> None:
    replaced = ", ".join(quoted(each, 60) for each in result.replaced[:5])
    page.line(
        ("Claimed", GOOD),
        f" in {result.area}" + (f"; it replaces your earlier {replaced}." if replaced else "."),
        (f"  proposal {short(result.proposal)}, observation {short(result.observation)}", FAINT),
    )
    for each in result.disagrees[:5]:
        said = f"Session {quoted(each.session, 40)}, which is live, says {quoted(each.value, 60)}."
        page.line((f"{said} Both stand: if yours is right, claim it with --overrule.", WARN))
    if not (result.believed or result.disagrees):
        page.line(("This node does not believe it just now: `sayso why` shows the reason.", WARN))


def show_observe(page: Page, result: Observed) -> None:
    page.line(("Observed", GOOD), f" in {result.area}: {result.observation}")
    page.hint(f"To ask for belief: `sayso propose ... --evidence {short(result.observation)}`.")


def show_propose(page: Page, result: Proposed) -> None:
    page.line(("Proposed", GOOD), f" in {result.area}: {result.proposal}")
    page.hint(f"The verdict here is {result.verdict}: {result.reason}.")


def show_import(page: Page, result: Imported) -> None:
    page.line(
        (f"Imported {plural(result.imported, 'claim')}", GOOD),
        f"; {result.unchanged:,} were claimed already" if result.unchanged else "",
        f"; replaced {plural(result.replaced, 'earlier value')}." if result.replaced else ".",
    )
    if result.disagreeing:
        left = f"Left {plural(result.disagreeing, 'value')} of other live sessions standing"
        page.line((f"{left}: see `sayso pending`, or import with --overrule.", WARN))


def show_retract(page: Page, result: Retracted) -> None:
    if result.withdrawn:
        page.line(
            ("Retracted", GOOD), f" {', '.join(map(short, result.withdrawn))}. It stays on record."
        )
    else:
        page.line("That claim was withdrawn already.")


def show_erase(page: Page, result: Erased) -> None:
    if result.erased:
        page.line(
            (f"Erased {plural(len(result.erased), 'emission')}", GOOD),
            "; peers are asked to as well.",
        )
    if result.erased_here:
        page.line(
            (f"Erased {plural(len(result.erased_here), 'emission')}", GOOD), " from this node only."
        )
    if not (result.erased or result.erased_here):
        page.line("No claim or message here holds that text.")
    elif holders := [*result.peers, *["a packet"] * result.packed]:
        page.line((f"Already had it: {', '.join(holders)}. If it was a secret, change it.", WARN))
    else:
        page.line("No peer is known to have had it.")
    for each in result.unopened:
        page.line(
            (f"{each} in the node's folder cannot be read, and may hold it: delete it.", WARN)
        )
    if not (result.scrubbed or result.unopened):
        page.line(("The store is busy or the disk full, so the text leaves its files later.", WARN))


def show_grace(page: Page, result: Grace) -> None:
    page.line(
        f"Bodies that others erase stay hidden for {result.seconds / 86_400:g} days, then go."
    )


def log_table(page: Page, entries: Sequence[LogEntry]) -> None:
    page.table(
        ("id", "age", "kind", "author", "area", "says"),
        (
            [(short(e.id), FAINT), (age(e.time), FAINT), e.kind, e.author, e.area or "", _gist(e)]
            for e in entries
        ),
    )


def _gist(entry: LogEntry) -> Span:
    content = entry.content
    if not isinstance(content, dict):
        return ("erased" if entry.erased else "no readable body", WARN)
    statement, verdicts = content.get("statement"), content.get("verdicts")
    if isinstance(statement, dict):
        subject, predicate, value = map(statement.get, ("subject", "predicate", "value"))
        gist = f"{subject!s:.60} {predicate!s:.60} = {quoted(value, 60)}"
    elif entry.written_here and verdicts:
        counts: dict[str, int] = {}
        for group in verdicts:
            name = f"{group['verdict']} ({group['rule']})"
            counts[name] = counts.get(name, 0) + len(group["proposals"])
        gist = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    elif entry.kind == "mail":
        gist = "sealed"
    else:
        gist = quoted(content, 70) if content else ""
    if entry.withdraws:
        gist += f" withdraws {', '.join(map(short, entry.withdraws[:2]))}"
    return gist.strip() if entry.standing else (f"revoked key: {gist}", BAD)


def show_log(page: Page, result: Log) -> None:
    log_table(page, result.emissions)
    if not result.emissions:
        page.line("No emission matches.")
    if result.more:
        page.hint("There are earlier ones: add --all, or a filter such as --kind.")
