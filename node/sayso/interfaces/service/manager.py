"""What systemd and launchd are both asked to do."""

import os
import shlex
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from sayso_router.errors import SaysoError

# Enough for a hub with thousands of links, and no more than macOS allows a process.
OPEN_FILES = 10_240
# Longer than systemd waits for a service to stop before it kills it.
_PATIENCE_SECONDS = 120


class Manager(ABC):
    """The service of one home, under one kind of service manager."""

    name: str
    file: Path
    # A shell command that shows the server's log.
    logs: str

    @abstractmethod
    def definition(self, node: str, command: Sequence[str], variables: Mapping[str, str]) -> str:
        """The text of `file`."""

    @abstractmethod
    def require_reachable(self) -> None: ...

    @abstractmethod
    def is_running(self) -> bool: ...

    @abstractmethod
    def start(self) -> None:
        """Starts what `file` defines, now and from now on."""

    @abstractmethod
    def stop(self) -> None:
        """Undoes `start`, and returns once the server has ended."""

    @abstractmethod
    def remove(self, *, keep_log: bool = False) -> None:
        """Deletes a service that has been stopped."""

    @abstractmethod
    def advice(self) -> list[str]:
        """What the user has yet to know or do, to have it running after a reboot."""


def service_name(home: Path) -> str:
    """It follows the folder and not the node, so that it can be removed after the node has gone."""
    return f"sayso-{sha256(os.fsencode(home)).hexdigest()[:8]}"


def ask(*command: str) -> "subprocess.CompletedProcess[str]":
    """A program that is missing or hangs counts as one that failed."""
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_PATIENCE_SECONDS,
        )
    except FileNotFoundError:
        return subprocess.CompletedProcess(command, 1, "", f"there is no {command[0]}")
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", "it gave no answer")


def tell(*command: str) -> None:
    if (done := ask(*command)).returncode:
        raise SaysoError("service-failed", f"`{shlex.join(command)}` failed: {complaint(done)}")


def complaint(done: "subprocess.CompletedProcess[str]") -> str:
    return " ".join(done.stderr.split())[:300] or f"it exited with status {done.returncode}"


def unreachable(cause: str) -> SaysoError:
    remedy = "log in as this user and try again, or have something else keep `sayso serve` running"
    return SaysoError("no-service-manager", f"{cause}: {remedy}")
