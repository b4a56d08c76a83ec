from contextlib import ExitStack

import pytest

from sayso import Node
from tests.node.features.groups.conftest import team
from tests.node.features.pulse.conftest import patient_hook, repo
from tests.node.features.pulse.standins import git

__all__ = ["patient_hook", "repo", "team"]


@pytest.fixture
def working():
    """Opens a node as a caller in some folder has it."""
    with ExitStack() as stack:

        def open_in(node, folder, actor="tester", **more):
            return stack.enter_context(Node(node.home, project=folder, actor=actor, **more))

        yield open_in


@pytest.fixture
def clone(repo, tmp_path):
    """Commits what is in the repository, and clones it."""

    def make(name="checkout"):
        git(repo, "add", ".")
        git(repo, "commit", "-qm", "share", "--allow-empty")
        git(tmp_path, "clone", "-q", repo, name)
        return tmp_path / name

    return make
