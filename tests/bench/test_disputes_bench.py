import pytest

from bench import disputes
from tests.support import LONG


def write_set(folder, answers, truths):
    folder.mkdir()
    (folder / "claims.csv").write_text("\n".join(["subject,predicate,value,actor", *answers]))
    (folder / "truth.csv").write_text("\n".join(["subject,value", *truths]))
    return folder


def test_ties_share_the_point(tmp_path):
    answers = ["q1,is,a,x", "q1,is,b,y", "q2,is,a,x", "q2,is,a,y", "q2,is,b,z"]
    methods, _ = disputes.measure([write_set(tmp_path / "ties", answers, ["q1,a", "q2,a"])])
    scores = methods["ties"]
    assert (scores["Last write wins"], scores["Majority vote"], scores["Sayso"]) == (0, 75, 75)


def test_dawid_skene_is_compared_at_its_best_smoothing(tmp_path, monkeypatch):
    # Too much smoothing drowns the answers, and the rare value then loses to the common one.
    monkeypatch.setattr(disputes, "_SMOOTHINGS", (50, 0.01, 100))
    values = dict(enumerate("a" * 19 + "b"))
    answers = [f"q{n},is,{value},{actor}" for n, value in values.items() for actor in "xy"]
    truths = [f"q{n},{value}" for n, value in values.items()]
    methods, sweep = disputes.measure([write_set(tmp_path / "rare", answers, truths)])
    assert methods["rare"]["Dawid-Skene"] == 100 > max(sweep["rare"]["50"], sweep["rare"]["100"])


@pytest.mark.skipif(not LONG, reason="it imports 30,000 claims")
def test_learned_trust_keeps_within_a_point_of_dawid_skene_and_the_vote(outside_data):
    sets = [each.parent for each in outside_data.glob("disputes/*/claims.csv")]
    methods, _ = disputes.measure(sets)
    means = disputes.means(methods)
    assert means["Sayso, learned"] >= means["Dawid-Skene"] - 1
    assert all(row["Sayso, learned"] >= row["Majority vote"] - 1 for row in methods.values())
