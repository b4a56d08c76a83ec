"""In an agent's sandbox the home can only be read, while others outside go on writing to it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import pytest

from sayso import Node
from sayso.common.caller import Caller
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso_router import packet
from sayso_router.home import Home
from sayso_router.progress import quiet
from sayso_router.router import Environment
from sayso_router.store import whole_file
from sayso_router.store.layout import FORMAT
from tests.faults.sandboxes import SANDBOXES, sandbox
from tests.release.groups import ANYWHERE, admit
from tests.release.sample import NOW, recount
from tests.release.test_stored_formats import cut_to
from tests.support import LONG, carry, held, node_on, router_of, run, run_json, untar

READS = [
    *("recall kiln", "similar", "beliefs", "beliefs --at now", "why kiln state", "log", "pending"),
    *("flipbook kiln state", "who", "inbox", "outbox", "route self", "status", "links", "nodes"),
    *("briefing", "episodes", "mechanisms", "procedures", "plans", "digest", "verify", "voices"),
    *("ontology show", "policy export", "quota", "card", "grace", "publish", "token list"),
    *("probe list", "network map", "network custody", "network forks", "network refusals"),
    *("project", "groups"),
    *("trust stranger --dry-run", "retract --session gone --dry-run", "consult --dry-run"),
]
WRITES = [
    *("note text", "claim s p v", "trust stranger", "send self hello", "ack --all", "hold file"),
    *("announce text", "rebuild", "sync", "pack out.packet", "token create ember", "key rotate"),
    *("key export-root root", "invite --endpoint 127.0.0.1:1", "quota --link-per-second 9"),
    *("group create acme", "invite --group acme --endpoint 127.0.0.1:1"),
    *("model remove", "goal text", "consult --program true", "serve", "grace --period 1h"),
]


def opened(home, environment=None):
    caller = Caller(home, "tester", None, "operator")
    return with_context(Node, Context(caller, Home(home).open(environment)))


def files_of(home):
    """Readers mark their place in the log's index, so its content may change."""
    return {
        each.name: each.suffix != ".db-shm" and (each.stat().st_size, each.stat().st_mtime_ns)
        for each in home.iterdir()
    }


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture(params=SANDBOXES)
def confine(request, home, tmp_path, monkeypatch):
    """Call it once the home is ready. Only the working folder stays writable."""
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    monkeypatch.setattr(tempfile, "tempdir", str(work))
    with ExitStack() as stack:
        yield lambda: stack.enter_context(sandbox(request.param, home, work))


@pytest.fixture
def kiln(make_node, home):
    """A closed node with something of everything, and a session whose process has ended."""
    with make_node("home") as node, make_node("stranger") as stranger:
        node.note("The kiln runs at night")
        node.claim("kiln", "state", "hot")
        node.send("self", "hello")
        stranger.claim("kiln", "owner", "me")
        carry(stranger, node)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as agent:
        inside_agent = os.environ | {"SAYSO_PID": str(agent.pid)}
        run(home, "--session", "gone", "claim", "kiln", "state", "hot", env=inside_agent)
    return home


def test_reads_answer_as_they_do_outside_and_writes_are_refused(kiln, confine, cli, tmp_path):
    inside = confine()
    before = files_of(kiln)
    for line in READS:
        twin = shutil.copytree(kiln, tmp_path / line)
        (twin / "sayso.db").chmod(0o600)
        found, wanted = inside(cli.json, kiln, *line.split()), cli.json(twin, *line.split())
        for varying in ("home", "notice", "vitals", "orphans"):
            found.pop(varying, None), wanted.pop(varying, None)
        for belief in (*found.get("beliefs", ()), *wanted.get("beliefs", ())):
            belief.pop("age", None)  # A second may begin between the two.
        if line == "who":  # It also lists any agent that happens to run on this machine.
            for roster in (found, wanted):
                roster["sessions"] = [each for each in roster["sessions"] if each["registered"]]
        assert found == wanted, line
    assert "hot" in inside(cli, kiln, "recall", "kiln").out
    assert "runs at night" in inside(cli, kiln, "--session", "s", "boot", "--task", "kiln").out
    assert "hello" in inside(cli, kiln, "--as", "tester", "catchup").out
    assert inside(cli.json, kiln, "export", "out.jsonl")["exported"] == 2
    inside(cli, kiln, "backup", "backup")
    for line in WRITES:
        if line == "serve":  # It takes the main thread.
            refusal = inside(run_json, kiln, line, status=1)
        else:
            refusal = inside(cli.json, kiln, *shlex.split(line), status=1)
        assert (refusal["code"], "MCP tools" in refusal["error"]) == ("read-only", True), line
    assert sorted(each.name for each in Path().iterdir()) == ["backup", "out.jsonl"]
    assert files_of(kiln) == before
    assert cli.json(tmp_path / "restored", "restore", "backup")["name"] == "home"
    assert (tmp_path / "restored" / "sayso.db").read_bytes()[18] == 2  # Still in WAL mode.


def test_doctor_says_that_the_store_is_sound_but_read_only(kiln, confine, cli, request):
    wrong_mode = request.node.callspec.id == "modes"
    report = confine()(cli.json, kiln, "doctor", status=int(wrong_mode))
    [store] = [each for each in report["checks"] if each["check"] == "store"]
    assert (store["status"], "read-only" in store["text"]) == ("warning", True)
    assert report["failed"] == wrong_mode


@pytest.mark.parametrize("lost", [None, "sayso.db-shm"])
def test_what_a_killed_writer_left_in_the_log_is_read(lost, make_node, home, confine, cli):
    make_node("home").close()
    script = "import os, sayso, sys; n = sayso.Node(sys.argv[1]); n.claim('s', 'p', 1); os._exit(0)"
    subprocess.run([sys.executable, "-c", script, home], check=True)
    if lost:
        (home / lost).unlink()
    inside = confine()
    before = files_of(home)
    assert before["sayso.db-wal"][0] > 0
    assert [each["value"] for each in inside(cli.json, home, "beliefs")["beliefs"]] == [1]
    assert files_of(home) == before


def test_work_that_is_due_is_done_for_the_reader_alone(clock, make_node, home, confine, tmp_path):
    with node_on(clock, home, "home") as node:
        node.claim("brief", "p", "v", ttl=timedelta(hours=1))
        other = make_node("other", clock)
        carry(other, node)
        node.trust("other")
        other.claim("arrived", "p", "v")
        other.pack(tmp_path / "packet")
        # As a server does, this admits the claim and leaves the judging for later.
        packet.unpack(router_of(node), None, tmp_path / "packet", ("*",), quiet)
        emissions = router_of(node).journal.count()
    clock.advance(7200)
    inside = confine()
    with inside(opened, home, Environment(now=lambda: clock.now)) as reader:
        assert inside(held, reader) == [("arrived", "p", "v")]
        assert inside(reader.status).emissions > emissions
        inside(reader.backup, "backup")
    # A verdict that only the reader signed would fork the node's stream if it ever got out.
    (tmp_path / "copy").mkdir()
    shutil.copy("backup", tmp_path / "copy" / "sayso.db")
    for each in (home, tmp_path / "copy"):
        with opened(each) as node:
            assert router_of(node).journal.count() == emissions


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_home_of_each_format_reads_whole(number, home, confine):
    sample = Path(__file__).parents[1] / "release" / f"format-{number}"
    expected = json.loads((sample / "expected.json").read_text(encoding="utf-8"))
    untar(sample / "home.tar.gz", home)
    inside = confine()
    with inside(opened, home, Environment(now=lambda: NOW)) as node:
        assert cut_to(inside(recount, node.acting_as("ana")), expected) == expected


def test_sealed_history_that_waits_to_be_opened_is_read(make_node, home, confine, monkeypatch):
    monkeypatch.setattr("sayso_router.groups.follower._ROWS_PER_STEP", 1)
    with make_node("home") as node, (keeper := make_node("keeper")).serving(listen=ANYWHERE):
        keeper.group_create("acme")
        admit(keeper, "acme", node)
        for number in range(3):
            keeper.claim(f"kiln {number}", "state", "hot", area="acme")
        keeper.pack(packet_file := keeper.home / "packet")
        packet.unpack(router_of(node), None, packet_file, ("*",), quiet)
        assert router_of(node).sealed_rows.due()
    inside = confine()
    before = files_of(home)
    with inside(opened, home) as reader:
        assert inside(held, reader) == held(keeper) and len(inside(reader.recall, "kiln").beliefs)
        assert inside(reader.groups).groups[0].state == "member"
        assert inside(reader.verify).faults == []
    assert files_of(home) == before


def test_recall_by_meaning_finds_notes_that_have_no_vector_yet(make_node, home, confine, request):
    with make_node("home") as node:
        node.note("The kiln runs at night")
        node.note("Invoices are paid on Fridays")
    request.getfixturevalue("model")
    inside = confine()

    def best(question):
        return inside(reader.recall, question).beliefs[0].value

    with inside(opened, home) as reader:
        assert best("when is the pottery oven fired?") == "The kiln runs at night"
        # The writer's vectors take the ids that the reader had given to its own.
        run(home, "retract", inside(reader.recall, "kiln").beliefs[0].id)
        run(home, "note", "The dog sleeps in the garage")
        assert best("where does the puppy rest?") == "The dog sleeps in the garage"


def test_an_open_node_and_its_watch_follow_the_writers(make_node, home, confine, serve):
    with make_node("home") as node:
        node.claim("earlier", "p", "v")
    inside = confine()
    with inside(opened, home) as reader:
        watch = inside(reader.watch)
        run(home, "claim", "first", "p", "v")
        assert [each.subject for each in inside(watch.poll)] == ["first"]
        assert not inside(reader.status).serving
        serve(home)
        for number in range(2):
            run(home, "quota", "--link-per-second", number + 7)
            assert inside(reader.quota).link_per_second == number + 7
        assert inside(reader.status).serving


# It says when each claim is committed. Closing the store moves its log into it and deletes the log.
WRITER = """
import itertools, random, sayso, sys, time
pauses = random.Random(1)
for number in itertools.count():
    with sayso.Node(sys.argv[1]) as node:
        node.claim("count", "is", number)
        node.claim(f"filler {number % 50}", "is", "word " * 2000)
        print(number, flush=True)
    time.sleep(pauses.choice([0, 0.01, 0.021, 0.022, 0.025, 0.05]))
"""


def test_a_reader_beside_a_busy_writer_misses_nothing(make_node, home, confine, tmp_path):
    make_node("home").close()
    inside = confine()
    committed = tmp_path / "committed"

    def read():
        with opened(home) as node:
            assert whole_file.damage(router_of(node).db) == []
            return max((value for *_, value in held(node, "count")), default=-1)

    with (
        committed.open("w") as output,
        subprocess.Popen([sys.executable, "-c", WRITER, home], stdout=output) as writer,
    ):
        try:
            last = -1
            while last < (1500 if LONG else 40):
                assert writer.poll() is None
                last = committed.read_text().count("\n") - 1
                assert inside(read) >= last
        finally:
            writer.kill()
    run(home, "claim", "still", "is", "writable")
