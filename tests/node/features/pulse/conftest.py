import pytest

from tests.node.features.pulse import standins


@pytest.fixture(autouse=True)
def patient_hook(plain_shell, monkeypatch):
    """On a loaded machine the hook would give up, as it should."""
    monkeypatch.setenv("SAYSO_HOOK_SECONDS", "80")


@pytest.fixture
def repo(tmp_path, monkeypatch):
    folder = standins.repository(tmp_path / "shop")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def ann(node):
    return node.acting_as("ann", session="a1", role="agent")


@pytest.fixture
def bob(node):
    return node.acting_as("bob", session="b1", role="agent")


@pytest.fixture
def agent(tmp_path, node, repo):
    started = []

    def start(program="claude", session="one", home=node.home, folder=repo, **more):
        started.append(standins.Agent(tmp_path / program, home, folder, session, **more))
        return started[-1]

    yield start
    for each in started:
        if each.process.returncode is None:
            each.crash()
