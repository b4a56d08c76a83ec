"""The console's files."""

from functools import partial
from pathlib import Path

from sayso.interfaces.http.exchange import Handler, fixed

_STATIC = Path(__file__).parent.parent / "console" / "static"
# The system's own table of types may be wrong, and browsers are told not to guess.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def static_files() -> dict[str, Handler]:
    """Read once, so that no request ever chooses a path."""
    files: dict[str, Handler] = {
        f"/{path.relative_to(_STATIC).as_posix()}": partial(
            fixed, path.read_bytes(), _MEDIA_TYPES[path.suffix]
        )
        for path in _STATIC.rglob("*")
        if path.suffix in _MEDIA_TYPES
    }
    return files | {"/": files["/index.html"]}
