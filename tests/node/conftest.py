import pytest

from tests.node.town import Town


@pytest.fixture
def node(make_node):
    return make_node("home")


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes to a file, exactly as given."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def town(make_node, clock):
    made = Town(make_node, clock)
    yield made
    # Whatever a test did, working it all out afresh has to give the same.
    before = made.home.beliefs(all=True), made.home.pending(all=True)
    made.home.rebuild()
    assert (made.home.beliefs(all=True), made.home.pending(all=True)) == before


@pytest.fixture
def home(town):
    return town.home
