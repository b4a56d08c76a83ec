"""What the hook tells a model in mid-turn really reaches it."""

import pytest

from tests.agents.conftest import usually_only
from tests.agents.steps import compaction, edit, meanwhile, read, shell, subagent


@usually_only("codex")
def test_in_mid_turn(user, agent):
    agent.set_up("--guard")

    def others_speak():
        user.sayso("note", "The readme is generated", "--cite", "README.md")
        user.sayso("announce", "The build is red")
        user.sayso("send", f"{agent.name}@self", "Please rebase")

    user.sayso("note", "The kiln needs a day to cool")
    steps = [
        meanwhile(others_speak),
        shell("false"),
        read("README.md"),
        subagent("Look around", shell("true")),
        meanwhile(lambda: user.sayso("--session", "other", "hold", "README.md")),
        edit("README.md", "project", "edited"),
    ]
    run = agent.run("Do some work", steps)
    first, after_shell, after_read, *_, last = (each.text for each in run.requests)
    for news in ("The build is red", "Please rebase"):
        assert news not in first and news in after_shell and last.count(news) == 1
    assert "is generated" not in after_shell and "is generated" in after_read
    assert "a day to cool" in run.requests_of("Look around")[-1].text
    assert "Sayso stopped this once" in last
    assert (user.project / "README.md").read_text() == "project\n"


@pytest.mark.parametrize("agent", ["claude-code", "codex"], indirect=True)
def test_after_compaction(user, agent):
    agent.set_up()
    user.sayso("note", "The readme is generated", "--cite", "README.md")
    later = meanwhile(lambda: user.sayso("note", "The kiln needs a day to cool"))
    *_, before, after = agent.run("Do some work", [later, shell("true"), compaction()]).requests
    assert "a day to cool" not in before.text
    assert "a day to cool" in after.text and "is generated" in after.text
