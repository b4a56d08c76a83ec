import os
import sys
import textwrap

import pytest

from tests.node.reasoners.mock_api import MockApi


@pytest.fixture(autouse=True)
def no_outside_keys(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)


@pytest.fixture
def api():
    with MockApi() as server:
        yield server


@pytest.fixture
def question():
    """As much of one as a reasoner's transport looks at."""
    return {"format": 1, "proposal": {"id": "ab" * 32, "subject": "db", "value": "größe"}}


@pytest.fixture
def script(tmp_path):
    """Saves Python source, and gives the command that runs it."""

    def save(source, name="judge.py"):
        path = tmp_path / name
        path.write_text("import json, os, sys, time\n" + textwrap.dedent(source))
        return [sys.executable, "-S", str(path)]

    return save
