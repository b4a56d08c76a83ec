"""Finds the periods that a question names, in English. No I/O."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from sayso.common import times
from sayso.projection.search_terms import stems

_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH = f"(?P<month>{'|'.join([*_MONTHS.split(), 'sept', *_NUMBERS])})\\b\\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
# "May" and "2048" are a date only with a number or a preposition beside them.
_PREPOSITION = r"(?:in|during|of|around|early|late|mid|last|this)[ -]"
_CALENDAR_FORMS = [
    rf"\b{_YEAR}-(?P<month>\d\d)\b(?:-{_DAY})?",
    rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH},? (?:of )?{_YEAR}",
    rf"\b{_PREPOSITION}{_MONTH}",
    rf"\b{_PREPOSITION}{_YEAR}",
]
_RELATIVE = r"\b(?:today|yesterday|(this|last) (week|month|year)|(\d{1,3}) (day|week)s? ago)\b"
_NO_TOPIC = """add added anything change changed decide decided done everything happen happened
    learn learned learnt new news note noted said say since written wrote"""
# A date without a year is taken for any of the last so many.
_YEARS_BACK = 10
_DAY_LONG = timedelta(days=1)


class Period(NamedTuple):
    """In milliseconds, from `start` until just before `end`."""

    start: int
    end: int


def asks_only_when(question: str) -> bool:
    """Whether it has no topic apart from its dates, as in "what did we learn yesterday"."""
    text = " ".join(question.lower().split())
    for form in (_RELATIVE, *_CALENDAR_FORMS):
        text = re.sub(form, ";", text)
    return stems(text) <= stems(_NO_TOPIC)


def periods_in(question: str, now: datetime) -> list[Period]:
    """Days begin at midnight, local time."""
    text, today = " ".join(question.lower().split()), now.astimezone().date()
    spans = [_relative(each, today) for each in re.finditer(_RELATIVE, text)]
    for form in _CALENDAR_FORMS:
        for found in re.finditer(form, text):
            spans += _calendar(found.groupdict(), today)
        text = re.sub(form, ";", text)  # So that no vaguer form reads it again.
    periods = []
    for span in dict.fromkeys(spans):
        with suppress(OSError, OverflowError):  # Some systems have no local time before 1970.
            periods.append(Period(*(times.instant(datetime(*d.timetuple()[:3])) for d in span)))
    return periods[: 2 * _YEARS_BACK]


def _calendar(fields: dict[str, str | None], today: date) -> list[tuple[date, date]]:
    year, month, day = map(fields.get, ("year", "month", "day"))
    spans = []
    for each in [int(year)] if year else range(today.year, today.year - _YEARS_BACK, -1):
        with suppress(ValueError):  # There is no such date.
            first = date(each, _NUMBERS.get(month[:3]) or int(month) if month else 1, int(day or 1))
            spans.append(_span(first, "day" if day else "month" if month else "year"))
    return spans


def _relative(found: re.Match[str], today: date) -> tuple[date, date]:
    which, unit, count, counted = found.groups()
    if count:
        return _span(today - int(count) * (7 if counted == "week" else 1) * _DAY_LONG, counted)
    if which:
        present = _span(today, unit)
        return present if which == "this" else _span(present[0] - _DAY_LONG, unit)
    return _span(today - (found[0] == "yesterday") * _DAY_LONG, "day")


def _span(day: date, unit: str) -> tuple[date, date]:
    """The first day of the day, week, month or year that holds this one, and that of the next."""
    if unit == "year":
        return date(day.year, 1, 1), date(day.year + 1, 1, 1)
    if unit == "month":
        return day.replace(day=1), (day.replace(day=28) + 4 * _DAY_LONG).replace(day=1)
    first = day - day.weekday() * _DAY_LONG if unit == "week" else day
    return first, first + (7 if unit == "week" else 1) * _DAY_LONG
