import shutil
import subprocess
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sayso import SaysoError
from sayso.features.pulse import probe_runner
from sayso.operations import OPERATIONS
from sayso_router.platforms import process_table
from sayso_router.wire.emission import Heading
from tests import support
from tests.support import router_of

PATIENT = timedelta(seconds=60)


def look(kind, *target, seconds=60):
    return probe_runner.run_all([probe_runner.ProbeCheck(kind, target, ".")], seconds)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "value", "error"),
    [
        (r"printf '\357\273\277 3.2 \r\n'", "3.2", None),
        ("echo inactive; exit 3", "inactive", None),
        ("exit 1", None, "status 1"),
        ("echo usage; echo wrong >&2; exit 2", None, "status 2"),
        ("yes", None, "more than 4,096 bytes"),
    ],
)
def test_commands(script, value, error):
    found = look("command", "sh", "-c", script)
    assert found.value == value
    assert found.error is None if error is None else error in found.error


@pytest.mark.slow
def test_a_process_and_a_file(tmp_path):
    program = tmp_path / f"daemon-{tmp_path.stat().st_ino}"
    assert look("file", str(program)).value == "absent"
    program.symlink_to(shutil.which("bash"))
    assert look("file", str(program)).value == "present"
    with subprocess.Popen([program, "-c", "read"], stdin=subprocess.PIPE):
        support.until(lambda: look("process", program.name).value == "up")
    assert look("process", program.name).value == "down"


def test_http_goes_by_the_status_and_follows_no_redirect():
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(int(self.path[1:4]))
            self.send_header("Location", "/500")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        found = [look("http", f"{url}/{path}").value for path in ("200?a=b", "302", "503")]
        server.shutdown()
    assert (found, asked) == (["up", "up", "down"], ["/200?a=b", "/302", "/503"])
    assert look("http", url).value == "down"


@pytest.mark.slow
def test_probes_run_side_by_side(tmp_path):
    """Each waits for the other, so one after another they would never end."""
    script = "touch $0; until [ -e $1 ]; do sleep 0.02; done; echo met"
    checks = [
        probe_runner.ProbeCheck("command", ["sh", "-c", script, *n], tmp_path) for n in ("ab", "ba")
    ]
    assert [each.value for each in probe_runner.run_all(checks, 60)] == ["met", "met"]


@pytest.mark.slow
def test_a_probe_that_hangs_is_killed_with_its_children(tmp_path):
    noted = tmp_path / "pid"
    for seconds in (0.3, 3, 30):  # A loaded machine may not have started it in time.
        found = look("command", "sh", "-c", f"sleep 300 & echo $! > {noted}; wait", seconds=seconds)
        if noted.exists() and noted.read_text():
            break
    assert "no answer" in found.error
    support.until(lambda: process_table.info(int(noted.read_text())) is None)


@pytest.mark.parametrize(
    ("kind", "found", "believed", "agrees"),
    [
        ("command", "8080", 8080, True),
        ("command", "1", True, False),
        ("command", "v1", "V1", False),
        ("command", '{"a": [1]}', {"a": [1]}, True),
        ("port", "up", "Running", True),
        ("port", "down", False, True),
        ("file", "absent", True, False),
    ],
)
def test_what_counts_as_agreement(kind, found, believed, agrees):
    assert probe_runner.agrees(kind, found, believed) == agrees


@pytest.mark.slow
def test_a_finding_is_recorded_once_and_changes_no_belief(node):
    node.claim("app", "version", "1", area="ops")
    node.probe_add("app", "version", ["echo", "2"])
    [first], [second] = (node.boot(timeout=PATIENT).divergences for _ in range(2))
    assert (first.area, first.believed, first.found) == ("ops", "1", "2")
    assert first.observation == second.observation
    assert node.log(id=first.observation).emissions[0].content["source"] == "command"
    assert [each.value for each in node.beliefs("app").beliefs] == ["1"]
    assert len(node.who().divergences) == 1
    node.claim("app", "version", "2", area="ops")
    assert node.boot(timeout=PATIENT).divergences == []


@pytest.mark.slow
def test_a_probe_that_fails_to_run_says_so(node):
    node.claim("app", "version", "1")
    node.probe_add("app", "version", ["/no/such/program"])
    node.probe_add("app", "key", ["echo", "ghp_" + "a" * 36])
    told = node.boot(timeout=PATIENT)
    assert told.divergences == [] and len(told.failed_probes) == 2
    assert 'app version is unchecked: "No such file' in told.text
    assert "looks like a credential" in told.text


def test_only_the_operator_here_makes_a_probe(node, ann, make_node, tmp_path):
    with pytest.raises(SaysoError, match="operator role"):
        ann.probe_add("a", "b", ["true"])
    assert all(OPERATIONS[f"probe {each}"].local_only for each in ("add", "remove", "list"))
    far, ran = make_node("far"), tmp_path / "ran"
    node.trust(far.id)
    far.probe_add("a", "b", ["touch", str(ran)])
    router_of(far).emit(
        Heading("probe", "tester", area="general"), router_of(far).settings.under("probe")[0]
    )
    support.carry(far, node)
    node.boot()
    assert node.probe_list().probes == [] and not ran.exists()


@pytest.mark.parametrize(
    "given", [{}, {"port": "1", "file": "x"}, {"port": "70000"}, {"http": "file:///etc/hosts"}]
)
def test_a_bad_probe_is_refused(node, given):
    with pytest.raises(SaysoError) as raised:
        node.probe_add("a", "b", **given)
    assert raised.value.code == ("bad-probe" if len(given) == 1 else "usage")


@pytest.mark.slow
def test_an_erased_finding_leaves_no_copy(node, tmp_path):
    (tmp_path / "code").write_text("xyzzy-42")
    node.claim("door", "code", "1234")
    node.probe_add("door", "code", ["cat", str(tmp_path / "code")])
    [found] = node.boot(timeout=PATIENT).divergences
    node.erase(found.observation)
    assert node.who().divergences == []
    assert support.files_holding(node.home, "xyzzy-42") == []


def test_only_a_current_finding_that_agrees_is_an_all_clear(make_node, clock, tmp_path, cli):
    node, file = make_node("desk", clock), tmp_path / "backup"

    def state():
        [probe] = node.who().probes
        return probe.state

    node.probe_add("backup", "file", file=str(file))
    assert state() == "never-run"
    assert "No current finding from 1 probe" in cli(node.home, "who").out
    assert [each.state for each in node.probe_run().probes] == ["no-belief"]
    clock.advance(1)
    node.claim("backup", "file", "present", area="ops")
    assert state() == "outdated"
    assert [each.area for each in node.probe_run().divergences] == ["ops"]
    assert state() == "diverges"
    file.touch()
    assert "agrees" in cli(node.home, "probe", "run").out
