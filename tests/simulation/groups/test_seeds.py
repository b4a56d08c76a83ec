import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.simulation.groups.checkers import check
from tests.simulation.groups.scenario import simulate
from tests.support import LONG

BATCHES = [range(n, n + 100) for n in range(1, 1001, 100)] if LONG else [range(1, 11)]
EVENTS = (
    *("hosts the group", "is linked by hand", "replaces", "retracts", "erases", "leaves"),
    *("removes", "removes, dropping claims", "is readmitted", "revokes a stolen key"),
    *("member rotates", "keeper rotates", "keeper is restored", "keeper is rolled back"),
    *("keeper is rebuilt", "hub withholds an item", "hub strips an item", "thief claims"),
)


@pytest.mark.parametrize("seeds", BATCHES, ids=lambda each: f"from {each.start}")
def test_a_group_heals_and_keeps_its_secrets_whatever_befell_it(seeds):
    tally = Counter()
    for seed in seeds:
        record = simulate(seed)
        assert not check(record), f"replay it with: python -m tests.simulation {seed} --groups"
        tally += record.tally
    assert [each for each in EVENTS if not tally[each]] == []


def test_a_seed_replays_byte_for_byte_in_another_process():
    record = simulate(4)
    assert record.tally["starts to lie"], "the liar is where chance is most likely to get in"
    replay = subprocess.run(
        [sys.executable, "-m", "tests.simulation", "4", "--groups"],
        cwd=Path(__file__).parents[3],
        env={**os.environ, "PYTHONHASHSEED": "12345"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert replay.stdout.splitlines()[:-1] == [*record.story, f"fingerprint {record.fingerprint}"]
