"""Release 1.0.0, installed from its commit, beside today's nodes and hubs."""

import json
import shlex
from functools import partial

import pytest

from sayso_conformance.cases import select
from tests.conformance.running import not_passed, report
from tests.release.installing import ROOT, call, install, installs
from tests.release.sample import cut_to
from tests.support import run_json, until

pytestmark = [installs, pytest.mark.slow]

COMMIT = "38efd8b"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first-release")
    programs = install(f"git+{ROOT.as_uri()}@{COMMIT}", folder)
    assert call(programs / "sayso", "--version", cwd=folder).split() == ["sayso", "1.0.0"]
    return programs


@pytest.fixture
def adapter(programs):
    return ["--adapter", shlex.join([str(programs / "python"), "-m", "sayso.faces.adapter"])]


def test_it_still_conforms(adapter):
    cases = [it for it in select(["format", "link", "routing", "beliefs"]) if not it.repeats]
    chosen = [f"--case={it.name}" for it in cases]
    status, result = report("run", *adapter, *chosen, "--jobs", 4, "--timeout", 60)
    assert not_passed(result) == []
    assert (status, result["passed"]) == (0, len(cases))


def test_it_links_to_todays_node_directly_and_through_either_hub(adapter):
    status, result = report("interop", "--adapter", "reference", *adapter, "--timeout", 60)
    assert [it for it in result["cells"] if it["status"] != "passed"] == []
    assert (status, result["passed"]) == (0, 12)


def test_its_home_works_through_a_new_hub_and_then_opens_whole(programs, serve, tmp_path):
    def old(*arguments):
        command = programs / "sayso", "--home", tmp_path / "old", "--json", *arguments
        return json.loads(call(*command, cwd=tmp_path))

    hub, new, upgraded = (partial(run_json, tmp_path / it) for it in ("hub", "new", "old"))
    for node, name in [(hub, "hub"), (new, "new"), (old, "old")]:
        node("init", "--name", name)
    serve(tmp_path / "hub", "--router-only", "--listen", "127.0.0.1:0")

    def exchange(*nodes):
        for node in (*nodes, *nodes):
            node("sync")

    for node in (old, new):
        node("join", hub("invite")["ticket"])
    exchange(old, new)
    for node, other, value in [(old, "new", 1), (new, "old", 2)]:
        node("trust", other)
        node("claim", "db", "port", value)
        node("note", f"A note for {other}")
        node("send", other, f"Hello, {other}")
    old("erase", old("claim", "db", "password", "hunter2")["proposal"])
    old("key", "rotate")

    def has_crossed():
        exchange(old, new)
        return old("inbox")["messages"] and new("inbox")["messages"]

    until(has_crossed, "the mail")
    exchange(old, new)
    assert old("digest")["digest"] == new("digest")["digest"]
    assert (new("digest")["believed"], new("digest")["contested"]) == (2, 1)

    questions = [("digest",), ("log", "--all"), ("inbox", "--all"), ("outbox",), ("voices",)]
    for question, answer in [(it, old(*it)) for it in questions]:
        assert cut_to(upgraded(*question), answer) == answer
    assert upgraded("verify")["invalid"] == 0
    upgraded("claim", "db", "port", 2)
    exchange(upgraded, new)
    assert upgraded("digest") == new("digest")
    assert new("digest")["contested"] == 0
