"""The home of a hub in PostgreSQL. The folder has at most its root key and its tokens."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from sayso_router import files, rekey
from sayso_router.audit import is_sound
from sayso_router.errors import SaysoError, StoreError
from sayso_router.home import Home, start_node
from sayso_router.progress import Progress
from sayso_router.router import Environment, Router
from sayso_router.store.db import BUSY_SECONDS
from sayso_router.store.failures import damaged
from sayso_router.store.sqlite import SqliteDatabase
from sayso_router.wire import names
from sayso_router.wire.keys import KeyPair

if TYPE_CHECKING:
    from sayso_router.store.postgres import PostgresDatabase


def database_at(url: str, busy_seconds: float = BUSY_SECONDS) -> "PostgresDatabase":
    try:
        from sayso_router.store.postgres import PostgresDatabase
    except ImportError as error:
        remedy = 'install Sayso with its extra, as in `pip install ".[postgres]"`'
        raise SaysoError("no-postgres", f"PostgreSQL needs psycopg ({error}): {remedy}") from None
    return PostgresDatabase(url, busy_seconds=busy_seconds)


class SharedHome(Home):
    def __init__(self, path: Path, db: "PostgresDatabase") -> None:
        super().__init__(path)
        self._db = db

    def open(self, environment: Environment | None = None) -> Router:
        try:
            self._refuse_file()
            if (noted := self._noted_database()) is not None and not self._db.has_hub():
                cause = f"there is no hub in {self._db.name}"
                raise StoreError("no-node", f"{cause}: that of {self.path} was put in {noted}")
            self._db.require_hub()
            return Router(self._db, environment)
        except BaseException:
            self._db.close()
            raise

    def _refuse_file(self) -> None:
        """The hub would take that node's root key and tokens for its own."""
        with files.explained("open", self.path):
            if not self.store.exists():
                return
        self._refuse_shared()
        remedy = "choose another folder with --home, or move that hub with `sayso move`"
        raise SaysoError("node-exists", f"{self.path} holds a node in a file: {remedy}")

    def create(
        self, name: str, root: KeyPair | None = None, environment: Environment | None = None
    ) -> Router:
        names.require("name", name)
        environment = environment or Environment()
        self._refuse_file()
        if self.note_file.exists():
            remedy = "choose another folder with --home"
            raise SaysoError("node-exists", f"{self.path} already belongs to a hub: {remedy}")
        identity = root or KeyPair(environment.random(32))
        with files.explained("create", self.path):
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with self._db.creating():
                start_node(self._db, name, identity, environment, is_new=not root, is_hub=True)
                self._set_aside(root)
                if root is None:  # Before the commit, as a hub must never be without it.
                    rekey.write_root(self.root_file, identity)
        except BaseException:
            self._db.close()
            raise
        self._leave_note()
        return self.open(environment)

    def move_in(self, progress: Progress) -> Path | None:
        """Takes over the hub in this folder's file. Returns the subfolder that now has it."""
        if not self.store.exists():
            if (database := self._noted_database()) is not None:
                raise SaysoError("in-database", f"the hub of {self.path} is already in {database}")
            self._require_node()
        with closing(self._db), Home(self.path).exclusive():
            with closing(SqliteDatabase(self.store)) as file:
                file.is_mover, source = True, Router(file)
                self._check_source(source)
                if not self._holds(source):
                    self._copy(file, progress)
            return self._set_aside(self._root_of(source))

    def _check_source(self, source: Router) -> None:
        if not source.settings.get("hub"):
            cause = f"the node in {self.path} is not a hub, and only a hub can be in PostgreSQL"
            remedy = "to drop its beliefs, serve it once with --router-only"
            raise SaysoError("not-a-hub", f"{cause}: {remedy}")
        if not is_sound(self.store):
            raise damaged(self.store)

    def _copy(self, file: SqliteDatabase, progress: Progress) -> None:
        from sayso_router.store.moving import copy_tables

        # The file's lock keeps out any write that the copy would lack, and then the note does.
        with file.writing(), self._db.creating():
            copy_tables(file, self._db, progress)
            self._leave_note()

    def _holds(self, source: Router) -> bool:
        """Whether an earlier move of this very store was killed after its commit."""
        if not self._db.has_hub():
            return False
        self._db.require_hub()
        target = Router(self._db)
        # Without the note, the file may have been used since it was copied.
        is_same = self.note_file.exists() and target.node == source.node
        if not (is_same and target.journal.has(source.journal.tip())):
            raise StoreError("node-exists", f"{self._db.name} already holds a hub: choose another")
        self._leave_note()
        return True

    def _leave_note(self) -> None:
        with files.replacing(self.note_file) as draft:
            draft.write_text(f"{self._db.name}\n", encoding="utf-8")

    def raise_format(self, router: Router) -> None:
        """A store in PostgreSQL is created in the latest format."""

    def exclusive(self) -> AbstractContextManager[None]:
        """Any number of replicas may serve it, even from one folder."""
        return nullcontext()

    def is_served(self) -> bool:
        return Router(self._db).replicas.count() > 0

    def mend(
        self, environment: Environment, before_new_keys: Callable[[], None], progress: Progress
    ) -> NoReturn:
        raise SaysoError(
            "hub", "a hub in PostgreSQL has nothing to rebuild: `sayso verify` checks it"
        )

    def backup(self, router: Router, target: Path) -> NoReturn:
        raise no_backups("back it up with `pg_dump`")


def no_backups(remedy: str) -> SaysoError:
    return SaysoError(
        "in-database", f"a hub in PostgreSQL has that database's own backups: {remedy}"
    )
