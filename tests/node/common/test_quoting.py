import json

import pytest

from sayso.common.quoting import quoted


@pytest.mark.parametrize("most", [24, 60, 200])
@pytest.mark.parametrize("piece", ["a", '"', "\\", "\n", "é "])
def test_a_text_that_is_cut_keeps_both_its_quotation_marks(piece, most):
    for count in (most - 1, most, 5000):
        shown = quoted(piece * count, most)
        assert len(shown) <= most
        start = json.loads(shown)
        assert start.endswith("…") and (piece * count).startswith(start[:-1])


def test_a_text_that_just_fits_is_whole():
    assert quoted("a" * 22, 24) == f'"{"a" * 22}"'


def test_another_value_that_is_cut_does_not_look_like_a_text():
    assert quoted([1000] * 9, 12) == "[1000, 1000…"
