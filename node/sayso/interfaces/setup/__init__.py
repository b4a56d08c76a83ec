"""`sayso setup`: wires a coding agent to this node, and takes the wiring out again."""

from sayso.interfaces.setup.command import setup

__all__ = ["setup"]
