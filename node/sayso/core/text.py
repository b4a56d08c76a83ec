"""Tables and lines that several features print."""

from collections.abc import Sequence

from sayso.common.quoting import age, plural, quoted
from sayso.core.page import BAD, FAINT, GOOD, WARN, Page, Span, short
from sayso.core.results import Belief, Change, Claimed, Effect, Fault, LinkState, LogEntry

_CHANGES_SHOWN = 30
_SHOWN = 3
_FAULTS_SHOWN = 10


def belief_table(page: Page, beliefs: Sequence[Belief]) -> None:
    def row(belief: Belief) -> list[Span]:
        believed = belief.status == "believed"
        return [
            (belief.area, FAINT),
            belief.subject,
            belief.predicate,
            (quoted(belief.value, 200), GOOD) if believed else ("contested", WARN),
            f"{first_names(belief.voices)} ({belief.weight})" if believed else "",
            (dissent_text(belief), WARN),
            (f"{age(belief.time)}, stale", WARN) if belief.stale else (age(belief.time), FAINT),
        ]

    page.table(
        ("area", "subject", "predicate", "value", "voices", "dissent", "age"), map(row, beliefs)
    )


def change_table(page: Page, changes: Sequence[Change], total: int | None = None) -> None:
    def side(belief: Belief | None, style: str) -> Span:
        if belief is None:
            return ("-", FAINT)
        return (quoted(belief.value, 60) if belief.status == "believed" else "contested", style)

    shown = changes if total is None else changes[:_CHANGES_SHOWN]
    page.table(
        ("area", "subject", "predicate", "before", "after"),
        (
            [(c.area, FAINT), c.subject, c.predicate, side(c.before, WARN), side(c.after, GOOD)]
            for c in shown
        ),
    )
    if total and total > len(shown):
        page.hint(f"and {total - len(shown):,} more")


def awaiting(count: int) -> str:
    verb = "awaits" if count == 1 else "await"
    return (
        f"{plural(count, 'claim')} {verb} trust or a verdict:"
        " see `sayso pending`, then `sayso trust WHO`."
    )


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


def hint_pending(page: Page, count: int) -> None:
    if count:
        page.hint(f"Not yet believed: {plural(count, 'claim')}. `sayso pending` says why.")


def link_table(page: Page, links: Sequence[LinkState]) -> None:
    def state(link: LinkState) -> Span:
        if link.connected:
            return "connected", GOOD
        return (f"seen {age(link.last_seen)}" if link.last_seen else "not yet synced"), FAINT

    page.table(
        ("peer", "state", "may read", "may write", "dialled at", "behind"),
        (
            [
                each.name + (" (uplink)" if each.uplink else ""),
                state(each),
                *(", ".join(each.read) or "none", ", ".join(each.write) or "none"),
                *(", ".join(each.endpoints) or "it dials in", f"{each.behind:,}"),
            ]
            for each in links
        ),
    )
    for each in links:
        if each.trouble and not each.connected:
            page.line((f"{each.name}: {each.trouble}", WARN))
    if not links:
        page.line("No links. Make one with `sayso invite` here and `sayso join` there.")


def fault_table(page: Page, faults: Sequence[Fault]) -> None:
    page.table(
        ("item", "code", "cause"),
        ([f"{f.place:,}", (f.code, BAD), f.text] for f in faults[:_FAULTS_SHOWN]),
    )
    if len(faults) > _FAULTS_SHOWN:
        page.hint(f"--json lists all {len(faults):,}.")


def first_names(items: Sequence[str]) -> str:
    more = f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else ""
    return ", ".join(items[:_SHOWN]) + more


def dissent_text(belief: Belief) -> str:
    return first_names([f"{quoted(each.value, 40)} ({each.weight})" for each in belief.dissent])
