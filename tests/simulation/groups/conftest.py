import pytest

from tests.simulation.cluster import cluster
from tests.simulation.groups.team import Team


@pytest.fixture
def team():
    """No machines yet, for a test that scripts the life of a group."""
    with cluster(0, Team) as made:
        yield made
