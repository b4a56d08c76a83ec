"""Installed from a wheel or a git URL, Sayso runs its README and its demo."""

import json
import sys

import pytest

from tests.docs.pages import text_of
from tests.docs.running import run_steps, steps_of
from tests.release.installing import ROOT, call, install, installs

pytestmark = [installs, pytest.mark.slow]


def from_a_wheel(folder):
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    [wheel] = folder.glob("*.whl")
    return f"sayso[embeddings] @ {wheel.as_uri()}"


def from_a_git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [from_a_wheel, from_a_git_url], ids=lambda each: each.__name__)
def test_the_readme_and_the_demo_run(source, tmp_path):
    programs = install(source(tmp_path), tmp_path)
    run_steps(steps_of(text_of(ROOT / "README.md")), tmp_path, programs)
    shown = json.loads(call(programs / "sayso", "demo", "--json", cwd=tmp_path))["shown"]
    assert any("forgery" in scene for scene in shown)
