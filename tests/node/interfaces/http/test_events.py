from contextlib import ExitStack, closing
from datetime import timedelta

from tests.node.interfaces.http.client import next_named
from tests.support import until


def values(event):
    return event.data["subject"], [each["value"] for each in event.data["beliefs"]]


def test_changes_arrive_and_resume_after_the_last_id(node, agent):
    node.claim("before", "p", 0)
    with agent.events() as events:
        assert next(events).name == "ready"
        claimed = node.claim("a\u2028b", "p", "x\n\nevent: reset\n")
        first = next_named(events, "belief")
        assert values(first) == ("a\u2028b", ["x\n\nevent: reset\n"])
    node.claim("missed", "p", 2)
    node.retract(claimed.proposal)
    with agent.events(since=first.id) as events:
        assert next(events).id == first.id
        assert [values(next(events)) for _ in range(2)] == [("missed", [2]), ("a\u2028b", [])]
    node.rebuild()
    with agent.events(since=first.id) as events:
        assert [next(events).name for _ in range(2)] == ["ready", "reset"]
    assert agent.get("/v1/events", {"Last-Event-ID": "7"}).failure == (400, "bad-cursor")


def test_filters(node, agent):
    with agent.events("?area=ops.*&subject=db") as events:
        for subject, area in (("db", "general"), ("web", "ops.a"), ("db", "ops.a")):
            node.claim(subject, "p", area, area=area)
        assert values(next_named(events, "belief")) == ("db", ["ops.a"])


def test_an_agent_learns_nothing_of_anothers_mail(node, agent, operator):
    with agent.events() as heard, operator.events() as overseen:
        node.send("kim@self", "for kim alone")
        assert "mail" in next_named(overseen, "journal").data["kinds"]
        node.observe("db", "port", 1)
        assert [next(heard).name, next(heard).data] == ["ready", {"kinds": ["observation"]}]


def test_a_stream_ends_with_its_token(node, agent, clock):
    brief = agent.holding(node.token_create("brief", ttl=timedelta(seconds=5)).token)
    with agent.events() as revoked, brief.events() as expired:
        node.token_revoke(agent.token)
        clock.advance(5)
        node.claim("db", "port", 1)
        assert [each.name for each in (*revoked, *expired)] == ["ready", "ready"]


def test_a_token_has_only_so_many_streams(agent, operator, monkeypatch):
    monkeypatch.setattr("sayso.interfaces.http.events._MAX_STREAMS", 2)
    with ExitStack() as stack:
        for each in (agent, agent, operator):
            stack.enter_context(each.events())
        assert agent.get("/v1/events").failure == (429, "too-many-streams")
    until(lambda: "\nsayso_http_event_streams 0.0\n" in agent.get("/metrics").text)
    with agent.events() as events:
        assert next(events).name == "ready"


def test_streams_opened_at_once_keep_to_the_limit_too(agent, monkeypatch):
    monkeypatch.setattr("sayso.interfaces.http.events._MAX_STREAMS", 2)
    with ExitStack() as stack:
        asked = [stack.enter_context(closing(agent.open("GET", "/v1/events"))) for _ in range(12)]
        statuses = [each.getresponse().status for each in asked]
    assert sorted(statuses) == [200] * 2 + [429] * 10


def test_an_erasure_is_told_even_if_it_changes_no_belief(node, agent):
    seen = node.observe("db", "password", "hunter2").observation
    with agent.events() as events:
        assert next(events).name == "ready"
        node.erase(seen, local=True)
        assert next_named(events, "erasure").data == {}
