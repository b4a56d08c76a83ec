import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sayso.interfaces.cli import progress
from tests.support import carry, command, run

HOSTILE = "\x1b[2J\n[red]x[/red]\u202e"


def test_a_peers_text_cannot_drive_the_terminal(node, make_node, cli):
    peer = make_node("peer")
    author = peer.acting_as("[b]\u202e", session="s")
    author.claim(HOSTILE, HOSTILE, HOSTILE, method=HOSTILE, source=HOSTILE)
    author.hold(task=HOSTILE, note=HOSTILE)
    author.announce(HOSTILE)
    author.goal(HOSTILE)
    author.plan_propose(HOSTILE, steps=["self: do it"], goal=["it is done"])
    carry(peer, node)
    node.acting_as("kim").send("tester@self", HOSTILE)
    for words in (
        *(["pending"], ["log"], ["why", HOSTILE, HOSTILE], ["trust", "peer", "--dry-run"]),
        *(["trust", "peer"], ["beliefs"], ["recall", "red"], ["flipbook", HOSTILE], ["inbox"]),
        *(["who"], ["boot"], ["briefing"], ["plans"]),
    ):
        printed = cli(node.home, "--as", "tester", *words).out
        assert printed.replace("\n", "").isprintable(), words
        assert "\n[red]" not in printed, words
        assert words == ["trust", "peer"] or "[red]x[/red]" in printed, words


def test_a_narrow_terminal_breaks_no_id(node, make_node, cli, monkeypatch):
    peer = make_node("vendor")
    claimed = peer.claim("billing-worker", "approvals-needed", "about forty seconds each")
    carry(peer, node)
    for name, value in (("FORCE_COLOR", "1"), ("TERM", "xterm"), ("COLUMNS", "80")):
        monkeypatch.setenv(name, value)
    printed = re.sub(r"\x1b\[[\d;]*m", "", cli(node.home, "pending").out).splitlines()
    table = printed[:-1]
    assert max(map(len, table)) <= 80
    assert claimed.proposal[:12] in " ".join(table).split()


@pytest.mark.slow
def test_text_that_the_terminal_cannot_show_is_escaped(node):
    node.claim("café", "p", "v")
    done = run(node.home, "beliefs", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "caf\\xe9" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "remark"),
    [("--json trust nobody", "sayso: no node"), ("recall port --budget 400", "raise --budget")],
)
def test_a_remark_follows_the_output_when_both_share_a_pipe(words, remark, node):
    for number in range(20):
        node.claim(f"service-{number}", "port", "8080")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command(node.home, *words.split()), text=True, **pipes)
    *output, last = done.stdout.splitlines()
    assert output and remark in last


@pytest.mark.slow
def test_a_closed_pipe_ends_the_command_quietly(node):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(command(node.home, "log"), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.slow
@pytest.mark.parametrize(("line", "status"), [("digest >&-", 0), ("erase --matching <&-", 1)])
def test_a_standard_stream_may_be_closed(line, status, node):
    script = ["sh", "-c", f'"$@" {line}', "sh", *command(node.home)]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_that_does_not_fit_is_a_failure(node):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            command(node.home, "digest", "--json"), stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, done.stderr) == (1, "sayso: no space left on device\n")


@pytest.mark.parametrize("terminal", [True, False])
def test_long_work_shows_progress_on_a_terminal_only(terminal, node, cli, save, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    sheet = save("claims.csv", "subject,predicate,value\na,p,v\nb,p,v\n")
    printed = cli(node.home, "import", sheet, "--json")
    assert printed.out.startswith('{"imported": 2')
    assert ("2/2" in printed.err) == terminal
