"""The methods of `Node` for looking after a node."""

from contextlib import ExitStack
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Self

from sayso.common import times
from sayso.common.caller import Caller, Role
from sayso.core.arguments import StrPath
from sayso.core.base import NodeBase, operator_only, with_context
from sayso.core.connection_warnings import connection_warnings
from sayso.core.context import Context
from sayso.core.group_status import ended_groups, group_warnings
from sayso.core.homes import home_of
from sayso.core.link_status import clone_warnings, link_states, recent_refusals
from sayso.core.results import Fault, Fork
from sayso.core.upkeep import drop_unused
from sayso.features.admin import results
from sayso.features.admin.revocation import first_lost_position, keys_to_revoke, revoke_key
from sayso.features.admin.tokens import StoredToken, TokenStore
from sayso.projection.search import check_index
from sayso_router import audit, faults, files, rekey, scrubber, upkeep
from sayso_router.errors import SaysoError, StoreError
from sayso_router.home import Home
from sayso_router.progress import Progress, quiet
from sayso_router.store.failures import NO_ROOM
from sayso_router.store.sqlite import file_of
from sayso_router.wire import names

_REFUSALS_SHOWN = 5
_MIN_ID_DIGITS = 4


class AdminApi(NodeBase):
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
        database: str | None = None,
    ) -> Self:
        """Create a node, or carry on a lost one under its id.

        Args:
            name: What the node suggests that others call it.
            root: The root key of the node to carry on. It is not copied.
            database: The URL of a PostgreSQL database to keep it in. It is then a hub.
        """
        caller = Caller.resolve(home, actor, session, role, database)
        root_key = rekey.read_root(Path(root)) if root else None
        return with_context(cls, Context(caller, home_of(caller).create(name, root_key)))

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
        context = Context(caller, router)
        context.index_hub_configuration()
        return with_context(cls, context)

    def identity(self) -> results.Identity:
        """Say which node this is."""
        name = self._context.router.settings.get("name")
        return results.Identity(
            node=self.id, name=name, home=str(self.home), database=self._context.database
        )

    @operator_only
    def backup(self, file: StrPath) -> results.Saved:
        """Copy the whole node into one file, safely while it runs.

        The file holds its keys.

        Args:
            file: Where to write it.
        """
        context = self._context
        context.home.backup(context.router, Path(file))
        return results.Saved(file=str(file), has_root=context.home.root_file.exists())

    @operator_only
    def compact(self) -> results.Compacted:
        """Drop what has expired, and give the space back.

        It rewrites the store, which takes free space of up to twice its size. Other writers wait.
        """
        context, before = self._context, self._context.router.db.size()
        try:
            context.projection.tidy()
            while drop_unused(context):
                context.router.db.let_others_write()
            backup = context.home.raise_format(context.router) if context.is_hub else None
            upkeep.compact(context.router, context.mailer)
        except StoreError as error:
            if error.code not in NO_ROOM:
                raise
            raise StoreError(
                error.code,
                f"cannot rewrite {context.router.db.name}, as a disk is full or failing. Nothing is"
                f" lost: free up to {before / 1e6:,.1f} MB both beside it and in the temporary"
                " folder, then try again",
            ) from error
        return results.Compacted(
            before=before, after=context.router.db.size(), backup=str(backup) if backup else None
        )

    def status(self) -> results.Status:
        """Show how the node and its links are."""
        context = self._context
        router, projection = context.router, context.projection
        hub, serving = context.is_hub, context.home.is_served()
        failing = faults.recorded(router, is_served=serving)
        with ExitStack() as stack:
            # A bug in judging must not hide the state of the links, which still work.
            fault = faults.attempt(faults.JUDGING, lambda: stack.enter_context(context.reading()))
            if fault:
                if fault.code != "internal":
                    raise fault
                failing[faults.JUDGING] = fault.text
                stack.enter_context(router.db.reading())
            believed, contested = (None, None) if hub or fault else projection.beliefs.counts()
            forks = router.streams.count_forks()
            return results.Status(
                node=self.id,
                name=router.settings.get("name"),
                home=str(self.home),
                serving=serving,
                listening=router.settings.get("listening") if serving else None,
                websocket=router.settings.get("websocket") if serving else None,
                hub=hub,
                emissions=router.journal.count(),
                believed=believed,
                contested=contested,
                pending=None if hub or fault else projection.verdicts.count_deferred(),
                judging=projection.is_judging(),
                in_custody=sum(router.custody.counts().values()),
                forks=forks,
                links=link_states(context).links,
                refusals=recent_refusals(context, _REFUSALS_SHOWN, 0, False).refusals,
                warnings=[*failing.values(), *clone_warnings(context), *_warnings(context, forks)],
                connection_warnings=connection_warnings(context),
                group_warnings=group_warnings(context, for_keeper=True),
                ended_groups=ended_groups(context),
                database=context.database,
            )

    def verify(self, *, progress: Progress = quiet) -> results.Verification:
        """Check the whole store, with every signature and hash, and look for forks and gaps."""
        context = self._context
        found = audit.audit_journal(context.router, progress)
        if not found.faults and not context.router.db.is_shared:
            db = file_of(context.router.db)
            check = partial(db.even_if_full, partial(check_index, db))
            found.faults.extend(audit.faults_in(check))
        return _verification_result(found)

    @staticmethod
    def verify_packet(file: StrPath, *, progress: Progress = quiet) -> results.Verification:
        """Check a packet. It needs no node.

        Args:
            file: The packet.
        """
        return _verification_result(audit.audit_packet(Path(file), progress))

    @operator_only
    def key_rotate(self, *, root: StrPath | None = None) -> results.Rotated:
        """Change to new signing and sealing keys.

        All that the old key signed keeps its standing.

        Args:
            root: The root key's file, if it has been moved off this machine.
        """
        router = self._context.router
        root_key = self._context.home.root(Path(root) if root else None)
        with router.db.writing():
            old = router.keyring.signer().key.public
            foreign = rekey.rotate(router, root_key)
            new = router.keyring.signer()
        scrubber.scrub(router)
        return results.Rotated(
            key=new.key.public.hex(), generation=new.generation, revoked=old.hex(), foreign=foreign
        )

    @operator_only
    def key_export_root(self, file: StrPath, *, keep: bool = False) -> results.Saved:
        """Move the root key into a file, to be kept off this machine.

        Args:
            file: Where to write it. It must not exist yet.
            keep: Leave a copy in the node's folder as well.
        """
        home = self._context.home
        if not keep:
            self._context.router.db.require_writable()
        path, root = Path(file), home.root(None)
        home.refuse_own_file(path)
        if path.exists():
            raise SaysoError("file", f"{path} exists, and may hold another key: name a new file")
        rekey.write_root(path, root)
        if not keep and rekey.read_root(path).public == root.public:
            with files.explained("remove", home.root_file):
                home.root_file.unlink()
        return results.Saved(file=str(path), has_root=True)

    @operator_only
    def key_revoke(
        self,
        *,
        root: StrPath,
        cut: str | None = None,
        received_after: datetime | None = None,
        key: str | None = None,
        dry_run: bool = False,
    ) -> results.Revoked:
        """Revoke a lost node's keys, from any node with its history.

        What this node holds under those keys keeps its standing, up to the cut. All else loses it.

        Args:
            root: The lost node's root key.
            cut: The first emission that was not the owner's. All that came here later goes too.
            received_after: Cut at this time instead, by this node's clock and not the thief's.
            key: Only the key that starts so. It can correct an earlier revocation.
            dry_run: Show what would be kept and lost, and change nothing.
        """
        context = self._context
        router, root_key = context.router, rekey.read_root(Path(root))
        with router.db.reading() if dry_run else router.db.writing():
            first_lost = first_lost_position(context, root_key.public, cut, received_after)
            keys = [
                revoke_key(context, root_key, each, first_lost, dry_run)
                for each in keys_to_revoke(context, root_key.public, key)
            ]
        return results.Revoked(node=names.node_text(root_key.public), keys=keys, dry_run=dry_run)

    @operator_only
    def token_create(
        self, actor: str, *, operator: bool = False, ttl: timedelta | None = None
    ) -> results.NewToken:
        """Make a token for the HTTP API.

        It is shown once: the node keeps only its hash.

        Args:
            actor: Whoever holds the token acts as this actor.
            operator: Give it the operator's role, and not an agent's.
            ttl: How long it lasts. Without this, until it is revoked.
        """
        names.require("actor", actor)
        self._context.router.db.require_writable()
        lifetime = None if ttl is None else times.span(ttl)
        store = TokenStore(self.home, self._context.router)
        secret, issued = store.issue(actor, "operator" if operator else "agent", lifetime)
        return results.NewToken(token=secret, **vars(_token_result(issued)))

    @operator_only
    def token_list(self) -> results.Tokens:
        """List the tokens in force."""
        store = TokenStore(self.home, self._context.router)
        return results.Tokens(tokens=[_token_result(each) for each in store.all()])

    @operator_only
    def token_revoke(self, id: str) -> results.Token:
        """End a token, and the event streams that it has open.

        Args:
            id: The token's id, or the token itself.
        """
        store, given = TokenStore(self.home, self._context.router), id.strip().lower()
        by_secret, is_prefix = store.find(given), len(given) >= _MIN_ID_DIGITS
        found = [t for t in store.all() if t == by_secret or (is_prefix and t.id.startswith(given))]
        if len(found) > 1:
            raise SaysoError("ambiguous", f"several tokens start with {given}: give more of it")
        if not found:
            raise SaysoError("unknown-id", "no such token: `sayso token list` has their ids")
        self._context.router.db.require_writable()
        store.revoke(found[0])
        return _token_result(found[0])


def _warnings(context: Context, forks: int) -> list[str]:
    router = context.router
    conditions = {
        "this node's signing key has been revoked: run `sayso key rotate`": router.is_revoked(),
        "a stream has forked, as after a rollback or a theft: see `sayso verify`": forks,
    }
    return [text for text, applies in conditions.items() if applies]


def _verification_result(found: audit.Audit) -> results.Verification:
    return results.Verification(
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
            results.Gap(node=names.node_text(g.node), area=g.area, first=g.first, last=g.last)
            for g in found.gaps
        ],
    )


def _token_result(token: StoredToken) -> results.Token:
    return results.Token(
        id=token.id,
        actor=token.actor,
        role=token.role,
        created=times.moment(token.created),
        expires=times.optional_moment(token.expires),
    )
