"""Times and durations: the wire's milliseconds, Python's types, and what people type."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from sayso_router.errors import SaysoError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_WORDS = r"(?<![a-z])(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week)s?(?![a-z])"
_PART = r"(\d{1,9}(?:\.\d+)?) ?(ms|[smhdw]) ?"
_DATE_FORMS = ("%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
_LONGEST = timedelta(days=365_000)


def moment(milliseconds: int) -> datetime:
    """A peer may state any time at all, so one beyond the calendar is shown at its edge."""
    try:
        return _EPOCH + milliseconds * _MILLISECOND
    except OverflowError:
        return (datetime.max if milliseconds > 0 else datetime.min).replace(tzinfo=UTC)


def optional_moment(milliseconds: int | None) -> datetime | None:
    return None if milliseconds is None else moment(milliseconds)


def stamp(when: datetime, timespec: str = "milliseconds") -> str:
    """As RFC 3339 text."""
    return when.isoformat(timespec=timespec).replace("+00:00", "Z")


def stamp_at(milliseconds: int, timespec: str = "milliseconds") -> str:
    return stamp(moment(milliseconds), timespec)


def zoned(when: datetime) -> datetime:
    """A time with no zone is local time."""
    try:
        return when if when.tzinfo else when.astimezone()
    except OSError:  # Windows knows local time only from 1970 to 3000.
        return when.replace(tzinfo=when.replace(year=2000).astimezone().tzinfo)


def instant(when: datetime) -> int:
    return (zoned(when) - _EPOCH) // _MILLISECOND


def span(duration: timedelta, *, least: int = 1) -> int:
    if not least * _MILLISECOND <= duration <= _LONGEST:
        raise SaysoError("bad-duration", "a duration has to be above zero, and under 1,000 years")
    return duration // _MILLISECOND


def read_duration(text: str) -> timedelta:
    spelled = re.sub(_WORDS, lambda word: word[0][0], text.strip().lower())
    spelled += "s" if spelled.isdigit() else ""
    if re.fullmatch(f"(?:{_PART}){{1,6}}", spelled):
        seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, spelled))
        if seconds <= _LONGEST.total_seconds():
            return timedelta(seconds=seconds)
    raise SaysoError(
        "bad-duration", f"{text[:40]!r} is not a duration: write it like 90s, 15m, 2h or 7d"
    )


def read_time(text: str) -> datetime:
    """A date or a time. One with no zone is local."""
    return zoned(read_as_written(text))


def read_time_or_age(text: str, now: datetime) -> datetime:
    """What people type may also be `now`, `2h ago` or `in 3d`."""
    words = text.strip().lower()
    if words == "now":
        return now
    if words.endswith(" ago"):
        return now - read_duration(words.removesuffix(" ago"))
    if words.startswith("in "):
        return now + read_duration(words.removeprefix("in "))
    return read_time(text)


def read_as_written(text: str) -> datetime:
    """Adds no zone. 01/03/2026 could be in March or in January, so it is refused."""
    for form in (None, *_DATE_FORMS):
        with suppress(ValueError, OverflowError):
            spelled = text.strip()
            when = datetime.strptime(spelled, form) if form else datetime.fromisoformat(spelled)
            if zoned(when):  # Local time fails at the calendar's edges.
                return when
    raise SaysoError(
        "bad-time", f"{text[:40]!r} is not a time: write it like 2026-03-01 or 2026-03-01T14:30Z"
    )
