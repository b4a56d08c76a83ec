"""The methods of `Node` for projects."""

from sayso.core.base import NodeBase, operator_only
from sayso.core.group_status import group_states
from sayso.features.projects.results import Project, SharedProject
from sayso_router.progress import Progress, quiet
from sayso_router.wire import names


class ProjectsApi(NodeBase):
    def project(self) -> Project:
        """Show this folder's area, and who gets it.

        `sayso project share GROUP` moves it into a group.
        """
        context = self._context
        with context.router.db.reading():
            scope = context.scope
            sealing = context.router.sealing(scope.area)
            group = next(
                (g for g in group_states(context) if sealing and g.area == sealing.area), None
            )
            links, carried = context.router.links.all(), group.area if group else scope.area
            peers = [each.peer for each in links if names.carries(each.areas.read, carried)]
            refusal = (
                group and group.reason and f"nothing can be written here, since {group.reason}"
            )
            return Project(
                area=scope.area,
                name=scope.name,
                file=str(scope.file) if scope.file else None,
                projects=context.projects.are_on(),
                reads=list(scope.reads),
                sent_to=sorted(map(context.names.name, peers)),
                group=group.name if group else None,
                members=group.members if group else [],
                notice=refusal or scope.notice,
            )

    @operator_only
    def project_share(
        self,
        group: str,
        *,
        name: str | None = None,
        claim_again: bool = False,
        allow_secret: bool = False,
        progress: Progress = quiet,
    ) -> SharedProject:
        """Move this folder's project into a group.

        It writes .sayso.toml at the repository's root. Commit that, and members' clones follow.

        Args:
            group: A group that this node is in.
            name: The area becomes GROUP.NAME. By default, the name of the repository's folder.
            claim_again: Also move this node's earlier notes and claims of the project there.
            allow_secret: Move even those that look like a credential.
        """
        from sayso.features.projects.sharing import share

        return share(
            self._context, group, name, progress, claim_again=claim_again, allow_secret=allow_secret
        )
