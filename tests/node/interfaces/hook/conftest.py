"""These tests use the pulse's sessions, repository and stand-in agents."""

from tests.node.features.pulse.conftest import agent, ann, bob, patient_hook, repo

__all__ = ["agent", "ann", "bob", "patient_hook", "repo"]
