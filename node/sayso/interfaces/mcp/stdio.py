"""Carries MCP over standard input and output, one message to a line."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from typing import BinaryIO

from sayso.interfaces.mcp import messages
from sayso.interfaces.mcp.messages import Json, ProtocolError, Request, RequestId
from sayso.interfaces.mcp.protocol import Server

# Far more than any tool takes. A longer line is not parsed, so its refusal cannot carry its id.
MAX_LINE_BYTES = 16 << 20
# Writes take turns anyway, and more threads would only queue.
_THREADS = 8


def serve(server: Server) -> None:
    """Serves until the client closes standard input, and then finishes the calls that it made."""
    requests, replies = _take_standard_streams()
    with suppress(BrokenPipeError), requests, replies, ThreadPoolExecutor(_THREADS) as threads:
        connection = _Connection(server, replies, threads)
        for line in _lines(requests):
            connection.receive(line)


def _take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keeps a library or a child process from reading a request, or printing among the replies."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    return requests, replies


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """Skips blank lines. Of a line that is too long, it gives just enough to show that."""
    while line := stream.readline(MAX_LINE_BYTES + 1):
        if line.strip():
            yield line
        while line and not line.endswith(b"\n"):
            line = stream.readline(MAX_LINE_BYTES)


class _Connection:
    """Tools run in threads, so that a slow one delays no ping, cancellation or other call."""

    def __init__(self, server: Server, replies: BinaryIO, threads: Executor) -> None:
        self._server, self._replies, self._threads = server, replies, threads
        self._writing = threading.Lock()
        # For each call that is not yet answered, the event that is set if it is cancelled.
        self._calls: dict[RequestId | None, threading.Event] = {}

    def receive(self, line: bytes) -> None:
        try:
            if len(line) > MAX_LINE_BYTES:
                text = f"a line may have at most {MAX_LINE_BYTES:,} bytes"
                raise ProtocolError(None, messages.INVALID_REQUEST, text)
            request = messages.read_request(line)
        except ProtocolError as error:
            self._send(error.reply)
            return
        if request.id is None:
            self._notice(request)
        elif request.method == "tools/call":
            self._calls[request.id] = cancelled = threading.Event()
            self._threads.submit(self._call, request, cancelled)
        else:
            self._send(self._server.answer(request))

    def _notice(self, notification: Request) -> None:
        id = messages.read_id(notification.params.get("requestId"))
        if notification.method == "notifications/cancelled" and (cancelled := self._calls.get(id)):
            cancelled.set()

    def _call(self, request: Request, cancelled: threading.Event) -> None:
        """A cancelled call gets no answer. If it has already started, it still runs to its end."""
        reply = None if cancelled.is_set() else self._server.answer(request)
        self._calls.pop(request.id, None)
        if reply and not cancelled.is_set():
            self._send(reply)

    def _send(self, reply: Json) -> None:
        with self._writing:
            self._replies.write(messages.encode(reply) + b"\n")
            self._replies.flush()
