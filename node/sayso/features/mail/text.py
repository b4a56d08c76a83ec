"""What the commands for mail print."""

from sayso.common.quoting import age, plural, quoted, short
from sayso.core.page import BAD, FAINT, GOOD, STRONG, WARN, Page, Span
from sayso.features.mail.results import MOST_WITHHELD, Acknowledged, Inbox, Outbox, Route, Sent

_STYLES = {"queued": WARN, "delivered": GOOD, "unreadable": BAD, "expired": BAD}


def show_send(page: Page, result: Sent) -> None:
    status = (result.status, _STYLES[result.status])
    page.line(f"Sealed for {result.to}: ", status, (f"  {short(result.id)}", FAINT))
    if result.status == "queued":
        page.hint(
            "It leaves with `sayso sync` or `sayso serve`; `sayso outbox` says when it has arrived."
        )


def show_inbox(page: Page, result: Inbox) -> None:
    for each in result.messages:
        if each.missing_before:
            missing = plural(each.missing_before, "earlier message")
            page.warn(f"[{missing} from {each.from_} missing]")
        notes = age(each.time) + ("" if each.trusted else ", a stranger")
        page.line((f"{short(each.id)}  ", FAINT), (each.from_, STRONG), (f"  {notes}", FAINT))
        for line in each.text.splitlines():
            page.line(("  │ ", FAINT), line)
    for notice in result.notices:
        expired = notice.status == "expired"
        fate = "expired undelivered" if expired else "could not be opened: send it again"
        page.line((f"{short(notice.id)}  ", FAINT), (f"Your message to {notice.to} {fate}.", BAD))
    if result.withheld:
        count = f"{result.withheld:,}" + " or more" * (result.withheld >= MOST_WITHHELD)
        page.hint(f"{count} withheld: the author is blocked, or the key revoked.")
    if result.messages or result.notices:
        page.hint("These stay until `sayso ack ID` or `sayso ack --all`.")
    else:
        page.line("No mail.")


def show_ack(page: Page, result: Acknowledged) -> None:
    page.line(f"Acknowledged {plural(len(result.acknowledged), 'message')}.")


def show_outbox(page: Page, result: Outbox) -> None:
    def row(sent: Sent) -> list[Span]:
        status = (sent.status, _STYLES[sent.status])
        text = f"from {sent.actor}" if sent.text is None else quoted(sent.text, 60)
        return [(short(sent.id), FAINT), (age(sent.time), FAINT), sent.to, status, text]

    page.table(("id", "age", "to", "status", "text"), map(row, result.messages))
    for to, why in dict.fromkeys((m.to, m.waiting) for m in result.messages if m.waiting):
        page.hint(f"Mail for {to} waits: {why}.")
    if not result.messages:
        page.line("Nothing sent. Write with `sayso send WHO TEXT`.")


def show_route(page: Page, result: Route) -> None:
    if not result.path:
        page.line((f"No route to {result.to}", WARN), f": {result.reason}.")
        return
    onward = f" -> ? -> {result.to}" if result.by_uplink else ""
    page.line((" -> ".join(result.path) + onward, STRONG), (f"  {result.reason}", FAINT))
    for path in result.alternatives:
        page.hint("or " + " -> ".join(path))
