"""Real `sayso` processes, and nodes on a clock that a test can move."""

import json
import os
import socket
import subprocess
import sys
import tarfile
import time
from pathlib import Path

from sayso import Node
from sayso.common.caller import Caller
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso.interfaces.cli import main
from sayso_router.home import Home
from sayso_router.router import Environment
from sayso_router.wire import packets

# `make long` sets this, for the full counts of seeds and rounds.
LONG = bool(os.environ.get("SAYSO_TEST_LONG"))
# Generous, as only a failing test waits this long.
PATIENCE = 90
# The variables that conftest.py took out of the environment.
USERS_PROXIES = {}


def until(condition, what="the condition"):
    """Polls until the condition is true, and returns its value."""
    give_up = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < give_up, f"waited in vain for {what}"
        time.sleep(0.02)
    return value


def context_of(node):
    """What lies behind a node, for tests that forge input or look where no operation does."""
    return node._context


def router_of(node):
    return context_of(node).router


def shared_rows(router, after=0):
    """The journal's rows past a position, in areas that can leave the node."""
    return [e for e in router.journal.after(after) if e.area and not e.area.startswith("local.")]


def untar(file, folder):
    with tarfile.open(file) as archive:
        # Later Pythons warn without a filter, and Debian 12's has none.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)


def free_port():
    """A port on which nothing listens just now."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def command(home, *arguments):
    return [sys.executable, "-m", "sayso", "--home", str(home), *map(str, arguments)]


def run(home, *arguments, status=0, **options):
    """Runs one command, and checks its exit status and that it left no traceback."""
    done = subprocess.run(
        command(home, *arguments), capture_output=True, text=True, timeout=2 * PATIENCE, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def run_json(home, *arguments, **options):
    return json.loads(run(home, "--json", *arguments, **options).stdout)


class Cli:
    """The command line without the cost of a process. Use the `cli` fixture to make one."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, home, *arguments, status=0):
        """Checks the exit status, and returns what was printed as `out` and `err`."""
        self._capsys.readouterr()
        found = main(["--home", str(home), *map(str, arguments)])
        printed = self._capsys.readouterr()
        assert found == status, printed.out + printed.err
        return printed

    def json(self, home, *arguments, status=0):
        return json.loads(self(home, "--json", *arguments, status=status).out)


class Server:
    """`sayso serve`, which is ready when this returns. Use the `serve` fixture to make one."""

    def __init__(self, home, log, *options, **spawning):
        self._log = log
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                command(home, "serve", "--json", *options),
                stdout=subprocess.PIPE,
                stderr=errors,
                **spawning,
            )
        self.ready = json.loads(self.process.stdout.readline() or "{}")
        assert "node" in self.ready, self.log()
        self.endpoint = self.ready["listening"]

    def log(self):
        return self._log.read_text()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


class Clock:
    def __init__(self):
        self.now = 1_767_225_600_000  # 2026-01-01

    def advance(self, seconds):
        self.now += int(seconds * 1000)


def node_on(clock, home, name, actor="tester"):
    """A new node that reads this clock and no other."""
    router = Home(home).create(name, environment=Environment(now=lambda: clock.now))
    return with_context(Node, Context(Caller(home, actor, None, "operator"), router))


def carry(source, *targets):
    """Takes all that one node may pass on to the others, by packet."""
    packet = source.home.with_suffix(".packet")
    source.pack(packet)
    return [target.unpack(packet) for target in targets]


def files_holding(folder, text):
    """Searched by another process: closing a store's file here would drop this one's locks."""
    found = subprocess.run(["grep", "-rlaF", "--", text, str(folder)], capture_output=True)
    assert found.returncode in (0, 1), found.stderr
    return [Path(line).name for line in found.stdout.decode().splitlines()]


def held(node, subject=None):
    """What the node believes, as subject, predicate and value. A contested value is None."""
    return [(b.subject, b.predicate, b.value) for b in node.beliefs(subject, all=True).beliefs]


def import_rows(node, rows):
    """Claims many things at once. Each row is subject, predicate, value and perhaps actor."""
    path = node.home.with_suffix(".jsonl")
    fields = ("subject", "predicate", "value", "actor")
    path.write_text("\n".join(json.dumps(dict(zip(fields, row, strict=False))) for row in rows))
    return node.import_file(path)


def packet_of(path, items):
    path.write_bytes(packets.header(len(items)) + b"".join(map(packets.write_item, items)))
    return path


def items_of(node):
    """All that the node may pass on."""
    packet = node.home.with_suffix(".packet")
    node.pack(packet)
    return list(packets.Reader(packet.read_bytes()))
