import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.features.team.rules import notation
from sayso.features.team.rules.conditions import Condition, truth
from sayso.features.team.rules.steps import Step
from sayso.rules.claims import value_text

words = st.sampled_from(["and", "not", "json", "=>", "it's", 'a "b"', "\\", "a:"]) | st.text(
    min_size=1, max_size=6
)
values = words | st.sampled_from(["", "1", 1, 0.5, True, None, ["a b"], {"k": "it's"}])
conditions = st.builds(
    Condition, words, words, values.map(value_text), st.booleans(), st.just(False)
)
some = st.lists(conditions, min_size=1, max_size=2).map(tuple)
makes = st.just(()) | some
actions = st.lists(words, min_size=1, max_size=3).map(tuple)
nothing = st.just(())
steps = st.one_of(
    st.builds(Step, words, st.sampled_from(["do", "hold"]), actions, nothing, st.none(), makes),
    st.builds(Step, words, st.just("release"), nothing, nothing, st.none(), makes),
    st.builds(Step, words, st.just("wait"), nothing, some, st.none(), makes),
    st.builds(Step, words, st.just("handoff"), nothing, nothing, words, makes),
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(steps)
def test_a_step_reads_back_as_it_was_written(step):
    assert notation.read_step(notation.write_step(step, str), str) == step
    assert Step.read(step.content()) == step


def test_a_value_is_text_unless_it_is_marked_as_json():
    read = notation.read_conditions(["db port 1", "db port json 1 and 'my db' up not json true"])
    assert read == (
        Condition("db", "port", '"1"'),
        Condition("db", "port", "1"),
        Condition("my db", "up", "true", negated=True),
    )


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "bad-step"),
        ("ann do push", "bad-step"),
        ("ann: do", "bad-step"),
        ("ann: shout loudly", "bad-step"),
        ("ann: release everything", "bad-step"),
        ("ann: handoff bob carol", "bad-step"),
        ("ann: do a => b c d => e f g", "bad-step"),
        ("ann: wait door open", "bad-condition"),
        ("ann: wait door state wide open", "bad-condition"),
        ("ann: wait db port json {", "bad-condition"),
        ("ann: do push =>", "bad-condition"),
        ("ann: do say it's", "bad-quoting"),
        ("ann: do " + "'" * 9001, "too-large"),
    ],
    ids=lambda each: each[:32],
)
def test_what_is_no_step_is_refused(text, code, refused):
    assert refused(notation.read_step, text, str) == code


@pytest.mark.parametrize(
    ("wanted", "seen", "expected"),
    [
        ("d s open", "d s open", True),
        ("d s open", "d s shut", False),
        ("d s open", "d s not shut", None),
        ("d s not open", "d s shut", True),
        ("d s not open", "d s open", False),
        ("d s open", "d s open and d s shut", None),
        ("d s open and e s open", "d s open", None),
        ("d s open and e s open", "d s shut", False),
        ("d s 1", "d s json 1", False),
    ],
)
def test_truth_has_three_values(wanted, seen, expected):
    assert truth(*(notation.read_conditions([each]) for each in (wanted, seen))) is expected


def test_one_of_many_values_rules_out_no_other():
    assert truth([Condition("d", "s", "1")], [Condition("d", "s", "2", many=True)]) is None
