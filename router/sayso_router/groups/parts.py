"""The stores that a follower, a keeper and a host all work with."""

from sayso_router.router import NODE_ACTOR, Router, clear_body
from sayso_router.store.group_links import GroupLinks
from sayso_router.store.group_records import GroupRecords
from sayso_router.store.groups import Following, GroupTable, Hosting
from sayso_router.wire import bodies, names
from sayso_router.wire.emission import Heading


class Part:
    """A role in groups. Call its methods inside a write transaction, unless they only read."""

    def __init__(self, router: Router) -> None:
        self._router = router
        self._me = router.node.hex()
        self.table = GroupTable(router.db)
        self.records = GroupRecords(router.db)
        self.links = GroupLinks(router.db, router.links)

    def _write(self, area: str, kind: str, content: bodies.Content) -> None:
        heading = Heading(kind, NODE_ACTOR, area=area)
        self._router.sign_and_append(heading, clear_body(content))

    def _choose(self, choice: Following | Hosting, *, is_ended: bool = False) -> None:
        """Journals it too, as a mended store that forgot a group would write in the clear."""
        kind = "following" if isinstance(choice, Following) else "hosting"
        self._write(names.GROUPS_AREA, kind, {**choice._asdict(), "is_ended": is_ended})
        if not is_ended:
            self._apply_choice(choice)
        elif isinstance(choice, Following):
            self.table.unfollow(choice.area)
        else:
            self.table.unhost(choice.area)

    def _apply_choice(self, choice: Following | Hosting) -> None:
        if isinstance(choice, Following):
            self.table.follow(choice)
            self._router.sealed_rows.add_index()
        else:
            self.table.host(choice)
