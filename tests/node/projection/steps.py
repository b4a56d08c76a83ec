"""Ways to come between the steps of long work."""

from contextlib import contextmanager
from itertools import count


class Stopped(BaseException):
    """Stands for a kill, which no `except` in the node can catch."""


@contextmanager
def between_steps(db, act):
    db.on_commit = act
    try:
        yield
    finally:
        db.on_commit = lambda: None


def stopped_after(db, commits):
    made = count(1)

    def stop():
        if next(made) == commits:
            raise Stopped

    return between_steps(db, stop)
