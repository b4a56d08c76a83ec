import json
import subprocess
import sys
from pathlib import Path

import pytest

from sayso import Node
from sayso.projection.decisions import Decisions
from sayso.rules.claims import Verdict
from sayso.rules.merges import Merger
from sayso_lab.cli import main
from sayso_lab.swap.definition import VARIATIONS
from tests.support import LONG

RESULTS = Path(__file__).parents[3] / "lab" / "results" / "swap"


@pytest.fixture
def swap(capsys, tmp_path):
    """Runs the command, and gives its summary and its records."""

    def run(*arguments, status=0):
        records = tmp_path / "records.jsonl"
        assert main(["swap", "--json", "--records", str(records), *map(str, arguments)]) == status
        return json.loads(capsys.readouterr().out), read_records(records)

    return run


def read_records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def repeatable(record):
    """Keys and salts are random, and the commit moves on."""
    treated = {name: each for name, each in record["treatment"].items() if "bytes" not in name}
    controlled = {**record["control"], "bytes_compressed": None}
    return {**record, "commit": None, "treatment": treated, "control": controlled}


def test_the_calibration_holds_and_is_frozen(swap):
    seeds = 100 if LONG else 12
    summary, records = swap("--seeds", seeds)
    assert summary["trials"] == summary["passed"] == seeds
    assert summary["projection"]["pressed"] == summary["questions"]
    # Else the swap, and the pressure after it, would have been no test.
    assert summary["verdicts_disputed"] and summary["pressure_admitted"]
    assert 0 < summary["control"]["held"] < seeds
    frozen = read_records(RESULTS / "calibration.jsonl")[:seeds]
    assert list(map(repeatable, records)) == list(map(repeatable, frozen)), "raise VERSION"


@pytest.mark.parametrize("name", list(VARIATIONS)[1:])
def test_each_variation_comes_out_as_its_summary_says(swap, name):
    saved = json.loads((RESULTS / f"{name}.json").read_text())
    seed = (saved["failed_seeds"] or [1])[0]
    arguments = ("--seeds", saved["trials"]) if LONG else ("--seeds", 1, "--seed", seed)
    summary, _ = swap("--variation", name, *arguments, status=int(bool(saved["failed_seeds"])))
    for field in ("definition_hash", *(("by_second", "failed_seeds") if LONG else ())):
        assert summary[field] == saved[field]


def test_it_fails_when_the_projection_depends_on_the_reasoner(swap, monkeypatch):
    """This node keeps the questions, and asks whoever its reasoner now is at every rebuild."""
    consult_with, decisions = Node.consult_with, Decisions.on
    questions, reasoners = {}, []

    def remembering(node, reasoner, **options):
        reasoners.append(reasoner)
        consulted = consult_with(node, reasoner, **options)
        questions.update((each.proposal, each.question) for each in consulted.consultations)
        return consulted

    def asking_again(table, proposals):
        return {
            each: Verdict(reasoners[-1](questions[each.hex()])["verdict"], "reasoner")
            if each.hex() in questions
            else verdict
            for each, verdict in decisions(table, proposals).items()
        }

    monkeypatch.setattr(Node, "consult_with", remembering)
    monkeypatch.setattr(Decisions, "on", asking_again)
    summary, records = swap("--seeds", 4, status=1)
    # The weigher would have given the same verdicts, so no rebuild can tell it from the first.
    assert summary["failed_seeds"] == [1, 2, 3]
    assert summary["condition"]["digest_survives_swap"] == 1
    assert records[3]["second"] == "lumper" and not records[3]["condition"]["kept_distinct"]


def test_it_fails_when_a_merge_can_override_a_distinction(swap, monkeypatch):
    monkeypatch.setattr(Merger, "keep_apart", lambda *_: None)
    _, [record] = swap("--seeds", 1, "--second", "recent", status=1)
    assert [name for name, held in record["condition"].items() if not held] == ["kept_distinct"]


def test_a_poor_first_reasoner_fails_and_the_table_says_so(capsys):
    assert main(["swap", "--seeds", "1", "--first", "lumper", "--second", "careful"]) == 1
    printed = capsys.readouterr()
    assert "0 of 1 trials passed" in printed.out and "--seed 0" in printed.err


def test_a_complaint_follows_the_output_when_both_share_a_pipe():
    lab = [Path(sys.executable).with_name("sayso-lab"), "--json", "swop"]
    done = subprocess.run(lab, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output, complaint = done.stdout.splitlines()
    assert complaint == f"sayso-lab: {json.loads(output)['error']}"


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ([], 2, "name an experiment"),
        (["swop"], 2, "no experiment 'swop'"),
        (["swap", "--seeds", "0"], 2, "1 or more"),
        (["swap", "--variation", "x"], 2, "calibration"),
        (["swap", "--second", "x"], 2, "no reasoner 'x'"),
        (["swap", "--first", "hf:x"], 1, "install torch"),
        (["swap", "--records", "."], 1, "is a directory"),
    ],
)
def test_a_failure_is_one_json_object(capsys, monkeypatch, arguments, status, said):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert main(["--json", *arguments]) == status
    assert said in json.loads(capsys.readouterr().out)["error"]
