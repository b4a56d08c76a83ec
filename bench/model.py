"""Runs a part of a benchmark with the embedding model, or without it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

# Where `make` puts the model, apart from the user's own.
CACHE = Path(__file__).resolve().parent.parent / ".venv" / "cache"


@contextmanager
def using_model(wanted: bool) -> Iterator[None]:
    from sayso.embeddings import files

    with mock.patch.dict(os.environ, SAYSO_CACHE=str(CACHE if wanted else CACHE / "empty")):
        if wanted:
            files.load()
        yield
