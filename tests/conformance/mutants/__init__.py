"""Deliberately broken nodes, which test the suite. Each is the reference with one fault."""

from tests.conformance.mutants import beliefs, format, groups, link, pulse, routing, team, websocket  # noqa: F401
from tests.conformance.mutants.patching import MUTANTS

__all__ = ["MUTANTS"]
