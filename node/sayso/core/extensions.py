"""Callbacks by which one feature joins in another's work, without either importing the other.

To use one, subclass `Extension` in the feature's `extension.py`, and list the class below.
"""

import pkgutil
from functools import cache

from sayso.core.context import Context

# These are strings, because the core may not import a feature.
_CLASSES = (
    "sayso.features.pulse.extension:PulseExtension",
    "sayso.features.recall.extension:RecallExtension",
)


class Extension:
    """Each method does nothing unless a subclass overrides it."""

    def before_claim(self, context: Context) -> None:
        """Called inside the transaction in which the caller makes or imports claims."""

    def is_session_live(self, context: Context, session: str) -> bool:
        """Whether this session of the caller's actor is known to be still running."""
        return False

    def forget_text(self, context: Context, text: str) -> None:
        """Called inside the transaction that erases a text, to remove any other copy of it."""

    def move_project(self, context: Context, old: str, new: str) -> None:
        """Called inside a transaction, once a project's claims have gone to another area."""

    def drop_unused(self, context: Context) -> bool:
        """Called now and then inside a transaction, to drop a few records. Says if more are due."""
        return False

    def run_maintenance(self, context: Context) -> None:
        """Called every few seconds while the node is served, outside any transaction."""


@cache
def extensions() -> list[Extension]:
    return [pkgutil.resolve_name(each)() for each in _CLASSES]
