"""What can stand between a dialler and its peer, put into words for the operator."""

import html
import re
import ssl
from collections.abc import Iterable, Sequence
from http.client import responses

import trio

from sayso_router.errors import LinkFailure

# Only a page's title is of use, so no more of it is read, and it is not waited for long.
PAGE_BYTES, PAGE_SECONDS = 8192, 1
_LONGEST_QUOTE = 100


class Obstacle(LinkFailure):
    """Why one endpoint cannot be reached. `doctor` takes what follows the last ": " as a remedy."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__("unreachable", cause)
        self.remedy = remedy


def cause_of(error: BaseException) -> str:
    """For a failure of TCP or TLS."""
    while isinstance(inner := error.__cause__ or error, BaseExceptionGroup):
        error = inner.exceptions[0]
    if isinstance(error, trio.TooSlowError):
        return "no answer in time"
    if isinstance(inner, ConnectionRefusedError):
        return "connection refused"
    if isinstance(inner, ssl.SSLError) and getattr(inner, "reason", None):
        return inner.reason.lower().replace("_", " ")
    return str(getattr(inner, "strerror", None) or inner).lower()


def describe_answer(
    status: int, headers: Iterable[tuple[bytes, bytes]], page: bytes, secrets: Sequence[str] = ()
) -> str:
    """An HTTP answer in a few words. A page may repeat the request, so `secrets` are blanked."""

    def quoted(text: str) -> str:
        for each in filter(None, secrets):
            text = text.replace(each, "***")
        return repr(" ".join(text.split())[:_LONGEST_QUOTE])

    said, fields = f"{status} {responses.get(status, '')}".strip(), dict(headers)
    if 300 <= status < 400 and b"location" in fields:
        return f"{said}, a redirect to {quoted(fields[b'location'].decode(errors='replace'))}"
    if b"html" not in fields.get(b"content-type", b"").lower():
        return said
    if title := re.search(rb"<title[^<>]*>([^<]+)<", page[:PAGE_BYTES], re.IGNORECASE):
        text = html.unescape(title[1].decode(errors="replace"))
        return f"{said}, with an HTML page titled {quoted(text)}"
    return f"{said}, with an HTML page"
