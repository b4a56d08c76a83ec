"""Installs Sayso away from the checkout, as a user would. That needs a package index."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import LONG, USERS_PROXIES

ROOT = Path(__file__).resolve().parents[2]

installs = pytest.mark.skipif(not LONG, reason="installs packages: run `make long`")


def call(*command, cwd):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | USERS_PROXIES,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(requirement, folder):
    """Returns the folder of the programs, in a new environment."""
    programs = folder / "venv" / "bin"
    call(sys.executable, "-m", "venv", programs.parent, cwd=folder)
    call(programs / "pip", "install", "--no-compile", requirement, cwd=folder)
    where = call(programs / "python", "-c", "import sayso; print(sayso.__file__)", cwd=folder)
    assert Path(where).is_relative_to(folder)
    return programs
