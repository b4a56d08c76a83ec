"""A reasoner that is a program: JSON on standard input, and JSON on standard output."""

import json
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from sayso.reasoners import contract
from sayso.reasoners.contract import Answer, Question, ReasonerError
from sayso.reasoners.redaction import safe_line
from sayso_router.errors import SaysoError
from sayso_router.platforms import programs, shells

_CHUNK = 2**16
_POLL_SECONDS = 0.05
_MAX_QUOTE_CHARACTERS = 200


class Program:
    """Runs a program once for each question, so that no claim can influence the next answer.

    A command given as text is split into words as a shell would, but no shell runs it.
    """

    def __init__(
        self,
        command: str | Sequence[str | os.PathLike[str]],
        *,
        timeout: timedelta = contract.TIMEOUT,
    ) -> None:
        try:
            words = shells.split(command) if isinstance(command, str) else command
        except ValueError as error:
            raise SaysoError(
                "bad-reasoner", f"the program's command cannot be read: {str(error).lower()}"
            ) from None
        self._argv = [os.fspath(word) for word in words]
        if not self._argv:
            raise SaysoError("bad-reasoner", "the program's command is empty")
        self._timeout = contract.timeout_seconds(timeout)
        # The name includes an interpreter's script, but no other argument, which could be a secret.
        script = [word for word in self._argv[1:2] if os.path.isfile(word)]  # noqa: PTH113
        self.name = " ".join(Path(word).name for word in (self._argv[0], *script))

    def __call__(self, question: Question) -> Answer:
        return contract.read_answer(self.ask(question), question["proposal"]["id"])

    def ask(self, request: object) -> Any:
        """Sends the program any JSON value, and returns its reply."""
        with _running(lambda: self._start(json.dumps(request).encode() + b"\n")) as process:
            reply, stderr = self._read_output(process)
        if status := process.returncode:
            ending = f"exited with status {status}" if status > 0 else f"died of signal {-status}"
            message = _last_line(stderr)
            raise ReasonerError(
                "reasoner-crashed", f"it {ending}" + (f": {message}" if message else "")
            )
        try:
            return contract.read_json(reply)
        except ReasonerError as error:
            advice = "print the answer alone, and anything else on standard error"
            raise contract.bad_reply(f"{error.text}: {advice}") from None

    def _start(self, request: bytes) -> subprocess.Popen[bytes]:
        # Unlike a pipe, a file cannot make us wait for a program that does not read.
        with tempfile.TemporaryFile() as stdin:
            stdin.write(request)
            stdin.seek(0)
            try:
                return programs.start(
                    self._argv,
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    # A claim may trick it into running `sayso`, so it gets the agent's role.
                    env={**os.environ, "SAYSO_ROLE": "agent"},
                )
            except (OSError, ValueError) as error:
                cause = (getattr(error, "strerror", None) or str(error)).lower()
                raise ReasonerError(
                    "reasoner-unreachable",
                    f"it cannot be started ({cause}): check the command",
                    lasting=True,
                ) from None

    def _read_output(self, process: subprocess.Popen[bytes]) -> tuple[bytes, bytes]:
        """Waits for the program to exit. Returns its output, and the end of its standard error."""
        assert process.stdout and process.stderr
        deadline = time.monotonic() + self._timeout
        reply, stderr = bytearray(), bytearray()
        pipes = {process.stdout.fileno(): reply, process.stderr.fileno(): stderr}
        while pipes and time.monotonic() < deadline:
            # The program's own children may keep the pipes open after it has exited.
            exited = process.poll() is not None
            ready = programs.readable(pipes, 0 if exited else _POLL_SECONDS)
            if exited and not ready:
                break
            for pipe in ready:
                if chunk := os.read(pipe, _CHUNK):
                    pipes[pipe].extend(chunk)
                else:
                    del pipes[pipe]
            if len(reply) > contract.MAX_REPLY_BYTES:
                raise contract.reply_too_large()
            del stderr[:-_CHUNK]
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            raise contract.timed_out(self._timeout) from None
        return bytes(reply), bytes(stderr)


@contextmanager
def _running(start: Callable[[], subprocess.Popen[bytes]]) -> Iterator[subprocess.Popen[bytes]]:
    """Starts a program, and kills its process group when the block ends or a signal kills us.

    The program has a group of its own, so signals sent to ours do not reach it.
    """

    def kill_and_exit(number: int, frame: object) -> None:
        programs.kill_group(process)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def set_handlers(handler: Callable[[int, object], None] | signal.Handlers) -> None:
        for each in handled:
            signal.signal(each, handler)
        while pending:
            signal.raise_signal(pending.pop())

    # Only the main thread may set a handler. One that the application has set is left in place.
    signals = programs.STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    handled = [each for each in signals if signal.getsignal(each) == signal.SIG_DFL]
    # A signal that comes while the program starts is put off until there is a process to kill.
    pending: list[int] = []
    try:
        for each in handled:
            signal.signal(each, lambda number, _: pending.append(number))
        with start() as process:
            try:
                set_handlers(kill_and_exit)
                yield process
            finally:
                programs.kill_group(process)
    finally:
        set_handlers(signal.SIG_DFL)


def _last_line(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").strip().splitlines()
    # A line that has lost its start may begin with half a key, which nothing would recognise.
    whole = lines[len(stderr) == _CHUNK :]
    return safe_line(whole[-1], _MAX_QUOTE_CHARACTERS) if whole else ""
