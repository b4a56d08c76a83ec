"""What a session of a real agent is told without asking."""

from tests.agents.conftest import usually_only


@usually_only("claude-code")
def test_an_announcement_is_in_the_first_request(user, agent):
    user.sayso("init", "--name", "laptop")
    agent.set_up()
    user.sayso("announce", "The staging database is down until noon")
    user.environment["SAYSO_HOOK_SECONDS"] = "4"  # The machine may be busy with other tests.
    first = agent.run("Say hello").requests[0]
    assert "The staging database is down until noon" in first.text
