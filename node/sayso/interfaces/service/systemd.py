"""A systemd user unit. systemd.service(5) and systemd.syntax(7) give the rules of its file."""

import getpass
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from sayso.interfaces.service import manager
from sayso.interfaces.service.manager import Manager, ask, tell

_SYSTEMCTL = ("systemctl", "--user")
_ESCAPED = r"""[\x00-\x1f\x7f"'\\]"""
_LINGERING_USERS = Path("/var/lib/systemd/linger")


class Systemd(Manager):
    def __init__(self, home: Path) -> None:
        self.name = f"{manager.service_name(home)}.service"
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute()
        self.file = config / "systemd" / "user" / self.name
        self.logs = f"journalctl --user-unit {self.name}"

    def definition(self, node: str, command: Sequence[str], variables: Mapping[str, str]) -> str:
        if re.search(rf"{_ESCAPED}|\$", command[0]):
            # systemd takes such characters in an argument, but not in the program's own path.
            command = ["/bin/sh", "-c", 'exec "$0" "$@"', *command]
        lines = [
            "# Written by `sayso service install`, which will write it again.",
            "[Unit]",
            f"Description=Sayso node {node}",
            "StartLimitIntervalSec=0",  # Never give up: a disk or an address may come back.
            "",
            "[Service]",
            "Type=exec",
            f"ExecStart={' '.join(_quoted(each.replace('$', '$$')) for each in command)}",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()),
            "Restart=on-failure",
            "RestartSec=5",
            "UMask=0077",
            f"LimitNOFILE={manager.OPEN_FILES}",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "".join(f"{each}\n" for each in lines)

    def require_reachable(self) -> None:
        if (done := ask(*_SYSTEMCTL, "show", "--property=Version")).returncode:
            raise manager.unreachable(
                "no systemd runs for this user, as is usual in a container or under `su`"
                f" ({manager.complaint(done)})"
            )

    def is_running(self) -> bool:
        return not ask(*_SYSTEMCTL, "is-active", self.name).returncode

    def start(self) -> None:
        # By its path, since systemd may have another XDG_CONFIG_HOME than this shell.
        tell(*_SYSTEMCTL, "enable", str(self.file))
        tell(*_SYSTEMCTL, "daemon-reload")
        tell(*_SYSTEMCTL, "start", self.name)

    def stop(self) -> None:
        # These fail for a unit that systemd never loaded, which is as good as stopped.
        ask(*_SYSTEMCTL, "stop", self.name)
        ask(*_SYSTEMCTL, "disable", self.name)
        if self.is_running():
            tell(*_SYSTEMCTL, "stop", self.name)

    def remove(self, *, keep_log: bool = False) -> None:
        self.file.unlink(missing_ok=True)
        tell(*_SYSTEMCTL, "daemon-reload")
        ask(*_SYSTEMCTL, "reset-failed", self.name)

    def advice(self) -> list[str]:
        if (_LINGERING_USERS / getpass.getuser()).exists():
            return []
        return ["It runs while you are logged in. To run it from boot: `loginctl enable-linger`."]


def _quoted(word: str) -> str:
    word = word.replace("%", "%%")
    if re.fullmatch(r"[\w/.:=-]+", word, re.ASCII):
        return word
    return '"' + re.sub(_ESCAPED, lambda found: f"\\x{ord(found[0]):02x}", word) + '"'
