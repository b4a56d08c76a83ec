"""A user of Sayso with an empty home folder, and nothing of the real user's environment."""

import os
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path

from tests.agents.namespace import UNSHARE
from tests.support import PATIENCE

PROGRAMS = Path(__file__).with_name("node_modules") / ".bin"


class User:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.home.mkdir()
        (folder / "tmp").mkdir()
        (self.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
        path = [Path(sys.executable).parent, PROGRAMS, Path(shutil.which("node")).parent]
        # A test may add to this, for Sayso and the agents alike.
        self.environment = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([*map(str, path), os.defpath]),
            "LANG": "C.UTF-8",
            # Codex treats a home inside the temporary folder differently from a real one.
            "TMPDIR": str(folder / "tmp"),
            "HF_HUB_OFFLINE": "1",  # Or `setup` would keep trying to fetch the model.
            "SAYSO_TOP_PID": os.environ["SAYSO_TOP_PID"],
        }
        # Agents run commands in a login shell, whose system profile resets the PATH.
        (self.home / ".profile").write_text(f"PATH='{self.environment['PATH']}'\n")

    @cached_property
    def project(self):
        """The repository in which everything runs unless another is named."""
        return self.repository("project")

    def repository(self, name):
        """Makes a git repository with one commit, of a README.md that holds its name."""
        folder = self.folder / name
        folder.mkdir()
        (folder / "README.md").write_text(f"{name}\n")
        for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", name]):
            self.run("git", *arguments, folder=folder)
        return folder

    def install_model(self, model_files):
        """Puts the embedding model where Sayso looks by default, as no download can work here."""
        shutil.copytree(model_files, self.home / ".cache" / "sayso" / "models" / model_files.name)

    def sayso(self, *arguments, **options):
        return self.run("sayso", *arguments, **options)

    def run(self, *command, folder=None, status=0):
        """Runs a program with no network, checks its exit status, and returns its output."""
        done = subprocess.run(
            [*UNSHARE, *map(str, command)],
            cwd=folder or self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout
