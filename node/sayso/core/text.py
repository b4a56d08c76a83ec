"""Tables and lines that several features print."""

from collections import Counter
from collections.abc import Sequence

from sayso.common.quoting import age, plural, quoted, short
from sayso.core.page import BAD, FAINT, GOOD, WARN, Page, Span
from sayso.core.results import Belief, Change, Claimed, Effect, Fault, LinkState, LogEntry
from sayso.rules.ontology import NOTE

_CHANGES_SHOWN = 30
_ITEMS_SHOWN = 3
_FAULTS_SHOWN = 10


def belief_table(page: Page, beliefs: Sequence[Belief]) -> None:
    def row(belief: Belief) -> list[Span]:
        believed = belief.status == "believed"
        return [
            (page.area(belief.area), FAINT),
            belief.subject,
            belief.predicate,
            (quoted(belief.value, 200), GOOD) if believed else ("contested", WARN),
            f"{join_first_few(belief.voices)} ({belief.weight})" if believed else "",
            (dissent_text(belief), WARN),
            (f"{age(belief.time)}, stale", WARN) if belief.stale else (age(belief.time), FAINT),
        ]

    headings = ("area", "subject", "predicate", "value", "voices", "dissent", "age")
    page.table(headings, map(row, beliefs))


def change_table(page: Page, changes: Sequence[Change], total: int | None = None) -> None:
    def side(belief: Belief | None, style: str) -> Span:
        if belief is None:
            return ("-", FAINT)
        return (quoted(belief.value, 60) if belief.status == "believed" else "contested", style)

    shown = changes if total is None else changes[:_CHANGES_SHOWN]
    rows: list[list[Span]] = [
        [
            (page.area(c.area), FAINT),
            c.subject,
            c.predicate,
            side(c.before, WARN),
            side(c.after, GOOD),
        ]
        for c in shown
    ]
    page.table(("area", "subject", "predicate", "before", "after"), rows)
    if total and total > len(shown):
        page.hint(f"and {total - len(shown):,} more")


def pending_advice(count: int) -> str:
    verb = "awaits" if count == 1 else "await"
    remedy = "see `sayso pending`, then `sayso trust WHO`"
    return f"{plural(count, 'claim')} {verb} trust or a verdict: {remedy}."


def show_claim(page: Page, result: Claimed) -> None:
    replaced = ", ".join(quoted(each, 60) for each in result.replaced[:5])
    page.line(
        ("Claimed", GOOD),
        f" in {page.area(result.area)}"
        + (f"; it replaces your earlier {replaced}." if replaced else "."),
        (f"  proposal {short(result.proposal)}, observation {short(result.observation)}", FAINT),
    )
    if result.notice:
        page.warn(f"Note: {result.notice}.")
    for each in result.challenged:
        page.warn(f"It challenges {quoted(each, 60)}, which is another's. Both will be shown.")
    for related in result.similar:
        key = "" if related.predicate == NOTE else f"{related.subject} {related.predicate} = "
        said = f"{key}{quoted(related.value, 200)}"
        said += "".join(f" (challenged by {short(each)})" for each in related.challenged_by[:1])
        page.line(("Similar: ", WARN), said, (f"  {short(related.id)}, by {related.author}", FAINT))
    if any(each.predicate != NOTE for each in result.similar):
        page.hint("A name that is spelled otherwise is another name: `sayso ontology` merges them.")
    elif result.similar:
        page.hint("To correct a note, and not add to it, give its id to `note --replaces`.")
    for each in result.disagrees[:5]:
        said = f"Session {quoted(each.session, 40)}, which is live, says {quoted(each.value, 60)}."
        page.warn(f"{said} Both stand: if yours is right, claim it with --overrule.")
    if not (result.believed or result.disagrees):
        page.warn("This node does not believe it just now: `sayso why` shows the reason.")


def log_table(page: Page, entries: Sequence[LogEntry]) -> None:
    rows: list[list[Span]] = [
        [
            (short(e.id), FAINT),
            (age(e.time), FAINT),
            e.kind,
            e.author,
            page.area(e.area or ""),
            _summary(e),
        ]
        for e in entries
    ]
    page.table(("id", "age", "kind", "author", "area", "says"), rows)


def _summary(entry: LogEntry) -> Span:
    content = entry.content
    if not isinstance(content, dict):
        return ("erased" if entry.erased else "no readable body", WARN)
    statement, verdicts = content.get("statement"), content.get("verdicts")
    if isinstance(statement, dict):
        subject, predicate, value = map(statement.get, ("subject", "predicate", "value"))
        summary = f"{subject!s:.60} {predicate!s:.60} = {quoted(value, 60)}"
    elif entry.written_here and verdicts:
        counts: Counter[str] = Counter()
        for group in verdicts:
            counts[f"{group['verdict']} ({group['rule']})"] += len(group["proposals"])
        summary = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    elif entry.kind == "mail":
        summary = "sealed"
    else:
        summary = quoted(content, 70) if content else ""
    if entry.withdraws:
        summary += f" withdraws {', '.join(map(short, entry.withdraws[:2]))}"
    return summary.strip() if entry.standing else (f"revoked key: {summary}", BAD)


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


def tell_of_backup(page: Page, backup: str | None) -> None:
    if backup:
        page.line(f"Groups need a newer format, so the store was first backed up to {backup}.")
        page.hint("Sayso 1.0 can open only that. Delete its folder once you will not go back.")


def link_table(page: Page, links: Sequence[LinkState], ended_groups: Sequence[str]) -> None:
    def row(link: LinkState) -> list[Span]:
        name = link.name + (" (uplink)" if link.uplink else "")
        seen = f"seen {age(link.last_seen)}" if link.last_seen else "not yet synced"
        state = ("connected", GOOD) if link.connected else (seen, FAINT)
        groups = {each.area: f"group {each.name}" for each in link.groups}
        read, write = (
            ", ".join(groups.get(each, each) for each in patterns) or "none"
            for patterns in (link.read, link.write)
        )
        dialled = ", ".join(link.endpoints) or "it dials in"
        return [name, state, read, write, dialled, f"{link.behind:,}"]

    page.table(("peer", "state", "may read", "may write", "dialled at", "behind"), map(row, links))
    for each in links:
        if each.trouble and not each.connected:
            page.warn(f"{each.name}: {each.trouble}")
        if each.postponed_by_peer:
            put_off = plural(each.postponed_by_peer, "emission")
            page.warn(f"{each.name}: its quota has put off {put_off}, which it will ask for again")
    if ended_groups and not links:
        page.line(f"No links: {link_ended_text(ended_groups)}.")
    elif not links:
        page.line("No links. Make one with `sayso invite` here and `sayso join` there.")


def link_ended_text(groups: Sequence[str]) -> str:
    return (
        f"this node is no longer in {join_first_few(groups)}, and its link to the hub ended with"
        " that; `sayso groups` says more"
    )


def fault_table(page: Page, faults: Sequence[Fault]) -> None:
    shown = faults[:_FAULTS_SHOWN]
    page.table(("item", "code", "cause"), ([f"{f.place:,}", (f.code, BAD), f.text] for f in shown))
    if len(faults) > _FAULTS_SHOWN:
        page.hint(f"--json lists all {len(faults):,}.")


def join_first_few(items: Sequence[str]) -> str:
    more = f" and {len(items) - _ITEMS_SHOWN:,} more" if len(items) > _ITEMS_SHOWN else ""
    return ", ".join(items[:_ITEMS_SHOWN]) + more


def dissent_text(belief: Belief) -> str:
    rivals = [f"{quoted(each.value, 40)} ({each.weight})" for each in belief.dissent]
    for each in belief.opposing:
        verb = "challenged by" if each.id in belief.challenged_by else "challenges"
        rivals.append(f"{verb} {quoted(each.value, 200)} ({short(each.id)}, {each.author})")
    return join_first_few(rivals)


def listening_text(*addresses: str | None) -> str:
    where = " and ".join(filter(None, addresses))
    return f"listening on {where}" if where else "dialling out only"
