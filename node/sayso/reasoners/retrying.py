"""What a failed request means, and how long to wait before the next. No I/O.

The rules are those of both vendors' own clients, except that a spent quota is not retried.
"""

import json
import random
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from sayso.reasoners.endpoint import Reply

RETRIES = 2

_FIRST_WAIT = 0.5
_QUOTA_CODES = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "project_spend_limit_exceeded",
    "enforced_spend_limit_reached",
)


def error_message(reply: Reply) -> str:
    """The message in the server's error object, or else the whole body."""
    message = _error(reply).get("message")
    return message if isinstance(message, str) else reply.body.decode(errors="replace")


def is_quota_spent(reply: Reply) -> bool:
    """Both APIs give a spent quota the status of a rate limit, though waiting does not help."""
    error = _error(reply)
    details = error.get("details")
    code = details.get("error_code") if isinstance(details, dict) else error.get("code")
    return reply.status == 402 or code in _QUOTA_CODES or error.get("type") in _QUOTA_CODES


def is_temporary(reply: Reply) -> bool:
    advice = reply.headers.get("x-should-retry")
    if is_quota_spent(reply) or advice == "false":
        return False
    return advice == "true" or reply.status in (408, 409, 429) or reply.status >= 500


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    """In seconds. `now` is Unix time, as Retry-After may be a date (RFC 9110, 10.2.3)."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            if (wait := float(headers.get(name, "")) * unit) > 0:
                return wait
    with suppress(ValueError, OverflowError):
        if (date := parsedate_tz(headers.get("retry-after", ""))) and mktime_tz(date) > now:
            return mktime_tz(date) - now
    return None


def back_off(retries_made: int) -> float:
    return _FIRST_WAIT * 2.0**retries_made * random.uniform(0.75, 1)


def _error(reply: Reply) -> dict[str, Any]:
    """Local servers also send the error as bare text, or its fields at the top."""
    try:
        content = json.loads(reply.body)
        error = content.get("error", content)
    except (ValueError, RecursionError, AttributeError):
        return {}
    return error if isinstance(error, dict) else {"message": error}
