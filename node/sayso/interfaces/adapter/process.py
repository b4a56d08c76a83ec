"""The adapter's own process: it reads requests, and starts and kills the worker that runs nodes.

The worker is a process, so that a kill is a real one. On Linux it is forked, in milliseconds.
"""

import encodings.idna  # noqa: F401  Loaded before the fork, not after each.
import gc
import json
import sys
from contextlib import closing
from functools import cache, partial
from multiprocessing.process import BaseProcess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sayso.common.caller import Caller
from sayso.core.context import Context
from sayso.interfaces.adapter import worker
from sayso.interfaces.adapter.driver import PROFILES, Driver, JsonObject, reply_of
from sayso.node import Node
from sayso_router.errors import SaysoError
from sayso_router.net import tls, tunnel, upgrade  # noqa: F401  Likewise.
from sayso_router.platforms import programs
from sayso_router.wire import sealing  # noqa: F401  Likewise.
from sayso_router.wire.cbor import MAX_INTEGER


@cache
def _preload() -> None:
    """Loads what a node loads on first use, once before the forks and not after each."""
    tls.server_context()
    with TemporaryDirectory() as home:
        Node.init(home, name="preload").close()
        said = {"subject": "s", "predicate": "p", "value": 0}
        with closing(Context(Caller.resolve(home, role="operator"))) as context:
            Driver(context).claim({"actor": "a", "area": "a", "statement": said})
    gc.freeze()  # Or a child's collector would touch, and so copy, every page.


class Adapter:
    def __init__(self) -> None:
        self._process: BaseProcess | None = None
        self._pipe: Any = None
        self._running = False

    def handle(self, line: bytes) -> JsonObject | None:
        request = json.loads(line, parse_int=_number)
        match request["op"]:
            case "describe":
                return {"name": "sayso (Python reference)", "profiles": PROFILES}
            case "start":
                return self.start(request)
            case "stop" if self._running:
                self._running = False
            case "stop" | "kill":
                self.kill()
                return None
            case _ if not self._running:
                raise SaysoError("not-running", "no node has been started")
        return self._ask(request)

    def start(self, request: JsonObject) -> JsonObject:
        # A fork costs more than most cases do, so a new node takes over the idle process.
        # A node that is restarted gets a fresh process, so that it keeps nothing but its files.
        if self._running or worker.has_run(Path(request["home"])):
            self.kill()
        if self._process is None:
            _preload()
            context = programs.process_context()
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=worker.work, args=(theirs, self._pipe))
            self._process.start()
            theirs.close()
        reply = self._ask(request)
        self._running = True
        return reply

    def _ask(self, request: JsonObject) -> JsonObject:
        try:
            self._pipe.send(request)
            reply: JsonObject = self._pipe.recv()
        except (EOFError, OSError):
            self.kill()
            raise SaysoError("crashed", "the node's process ended") from None
        return reply

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._pipe.close()
            self._process.join()
        self._process, self._running = None, False


def _number(digits: str) -> int | float:
    """Every JSON number stands for the nearest binary64."""
    return int(digits) if abs(float(digits)) <= MAX_INTEGER else float(digits)


def main() -> None:
    adapter = Adapter()
    try:
        for line in sys.stdin.buffer:
            print(json.dumps(reply_of(partial(adapter.handle, line))), flush=True)
    finally:
        adapter.kill()
