"""The two real nodes: against the suite, against the model, and against each other."""

import json
import shlex
import subprocess
from itertools import product

import pytest

from sayso_conformance.cases import CASES, select
from sayso_conformance.spec import PROFILES
from tests.conformance.running import fake, not_passed, report, suite, typescript
from tests.support import LONG, free_port

# These share the machine with other tests.
PATIENCE = ["--timeout", 60]
# The cases are dealt into shares, so that the workers of pytest can divide them.
SHARES = 4 if LONG else 2
# Only the long run has the cases that mostly wait.
JOBS = 4 if LONG else 2
CORE_PROFILES = ["format", "link", "routing", "beliefs"]


def typescript_profiles():
    """The core, and `groups` and `websocket` if its adapter lists them."""
    command, request = shlex.split(typescript()), b'{"op": "describe"}\n'
    reply = subprocess.run(command, input=request, capture_output=True, check=True).stdout
    return CORE_PROFILES + [
        it for it in ("groups", "websocket") if it in json.loads(reply)["profiles"]
    ]


def sample(cases, every):
    """A short run takes one case in so many, and none of those that take long by design."""
    return cases if LONG else [it for it in cases if not (it.long or it.slow)][::every]


WRITTEN = [it for it in CASES if not it.repeats]
REPEATS = [it for it in CASES if it.repeats]


def passes(adapter, profiles, cases, *options):
    chosen = [*options, *(f"--case={it.name}" for it in cases)]
    status, result = report("run", "--adapter", adapter, *chosen, "--jobs", JOBS, *PATIENCE)
    lacked = [it for it in cases if it.profile not in profiles]
    assert not_passed(result) == [
        [it.name, "skipped", f"The node lacks `{it.profile}`.", None, None] for it in lacked
    ]
    assert (status, result["passed"]) == (0, len(cases) - len(lacked))


@pytest.mark.parametrize("share", range(SHARES))
def test_the_reference_passes_the_cases(share):
    passes("reference", PROFILES, (sample(WRITTEN, 3) + sample(REPEATS, 40))[share::SHARES])


def test_the_reference_passes_over_websocket(monkeypatch):
    # The suite's links are on loopback, so the user's proxy must play no part.
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{free_port()}")
    passes("reference", PROFILES, sample([it for it in WRITTEN if not it.long], 36), "--websocket")


@pytest.mark.parametrize("share", range(SHARES if LONG else 1))
def test_the_typescript_node_passes_the_cases_of_its_profiles(share):
    # Each start of Node costs a fifth of a second, so a short run takes fewer.
    cases = sample(WRITTEN, 10) + sample(REPEATS, 60)
    passes(typescript(), typescript_profiles(), cases[share::SHARES])


def test_a_slow_node_is_not_taken_for_one_that_a_neighbour_holds_up():
    # These connections close at once, and so before a slow node has served anyone.
    names = ("neighbours.peer-that-breaks-the-transport", "neighbours.peer-that-wants-and-vanishes")
    passes(fake("dawdles"), PROFILES, select(globs=names))


def test_the_two_nodes_interoperate_in_every_cell():
    status, result = report(
        "interop", "--adapter", "reference", "--adapter", typescript(), "--jobs", 1, *PATIENCE
    )
    assert [it for it in result["cells"] if it["status"] != "passed"] == []
    # Four ordered pairs: directly, and through each of two hubs.
    assert (status, result["passed"]) == (0, 12)
    # Each node that has the profile is keeper, member and hub, with each such node in each role.
    able = [0, 1] if "groups" in typescript_profiles() else [0]
    grouped = [(it["first"], it["second"], it["hub"]) for it in result["cells"] if it["groups"]]
    assert sorted(grouped) == list(product(able, repeat=3))


def test_the_two_nodes_agree_on_random_histories():
    adapters = ["--adapter", "reference", "--adapter", typescript()]
    count = 500 if LONG else 8
    options = ["--histories", count, "--jobs", 3 if LONG else 1, *PATIENCE]
    status, result = report("differential", *adapters, *options)
    assert result["mismatches"] == []
    assert (status, result["passed"]) == (0, count)
    assert result["beliefs"] > count


def test_a_mismatch_shows_the_beliefs_and_can_be_replayed():
    adapters = ["--adapter", "reference", "--adapter", fake("weightless")]
    status, result = report("differential", *adapters, "--histories", 2, "--jobs", 1, *PATIENCE)
    mismatch = result["mismatches"][0]
    assert status == 1
    assert mismatch["digests"][0] == mismatch["digest"] != mismatch["digests"][1]
    assert any("(2): lacks the belief" in line for line in mismatch["differences"])
    replayed = suite(*shlex.split(mismatch["replay"])[1:])
    assert replayed.returncode == 1
    assert all(line in replayed.stdout for line in mismatch["differences"])


def test_interop_shows_a_node_that_loses_mail():
    done = suite("interop", "--adapter", fake("loses_mail"), "--jobs", 1, *PATIENCE)
    assert done.returncode == 1
    assert "by way of" in done.stdout and "Copies in the inbox" in done.stdout


def test_interop_shows_a_keeper_that_drops_what_a_leaver_said():
    done = suite("interop", "--adapter", fake("drops_leavers"), "--jobs", 1, *PATIENCE)
    assert done.returncode == 1
    assert "by way of" in done.stdout and "What the keeper believes after" in done.stdout
