"""Writes files so that a crash or a full disk leaves either the whole file or none."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sayso_router.errors import StoreError
from sayso_router.platforms.disk import create_private
from sayso_router.platforms.disk import flush as flush


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields an empty file, private to its owner, that takes the place of `path` on success."""
    with explained("write", path):
        if path.exists() and not path.is_file():
            raise StoreError("file", f"cannot write {path}: it is not an ordinary file; name one")
        draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
        create_private(draft)
        try:
            yield draft
            flush(draft)
            draft.replace(path)
            flush(path.parent)
        finally:
            for leftover in ("", "-wal", "-shm", "-journal"):
                Path(f"{draft}{leftover}").unlink(missing_ok=True)


@contextmanager
def explained(verb: str, path: Path) -> Iterator[None]:
    """Turns an OSError into a StoreError that reads "cannot VERB PATH: cause"."""
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise StoreError("file", f"cannot {verb} {path}: {cause}") from error
