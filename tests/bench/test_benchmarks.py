"""Each benchmark still runs its load to the end. What they measure is not tested."""

import os
import sys

import pytest

from bench import groups, links, long_work, mcp, ours, rivals, scale, year
from bench.load import make_load
from tests.support import LONG, command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they read /proc")


def test_speed(tmp_path):
    load = make_load(tmp_path, 40)
    assert ours.ingest(tmp_path / "hub", load).bytes_each > 300
    with ours.source_of(tmp_path / "source", load) as source:
        assert ours.cold_sync(tmp_path / "node", source, load) > 0


@pytest.mark.parametrize("embedded", [False, True])
def test_live(tmp_path, embedded):
    with ours.live(tmp_path / "nodes", embedded=embedded) as deliver:
        assert deliver() > 0


def test_rivals(tmp_path):
    assert "rebuild" in rivals.measure(tmp_path, 20)


def test_groups(tmp_path):
    assert min(groups.removal(tmp_path, 6)) > 0
    assert min(*groups.cold_syncs(tmp_path, 64, rounds=1)) > 0


@pytest.mark.skipif(not LONG, reason="it lives through many days")
def test_year(tmp_path):
    first, last = (year.play(tmp_path / f"{days}", days, people=2) for days in (1, 2))
    assert last.months[-1]["beliefs"] > first.months[-1]["beliefs"] > 0
    taken = year.measure(first, last, rounds=1)
    assert len(taken) == 9 and all(min(each) > 0 for each in taken.values())


def test_mcp(tmp_path):
    assert mcp.seconds_to_list(command(tmp_path, "mcp"), dict(os.environ)) > 0


def test_links(tmp_path):
    assert links.fan_out(tmp_path / "hub", 3, rounds=1).claim > 0


@pytest.mark.skipif(not LONG, reason="it takes hundreds of samples")
def test_long_work(tmp_path):
    runs = long_work.measure(tmp_path, 400)
    assert [*runs] == ["trust", "rebuild", "erase --matching"]
    assert all(each.claims and each.longest_wait > 0 for each in runs.values())


@pytest.mark.skipif(not LONG, reason="it starts dozens of processes")
def test_scale(tmp_path):
    figures = scale.measure(tmp_path, [200, 400], idle_seconds=0.1)
    assert all(min(each) > 0 for name, each in figures.items() if "idle" not in name)
