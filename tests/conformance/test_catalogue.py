import json
import re
from dataclasses import replace

import pytest

from sayso.interfaces.adapter.driver import PROFILES as REFERENCE_PROFILES
from sayso_conformance import cli, commands
from sayso_conformance.cases import CASES, select
from sayso_conformance.cases.kills import MOMENTARY
from sayso_conformance.coverage import Coverage
from sayso_conformance.spec import PROFILES, requirements
from tests.conformance.running import HERE, report, suite
from tests.spec.chapters import table


def test_every_visible_must_has_a_case():
    status, result = report("coverage")
    musts = [it for it in requirements().values() if it.level == "MUST"]
    assert (status, result["uncovered"], result["unknown"]) == (0, [], [])
    assert result["covered"] == result["musts"] == len(musts) - len(result["unobservable"])
    assert all(result["unobservable"].values())


def test_coverage_fails_when_a_must_is_added(monkeypatch, capsys):
    added = replace(requirements()["EM-1"], id="EM-999")
    monkeypatch.setattr(commands, "requirements", lambda: requirements() | {added.id: added})
    assert cli.main(["coverage", "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert (result["uncovered"], result["covered"]) == (["EM-999"], result["musts"] - 1)


def test_coverage_fails_when_a_case_names_no_requirement_of_the_spec():
    stray = replace(CASES[0], requirements=("EM-999",))
    assert not Coverage.of(requirements().values(), [*CASES, stray]).complete


def test_cases_are_many_and_distinct():
    assert len(CASES) >= 150
    assert len({it.name for it in CASES}) == len({it.summary for it in CASES}) == len(CASES)
    assert {it.profile for it in CASES} == set(REFERENCE_PROFILES) <= set(PROFILES)
    assert all(it.requirements and it.summary.endswith(".") for it in CASES)


def test_the_refusals_that_cases_expect_are_those_of_the_spec():
    table = (HERE.parents[1] / "spec" / "codes.md").read_text()
    codes = set(re.findall(r"^\| `([a-z-]+)` \|", table, re.MULTILINE))
    expected = {code for case in CASES for code in case.refusals}
    assert expected <= codes
    # No node is ever obliged to give these.
    assert codes - expected == {"over-quota", "flooding", "timeout", "unavailable"}


def test_every_requirement_about_state_is_tested_with_kills():
    assert requirements().keys() >= MOMENTARY
    killed = [it for it in CASES if it.repeats or it.name.startswith("restarts.")]
    untested = {it for case in CASES for it in case.requirements} - MOMENTARY
    untested -= {it for case in killed for it in case.requirements}
    assert untested == set()


# Each limit that a node could pass in what it writes itself, with cases that tempt it to.
TEMPTED = {
    "Envelope and body together": "*limits.*keep*-to-the-limit*",
    "Depth of a body's content": "limits.own-claims-keep-to-the-limits",
    "Ids in withdraws": "limits.own-claims-keep-to-the-limits",
    "Targets of an erasure; heads in one part": "limits.*-many*",
    "Neighbours in a card": "limits.card-with-many-neighbours",
    "Members; open invitations; removals of a group": "groups.limits.many-open-invitations",
    "WebSocket message": "websocket.*-sends-short-messages",
    "Frame": "limits.*.bulky",
    "Frame during the handshake": "limits.texts-of-errors-stay-short",
    "Entries of a list in a frame": "limits.*.many",
    "Patterns in subscribe": "groups.limits.full-list-of-patterns",
    "Cursor": "limits.longest-lists-of-patterns",
    "Offers unanswered; send and carry frames unacknowledged": "limits.*window*",
    "Outright wants unanswered; sync frames unanswered": "limits.many-missing-bodies",
    "Links that a parcel crosses": "routes.hop-limit",
    "Clock skew": "time.*expir*",
}
# Nothing that a peer or the adapter can do makes these any larger.
FIXED = {
    *("Depth of a payload", "Depth of a frame", "Evidence of a proposal", "Packet header"),
    *("Ids in challenges; citations in cites", "Ticket", "Request for a WebSocket"),
}


def test_every_limit_of_the_spec_has_a_case_that_goes_past_it():
    assert {row[0] for row in table("codes", "Limits")} == TEMPTED.keys() | FIXED
    assert all(select(globs=[it]) for it in TEMPTED.values())


def test_conditions_of_one_kind_add_up_and_of_different_kinds_narrow():
    choice = ["--requirement", "EM-7", "--requirement", "EM-8", "--profile", "link"]
    _, result = report("list", *choice, "--case", "admission.*")
    names = [it["name"] for it in result["cases"]]
    assert names == ["admission.by-link.em-7", "admission.by-link.em-8"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["run"], "--adapter --ticket is required"),
        (["run", "--adapter", ""], "command is empty"),
        (["run", "--adapter", "'open"], "cannot be split"),
        (["run", "--ticket", "sayso1oops"], "not a ticket"),
        (["run", "--adapter", "reference", "--jobs", "0"], "not a positive number"),
        (["run", "--adapter", "reference", "--case", "nope*"], "No case matches"),
        (["run", "--adapter", "reference", "--requirement", "EM-999"], "no requirement"),
        (["run", "--adapter", "reference", "--html", HERE], "cannot be written"),
        (["run", "--adapter", "reference", "--expected-failures", HERE], "cannot be read"),
    ],
)
def test_wrong_usage_is_explained(arguments, complaint):
    done = suite(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr
