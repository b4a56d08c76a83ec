"""What the commands for the pulse print."""

from sayso.common.quoting import age, plural, quoted, short
from sayso.core.page import BAD, FAINT, GOOD, STRONG, WARN, Page, Span
from sayso.features.pulse import prompt, results

_NO_PROBES = "There are no probes: `sayso probe add` makes one."


def show_who(page: Page, result: results.Roster) -> None:
    for line in prompt.alert_lines(result):
        page.line((line, BAD))
    headings = ("who", "session", "pid", "started", "project", "state", "working on")
    page.table(headings, map(_session_row, result.sessions))
    if not result.sessions:
        page.line("No session is awake.")
    for hold in result.holds:
        others = ", ".join(map(prompt.id_tag, hold.collides_with[:5]))
        collides = f" collides with {others}" if others else "", WARN
        page.line(("Hold: ", STRONG), prompt.hold_line(hold), collides)
    for said in result.announcements:
        page.line(("Announcement: ", STRONG), prompt.announcement_line(said))
    if withheld := prompt.withheld_line(result, "announcement"):
        page.hint(withheld)
    if unchecked := sum(e.state in ("never-run", "failed", "outdated") for e in result.probes):
        page.hint(f"No current finding from {plural(unchecked, 'probe')}: `sayso probe run`.")
    if result.omitted:
        page.hint(f"There are {result.omitted:,} more: add --all.")


def _session_row(each: results.Session) -> list[Span]:
    session, pid = (each.session or "")[:18], str(each.pid or "")
    started = age(each.started) if each.started else "", FAINT
    return [each.author, session, pid, started, each.project or "", _state(each), each.task or ""]


def _state(session: results.Session) -> Span:
    if session.orphaned:
        return ("ORPHAN", BAD)
    if session.reported:
        return ("stranger, " * (not session.trusted) + f"reported {age(session.reported)}", FAINT)
    return ("you", GOOD) if session.you else "awake" if session.registered else "not registered"


def show_hold(page: Page, result: results.Held) -> None:
    ends = age(result.expires)
    page.line(("Held", GOOD), f": {short(result.hold)}. It ends {ends} at the latest.")
    for each in result.collisions:
        page.line(("Collides with the ", WARN), prompt.hold_line(each))
    for each in result.other_tasks:
        page.hint(f"Also under way: {prompt.hold_line(each)}")


def show_release(page: Page, result: results.Released) -> None:
    if result.released:
        page.line(("Released", GOOD), f" {', '.join(map(short, result.released))}.")
    else:
        page.line("There was nothing left to release.")


def show_leave(page: Page, result: results.Released) -> None:
    page.line(("The session has ended", GOOD), f", with {plural(len(result.released), 'hold')}.")


def show_announce(page: Page, result: results.Announced) -> None:
    done = "Left as a hand-off" if result.handoff else "Announced"
    page.line((done, GOOD), f": {short(result.announcement)}. It expires {age(result.expires)}.")


def show_promote(page: Page, result: results.Promoted) -> None:
    proposal = f"  proposal {short(result.proposal)}"
    page.line(
        ("Noted", GOOD), f" on {result.subject} in {page.area(result.area)}.", (proposal, FAINT)
    )


def show_probe_add(page: Page, result: results.Probe) -> None:
    key = f"{result.subject} {result.predicate}"
    page.line((f"Added a {result.kind} probe", GOOD), f" of {key}. `sayso boot` runs it.")


def show_probe_remove(page: Page, result: results.Probe) -> None:
    page.line(("Removed the probe", GOOD), f" of {result.subject} {result.predicate}.")


def show_probe_run(page: Page, result: results.ProbeRun) -> None:
    def row(each: results.ProbeState) -> list[Span]:
        area = page.area(each.area) if each.area else "any"
        state = each.state, {"agrees": GOOD, "diverges": BAD}.get(each.state, WARN)
        return [each.subject, each.predicate, area, state, each.error or quoted(each.found, 40)]

    page.table(("subject", "predicate", "area", "state", "found"), map(row, result.probes))
    for line in prompt.divergence_lines(result):
        page.line((f"DIVERGENCE: {line}", BAD))
    if not result.probes:
        page.line(_NO_PROBES)


def show_probe_list(page: Page, result: results.Probes) -> None:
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
        page.line(_NO_PROBES)
