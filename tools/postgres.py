"""A real PostgreSQL server on loopback, for the tests and the benchmarks."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psycopg
from psycopg import sql

# As in service, a hub's user owns its database, and is not a superuser.
USER = "hub"
_ADMIN = "postgres"
_PATIENCE_SECONDS = 90


def programs() -> Path | None:
    """The folder with the server's programs, which Debian keeps off the PATH."""
    if debian := list(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return max(debian, key=lambda each: float(each.parent.parent.name)).parent
    found = shutil.which("initdb")
    return Path(found).resolve().parent if found else None


class Server:
    """It keeps its port when it is started again."""

    def __init__(self, folder: Path, *, fsync: bool) -> None:
        if not (found := programs()):
            raise RuntimeError("PostgreSQL is not installed: `apt-get install postgresql`")
        self._programs, self._folder, self._fsync = found, folder, fsync
        self._data, self.log_file = folder / "data", folder / "log"
        self._process: subprocess.Popen[bytes] | None = None
        self.password = secrets.token_hex(12)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port: int = probe.getsockname()[1]
        self._spawning: dict[str, Any] = {"cwd": folder}
        folder.mkdir(parents=True, exist_ok=True)
        if os.geteuid() == 0:  # The server refuses to run as root.
            self._spawning |= {"user": _ADMIN, "group": _ADMIN, "extra_groups": []}
            _hand_over(folder)

    @property
    def pid(self) -> int:
        """That of the first process, whose children are all the others."""
        assert self._process, "the server is not running"
        return self._process.pid

    def url(self, name: str, user: str = USER, password: str | None = None) -> str:
        secret = quote(password or self.password, safe="")
        return f"postgresql://{user}:{secret}@127.0.0.1:{self.port}/{name}"

    def new_database(self, options: str = "") -> str:
        """Returns its URL. `options` are those of CREATE DATABASE."""
        name = f"hub_{secrets.token_hex(6)}"
        self.administer(f"CREATE DATABASE {name} OWNER {USER} {options}")
        return self.url(name)

    def administer(self, statement: str | sql.Composed, name: str = _ADMIN) -> list[Any]:
        """Runs a statement as the superuser, and returns any rows."""
        with psycopg.connect(self.url(name, _ADMIN), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def add_user(self, name: str, password: str) -> None:
        statement = sql.SQL("CREATE ROLE {} LOGIN CREATEDB PASSWORD {}")
        self.administer(statement.format(sql.Identifier(name), password))

    def create(self) -> None:
        options = ["--username", _ADMIN, "--auth", "scram-sha-256", "--encoding", "UTF8"]
        # Texts then sort as in most databases in service, which is not byte by byte.
        options += ["--locale", "C", "--locale-provider", "icu", "--icu-locale", "en-US"]
        if not self._fsync:
            options += ["--no-sync", "--wal-segsize", "1"]
        password_file = self._folder / "password"
        password_file.write_text(self.password)
        password_file.chmod(0o644)
        self._run("initdb", *options, "--pwfile", password_file, self._data)
        password_file.unlink()
        self.start()
        self.add_user(USER, self.password)

    def start(self) -> None:
        """Returns once it takes connections."""
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories="]
        settings += ["max_connections=200", f"fsync={self._fsync}"]
        command = [self._programs / "postgres", "-D", self._data, *(f"--{s}" for s in settings)]
        with self.log_file.open("ab") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._spawning)
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while self._process.poll() is None and time.monotonic() < give_up:
            try:
                self.administer("SELECT")
            except psycopg.OperationalError:
                time.sleep(0.02)
            else:
                return
        raise RuntimeError(f"PostgreSQL did not start:\n{self.log_file.read_text()[-2000:]}")

    def stop(self) -> None:
        """Ends every connection, and shuts down cleanly."""
        self._end(signal.SIGINT)

    def kill(self) -> None:
        """Every process ends at once and saves nothing, so the next start recovers from a crash."""
        self._end(signal.SIGQUIT)

    def _end(self, number: int) -> None:
        if self._process:
            self._process.send_signal(number)
            self._process.wait(_PATIENCE_SECONDS)
            self._process = None

    def copy(self) -> Path:
        """Backs up all its databases while it runs, for `roll_back`."""
        target = self._folder / f"copy-{secrets.token_hex(4)}"
        options = ["--checkpoint", "fast", "--no-sync", "--no-manifest", "--pgdata", target]
        self._run("pg_basebackup", "--dbname", self.url(_ADMIN, _ADMIN), *options)
        return target

    def roll_back(self, copy: Path) -> None:
        """Starts again from the copy, as after a failover to a standby that had fallen behind."""
        self.kill()
        shutil.rmtree(self._data)
        copy.rename(self._data)
        self.start()

    def _run(self, program: str, *arguments: object) -> None:
        command = [self._programs / program, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, **self._spawning)
        if done.returncode:
            raise RuntimeError(f"{program} failed:\n{done.stderr}")


def _hand_over(folder: Path) -> None:
    """Gives the folder to the server's user, who also has to pass the temporary one above it."""
    shutil.chown(folder, _ADMIN, _ADMIN)
    if not (mode := folder.parent.stat().st_mode) & 0o001:
        folder.parent.chmod(mode | 0o001)


@contextmanager
def running(folder: Path, *, fsync: bool = True) -> Iterator[Server]:
    """A new server, with its files in an empty temporary folder."""
    server = Server(Path(folder).resolve(), fsync=fsync)
    try:
        server.create()
        yield server
    finally:
        server.kill()
