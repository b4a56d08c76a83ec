"""The benchmark of replicas still runs its load to the end. What it measures is not tested."""

from bench import ours, replicas
from bench.load import make_load


def test_ingest(url, tmp_path):
    assert ours.ingest(tmp_path / "hub", make_load(tmp_path, 40), url).bytes_each > 300


def test_links(postgres, url, tmp_path):
    found = replicas.measure(tmp_path / "hub", url, postgres.pid, 2, links=4, claims=1, idle=0.1)
    assert found.connecting.replica > 0
