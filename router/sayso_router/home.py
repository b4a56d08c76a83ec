"""A node's folder: creating it, opening it, mending it, backing it up and restoring it."""

import json
import os
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sayso_router import files, rekey
from sayso_router.errors import SaysoError, StoreError
from sayso_router.platforms.disk import create_private
from sayso_router.progress import Progress, quiet
from sayso_router.router import Environment, Router
from sayso_router.store import file_lock, whole_file
from sayso_router.store.db import Database
from sayso_router.store.failures import FOREIGN, RESTORE, damaged, error_for
from sayso_router.store.keyring import Keyring
from sayso_router.store.layout import (
    drop_unfinished_backup,
    require_usable_sqlite,
    unfinished_backup,
)
from sayso_router.store.settings import Settings
from sayso_router.store.sqlite import FILE_NAME, NOTE_NAME, SqliteDatabase, file_of
from sayso_router.wire import keys, names
from sayso_router.wire.keys import KeyPair

if TYPE_CHECKING:  # Hooks open a home, and should not pay for loading what mends one.
    from sayso_router.salvage import Loss

# Under this name no program takes it for a node, and so none signs with its keys again.
_DAMAGED_FILE = "damaged.db"
_ACCOUNT_FILE = "lost.json"


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.store = path / FILE_NAME
        self.root_file = path / "root.key"
        self.note_file = path / NOTE_NAME
        self._lock_file = path / "serve.lock"

    def open(self, environment: Environment | None = None) -> Router:
        self._require_node()
        return Router(SqliteDatabase(self.store), environment)

    def _require_node(self) -> None:
        with files.explained("open", self.path):
            self._refuse_shared()
            if self.store.exists():
                return
            if (self.path / _DAMAGED_FILE).exists():
                raise StoreError(
                    "corrupt", f"{self.path} holds only a store that was damaged: open its parent"
                )
        raise SaysoError(
            "no-node",
            f"there is no node in {self.path}: create one with `sayso init --name NAME`,"
            " or point --home at one",
        )

    def _noted_database(self) -> str | None:
        """The PostgreSQL database that this folder's hub was created in or moved to."""
        return self.note_file.read_text("utf-8").strip() if self.note_file.is_file() else None

    def _refuse_shared(self) -> None:
        if (database := self._noted_database()) is not None:
            if self.store.exists():
                raise self._unfinished_move(database)
            cause = f"the hub of {self.path} is in {database}"
            raise SaysoError("in-database", f"{cause}: give --database URL, or set SAYSO_DATABASE")

    def _unfinished_move(self, database: str) -> SaysoError:
        """Until it is finished neither copy may be used, as the other would lack what it gained."""
        cause = f"moving the hub of {self.path} to {database} was cut short"
        remedy = f"run `sayso move` again, or delete {self.note_file} to stay with the file"
        return SaysoError("unfinished-move", f"{cause}: {remedy}")

    def create(
        self, name: str, root: KeyPair | None = None, environment: Environment | None = None
    ) -> Router:
        """Makes a node. Given a root key, it has that root's id, and the key is not copied here."""
        names.require("name", name)
        environment = environment or Environment()

        def fill(draft: Path) -> None:
            draft.unlink()
            identity = root or KeyPair(environment.random(32))
            with closing(SqliteDatabase.create(draft)) as db, db.writing():
                start_node(db, name, identity, environment, is_new=not root)
            self._set_aside(root)
            if root is None:
                rekey.write_root(self.root_file, identity)

        self._install(fill)
        return self.open(environment)

    def root(self, given: Path | None) -> KeyPair:
        if given is None and not self.root_file.exists():
            raise SaysoError(
                "no-root", "the root key is not on this machine: name its file with --root FILE"
            )
        return rekey.read_root(given or self.root_file)

    def mend(
        self, environment: Environment, before_new_keys: Callable[[], None], progress: Progress
    ) -> "tuple[Path, Loss] | None":
        """If the store is damaged, returns where that file is now kept, and what is gone."""
        from dataclasses import asdict

        from sayso_router.audit import is_sound
        from sayso_router.salvage import salvage
        from sayso_router.store.overwriting import overwrite

        def root() -> KeyPair:
            before_new_keys()
            if not self.root_file.exists():
                cause = f"the signing key in {self.store} is lost"
                remedy = f"put the root key back as {self.root_file} and try again, or {RESTORE}"
                raise SaysoError("no-root", f"{cause}: {remedy}")
            return self.root(None)

        def fill() -> "Loss":
            if not (loss := salvage(kept, draft, environment, root, progress)):
                raise error_for(FOREIGN, self.store)
            with files.replacing(aside / _ACCOUNT_FILE) as account:
                account.write_text(json.dumps(asdict(loss), default=bytes.hex, indent=1))
            files.flush(self.path)
            return loss

        self._require_node()
        if is_sound(self.store):
            return None
        with files.explained("mend", self.store):
            aside = self._make_aside()
            kept, draft = aside / _DAMAGED_FILE, aside / "draft.db"
            try:
                create_private(kept)
                SqliteDatabase.create(draft).close()
                return kept, overwrite(self.store, kept, draft, fill)
            except BaseException as error:
                # After a late Ctrl-C the store may be the new one, and then the old has to stay.
                if isinstance(error, SaysoError) or not (aside / _ACCOUNT_FILE).exists():
                    shutil.rmtree(aside)
                raise
            finally:
                draft.unlink(missing_ok=True)

    def backup(self, router: Router, target: Path) -> None:
        """Writes one file that holds the store and, if it is here, the root key."""
        from sayso_router.audit import is_sound

        self.refuse_own_file(target)
        with files.replacing(target) as draft:
            whole_file.copy(file_of(router.db), draft)
            if not is_sound(draft):
                self._mend_copy(draft, Environment(router.now, router.random))
            with closing(SqliteDatabase(draft)) as copy, copy.writing():
                if self.root_file.exists():
                    Settings(copy).set("backed_up_root", self.root(None).seed.hex())

    def _mend_copy(self, copy: Path, environment: Environment) -> None:
        """Raises if anything is gone, as such a copy must never replace the last good backup."""
        from sayso_router.salvage import Loss, salvage

        def refuse_new_keys() -> KeyPair:
            raise damaged(self.store)

        with files.replacing(copy) as draft:
            draft.unlink()
            SqliteDatabase.create(draft).close()
            if salvage(copy, draft, environment, refuse_new_keys, quiet) != Loss([], {}, []):
                raise damaged(self.store)

    def restore(
        self,
        source: Path,
        root_file: Path | None,
        *,
        replace: bool,
        environment: Environment | None = None,
    ) -> Router:
        """The node may have written more since the backup, so it gets new streams and keys."""

        def fill(draft: Path) -> None:
            with files.explained("read", source):
                shutil.copyfile(source, draft)
            with closing(_open_backup(draft, source)) as db, db.writing():
                router = Router(db, environment)
                seed = router.settings.get("backed_up_root")
                kept = KeyPair(bytes.fromhex(seed)) if seed else None
                router.settings.set("backed_up_root", None)
                router.keyring.close_streams()
                router.links.note_all_down()
                router.settings.set("signed_elsewhere", None)
                if db.has_groups:
                    router.groups.note_restored()
                root = rekey.read_root(root_file) if root_file else kept or self._root_of(router)
                if root:
                    rekey.renew(router, root)
                    router.refresh_card()
                if db.has_groups:
                    router.groups.settle()
            self._set_aside(None if root is kept else root)
            if kept:
                rekey.write_root(self.root_file, kept)

        self._install(fill, replace=replace)
        return self.open(environment)

    def _root_of(self, router: Router) -> KeyPair | None:
        """The root key in this folder, if it is that node's. A migration's backup has none."""
        with suppress(SaysoError):
            if (root := self.root(None)).public == router.node:
                return root
        return None

    def raise_format(self, router: Router) -> Path | None:
        """Raises the store to format 2, and returns the backup that it makes first.

        That format keeps out older programs, which would write a group's areas in the clear and
        cannot read a hub's packed envelopes. A store with only cards and no links needs no backup.
        """
        db, backup = router.db, None
        if db.has_groups:
            return None
        try:
            # Under the lock the backup lacks nothing, and of two processes only one makes it.
            with db.writing():
                if db.has_groups:
                    return None
                drop_unfinished_backup(self.store)
                kinds = router.journal.kinds_after(0, addressed=True)
                if kinds != ["card"] or router.links.peers():
                    backup = self._new_aside() / FILE_NAME
                    self._copy_store(backup.parent)
                file_of(db).raise_format()
        except BaseException:
            if backup and not db.has_groups:  # Ctrl-C may come after the commit.
                shutil.rmtree(backup.parent, ignore_errors=True)
            raise
        return backup

    def _copy_store(self, aside: Path) -> None:
        """Under the write lock. The folder gets its name only once the copy in it is whole."""
        draft = unfinished_backup(self.store)
        with files.explained("back up", self.store):
            try:
                draft.mkdir(mode=0o700)
                # SQLite cannot copy from the connection that holds the lock.
                with (
                    files.replacing(draft / FILE_NAME) as copy,
                    closing(SqliteDatabase(self.store)) as db,
                ):
                    whole_file.copy(db, copy)
                draft.rename(aside)
                files.flush(self.path)
            finally:
                drop_unfinished_backup(self.store)

    def refuse_own_file(self, target: Path) -> None:
        taken = (self.store, self.root_file, self._lock_file, *self._side_files())
        if target.resolve() in [each.resolve() for each in taken]:
            raise SaysoError("file", f"{target} is one of the node's own files: name another")

    def _side_files(self) -> list[Path]:
        return [Path(f"{self.store}{suffix}") for suffix in ("-wal", "-shm")]

    def replaced(self) -> "list[Home]":
        """The subfolders that hold a store which a restore, a mend or a migration has replaced."""
        return [
            Home(each) for each in sorted({e.parent for e in self.path.glob("replaced-*/*.db")})
        ]

    def _new_aside(self) -> Path:
        return self.path / f"replaced-{os.urandom(4).hex()}"

    def _make_aside(self) -> Path:
        aside = self._new_aside()
        aside.mkdir(mode=0o700)
        return aside

    def _set_aside(self, given: KeyPair | None) -> Path | None:
        """Moves an earlier node's files into a subfolder. Its root key stays if it is `given`.

        A write-ahead log that was left in place would be replayed into the new store.
        """
        present = [p for p in (self.store, *self._side_files(), self.root_file) if p.exists()]
        with suppress(SaysoError):
            if given and self.root(None).public == given.public:
                present.remove(self.root_file)
        if not present:
            return None
        aside = self._make_aside()
        for each in present:
            each.rename(aside / each.name)
        return aside

    def _install(self, fill: Callable[[Path], None], *, replace: bool = False) -> None:
        """The store appears whole or not at all, so a failed attempt can simply be repeated."""
        require_usable_sqlite()
        with files.explained("create", self.path):
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._refuse_existing(replace)
        with self.exclusive(), files.replacing(self.store) as draft:
            self._refuse_existing(replace)
            fill(draft)
            self.note_file.unlink(missing_ok=True)

    def _refuse_existing(self, replace: bool) -> None:
        if not (self.store.exists() or replace):
            self._refuse_shared()
        if self.store.exists() and not replace:
            raise SaysoError(
                "node-exists",
                f"{self.path} already holds a node: choose another folder with --home",
            )

    def exclusive(self) -> AbstractContextManager[None]:
        """Keeps out a second server, and keeps a restore from replacing a store that is served."""
        with files.explained("open", self._lock_file):
            if not self._lock_file.exists():
                self._lock_file.touch(mode=0o600)
        return file_lock.holding(self._lock_file)

    def is_served(self) -> bool:
        return file_lock.is_held(self._lock_file)


def start_node(
    db: Database,
    name: str,
    root: KeyPair,
    environment: Environment,
    *,
    is_new: bool,
    is_hub: bool = False,
) -> None:
    """Fills an empty store. A root that is not new may have granted any number of keys before."""
    now, random = environment
    generation = 1 if is_new else rekey.next_generation(0, now())
    Keyring(db).install(keys.grant(root, KeyPair(random(32)), generation), random(32), now())
    Settings(db).set("name", name)
    Settings(db).set("hub", is_hub or None)
    Router(db, environment).refresh_card()


def _is_intact(copy: Path) -> bool:
    """A damaged search index does not count, since it can be rebuilt from the rest."""
    try:
        with closing(SqliteDatabase(copy)) as db:
            return all(each.in_index for each in whole_file.damage(db))
    except StoreError as error:
        if error.code != "corrupt":
            raise
        return False


def _open_backup(draft: Path, source: Path) -> SqliteDatabase:
    try:
        if _is_intact(draft):
            return SqliteDatabase(draft)
    except StoreError as error:
        raise StoreError(error.code, error.text.replace(str(draft), str(source))) from None
    raise StoreError("bad-backup", f"{source} is not a backup from `sayso backup`, or is damaged")
