"""Keeps Python's cycle collector from walking every batch again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# A batch is thousands of tuples that live for a moment and form no cycle.
THRESHOLD = 20_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """The setting is the whole process's, so the program's own comes back afterwards."""
    own = gc.get_threshold()[0]
    if is_raised := 0 < own < THRESHOLD:
        gc.set_threshold(THRESHOLD)
    try:
        yield
    finally:
        if is_raised:
            gc.set_threshold(own)
