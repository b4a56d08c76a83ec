import pytest

from tests.node.pulse.standins import context, event, hook

pytestmark = pytest.mark.slow


def test_a_relative_home_is_found_from_where_the_hook_is_run(make_node, tmp_path, monkeypatch):
    monkeypatch.setenv("SAYSO_HOOK_SECONDS", "60")
    make_node("ada").announce("the build is red")
    (elsewhere := tmp_path / "project").mkdir()
    reply = hook("ada", event("SessionStart", "s", elsewhere), cwd=tmp_path)
    assert "the build is red" in context(reply)
