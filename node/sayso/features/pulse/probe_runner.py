"""Runs probes' checks, and says whether a believed value agrees with what one found."""

import errno
import json
import os
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import psutil

from sayso.features.pulse.results import ProbeKind
from sayso_router.errors import SaysoError
from sayso_router.platforms import programs

MAX_OUTPUT = 4096

_UP = {"up", "running", "true", "yes", "ok", "healthy", "alive", "active", "online", "listening"}
_UP |= {"open", "reachable", "available", "present", "exists"}
_DOWN = {"down", "stopped", "false", "no", "dead", "unhealthy", "inactive", "offline", "closed"}
_DOWN |= {"not running", "unreachable", "unavailable", "absent", "missing"}
_NOT_THERE = (errno.ECONNREFUSED, errno.ECONNRESET, errno.EHOSTUNREACH)


class ProbeCheck(NamedTuple):
    kind: ProbeKind
    target: Sequence[str]
    folder: str  # Where a command runs.


class ProbeFinding(NamedTuple):
    value: str | None  # None if there is an error.
    error: str | None = None


class _ProbeFailed(Exception):
    """The probe could not tell. Its text never has the command's arguments or output."""


def run_all(checks: Sequence[ProbeCheck], seconds: float) -> list[ProbeFinding]:
    """Runs them in parallel. A command that is still running when the time is up is killed."""
    deadline = time.monotonic() + seconds
    late = ProbeFinding(None, f"it gave no answer within {seconds:.2g} s")
    findings = [late] * len(checks)
    children: list[subprocess.Popen[bytes]] = []

    def find(check: ProbeCheck) -> str:
        if check.kind == "command":
            return _command(check, children, deadline)
        target = check.target[0]
        if check.kind == "file":
            return "present" if Path(target).exists() else "absent"
        if check.kind == "process":
            return _process(target)
        return _port(target, seconds) if check.kind == "port" else _http(target, seconds)

    def run(at: int, check: ProbeCheck) -> None:
        try:
            findings[at] = ProbeFinding(find(check))
        except TimeoutError:
            pass
        except (_ProbeFailed, OSError, ValueError) as error:
            findings[at] = ProbeFinding(None, getattr(error, "strerror", None) or str(error))

    threads = [threading.Thread(target=run, args=each, daemon=True) for each in enumerate(checks)]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        return list(findings)
    finally:
        for child in children:
            _kill(child)


def agrees(kind: ProbeKind, found: str, believed: Any) -> bool:
    if kind != "command":
        word = believed if isinstance(believed, str) else json.dumps(believed)
        return word.strip().lower() in (_UP if found in _UP else _DOWN)
    if isinstance(believed, str):
        return believed.strip() == found
    try:
        parsed = json.loads(found)
    except (ValueError, RecursionError):
        return False
    return bool(parsed == believed and isinstance(parsed, bool) == isinstance(believed, bool))


def read_endpoint(endpoint: str) -> tuple[str, int]:
    host, _, port = endpoint.rpartition(":")
    if not (port.isdecimal() and len(port) <= 5 and 0 < int(port) < 65_536):
        raise SaysoError("bad-probe", f"{endpoint[:80]!r} is not a port: give PORT or HOST:PORT")
    return host.strip("[]") or "localhost", int(port)


def require_url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    raise SaysoError("bad-probe", "that is not a URL: write it like http://localhost:8080/health")


def _command(check: ProbeCheck, children: list["subprocess.Popen[bytes]"], deadline: float) -> str:
    with (
        tempfile.TemporaryFile() as stderr,
        programs.start(
            check.target,
            cwd=check.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
        ) as child,
    ):
        children.append(child)
        if time.monotonic() >= deadline:  # The others may have been killed already.
            _kill(child)
            raise TimeoutError
        assert child.stdout
        output: bytes = child.stdout.read(MAX_OUTPUT + 1)
        if len(output) > MAX_OUTPUT:
            _kill(child)
            raise _ProbeFailed(f"it printed more than {MAX_OUTPUT:,} bytes")
        status = child.wait()
        value = output.decode("utf-8-sig", errors="replace").strip()
        # `systemctl is-active` and `grep -c` answer and then exit with a failure.
        if status and (status < 0 or not value or os.fstat(stderr.fileno()).st_size):
            raise _ProbeFailed(f"it exited with status {status}")
    return value


def _kill(child: "subprocess.Popen[bytes]") -> None:
    if child.returncode is None:
        programs.kill_group(child)


def _process(name: str) -> str:
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            words = process.cmdline()[:2]
            if words and not Path(words[0]).name.startswith(("python", "node", "ruby", "perl")):
                words = words[:1]  # Only an interpreter's script names a process.
            names = (process.name(), *words, *(Path(each).name for each in words))
            named = name in names or name + programs.SUFFIX in names
            if named and process.status() != psutil.STATUS_ZOMBIE:
                return "up"
    return "down"


def _port(endpoint: str, seconds: float) -> str:
    try:
        socket.create_connection(read_endpoint(endpoint), seconds, all_errors=True).close()
    except ExceptionGroup as group:  # One for each of the host's addresses.
        if not any(getattr(each, "errno", None) in _NOT_THERE for each in group.exceptions):
            raise group.exceptions[0] from None
        return "down"
    return "up"


def _http(url: str, seconds: float) -> str:
    """It asks only the host that the operator named: no proxy, and no redirect."""
    import http.client

    parts = urlsplit(url)
    secure = parts.scheme == "https"
    connect = http.client.HTTPSConnection if secure else http.client.HTTPConnection
    try:
        with closing(connect(parts.netloc.rpartition("@")[2], timeout=seconds)) as connection:
            connection.request("GET", (parts.path or "/") + f"?{parts.query}" * bool(parts.query))
            return "up" if connection.getresponse().status < 400 else "down"
    except ConnectionError:
        return "down"
    except http.client.HTTPException:
        raise _ProbeFailed("the exchange was not valid HTTP") from None
