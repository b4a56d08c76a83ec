"""Creating, checking, backing up and restoring a node."""

from pathlib import Path
from typing import Self

from sayso.caller import Caller, Role
from sayso.facets import hubs
from sayso.facets.base import StrPath, operator_only
from sayso.facets.federation.surveying import Surveying
from sayso.projection.follower import Progress, quiet
from sayso.results.federating import Fault
from sayso.results.running import Fork, Gap, Identity, Saved, Status, Verification
from sayso_router import audit, rekey
from sayso_router.home import Home
from sayso_router.wire import names

_REFUSALS_SHOWN = 5


class Running(Surveying):
    @classmethod
    def init(
        cls,
        home: StrPath | None = None,
        *,
        name: str,
        root: StrPath | None = None,
        actor: str | None = None,
        session: str | None = None,
        role: Role | None = None,
    ) -> Self:
        """Create a node, or carry on a lost one under its id.

        Args:
            name: What the node suggests that others call it.
            root: The root key of the node to carry on. It is not copied.
        """
        caller = Caller.resolve(home, actor, session, role)
        root_key = rekey.read_root(Path(root)) if root else None
        return cls._over(caller, Home(caller.home).create(name, root_key))

    @classmethod
    def restore(
        cls,
        file: StrPath,
        home: StrPath | None = None,
        *,
        root: StrPath | None = None,
        force: bool = False,
        actor: str | None = None,
        session: str | None = None,
        role: Role | None = None,
    ) -> Self:
        """Bring a node back from a backup. Its peers supply what happened since.

        Args:
            file: From `sayso backup`.
            root: The root key's file, if the backup has none. With it the node gets fresh keys.
            force: Replace the node that is in the folder, which is moved to a subfolder.
        """
        caller = Caller.resolve(home, actor, session, role)
        caller.require_operator("`restore`")
        router = Home(caller.home).restore(Path(file), Path(root) if root else None, replace=force)
        return cls._over(caller, router)

    def identity(self) -> Identity:
        """Say which node this is."""
        return Identity(node=self.id, name=self._router.settings.get("name"), home=str(self.home))

    @operator_only
    def backup(self, file: StrPath) -> Saved:
        """Copy the whole node into one file, safely while it runs.

        The file holds its keys.

        Args:
            file: Where to write it.
        """
        self._home.backup(self._router, Path(file))
        return Saved(file=str(file), has_root=self._home.root_file.exists())

    def status(self) -> Status:
        """Show how the node and its links are."""
        router, projection = self._router, self._projection
        hub, serving = hubs.is_hub(router), self._home.is_served()
        with hubs.reading(router, projection):
            believed, contested = (None, None) if hub else projection.beliefs.counts()
            forks = audit.count_forks(router)
            return Status(
                node=self.id,
                name=router.settings.get("name"),
                home=str(self.home),
                serving=serving,
                listening=router.settings.get("listening") if serving else None,
                hub=hub,
                emissions=router.journal.count(),
                believed=believed,
                contested=contested,
                pending=None if hub else projection.verdicts.count_deferred(),
                in_custody=sum(router.custody.counts().values()),
                forks=forks,
                links=self.links().links,
                refusals=self.network_refusals(limit=_REFUSALS_SHOWN).refusals,
                warnings=self._warnings(forks),
            )

    def verify(self, *, progress: Progress = quiet) -> Verification:
        """Check every signature and hash in the journal, and look for forks and gaps."""
        return _verification(audit.audit_journal(self._router, progress))

    @staticmethod
    def verify_packet(file: StrPath, *, progress: Progress = quiet) -> Verification:
        """Check a packet. It needs no node.

        Args:
            file: The packet.
        """
        return _verification(audit.audit_packet(Path(file), progress))

    def _warnings(self, forks: int) -> list[str]:
        router = self._router
        remedy = "stop it, then `sayso key rotate`" if router.is_outranked() else "stop one of them"
        troubles = {
            "this node's signing key has been revoked: run `sayso key rotate`": router.is_revoked(),
            f"another copy of this node seems to be running: {remedy}": router.has_clone(),
            "a stream has forked, as after a rollback or a theft: see `sayso verify`": forks,
        }
        return [text for text, applies in troubles.items() if applies]


def _verification(found: audit.Audit) -> Verification:
    return Verification(
        valid=found.valid,
        invalid=len(found.faults),
        forks=len(found.forks),
        gaps=len(found.gaps),
        faults=[Fault(**each._asdict()) for each in found.faults],
        fork_list=[
            Fork(node=names.node_text(f.node), area=f.area, seq=f.seq, ids=[i.hex() for i in f.ids])
            for f in found.forks
        ],
        gap_list=[
            Gap(node=names.node_text(g.node), area=g.area, first=g.first, last=g.last)
            for g in found.gaps
        ],
    )
