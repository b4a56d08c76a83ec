"""`sayso project share`, which on a terminal asks before it moves earlier claims."""

import sys

from sayso.common.caller import Caller, working_folder
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso.core.page import Page
from sayso.features.projects import text
from sayso.features.projects.api import ProjectsApi
from sayso.features.projects.results import SharedProject
from sayso.interfaces.cli.output import show
from sayso.interfaces.cli.progress import progress_bar


def project_share(
    caller: Caller,
    group: str,
    *,
    name: str | None = None,
    claim_again: bool | None = None,
    allow_secret: bool = False,
    in_json: bool,
) -> None:
    """Move this folder's project into a group.

    It writes .sayso.toml at the repository's root. Commit that, and members' clones follow.

    Args:
        group: A group that this node is in.
        name: The area becomes GROUP.NAME. By default, the name of the repository's folder.
        claim_again: Also move this node's earlier notes and claims of the project there. By
            default, a terminal is asked.
        allow_secret: Move even those that look like a credential.
    """
    context = Context(caller)
    with with_context(ProjectsApi, context) as node:
        context.work_in(working_folder())

        def share(*, claim_again: bool) -> SharedProject:
            with progress_bar("project share") as progress:
                return node.project_share(
                    group,
                    name=name,
                    claim_again=claim_again,
                    allow_secret=allow_secret,
                    progress=progress,
                )

        result, project_names = share(claim_again=bool(claim_again)), context.projects.names()
        is_watched = sys.stdin.isatty() and sys.stdout.isatty() and not in_json
        if not (is_watched and claim_again is None and result.earlier.waiting):
            show(text.show_project_share, result, in_json, None, project_names)
            return
        page = Page(project_names=project_names)
        text.show_sharing(page, result)
        page.line(text.waiting_text(page, result.earlier))
        if _agrees("Claim them again in the group, and withdraw them where they are?"):
            result = share(claim_again=True)
        text.show_earlier(page, result)


def _agrees(question: str) -> bool:
    print(f"{question} [y/N] ", end="", flush=True)  # `input` may ask on standard error.
    return sys.stdin.readline().strip().lower() in ("y", "yes")
