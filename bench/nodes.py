"""Nodes to measure: in this process, or served by another on loopback."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from sayso import Node


def new_node(home: Path, database: str | None = None) -> Node:
    return Node.init(home, name=home.name, actor="bench", role="operator", database=database)


class Server(NamedTuple):
    pid: int
    address: str


@contextmanager
def served(node: Node, *options: str, python: str = sys.executable) -> Iterator[Server]:
    """`sayso serve`, which is listening when the block starts."""
    command = [python, "-m", "sayso", "--home", str(node.home), "--json", "serve"]
    if database := node._context.caller.database:
        command += ["--database", database]
    log = node.home.with_suffix(".log")
    with (
        log.open("a") as errors,
        subprocess.Popen(
            [*command, "--listen", "127.0.0.1:0", *options], stdout=subprocess.PIPE, stderr=errors
        ) as server,
    ):
        try:
            if not (server.stdout and b'"node"' in (line := server.stdout.readline())):
                raise SystemExit(f"the server did not start: {log.read_text()}")
            yield Server(server.pid, json.loads(line)["listening"])
        finally:
            server.kill()


def peak_megabytes(pid: int) -> float:
    """Includes its child processes. Sayso's workers stay for two seconds after their work."""
    total = 0
    for each in (pid, *(child.pid for child in psutil.Process(pid).children())):
        with suppress(FileNotFoundError, IndexError):  # It has just ended.
            total += int(Path(f"/proc/{each}/status").read_text().partition("VmHWM:")[2].split()[0])
    return total * 1024 / 1e6


def core_percent(pid: int, seconds: float) -> float:
    """How much of a core a process uses over the next seconds."""
    process = psutil.Process(pid)
    began = sum(process.cpu_times()[:2])
    time.sleep(seconds)
    return 100 * (sum(process.cpu_times()[:2]) - began) / seconds


def disk_bytes(folder: Path) -> int:
    """Blocks in use, since LMDB's file is sparse."""
    return sum(512 * each.stat().st_blocks for each in folder.rglob("*") if each.is_file())
