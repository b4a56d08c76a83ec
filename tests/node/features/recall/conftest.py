import pytest


@pytest.fixture
def found(node):
    """The values that a question recalls, the best first."""
    return lambda query, **options: [each.value for each in node.recall(query, **options).beliefs]
