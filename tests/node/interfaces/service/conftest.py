"""A real systemd for one test, with its own folders, units, mounts and control group."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.faults.sandboxes import lacking
from tests.support import until

# systemd adopts every process of its control group, so it gets an empty one, and sees no other.
ENTER = 'echo $$ > "$0/cgroup.procs" && exec unshare --mount --cgroup sh -ec "$1"'
BOOT = """
mount -t tmpfs tmpfs /run
mkdir -p /run/systemd/system
mount -t tmpfs tmpfs /sys/fs/cgroup
mount -t cgroup2 cgroup2 /sys/fs/cgroup
exec systemd --user --log-target=console
"""


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """No test can reach the real user's units or service manager."""
    (home := tmp_path / "user").mkdir()
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(home))
    with tempfile.TemporaryDirectory() as runtime:  # The path of a socket has to be short.
        monkeypatch.setenv("XDG_RUNTIME_DIR", runtime)
        yield home


class UserSystemd:
    def __init__(self, user, group):
        self._group = group
        self.units = user / ".config" / "systemd" / "user"
        (targets := user / "targets").mkdir()
        for name in ("default", "basic", "shutdown"):
            (targets / f"{name}.target").write_text("[Unit]\nDefaultDependencies=no\n")
        self._variables = {name: os.environ[name] for name in ("HOME", "PATH", "XDG_RUNTIME_DIR")}
        self._variables |= {
            "SYSTEMD_UNIT_PATH": f"{self.units}:{targets}",
            "SYSTEMD_GENERATOR_PATH": str(user / "none"),
            "SYSTEMD_ENVIRONMENT_GENERATOR_PATH": str(user / "none"),
        }

    def boot(self):
        self._group.mkdir()
        self._process = subprocess.Popen(
            ["sh", "-c", ENTER, self._group, BOOT], env=self._variables
        )
        until(lambda: self._process.poll() or self.ask("is-active", "default.target") == "active")
        assert self._process.poll() is None

    def cut_power(self):
        (self._group / "cgroup.kill").write_text("1")
        self._process.wait()
        until(lambda: "populated 0" in (self._group / "cgroup.events").read_text())
        for folder, _, _ in os.walk(self._group, topdown=False):
            Path(folder).rmdir()
        with suppress(FileNotFoundError):
            shutil.rmtree(Path(self._variables["XDG_RUNTIME_DIR"], "systemd"))

    def ask(self, *arguments):
        command = ["systemctl", "--user", *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    def pid(self, service):
        return int(self.ask("show", "--value", "--property=MainPID", service))


@pytest.fixture
def systemd(user):
    roots = (Path("/sys/fs/cgroup/unified"), Path("/sys/fs/cgroup"))
    root = next((each for each in roots if (each / "cgroup.controllers").exists()), None)
    if not (shutil.which("systemd") and root and os.access(root, os.W_OK)):
        lacking("it needs systemd, and root's right to make a control group")
    manager = UserSystemd(user, root / f"sayso-test-{os.urandom(4).hex()}")
    try:
        manager.boot()
        yield manager
    finally:
        manager.cut_power()
