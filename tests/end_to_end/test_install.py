"""Installed away from the checkout, the demo runs. These need a package index."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import LONG, USERS_PROXIES

pytestmark = pytest.mark.skipif(not LONG, reason="installs packages: run `make long`")

ROOT = Path(__file__).resolve().parents[2]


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


def built_wheel(folder):
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    [wheel] = folder.glob("*.whl")
    return wheel


def git_url(folder):
    call("git", "clone", ROOT, folder / "clone", cwd=folder)
    return f"git+{(folder / 'clone').as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_url], ids=lambda each: each.__name__)
def test_the_demo_runs(source, tmp_path):
    programs = tmp_path / "venv" / "bin"
    call(sys.executable, "-m", "venv", programs.parent, cwd=tmp_path)
    call(programs / "pip", "install", "--no-compile", source(tmp_path), cwd=tmp_path)
    where = call(programs / "python", "-c", "import sayso; print(sayso.__file__)", cwd=tmp_path)
    assert Path(where).is_relative_to(tmp_path)
    shown = json.loads(call(programs / "sayso", "demo", "--json", cwd=tmp_path))["shown"]
    assert any("forgery" in scene for scene in shown)
