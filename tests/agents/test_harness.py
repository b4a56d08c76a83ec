"""The steps really act, so that a test in which some damage does not happen can fail."""

import pytest

from tests.agents.steps import compaction, edit, meanwhile, read, shell, subagent, write


def test_each_step_acts_and_there_is_only_loopback(user, agent):
    readme, seen = user.project / "README.md", []
    steps = [
        edit("README.md", "project", "edited"),
        meanwhile(lambda: seen.append(readme.read_text())),
        shell("git reset --hard"),
        subagent("Write a file", write("new.txt", "from the subagent\n")),
        shell("cp /proc/net/dev interfaces; expr 123000 + 321 > product"),
        read("product"),
    ]
    run = agent.run("Do some work", steps)
    assert (seen, readme.read_text()) == (["edited\n"], "project\n")
    assert (user.project / "new.txt").read_text() == "from the subagent\n"
    assert len(run.requests_of("Write a file")) == 2
    assert "123321" in run.requests[-1].text and "123321" not in run.requests[-2].text
    rows = (user.project / "interfaces").read_text().splitlines()[2:]
    # Some kernels put idle tunnel devices in every namespace.
    assert {row.split(":")[0].strip() for row in rows} <= {"lo", "sit0", "tunl0", "ip6tnl0"}


@pytest.mark.parametrize("agent", ["claude-code", "codex"], indirect=True)
def test_compaction_drops_early_results(agent):
    steps = [shell("expr 123000 + 321"), shell("true"), compaction()]
    *_, before, after = agent.run("Do some work", steps).requests
    assert "123321" in before.text and "123321" not in after.text


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_the_home_is_read_only_in_the_sandbox(user, agent):
    run = agent.run("Do some work", [shell("touch ~/mark")])
    assert "Read-only file system" in run.requests[-1].text
    assert not (user.home / "mark").exists()
