"""The hook, in the clones of a project that a group shares."""

from datetime import timedelta

import pytest

from tests import support
from tests.node.features.groups.conftest import sync
from tests.node.features.pulse.standins import context, edit, event, hook, shell

pytestmark = pytest.mark.slow


def writes(node, folder, path):
    given = event("PreToolUse", f"at-{folder.name}", folder, **edit(path))
    return context(hook(node.home, given))


def held(node):
    return sorted((each.path, each.area) for each in node.who().holds)


def test_members_meet_though_a_session_began_before_the_sharing(team, repo, clone, working):
    ann, cy = team.ann, team.admit("cy")
    support.context_of(ann).projects.ask("test", wanted=True)
    writes(ann, repo, "src/a.py")
    working(ann, repo).project_share("acme")
    folder = clone()
    writes(ann, repo, "src/a.py")
    assert held(ann) == [("src/a.py", "acme.shop")]
    sync(ann, cy)
    assert "held by claude-code@ann" in writes(cy, folder, "src/a.py")

    working(ann, repo).announce("Staging is down", ttl=timedelta(hours=1))
    sync(ann, cy)
    after = event("PostToolUse", "at-checkout", folder, **shell("true"))
    assert "Staging is down" in context(hook(cy.home, after))
    assert hook(cy.home, after) == {}


def test_a_session_goes_on_from_before_joining_until_after_removal(team, repo, clone, working):
    working(team.ann, repo).project_share("acme")
    folder, cy = clone(), team.make_node("cy")
    writes(cy, folder, "src/a.py")
    assert held(cy)[0][1].startswith("local.")

    team.ask(cy)
    working(cy, folder).probe_add("dump", "file", file="nightly.dump")
    started = hook(cy.home, event("SessionStart", "at-checkout", folder))
    assert "admit you" in context(started) and "admit you" in started["systemMessage"]
    assert cy.probe_list().probes[0].found == "absent"

    sync(team.ann, cy)
    writes(cy, folder, "src/b.py")
    sync(cy, team.ann)
    assert held(team.ann) == [("src/a.py", "acme.shop"), ("src/b.py", "acme.shop")]

    team.ann.group_remove("acme", "cy")
    sync(cy)
    given = event("PreToolUse", "at-checkout", folder, **edit("README.md"))
    assert hook(cy.home, given) == {}
    assert "README.md" not in dict(held(cy))
    asked = event("UserPromptSubmit", "at-checkout", folder, prompt="carry on")
    assert "This node was removed from acme" in context(hook(cy.home, asked))
