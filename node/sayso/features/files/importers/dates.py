"""Times as spreadsheets and other programs write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from sayso.common import times
from sayso_router.errors import SaysoError

# The fields that say when a record's text was written, as `plain_name` spells them. An edit
# rewrites the text, so the time of the last edit comes before that of creation.
WRITTEN = (
    *("validfrom", "updatedat", "updated", "lastupdated", "dateupdated", "modifiedat", "modified"),
    *("lastmodified", "datemodified", "lastmod", "timestamp", "date", "createdat", "created"),
    "datecreated",
)

# By its number of digits, how many of a Unix time's units make a second.
_UNIX_UNITS = {9: 1, 10: 1, 13: 10**3, 16: 10**6, 19: 10**9}
_SPREADSHEET_DAY_DIGITS = 5
_NUMBER = re.compile(r"(\d+)(?:\.\d+)?", re.ASCII)
_UTC_IN_LETTERS = re.compile(r"(?<=\d) ?(?:utc|gmt|z)$", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"\d:\d|\dT\d|^\d{9}")


def read_time(field: object) -> datetime:
    """The result has no zone if the field gives none."""
    text = str(field).strip()
    digits = len(number[1]) if (number := _NUMBER.fullmatch(text)) else 0
    if digits in _UNIX_UNITS:
        return times.moment(round(float(text) * 1000 / _UNIX_UNITS[digits]))
    if digits == _SPREADSHEET_DAY_DIGITS:
        # Spreadsheets count from 1900 or from 1904, and a CSV file does not say which.
        cause = f"{text[:40]!r} is not a time, but may be a spreadsheet's count of days"
        raise SaysoError("bad-time", f"{cause}: format the column like 2026-03-01")
    return times.read_as_written(_UTC_IN_LETTERS.sub("Z", text))


def time_if_any(field: object) -> datetime | None:
    with suppress(SaysoError):
        return read_time(field)
    return None


def is_whole_day(field: object) -> bool:
    """Whether a field that `read_time` accepts gives a date and no time of day."""
    return not _TIME_OF_DAY.search(str(field).strip())


def day_after(when: datetime) -> datetime | None:
    """None in the calendar's last year, which programs write to mean "never"."""
    return None if when.year == datetime.max.year else when + timedelta(days=1)


def in_utc(when: datetime) -> datetime:
    return when if when.tzinfo else when.replace(tzinfo=UTC)
