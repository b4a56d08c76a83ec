from datetime import UTC, datetime, timedelta

import pytest

from sayso import SaysoError
from sayso.common import times

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)


def test_durations_read_as_people_type_them():
    seconds = {
        "90": 90,
        "90s": 90,
        "1h30m": 5400,
        "1.5 Hours": 5400,
        "2 days": 172_800,
        "5ms": 0.005,
    }
    assert {text: times.read_duration(text).total_seconds() for text in seconds} == seconds


@pytest.mark.parametrize("text", ["", "soon", "-1h", "1 month", "999999999w", "²", "1h" * 50])
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(SaysoError, match="write it like 90s"):
        times.read_duration(text)


@pytest.mark.parametrize("text", ["2026-03-01", "2026/3/1", "1 Mar 2026", "March 1, 2026"])
def test_a_date_with_one_meaning_is_read(text):
    assert times.read_time(text) == datetime(2026, 3, 1).astimezone()


@pytest.mark.parametrize("text", ["01/03/2026", "1.3.2026", "46082", "2026-02-30", "2h ago"])
def test_a_date_in_doubt_is_refused(text):
    with pytest.raises(SaysoError, match="write it like 2026-03-01"):
        times.read_time(text)


def test_a_typed_time_may_be_relative():
    hours = {"now": 0, "2h ago": -2, "In 1 day": 24, "2026-03-01T14:00+01:00": 1}
    for text, offset in hours.items():
        assert times.read_time_or_age(text, NOW) == NOW + timedelta(hours=offset)


def test_a_peers_time_beyond_the_calendar_is_shown_at_its_edge():
    assert (times.moment(2**53).year, times.moment(-(2**53)).year) == (9999, 1)
