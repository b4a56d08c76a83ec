"""Rotating keys, moving the root off the machine, and revoking a lost node's key."""

from datetime import datetime
from pathlib import Path

from sayso import times
from sayso.facets.base import StrPath, operator_only
from sayso.facets.views import Views
from sayso.results.running import Revoked, RevokedKey, Rotated, Saved
from sayso_router import files, rekey, upkeep
from sayso_router.errors import SaysoError
from sayso_router.wire import names
from sayso_router.wire.keys import KeyPair

_SHOWN = 10


class Keying(Views):
    @operator_only
    def key_rotate(self, *, root: StrPath | None = None) -> Rotated:
        """Change to new signing and sealing keys.

        All that the old key signed keeps its standing.

        Args:
            root: The root key's file, if it has been moved off this machine.
        """
        router = self._router
        root_key = self._home.root(Path(root) if root else None)
        with router.db.writing():
            old = router.keyring.signer().key.public
            foreign = rekey.rotate(router, root_key)
            new = router.keyring.signer()
        upkeep.scrub(router)
        return Rotated(
            key=new.key.public.hex(), generation=new.generation, revoked=old.hex(), foreign=foreign
        )

    @operator_only
    def key_export_root(self, file: StrPath, *, keep: bool = False) -> Saved:
        """Move the root key into a file, to be kept off this machine.

        Args:
            file: Where to write it. It must not exist yet.
            keep: Leave a copy in the node's folder as well.
        """
        path, root = Path(file), self._home.root(None)
        self._home.refuse_own_file(path)
        if path.exists():
            raise SaysoError("file", f"{path} exists, and may hold another key: name a new file")
        rekey.write_root(path, root)
        if not keep and rekey.read_root(path).public == root.public:
            with files.explained("remove", self._home.root_file):
                self._home.root_file.unlink()
        return Saved(file=str(path), has_root=True)

    @operator_only
    def key_revoke(
        self,
        *,
        root: StrPath,
        cut: str | None = None,
        received_after: datetime | None = None,
        key: str | None = None,
        dry_run: bool = False,
    ) -> Revoked:
        """Revoke a lost node's keys, from any node with its history.

        What this node holds under those keys keeps its standing, up to the cut. All else loses it.

        Args:
            root: The lost node's root key.
            cut: The first emission that was not the owner's. All that came here later goes too.
            received_after: Cut at this time instead, by this node's clock and not the thief's.
            key: Only the key that starts so. It can correct an earlier revocation.
            dry_run: Show what would be kept and lost, and change nothing.
        """
        router, root_key = self._router, rekey.read_root(Path(root))
        with router.db.writing():
            first_lost = self._first_lost(root_key.public, cut, received_after)
            keys = [
                self._revoke(root_key, each, first_lost, dry_run)
                for each in self._keys_to_revoke(root_key.public, key)
            ]
        return Revoked(node=names.node_text(root_key.public), keys=keys, dry_run=dry_run)

    def _first_lost(self, node: bytes, cut: str | None, received_after: datetime | None) -> int:
        """The journal position from which nothing is kept."""
        bounds = [self._router.journal.tip().pos + 1]
        if cut:
            entry = self._entry(cut)
            if entry.node != node:
                raise SaysoError(
                    "bad-id", f"{entry.id.hex()[:12]} is not from the node of that root"
                )
            bounds.append(entry.pos)
        if received_after:
            late = self._router.journal.first_received_after(node, times.instant(received_after))
            bounds += [each.pos for each in late]
        return min(bounds)

    def _keys_to_revoke(self, node: bytes, prefix: str | None) -> list[bytes]:
        router = self._router
        known = set(router.journal.keys_of(node)) - {router.keyring.signer().key.public}
        if prefix:
            chosen = [each for each in known if each.hex().startswith(prefix.lower())]
            if len(chosen) != 1:
                listed = ", ".join(sorted(each.hex()[:12] for each in known)) or "none"
                raise SaysoError(
                    "unknown-key", f"{prefix[:64]!r} does not pick one of its keys: {listed}"
                )
            return chosen
        chosen = sorted(each for each in known if not router.revocations.number(node, each))
        if not chosen:
            raise SaysoError(
                "nothing-to-revoke",
                f"this node knows no unrevoked key of {self._name(node)}, apart from any in use"
                " here: `sayso sync` first, give --key to correct a revocation,"
                " or use `sayso key rotate`",
            )
        return chosen

    def _revoke(self, root: KeyPair, key: bytes, first_lost: int, dry_run: bool) -> RevokedKey:
        router = self._router
        signed = router.journal.shared_under_key(root.public, key)
        before = [pos for pos in signed if pos < first_lost]
        after, kept = [*signed][len(before) :], {signed[pos] for pos in before}
        report = RevokedKey(
            key=key.hex(),
            kept=len(before),
            lost=len(after),
            last_kept=[self._log_entry(e) for e in router.journal.entries_at(before[-_SHOWN:])],
            cut=[self._log_entry(e) for e in router.journal.entries_at(after[:_SHOWN])],
        )
        if not dry_run:
            heads = rekey.heads_under(router, root.public, key, lambda each, *_: each.id in kept)
            number = router.revocations.highest_number(root.public, key) + 1
            rekey.revoke(router, root, key, number, heads)
        return report
