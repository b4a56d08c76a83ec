import pytest

from tests.node.interfaces.http.client import served


@pytest.fixture
def node(make_node, clock):
    return make_node("ada", clock)


@pytest.fixture
def nobody(node):
    with served(node, "ada.example") as client:
        yield client


@pytest.fixture
def agent(node, nobody):
    return nobody.holding(node.token_create("ember").token)


@pytest.fixture
def operator(node, nobody):
    return nobody.holding(node.token_create("root", operator=True).token)
