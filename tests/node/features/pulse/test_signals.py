"""The rules with no I/O: the reading of signals, overlap, and the task matcher."""

import itertools
import re

import pytest

from bench import task_matcher, task_pairs
from sayso.features.pulse import overlap, signals, tasks
from sayso_router.errors import Refusal
from sayso_router.wire import bodies, cbor
from tests.spec.vectors import each, load

VECTORS = load("pulse")


@each([*VECTORS["valid"], *VECTORS["invalid"]])
def test_the_reader_and_the_schemas_agree(case):
    content = cbor.decode(bytes.fromhex(case["body"])[bodies.SALT_BYTES :])
    if case in VECTORS["valid"]:
        assert signals.fault(case["kind"], bodies.validate(case["kind"], content)) is None
    else:
        assert signals.fault(case["kind"], content)
        with pytest.raises(Refusal):
            bodies.validate(case["kind"], content)


def glob(path):
    return {"path": path, "shape": "glob", "repository": ["r"]}


def test_globs_meet_exactly_when_some_path_fits_both():
    names = ["".join(each) for n in (1, 2) for each in itertools.product("ab", repeat=n)]
    paths = ["/".join(each) + "/" for n in (1, 2, 3) for each in itertools.product(names, repeat=n)]
    parts = {"a": "a/", "*": "[ab]*/", "?b": "[ab]b/", "a*": "a[ab]*/", "**": "([ab]+/)*"}
    fits = {
        "/".join(chosen): set(filter(re.compile("".join(map(parts.get, chosen))).fullmatch, paths))
        for n in (1, 2)
        for chosen in itertools.product(parts, repeat=n)
    }
    for one, other in itertools.product(fits, repeat=2):
        assert overlap.meet(glob(one), glob(other)) == bool(fits[one] & fits[other]), (one, other)


def test_runs_of_wildcards_mean_what_one_does():
    file = glob("src/a.py") | {"shape": "file"}
    assert overlap.meet(glob("**/" * 100 + "*" * 100 + "a***.p?"), file)
    assert overlap.meet(file, glob("**/" + "*?" * 4))
    assert not overlap.meet(file, glob("**/" + "*?" * 5))


def test_a_glob_made_to_backtrack_is_answered():
    assert not overlap.meet(glob("*a" * 100 + "b"), glob("a" * 200))


@pytest.mark.parametrize(
    ("table", "most"),
    [(task_pairs.DEVELOPMENT, (0.25, 0.20, 0.005)), (task_pairs.HELD_OUT, (0.90, 0.30, 0.005))],
    ids=["development", "held out"],
)
def test_the_task_matcher_gets_no_worse(table, most):
    for errors, limit in zip(task_matcher.errors(table), most, strict=True):
        assert errors.rate <= limit, errors.wrong


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("fix it", "Fix  it", True),
        ("fix the tests", "repair the failing server", False),
        ("!!!", "???", False),
        ("修复登录超时", "登录超时的问题", True),
        ("crash in export, issue 12", "export crash, issue 13", False),
    ],
)
def test_tasks_with_little_to_go_on(one, other, same):
    assert tasks.alike(one, other) == same
