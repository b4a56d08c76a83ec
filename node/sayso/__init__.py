"""Shared memory for AI agents in which nobody can write into your beliefs.

The public names are those that `sayso`, `sayso.results` and `sayso.reasoners` export. Every other
module is private, also those inside the last two.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from sayso_router.errors import SaysoError

if TYPE_CHECKING:
    from sayso.features.beliefs.watch import Watch
    from sayso.node import Node
else:

    def __getattr__(name):
        # Loaded on first use, so that a command pays only for the feature that it calls.
        if module := {"Node": "sayso.node", "Watch": "sayso.features.beliefs.watch"}.get(name):
            return getattr(import_module(module), name)
        raise AttributeError(f"module 'sayso' has no attribute {name!r}")


__all__ = ["Node", "SaysoError", "Watch"]
