import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from bench.model import CACHE
from sayso import Node
from tests import support

# The search for a coding agent among a command's ancestors stops here.
os.environ["SAYSO_TOP_PID"] = str(os.getpid())
# Commands have to meet the buffering that they meet in a user's shell.
os.environ.pop("PYTHONUNBUFFERED", None)
# A test has the embedding model only if it asks for it, whatever the user has installed.
os.environ["SAYSO_CACHE"] = str(CACHE / "empty")
# `sayso setup` would download it.
os.environ["HF_HUB_OFFLINE"] = "1"
# Links on loopback would go to the user's proxy. Only the tests that install packages want it back.
support.USERS_PROXIES.update(
    {name: os.environ.pop(name) for name in list(os.environ) if name.lower().endswith("_proxy")}
)
_KEPT = ("SAYSO_TEST_", "SAYSO_TOP_PID", "SAYSO_CACHE")

# Every test in these folders, or with one of these fixtures, is marked `slow`.
_SLOW_FOLDERS = (
    "agents",
    "bench",
    "conformance",
    "end_to_end",
    "faults",
    "federation",
    "lab",
    "postgres",
    "simulation",
)
_SLOW_FOLDERS += ("node/interfaces/setup",)  # Each setup makes a node, and writes files durably.
_SLOW_FIXTURES = {"serve", "repo", "model_files"}
_PROCESS_EVENTS = {"subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.system"}
_SECONDS_FOR_A_LONG_TEST = 3600


def pytest_addoption(parser):
    about = "leave out the tests marked slow, and fail any other that starts a process"
    parser.addoption("--quick", action="store_true", help=about)


@pytest.hookimpl(tryfirst=True)  # Before `-m` reads the marks.
def pytest_collection_modifyitems(config, items):
    folders = [Path(__file__).parent / each for each in _SLOW_FOLDERS]
    for item in items:
        if any(map(item.path.is_relative_to, folders)) or _SLOW_FIXTURES & {*item.fixturenames}:
            item.add_marker(pytest.mark.slow)
        if support.LONG:
            item.add_marker(pytest.mark.timeout(_SECONDS_FOR_A_LONG_TEST))
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [each for each in items if not each.get_closest_marker("slow")]


@pytest.fixture(scope="session", autouse=True)
def started_processes(request):
    """Under `--quick`, a list that gains an entry for each process that any thread starts."""
    if not request.config.getoption("quick"):
        return None
    started = []

    def record(event, arguments):
        if event in _PROCESS_EVENTS:
            started.append((event, *arguments[:2]))

    sys.addaudithook(record)
    return started


@pytest.fixture(autouse=True)
def quick_tests_start_no_process(started_processes, monkeypatch, tmp_path):
    if started_processes is not None:
        # The node starts two kinds that a test does not ask for: workers for a big batch of
        # signatures, and git if the working folder is in a repository.
        monkeypatch.setattr("sayso_router.verifier._worker_count", lambda: 0)
        monkeypatch.chdir(tmp_path)
    yield
    if started_processes:
        first = started_processes[0]
        started_processes.clear()
        pytest.fail(f"this test starts a process, so mark it `slow`: {first}", pytrace=False)


@pytest.fixture(scope="session")
def outside_data():
    """The folder of other people's data, none of which is kept in the project."""
    default = Path(__file__).resolve().parent.parent.parent / "shared" / "data"
    folder = Path(os.environ.get("SAYSO_TEST_DATA") or default)
    if not folder.is_dir():
        pytest.skip("no outside data: name its folder in SAYSO_TEST_DATA")
    return folder


@pytest.fixture(autouse=True)
def plain_shell(monkeypatch, tmp_path):
    """No test sees the coding agent that runs it, or the real user's node."""
    for name in list(os.environ):
        marks_agent = name.startswith(("CLAUDE", "CODEX_", "GEMINI_", "CURSOR_"))
        if marks_agent or (name.startswith("SAYSO_") and not name.startswith(_KEPT)):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SAYSO_HOME", str(tmp_path / "default-home"))


@pytest.fixture(scope="session")
def model_files():
    """The folder with the real model, which no test may change."""
    if not (CACHE / ".installed").exists():
        reason = "the embedding model is not there: `make test` fetches it"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return next(CACHE.glob("models/*"))


@pytest.fixture
def model(model_files, monkeypatch):
    """Every node and process of the test has the embedding model."""
    monkeypatch.setenv("SAYSO_CACHE", str(CACHE))


@pytest.fixture
def tiny_steps(monkeypatch):
    """Makes long work of what a few claims need."""
    for name, size in {
        "projection.updater._BATCH": 7,
        "projection.updater._MANY_CLAIMS": 2,
        "projection.stale._SEARCHED_PER_STEP": 40,
        "projection.stale._TAKEN_PER_STEP": 5,
        "projection.tables._ROWS_PER_STEP": 20,
        "projection.search_renewal._ROWS_PER_STEP": 10,
        "features.erasure.eraser._CLAIMS_PER_STEP": 3,
    }.items():
        monkeypatch.setattr(f"sayso.{name}", size)
    monkeypatch.setattr("sayso_router.store.db._GAP_SECONDS", 0)


@pytest.fixture
def cli(capsys, monkeypatch):
    # Or what `doctor` reports would depend on which SQLite the tests happen to run under.
    monkeypatch.setattr("sayso.interfaces.doctor.storage.sqlite_version_info", (3, 51, 3))
    return support.Cli(capsys)


@pytest.fixture
def clock():
    return support.Clock()


@pytest.fixture
def make_node(tmp_path):
    """Makes nodes by name, on the real clock unless one is given."""
    with ExitStack() as stack:

        def make(name, clock=None):
            home = tmp_path / name
            if clock:
                return stack.enter_context(support.node_on(clock, home, name))
            return stack.enter_context(Node.init(home, name=name, actor="tester", role="operator"))

        yield make


@pytest.fixture
def serve(tmp_path):
    """Starts `sayso serve` on a home. Each server is killed afterwards, and must not have erred."""
    servers = []

    def start(home, *options, **spawning):
        log = tmp_path / f"serve-{len(servers)}.log"
        servers.append(support.Server(home, log, *options, **spawning))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
    for server in servers:
        assert "Traceback" not in server.log(), server.log()
