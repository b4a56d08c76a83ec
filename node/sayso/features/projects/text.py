"""What the commands for projects print."""

from sayso.common.quoting import plural, quoted
from sayso.core.page import GOOD, STRONG, Page
from sayso.features.projects.results import EarlierClaims, Project, SharedProject

_MEMBERS_SHOWN = 20


def show_project(page: Page, result: Project) -> None:
    what = f"The project {quoted(result.name)}" if result.name else "This folder"
    named = f", by {result.file}" if result.file else ""
    page.line(f"{what} writes to the area ", (result.area, STRONG), f"{named}.")
    if result.group:
        page.line(f"It is sealed to the group {result.group}: {_members(result.members)}.")
        if result.sent_to:
            page.line(f"It travels through {', '.join(result.sent_to)}.")
    elif result.sent_to:
        page.line(f"It is sent to {', '.join(result.sent_to)}, who may pass it on.")
    else:
        page.line("It stays on this node: no link carries it.")
    if result.notice:
        page.warn(f"Note: {result.notice}.")
    page.line(f"Unasked recall reads {', '.join(map(page.area, result.reads))}.")
    if not (result.projects or result.name):
        page.hint("Projects are off on this node. `sayso setup AGENT` gives each its own area.")
    elif not (result.name or result.file):
        page.hint("This is no git repository, so it has no area of its own.")


def show_project_share(page: Page, result: SharedProject) -> None:
    show_sharing(page, result)
    show_earlier(page, result)


def show_sharing(page: Page, result: SharedProject) -> None:
    verb = "Shared" if result.written else "Already shared:"
    page.line((verb, GOOD), f" the project {quoted(result.name)}, as ", (result.area, STRONG), ".")
    page.line(
        "From now on these leave this machine: the notes and claims made here, and the sessions"
        " that work here, with their tasks, held paths and announcements."
    )
    members = _members(result.members)
    page.line(f"They are sealed to the members of {result.group}, now and later: {members}.")
    if result.hub:
        page.line(
            f"The hub, {result.hub}, sees which node, actor and session wrote, when and how much,"
            " and what was withdrawn, but no text."
        )
    for warning in result.warnings:
        page.warn(f"Note: {warning}.")
    if result.written:
        page.line(
            "Commit ", (result.file, STRONG), ", so that the members' clones write there too."
        )


def show_earlier(page: Page, result: SharedProject) -> None:
    earlier, command = result.earlier, f"sayso project share {result.group} --claim-again"
    if earlier.claimed:
        page.line(("Moved", GOOD), f" {_count(earlier.claimed)} into {result.area}.")
        if not result.is_served:
            page.hint("The members get them after the next `sayso sync`.")
    if earlier.waiting:
        page.line(f"{waiting_text(page, earlier)} `{command}` moves them into the group.")
    if earlier.secret:
        remedy = f"`{command} --allow-secret` moves those too"
        page.warn(f"Left out, for looking like a credential: {_count(earlier.secret)}. {remedy}.")
    if earlier.tied:
        page.warn(
            f"Left out, as tied to other claims or too large to seal: {_count(earlier.tied)}."
        )


def waiting_text(page: Page, earlier: EarlierClaims) -> str:
    areas = ", ".join(map(page.area, earlier.areas))
    return f"The group does not have {_count(earlier.waiting)} of this node's, in {areas}."


def _count(claims: int) -> str:
    return plural(claims, "earlier note or claim", "earlier notes and claims")


def _members(members: list[str]) -> str:
    more = len(members) - _MEMBERS_SHOWN
    shown = ", ".join(members[:_MEMBERS_SHOWN]) or "none known"
    return f"{shown} and {more:,} more" if more > 0 else shown
