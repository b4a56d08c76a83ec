import pytest

from tests.node.reasoners.conftest import api, no_outside_keys, script
from tests.support import carry

__all__ = ["api", "no_outside_keys", "script"]


@pytest.fixture
def stranger(make_node):
    return make_node("stranger")


@pytest.fixture
def hear(node, stranger):
    """Has the stranger claim something and the node receive it. Gives the proposal's id."""

    def claim(*statement, **options):
        claimed = stranger.claim(*statement, **options)
        carry(stranger, node)
        return claimed.proposal

    return claim
