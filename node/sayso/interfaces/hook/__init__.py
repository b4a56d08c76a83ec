"""`sayso hook AGENT`: takes one event on standard input, and exits 0 in time whatever happens.

The work is done in a thread that is abandoned at the deadline, since neither a locked store nor
input that never ends can be interrupted.

`dialects.py` knows each agent's events and replies, and `events.py` has a function for each stage.
Around a tool the hook opens only the router, and loads the projection only if it has something to
tell. `features/recall/relevance.py` decides whether a prompt brings any belief, and `briefing/`
records what a session has been shown.
"""

import gc
import json
import os
import threading
from contextlib import suppress
from typing import NoReturn

from sayso.interfaces.hook import dialects
from sayso.interfaces.hook.dialects import HookCall

_MAX_INPUT = 32 * 1024 * 1024


def run_and_exit(argv: list[str]) -> NoReturn:
    """Skips garbage collection and Python's clean-up, which only slow so short a process."""
    gc.disable()
    try:
        run(argv)
    finally:
        os._exit(0)


def run(argv: list[str]) -> int:
    call = HookCall(argv)
    worker = threading.Thread(target=_work, args=(call,), daemon=True)
    worker.start()
    with suppress(KeyboardInterrupt):
        while worker.is_alive() and (left := call.time_left()):  # Some events get more time.
            worker.join(left)
    call.is_late = worker.is_alive()
    if reply := dialects.reply(call):
        _write(1, json.dumps(reply))
    elif call.agent in dialects.JSON_ONLY:
        _write(1, "{}")
    if call.error or call.is_late:
        _write(2, f"sayso: {ascii(call.error or 'the hook ran out of time')[1:-1]}")
    return 0


def _work(call: HookCall) -> None:
    try:
        call.read_event(_input())
        if call.error is None and call.stage:
            from sayso.interfaces.hook.events import handle

            handle(call)
    except Exception as error:
        known = getattr(error, "text", None) if hasattr(error, "code") else None
        call.error = known or f"{type(error).__name__}: {error}"[:200]


def _input() -> bytes:
    """Not through `sys.stdin`, whose lock Python would wait for as it exits."""
    data = bytearray()
    while len(data) <= _MAX_INPUT and (chunk := os.read(0, 1 << 20)):
        data += chunk
    return bytes(data)


def _write(descriptor: int, line: str) -> None:
    with suppress(OSError), open(descriptor, "w", closefd=False) as stream:
        print(line, file=stream)
