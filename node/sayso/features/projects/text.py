"""What the commands for projects print."""

from sayso.common.quoting import quoted
from sayso.core.page import STRONG, Page
from sayso.features.projects.results import Project


def show_project(page: Page, result: Project) -> None:
    what = f"The project {quoted(result.name)}" if result.name else "This folder"
    named = f", by {result.file}" if result.file else ""
    page.line(f"{what} writes to the area ", (result.area, STRONG), f"{named}.")
    if result.sent_to:
        page.line(f"It is sent to {', '.join(result.sent_to)}, who may pass it on.")
    else:
        page.line("It stays on this node: no link carries it.")
    page.line(f"Unasked recall reads {', '.join(map(page.area, result.reads))}.")
    if not result.projects:
        page.hint("Projects are off on this node. `sayso setup AGENT` gives each its own area.")
    elif not (result.name or result.file):
        page.hint("This is no git repository, so it has no area of its own.")
