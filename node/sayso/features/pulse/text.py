"""What the commands for the pulse print."""

from sayso.common.quoting import age, plural, quoted
from sayso.core.page import BAD, FAINT, GOOD, STRONG, WARN, Page, Span, short
from sayso.features.pulse import prose
from sayso.features.pulse.results import (
    Announced,
    Held,
    Probe,
    Probes,
    Promoted,
    Released,
    Roster,
    Session,
)


def show_who(page: Page, result: Roster) -> None:
    for line in prose.alarm(result).splitlines():
        page.line((line.removeprefix("Sayso: "), BAD))
    page.table(
        ("who", "session", "pid", "started", "project", "state", "working on"),
        (
            [
                each.author,
                (each.session or "")[:18],
                str(each.pid or ""),
                (age(each.started) if each.started else "", FAINT),
                each.project or "",
                _state(each),
                each.task or "",
            ]
            for each in result.sessions
        ),
    )
    if not result.sessions:
        page.line("No session is awake.")
    for hold in result.holds:
        page.line(("Hold: ", STRONG), prose.hold(hold))
    for said in result.announcements:
        page.line(("Announcement: ", STRONG), prose.announcement(said))
    if result.withheld:
        page.hint(f"Left out: {plural(result.withheld, 'announcement')} from strangers.")
    if result.omitted:
        page.hint(f"There are {result.omitted:,} more: add --all.")


def _state(session: Session) -> Span:
    if session.orphaned:
        return ("ORPHAN", BAD)
    if session.reported:
        return ("stranger, " * (not session.trusted) + f"reported {age(session.reported)}", FAINT)
    return ("you", GOOD) if session.you else "awake" if session.registered else "not registered"


def show_hold(page: Page, result: Held) -> None:
    page.line(
        ("Held", GOOD), f": {short(result.hold)}. It ends {age(result.expires)} at the latest."
    )
    for each in result.collisions:
        page.line(("Collides with the ", WARN), prose.hold(each))
    for each in result.other_tasks:
        page.hint(f"Also under way: {prose.hold(each)}")


def show_release(page: Page, result: Released) -> None:
    if result.released:
        page.line(("Released", GOOD), f" {', '.join(map(short, result.released))}.")
    else:
        page.line("There was nothing left to release.")


def show_leave(page: Page, result: Released) -> None:
    page.line(("The session has ended", GOOD), f", with {plural(len(result.released), 'hold')}.")


def show_announce(page: Page, result: Announced) -> None:
    page.line(
        ("Left as a hand-off" if result.handoff else "Announced", GOOD),
        f": {short(result.announcement)}. It expires {age(result.expires)}.",
    )


def show_promote(page: Page, result: Promoted) -> None:
    page.line(
        ("Noted", GOOD),
        f" on {result.subject} in {result.area}.",
        (f"  proposal {short(result.proposal)}", FAINT),
    )


def show_probe_add(page: Page, result: Probe) -> None:
    page.line(
        (f"Added a {result.kind} probe", GOOD),
        f" of {result.subject} {result.predicate}. `sayso boot` runs it.",
    )


def show_probe_remove(page: Page, result: Probe) -> None:
    page.line(("Removed the probe", GOOD), f" of {result.subject} {result.predicate}.")


def show_probe_list(page: Page, result: Probes) -> None:
    page.table(
        ("subject", "predicate", "kind", "looks at", "found", "checked"),
        (
            [
                *(each.subject, each.predicate, each.kind, " ".join(each.target)),
                (each.error, BAD) if each.error else quoted(each.found, 40) * bool(each.checked),
                (age(each.checked) if each.checked else "never", FAINT),
            ]
            for each in result.probes
        ),
    )
    if not result.probes:
        page.line("There are no probes: `sayso probe add` makes one.")
