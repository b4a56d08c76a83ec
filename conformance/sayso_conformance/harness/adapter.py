"""The adapter's process, and the lines of JSON that pass to and from it (adapter.md)."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import trio

from ..wire.cbor import Map
from . import platforms
from .checks import Failure, Unusable
from .context import FROM_NODE, TO_NODE, Context
from .display import printable, show

_LONGEST_REPLY = 16 * 1024 * 1024
_SECONDS_TO_EXIT = 1
_LOG_TAIL = 2_000
_LONGEST_LOG = 1_000_000


def command_line(adapter: str) -> list[str]:
    if adapter == "reference":
        return [sys.executable, "-m", "sayso.interfaces.adapter"]
    try:
        words = platforms.split(adapter)
    except ValueError as error:
        raise Unusable(f"The adapter's command cannot be split into words: {error}.") from None
    if not words:
        raise Unusable("The adapter's command is empty.")
    return words


def _environment() -> dict[str, str]:
    """A proxy could not reach the suite's ports, and a case may name one of its own."""
    return {k: it for k, it in os.environ.items() if k.lower() not in ("https_proxy", "no_proxy")}


class Adapter:
    """Starts its process when first asked something, and again after `close`."""

    def __init__(self, command: str, log: Path) -> None:
        self._words = command_line(command)
        self._log = log
        self._process: trio.Process | None = None
        self._buffer = bytearray()
        # Whether a request is unanswered, in which case the next reply would be the wrong one.
        self.busy = False

    async def _running(self) -> trio.Process:
        if self._process is None:
            try:
                with self._log.open("ab") as log, trio.CancelScope(shield=True):
                    self._process = await trio.lowlevel.open_process(
                        self._words,
                        stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE,
                        stderr=log,
                        env=_environment(),
                        **platforms.OWN_GROUP,
                    )
            except OSError as error:
                reason = f"{self._words[0]}: {error.strerror}"
                raise Failure("The adapter did not start", "a program", reason, ()) from None
        assert self._process is not None
        return self._process

    async def request(self, context: Context, party: str, op: str, fields: Map) -> None:
        process = await self._running()
        assert process.stdin is not None
        context.record(party, TO_NODE, op, *([fields] if fields else []))
        self.busy = True
        line = json.dumps({"op": op} | fields, ensure_ascii=False) + "\n"
        # An adapter that has gone is reported by `reply`, which can say how it went.
        with context.waiting_for(f"the adapter to read `{op}`"), suppress(trio.BrokenResourceError):
            await process.stdin.send_all(line.encode())

    async def reply(self, context: Context, party: str, op: str) -> Map:
        with context.waiting_for(f"the adapter's reply to `{op}`", instead=lambda: "no line"):
            await self.wait_for_reply(op)
        line, _, self._buffer = self._buffer.partition(b"\n")
        try:
            reply = json.loads(line.decode(), parse_constant=_refuse_constant)
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict):
            actual = show(line.decode(errors="replace"))
            raise Failure(f"The adapter's reply to `{op}`", "a JSON object on one line", actual, ())
        context.record(party, FROM_NODE, "", reply)
        self.busy = False
        return reply

    async def wait_for_reply(self, op: str) -> None:
        """Returns when a line has come, and leaves it to be read."""
        process = await self._running()
        assert process.stdout is not None
        while b"\n" not in self._buffer:
            if len(self._buffer) > _LONGEST_REPLY:
                raise Failure(f"The adapter's reply to `{op}`", "a line", "endless output", ())
            if not (chunk := await process.stdout.receive_some()):
                with trio.move_on_after(_SECONDS_TO_EXIT):
                    await process.wait()
                status = "" if process.returncode is None else f" (status {process.returncode})"
                actual = f"the end of its output{status}"
                raise Failure(f"The adapter's reply to `{op}`", "a line of JSON", actual)
            self._buffer += chunk

    def take_log(self) -> tuple[list[str], list[str]]:
        """What has gone to standard error since the last call: its end, and all of it."""
        if not self._log.exists():
            return [], []
        with self._log.open("r+b") as log:
            skipped = log.seek(max(0, self._log.stat().st_size - _LONGEST_LOG))
            data = log.read(_LONGEST_LOG)
            log.truncate(0)
        note = [f"{skipped} earlier bytes are left out"] if skipped else []
        return _lines(data[-_LOG_TAIL:]), note + _lines(data)

    async def close(self) -> None:
        process, self._process = self._process, None
        self._buffer.clear()
        self.busy = False
        if process is None:
            return
        assert process.stdin is not None and process.stdout is not None
        with trio.CancelScope(shield=True):
            await process.stdin.aclose()
            with trio.move_on_after(_SECONDS_TO_EXIT):
                await process.wait()
            platforms.kill_group(process.pid)
            await process.wait()
            await process.stdout.aclose()


def _lines(data: bytes) -> list[str]:
    return [printable(line) for line in data.decode(errors="replace").splitlines()]


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")
