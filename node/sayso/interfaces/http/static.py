"""The console's files."""

from functools import partial
from pathlib import Path

from sayso.interfaces.http.exchange import Handler, fixed_response

_STATIC = Path(__file__).parent.parent / "console" / "static"
# The system's table of media types may be wrong, and `nosniff` stops browsers from correcting it.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def static_files() -> dict[str, Handler]:
    """Reads every file at start-up, so that no path from a request reaches the file system."""
    files: dict[str, Handler] = {
        f"/{path.relative_to(_STATIC).as_posix()}": partial(
            fixed_response, path.read_bytes(), _MEDIA_TYPES[path.suffix]
        )
        for path in _STATIC.rglob("*")
        if path.suffix in _MEDIA_TYPES
    }
    return files | {"/": files["/index.html"]}
