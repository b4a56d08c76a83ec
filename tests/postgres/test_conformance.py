"""The conformance suite, against a hub in PostgreSQL."""

import shlex
import sys
from pathlib import Path

from sayso_conformance.cases import CASES
from tests.conformance.running import not_passed, report
from tests.support import LONG

# The other cases ask for beliefs, sessions or plans, or have the node keep or follow a group.
HUB_CASES = [
    each.name
    for each in CASES
    if each.profile in ("format", "link", "routing") or each.name.startswith("groups.hub.")
    if not (each.long or each.repeats)
]
# A start is slow here, so only some cases are repeated with kills.
HUB_CASES += [each.name for each in CASES if each.repeats in HUB_CASES][::4]
_SLOW = {each.name for each in CASES if each.slow or each.repeats or "limits." in each.name}
# This one has a NUL in its mail.
_SHARE = {"mail.node-opens-mail", *[each for each in HUB_CASES if each not in _SLOW][::36]}


def test_a_hub_passes_its_cases(url, monkeypatch):
    monkeypatch.setenv("SAYSO_TEST_DATABASE", url)
    monkeypatch.chdir(Path(__file__).parents[2])
    adapter = shlex.join([sys.executable, "-m", "tests.postgres.adapter"])
    cases = HUB_CASES if LONG else _SHARE
    options = ["--jobs", 4 if LONG else 1, "--timeout", 60, *(f"--case={each}" for each in cases)]
    status, result = report("run", "--adapter", adapter, *options)
    assert not_passed(result) == []
    assert (status, result["passed"]) == (0, len(cases))
