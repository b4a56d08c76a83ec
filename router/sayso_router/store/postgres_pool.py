"""One process's connections to PostgreSQL, and what its errors mean. None shows the password."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8BinaryDumper

from sayso_router.errors import Refusal, StoreError
from sayso_router.store import failures
from sayso_router.store.postgres_text import AnyTextLoader

MOST_CONNECTIONS = 8
_SHARED_TIMEOUT_SECONDS = 1
_DEFAULTS = {
    "application_name": "sayso",
    # With several hosts in the URL, this finds the primary after a failover.
    "target_session_attrs": "read-write",
    # A database that has gone silent is given up after about ten seconds.
    "connect_timeout": "5",
    "keepalives_idle": "4",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
_SETUP = """
SET search_path = sayso; SET statement_timeout = 0;
-- Every query has its index, which a plan made while a table was small would pass over.
SET enable_seqscan = off; SET jit = off;
SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off';
SELECT pg_postmaster_start_time()::text
"""
_URL = re.compile(r"postgres(?:ql)?://(?:[^@/?]*@)?[^@]*")
_FORM = "write it like postgresql://USER:PASSWORD@HOST:5432/NAME, with %40 for @ and %2F for /"

Connection = psycopg.Connection[Any]


class Pool:
    """`session` goes up when a connection is lost, or a new one finds another server.

    The database may then have gone back to an earlier state, so every idle connection is closed.
    """

    def __init__(self, url: str) -> None:
        self._options: dict[str, Any] = _DEFAULTS | _read_url(url) | {"client_encoding": "UTF8"}
        host, port, name = (self._options.get(each, "") for each in ("host", "port", "dbname"))
        self.name = f"postgresql://{host}{port and f':{port}'}/{name}"
        self.has_password = not self._options.keys().isdisjoint(("password", "sslpassword"))
        self.session = 0
        self._server_started: str | None = None
        self._idle: list[Connection] = []
        self._room = threading.Semaphore(MOST_CONNECTIONS)
        self._lock = threading.Lock()
        self._is_closed = False
        self._timed_out_at = float("-inf")

    @contextmanager
    def borrowed(self) -> Iterator[Connection]:
        with self._room:
            with self._lock:
                session, idle = self.session, self._idle.pop() if self._idle else None
            connection, session = (idle, session) if idle else self.connect()
            try:
                with self.translated(connection, session):
                    yield connection
            finally:
                self._put_back(connection, session)

    def connect(self) -> tuple[Connection, int]:
        """Also returns the session that it belongs to."""
        if self._is_closed:
            raise StoreError("closed", "this node has been closed: open it again")
        with self.translated(None, self.session):
            connection = self._dial()
        connection.prepared_max = 256
        # psycopg would pick a type by the number's size, and sums of small ones would overflow.
        connection.adapters.register_dumper(int, Int8BinaryDumper)
        connection.adapters.register_loader("varchar", AnyTextLoader)
        with self.translated(connection, self.session):
            started = last_value(connection, _SETUP)
        with self._lock:
            if self._server_started not in (None, started):
                self._next_session()
            self._server_started = started
            return connection, self.session

    def _dial(self) -> Connection:
        """Those who queued behind a time-out share it, or each link would wait for its own."""
        if time.monotonic() < self._timed_out_at + _SHARED_TIMEOUT_SECONDS:
            raise errors.ConnectionTimeout("connection timeout expired")
        try:
            return psycopg.connect(
                autocommit=True, cursor_factory=psycopg.RawCursor, **self._options
            )
        except errors.ConnectionTimeout:
            self._timed_out_at = time.monotonic()
            raise

    def end_session(self, session: int) -> None:
        with self._lock:
            if session == self.session:
                self._next_session()

    def close(self) -> None:
        self._is_closed = True
        self.end_session(self.session)

    def _next_session(self) -> None:
        self.session, self._server_started = self.session + 1, None
        while self._idle:
            self._idle.pop().close()

    def _put_back(self, connection: Connection, session: int) -> None:
        """One that is still in a transaction is closed, which rolls that back."""
        is_free = connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
        with self._lock:
            if is_free and session == self.session:
                self._idle.append(connection)
                return
        connection.close()

    @contextmanager
    def translated(self, connection: Connection | None, session: int) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            if not connection:
                text = f"the host in {self.name} is not a valid name: {_FORM}"
                raise StoreError("bad-database", text) from None
            if not isinstance(error, UnicodeEncodeError):
                raise
            # Half a surrogate pair, given as a parameter.
            raise Refusal("bad-value", "the text is not valid Unicode") from None
        except (errors.LockNotAvailable, errors.QueryCanceled):
            raise failures.error_for(failures.BUSY, self.name) from None
        except errors.DiskFull:
            raise failures.error_for(failures.FULL, self.name) from None
        except psycopg.Error as error:
            cause = _cause(error)
            if not connection or connection.closed or error.sqlstate == "25006":  # It is a standby.
                self.end_session(session)
                text = f"cannot reach {self.name} ({cause}): check the database and its URL"
                raise StoreError("database-down", text) from None
            if isinstance(error, errors.SyntaxError | psycopg.DataError | psycopg.IntegrityError):
                raise
            text = (
                f"{self.name} refused a query ({cause}): check that this user owns the hub's tables"
            )
            raise StoreError("database", text) from None


def last_value(connection: Connection, script: str) -> Any:
    """Runs several statements in one exchange. The last has to give one value, or no row."""
    row = connection.execute(script.encode(), prepare=False).set_result(-1).fetchone()
    return row and row[0]


def _read_url(url: str) -> dict[str, Any]:
    """libpq would take what follows a bare `@` or `/` in a password for the host, and show it."""
    try:
        options = conninfo_to_dict(url) if _URL.fullmatch(url) else None
    except (psycopg.Error, ValueError):  # Its text quotes the URL.
        options = None
    if options is None or _may_show_password(options):
        raise StoreError("bad-database", f"the database's URL cannot be read: {_FORM}")
    return options


def _may_show_password(options: dict[str, Any]) -> bool:
    """After a slip in the URL, it can be in a part that messages name."""
    named = " ".join(str(value) for key, value in options.items() if "password" not in key)
    return "password=" in named.lower() or not re.fullmatch(r"[0-9,]*", options.get("port", ""))


def _cause(error: psycopg.Error) -> str:
    """Its first line, without the address that libpq puts in front."""
    line = error.diag.message_primary or str(error).partition("\n")[0]
    return line.rpartition("failed: ")[2].removeprefix("FATAL:").strip().rstrip(".")
