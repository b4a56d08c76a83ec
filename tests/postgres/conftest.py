import os
import re
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory

import pytest

from sayso import Node
from tests.postgres import filling
from tools import postgres as servers

# What a test may bring about. Any other error is a fault in a statement, even if Sayso goes on.
_EXPECTED_ERRORS = re.compile(
    "lock timeout|administrator command|unexpected EOF|COPY from stdin failed|permission denied"
    "|read-only transaction|unexpected message type"
)


@contextmanager
def _server():
    if not servers.programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    # The server's user may not enter pytest's folders. No test cuts the power, so none needs fsync.
    with TemporaryDirectory() as folder, servers.running(folder, fsync=False) as server:
        yield server


@contextmanager
def _without_sql_errors(server):
    start = server.log_file.stat().st_size
    yield server
    logged = server.log_file.read_bytes()[start:].decode(errors="replace")
    errors = re.findall(r"ERROR:.*(?:\n.*(?:DETAIL|HINT|STATEMENT):.*)*", logged)
    assert [each for each in errors if not _EXPECTED_ERRORS.search(each)] == []


@pytest.fixture(scope="session")
def shared_postgres():
    with _server() as server:
        yield server


@pytest.fixture
def postgres(shared_postgres):
    """A server that the tests share, and so leave running."""
    with _without_sql_errors(shared_postgres):
        yield shared_postgres


@pytest.fixture
def own_postgres():
    """A server to stop, kill or roll back."""
    with _server() as server, _without_sql_errors(server):
        yield server


@pytest.fixture
def url(postgres):
    """That of an empty database."""
    made = postgres.new_database()
    yield made
    postgres.administer(f"DROP DATABASE {made.rpartition('/')[2]} WITH (FORCE)")


@pytest.fixture
def make_hub(tmp_path):
    with ExitStack() as stack:

        def make(url, name="hub"):
            who = {"actor": "tester", "role": "operator"}
            return stack.enter_context(Node.init(tmp_path / name, name=name, database=url, **who))

        yield make


@pytest.fixture
def hub(url, make_hub):
    return make_hub(url)


@pytest.fixture
def serving():
    """Serves a node from a thread until the test ends, or until the result is closed."""
    with ExitStack() as stack:

        def start(node, listen=None, **options):
            running = stack.enter_context(ExitStack())
            running.endpoint = running.enter_context(node.serving(listen=listen, **options))
            return running

        yield start


@pytest.fixture
def quick_redialling(monkeypatch):
    monkeypatch.setattr("sayso_router.net.server._MAX_REDIAL_PAUSE_SECONDS", 0.5)


@pytest.fixture(scope="session")
def filled_once(tmp_path_factory):
    return filling.fill(tmp_path_factory.mktemp("filled"))


@pytest.fixture
def filled(filled_once, tmp_path):
    return filling.copy_of(filled_once, tmp_path / "filled")
