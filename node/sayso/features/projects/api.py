"""The methods of `Node` for projects."""

from sayso.core.base import NodeBase
from sayso.features.projects.results import Project
from sayso_router.wire import names


class ProjectsApi(NodeBase):
    def project(self) -> Project:
        """Show this folder's area, and who gets it."""
        context, scope = self._context, self._context.scope
        with context.router.db.reading():
            links = context.router.links.all()
            peers = [each.peer for each in links if names.carries(each.areas.read, scope.area)]
            return Project(
                area=scope.area,
                name=scope.name,
                file=str(scope.file) if scope.file else None,
                projects=context.projects.are_on(),
                reads=list(scope.reads),
                sent_to=sorted(map(context.names.name, peers)),
            )
