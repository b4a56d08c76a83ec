"""A node's folder: creating it, opening it, backing it up and restoring it."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sayso_router import files, rekey
from sayso_router.errors import SaysoError, StoreError
from sayso_router.router import Environment, Router
from sayso_router.store import file_lock
from sayso_router.store.db import FILE_NAME, Database
from sayso_router.store.failures import damaged
from sayso_router.store.keyring import Keyring
from sayso_router.store.settings import Settings
from sayso_router.wire import keys, names
from sayso_router.wire.keys import KeyPair


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.store = path / FILE_NAME
        self.root_file = path / "root.key"
        self._lock_file = path / "serve.lock"

    def open(self, environment: Environment | None = None) -> Router:
        with files.explained("open", self.path):
            if not self.store.exists():
                raise SaysoError(
                    "no-node",
                    f"there is no node in {self.path}: create one with `sayso init --name NAME`,"
                    " or point --home at one",
                )
        return Router(Database(self.store), environment)

    def create(
        self, name: str, root: KeyPair | None = None, environment: Environment | None = None
    ) -> Router:
        """Makes a node. Given a root key, it has that root's id, and the key is not copied here."""
        names.require("name", name)
        now, random = environment = environment or Environment()
        generation = rekey.next_generation(0, now()) if root else 1

        def fill(draft: Path) -> None:
            draft.unlink()
            identity = root or KeyPair(random(32))
            with closing(Database.create(draft)) as db, db.writing():
                signer = keys.grant(identity, KeyPair(random(32)), generation)
                Keyring(db).install(signer, random(32), now())
                Settings(db).set("name", name)
                Router(db, environment).refresh_card()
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

    def backup(self, router: Router, target: Path) -> None:
        """Writes one file that holds the store and, if it is here, the root key."""
        self.refuse_own_file(target)
        with files.replacing(target) as draft:
            router.db.copy_to(draft)
            # A damaged copy must never replace the last good backup.
            if not _is_intact(draft):
                raise damaged(self.store)
            with closing(Database(draft)) as copy, copy.writing():
                if self.root_file.exists():
                    Settings(copy).set("backed_up_root", self.root(None).seed.hex())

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
                if root := (rekey.read_root(root_file) if root_file else kept):
                    rekey.renew(router, root)
                    router.refresh_card()
            self._set_aside(root if root_file else None)
            if kept:
                rekey.write_root(self.root_file, kept)

        self._install(fill, replace=replace)
        return self.open(environment)

    def refuse_own_file(self, target: Path) -> None:
        taken = (self.store, self.root_file, self._lock_file, *self._side_files())
        if target.resolve() in [each.resolve() for each in taken]:
            raise SaysoError("file", f"{target} is one of the node's own files: name another")

    def _side_files(self) -> list[Path]:
        return [Path(f"{self.store}{suffix}") for suffix in ("-wal", "-shm")]

    def replaced(self) -> "list[Home]":
        """The nodes that a restore has moved into subfolders."""
        return [
            Home(each.parent) for each in sorted(self.path.glob(f"replaced-*/{self.store.name}"))
        ]

    def _set_aside(self, given: KeyPair | None) -> None:
        """Moves an earlier node's files into a subfolder. Its root key stays if it is `given`.

        A write-ahead log that was left in place would be replayed into the new store.
        """
        present = [p for p in (self.store, *self._side_files(), self.root_file) if p.exists()]
        with suppress(SaysoError):
            if given and self.root(None).public == given.public:
                present.remove(self.root_file)
        if present:
            aside = self.path / f"replaced-{os.urandom(4).hex()}"
            aside.mkdir(mode=0o700)
            for each in present:
                each.rename(aside / each.name)

    def _install(self, fill: Callable[[Path], None], *, replace: bool = False) -> None:
        """The store appears whole or not at all, so a failed attempt can simply be repeated."""
        with files.explained("create", self.path):
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._refuse_existing(replace)
        with self.exclusive(), files.replacing(self.store) as draft:
            self._refuse_existing(replace)
            fill(draft)

    def _refuse_existing(self, replace: bool) -> None:
        if self.store.exists() and not replace:
            raise SaysoError(
                "node-exists",
                f"{self.path} already holds a node: choose another folder with --home",
            )

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keeps out a second server, and keeps a restore from replacing a store that is served."""
        with files.explained("open", self._lock_file):
            if not self._lock_file.exists():
                self._lock_file.touch(mode=0o600)
        with file_lock.holding(self._lock_file):
            yield

    def is_served(self) -> bool:
        return file_lock.is_held(self._lock_file)


def _is_intact(copy: Path) -> bool:
    """A damaged search index does not count, since it can be rebuilt from the rest."""
    try:
        with closing(Database(copy)) as db:
            return all(each.in_index for each in db.damage())
    except StoreError as error:
        if error.code != "corrupt":
            raise
        return False


def _open_backup(draft: Path, source: Path) -> Database:
    try:
        if _is_intact(draft):
            return Database(draft)
    except StoreError as error:
        raise StoreError(error.code, error.text.replace(str(draft), str(source))) from None
    raise StoreError("bad-backup", f"{source} is not a backup from `sayso backup`, or is damaged")
