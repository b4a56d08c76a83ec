"""What the commands for groups print."""

from sayso.common.quoting import age, plural
from sayso.core.page import FAINT, GOOD, STRONG, WARN, Page
from sayso.core.results import GroupState
from sayso.core.text import tell_of_backup
from sayso.features.groups import results

_STYLES = {"member": GOOD, "waiting": WARN, "removed": FAINT}


def show_groups(page: Page, result: results.Groups) -> None:
    for each in result.groups:
        _show_group(page, each)
    page.table(
        ("hosted", "area", "keeper", "members", "linked"),
        (
            (each.name, each.area, each.keeper, f"{len(each.members)}", f"{each.linked}/{each.cap}")
            for each in result.hosted
        ),
    )
    for warning in result.warnings:
        page.warn(f"Note: {warning}.")
    if not (result.groups or result.hosted or result.warnings):
        page.line("No groups.")
        page.hint("`sayso group create NAME` founds one, and `sayso join INVITATION` joins one.")


def _show_group(page: Page, group: GroupState) -> None:
    hub = f", through {group.hub}" if group.hub else ""
    state = group.state, _STYLES[group.state]
    page.line(
        (group.name, STRONG), "  ", state, f"  kept by {group.keeper}{hub}  ", (group.area, FAINT)
    )
    if group.members:
        page.line(f"  {plural(len(group.members), 'member')}: {', '.join(group.members)}")
    if group.leavers:
        page.hint(f"  left: {', '.join(group.leavers)}")
    if group.invitations:
        page.hint(f"  {plural(group.invitations, 'open invitation')}")
    if group.joiners:
        page.warn(f"  Waiting for {group.keeper} to admit them: {', '.join(group.joiners)}")
    if group.unapproved:
        approve = f"`sayso group approve {group.name} WHO`"
        page.warn(f"  No voice until you run {approve}: {', '.join(group.unapproved)}")
    if group.trouble:
        page.warn(f"  {group.trouble}.")
    if group.reason:
        page.warn(f"  You cannot write here, since {group.reason}.")


def show_group_create(page: Page, result: results.Groups) -> None:
    show_groups(page, result)
    name = result.groups[0].name
    page.hint(
        f"Next: `sayso project share {name}` in a repository, and `sayso group invite {name}`."
    )
    tell_of_backup(page, result.backup)


def show_group_invite(page: Page, result: results.GroupInvitation) -> None:
    """Standard output has only the invitation, so that a shell can capture it."""
    aside = page.aside
    if result.ticket and result.expires:
        page.line((result.ticket, STRONG))
        aside.line()
        aside.line(
            f"Whoever uses this first reads all of {result.group}, its history included, and is"
            f" believed there. It expires {age(result.expires)}."
        )
        aside.hint("They run `sayso join INVITATION --name NAME`.")
        if not result.is_served:
            aside.hint(
                "This node admits them at its next `sayso sync`: or `sayso service install`."
            )
    else:
        page.line(f"{result.group} has no open invitation now.")
    for warning in result.warnings:
        aside.warn(f"Note: {warning}.")
