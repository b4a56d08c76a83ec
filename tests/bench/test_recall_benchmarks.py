"""Recall finds no less than the manual says."""

import json
from statistics import mean

import pytest

from bench import hook, recall, recall_speed, task_matcher, task_pairs, unasked
from bench.model import using_model
from sayso.embeddings import files
from tests.support import LONG


@pytest.mark.parametrize(("name", "least"), [("everyday", 0.66), ("reworded", 0.56)])
def test_team_notes(make_node, model, name, least):
    node, rows = make_node("team"), recall.rows_of(f"{name}-development")
    recall.note_all(node, rows)
    score = recall.team_score(node, rows)
    assert score.first_three >= least
    assert score.framing < 0.35


def test_a_writer_is_shown_the_note_that_they_repeat_or_contradict(make_node, model):
    node, rows = make_node("team"), recall.rows_of("reworded-development")
    recall.note_all(node, rows)
    shown = [
        rows[int(line) - 1][1] in [each.value for each in node.note(text).similar]
        for _, line, text in recall.rows_of("rewritten-development")
    ]
    assert mean(shown) >= 0.8


@pytest.mark.skipif(not LONG, reason="it writes 1,400 notes")
def test_locomo(make_node, model, outside_data):
    scores = {True: [], False: []}
    conversations = json.loads((outside_data / "locomo" / "conversations.json").read_bytes())
    for number, conversation in enumerate(conversations):
        turns = recall.note_turns(node := make_node(f"talk-{number}"), conversation)
        for has_model, found in scores.items():
            with using_model(has_model):
                found += recall.evidence_recall(node, conversation, turns)
    assert mean(scores[True]) >= 0.75
    assert mean(scores[False]) >= 0.72


def test_the_model_misses_fewer_tasks_than_words_do(model):
    for table, least_gain in ((task_pairs.DEVELOPMENT, 10), (task_pairs.HELD_OUT, 5)):
        missed, near, stray = task_matcher.errors(table, files.load())
        assert len(missed.wrong) <= len(task_matcher.errors(table)[0].wrong) - least_gain
        assert near.rate <= 0.27 and stray.rate <= 0.005


def test_the_speed_benchmark_runs(tmp_path, model_files):
    figures = recall_speed.measure(tmp_path, notes=20, samples=2)
    assert [len(each) for each in figures.values()] == [2] * 4


@pytest.mark.parametrize("name", ["reworded", "everyday"])
def test_prompts_bring_their_note_and_idle_ones_nothing(make_node, model, name):
    recall.note_all(node := make_node("team"), recall.rows_of(f"{name}-development"))
    sets, unrelated = unasked.prompts_of("development", name)
    for asked in sets.values():
        score = unasked.score(node, asked, unrelated)
        assert score.brought >= 0.65 and score.needless <= 0.15


@pytest.mark.skipif(not LONG, reason="it starts dozens of processes")
def test_the_hooks_benchmark_runs(tmp_path, model_files):
    assert len(hook.measure(tmp_path, notes=20, rounds=1, baseline=None)) == 9
