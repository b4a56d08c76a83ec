"""Writes files so that a crash or a full disk leaves either the whole file or none."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sayso_router.errors import StoreError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields an empty file, private to its owner, that takes the place of `path` on success."""
    with explained("write", path):
        if path.exists() and not path.is_file():
            raise StoreError("file", f"cannot write {path}: it is not an ordinary file; name one")
        draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
        os.close(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        try:
            yield draft
            flush(draft)
            draft.replace(path)
            flush(path.parent)
        finally:
            for leftover in ("", "-wal", "-shm", "-journal"):
                Path(f"{draft}{leftover}").unlink(missing_ok=True)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def explained(verb: str, path: Path) -> Iterator[None]:
    """Turns an OSError into a StoreError that reads "cannot VERB PATH: cause"."""
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise StoreError("file", f"cannot {verb} {path}: {cause}") from error
