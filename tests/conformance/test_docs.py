"""The two guides to writing a node name only cases and vectors that exist."""

import re
import shlex

from sayso_conformance.cases import select
from sayso_conformance.spec import PROFILES, vectors
from tests.conformance.running import HERE, report

GUIDE = HERE.parents[1] / "docs" / "writing-a-node.md"
SMALLEST = HERE.parents[1] / "spec" / "smallest-node.md"


def test_the_steps_of_the_guide_lead_through_the_other_profiles():
    checks = re.findall(r"^\|.*\|.*\| (`.*`) \|$", GUIDE.read_text(), re.MULTILINE)
    named = re.findall(r"`'?([^`']+)'?`", " ".join(checks))
    assert all(vectors(it.removesuffix(".json")) for it in named if it.endswith(".json"))
    reached = select(globs=[it for it in named if not it.endswith(".json")])
    assert {it.profile for it in reached} >= set(PROFILES) - {"format", "link"}


def test_the_steps_of_the_smallest_node_lead_through_format_and_link():
    checks = re.findall(r"^    check (.*)", SMALLEST.read_text(), re.MULTILINE)
    runs = [report("list", *shlex.split(it))[1]["cases"] for it in checks]
    assert len(runs) > 3 and all(runs)
    assert [it["name"] for it in runs[-1]] == [it.name for it in select(["format", "link"])]
