"""A launchd agent. launchd.plist(5) gives the keys of its file, and launchctl(1) the commands."""

import plistlib
import re
import shlex
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from sayso.interfaces.service import manager
from sayso.interfaces.service.manager import Manager, ask, tell
from sayso_router import platforms
from sayso_router.errors import SaysoError

_STOP_SECONDS = 30


class Launchd(Manager):
    def __init__(self, home: Path) -> None:
        self.name = manager.service_name(home)
        library = Path.home() / "Library"
        self.file = library / "LaunchAgents" / f"{self.name}.plist"
        self._log = library / "Logs" / f"{self.name}.log"
        self.logs = shlex.join(["tail", str(self._log)])
        self._domain = f"gui/{platforms.user_id()}"
        self._target = f"{self._domain}/{self.name}"

    def definition(self, node: str, command: Sequence[str], variables: Mapping[str, str]) -> str:
        for each in (*command, *variables.values(), str(self._log)):
            # XML cannot hold these, and plistlib would turn a carriage return into a line feed.
            if re.search(r"[\x00-\x08\x0b-\x1f]", each):
                cause = f"launchd cannot be given {each!r}, which holds a control character"
                raise SaysoError("bad-value", f"{cause}: rename it")
        agent = {
            "Label": self.name,
            "ProgramArguments": list(command),
            "EnvironmentVariables": dict(variables),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "Umask": 0o077,
            "SoftResourceLimits": {"NumberOfFiles": manager.OPEN_FILES},
            "StandardOutPath": str(self._log),
            "StandardErrorPath": str(self._log),
        }
        return plistlib.dumps(agent).decode()

    def require_reachable(self) -> None:
        if (done := ask("launchctl", "print", self._domain)).returncode:
            cause = f"this user is not logged in at the desktop ({manager.complaint(done)})"
            raise manager.unreachable(cause)

    def is_running(self) -> bool:
        """Each line of the list has a pid or a dash, the last exit status, and the label."""
        rows = (line.split() for line in ask("launchctl", "list").stdout.splitlines())
        return any(row[2:] == [self.name] and row[0].isdigit() for row in rows)

    def start(self) -> None:
        self._log.parent.mkdir(parents=True, exist_ok=True)
        tell("launchctl", "enable", self._target)
        tell("launchctl", "bootstrap", self._domain, str(self.file))

    def stop(self) -> None:
        done = ask("launchctl", "bootout", self._target)
        # It can return before the agent has gone, and until then `bootstrap` would fail.
        give_up = time.monotonic() + _STOP_SECONDS
        while not ask("launchctl", "print", self._target).returncode:
            if time.monotonic() > give_up:
                cause = f"launchd has not stopped {self.name}"
                raise SaysoError("service-failed", f"{cause}: {manager.complaint(done)}")
            time.sleep(0.1)

    def remove(self, *, keep_log: bool = False) -> None:
        self.file.unlink(missing_ok=True)
        if not keep_log:
            self._log.unlink(missing_ok=True)

    def advice(self) -> list[str]:
        return ["It runs while you are logged in at the desktop, and starts again when you log in."]
