"""The nodes and processes that the demo runs on."""

import io
import json
import os
import re
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from sayso.core.page import FAINT, STRONG, Page
from sayso.interfaces.cli import dispatch
from sayso.node import Node
from sayso_router.errors import SaysoError
from sayso_router.platforms import programs

_TIMEOUT_SECONDS = 60
_TICKET = re.compile(r"^(sayso(?:group)?1\w{24})\w+$")
_ACTORS = {"lab": "ember", "desk": "moss", "field": "lumen", "hub": "admin"}


@contextmanager
def _loopback_without_proxy() -> Iterator[None]:
    """A proxy would take 127.0.0.1 for its own machine. The servers inherit the variable."""
    before = os.environ.get("no_proxy")
    os.environ["no_proxy"] = "127.0.0.1"
    try:
        yield
    finally:
        del os.environ["no_proxy"]
        if before is not None:
            os.environ["no_proxy"] = before


class DemoNetwork:
    """Four nodes in a scratch folder, and the servers that are running on them.

    With `keep`, the servers are detached, so that they outlive the terminal.
    """

    def __init__(
        self, folder: Path, stack: ExitStack, page: Page | None, stop: threading.Event, keep: bool
    ) -> None:
        self.folder = folder
        self.keep = keep
        self.shown: list[str] = []
        self._page = page
        self._stopped = stop
        self.servers: dict[str, subprocess.Popen[str]] = {}
        stack.enter_context(_loopback_without_proxy())
        stack.callback(self._kill_servers)
        self.nodes: dict[str, Node] = {}
        for name, actor in _ACTORS.items():
            node = Node.init(folder / name, name=name, actor=actor, role="operator")
            self.nodes[name] = stack.enter_context(node)
        self.threads = stack.enter_context(ExitStack())

    def scene(self, title: str) -> None:
        self.shown.append(title)
        if self._page:
            self._page.line()
            self._page.line((f"{len(self.shown)}. {title}", STRONG))

    def say(self, text: str) -> None:
        if self._page:
            self._page.line((f"   {text}", FAINT))

    def run(self, name: str, line: str, *, status: int = 0, **tickets: str) -> str:
        """Shows a command and what it prints, and returns that.

        It runs in the node's checkout. `tickets` are too long to show, so words stand for them.
        Only the servers need processes of their own.
        """
        printed, said = io.StringIO(), io.StringIO()
        words = [tickets.get(each, each) for each in shlex.split(line)]
        with chdir(self.checkout(name)), redirect_stdout(printed), redirect_stderr(said):
            found = dispatch.main([*self._caller(name), *words])
        if found == dispatch.INTERRUPTED:
            raise KeyboardInterrupt
        self.expect(found == status, f"`sayso {line}` said: {said.getvalue().strip()}")
        if self._page:
            self._page.line((f"   {name}$ ", FAINT), (f"sayso {line}", "cyan"))
            for each in (printed.getvalue() + said.getvalue()).splitlines():
                if each := _TICKET.sub(
                    r"\1...", each.replace(f"{self.checkout(name)}{os.sep}", "")
                ):
                    self._page.line(f"     {each}")
        return printed.getvalue().strip()

    def checkout(self, name: str) -> Path:
        """The node's own copy of the repository `shop`, made without git, which may be absent."""
        folder = self.folder.resolve() / "checkouts" / name / "shop"
        if not folder.exists():
            for each in ("objects", "refs"):
                (folder / ".git" / each).mkdir(parents=True)
            (folder / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
        return folder

    def sync(self, *names: str) -> None:
        for name in names:
            errors = [each.error for each in self.nodes[name].sync().peers if each.error]
            self.expect(not errors, f"{name} could not sync: {errors}")

    def _caller(self, name: str) -> list[str]:
        return ["--home", str(self.folder / name), "--as", _ACTORS[name], "--role", "operator"]

    def serve(self, name: str, *options: str) -> None:
        server = subprocess.Popen(
            [sys.executable, "-m", "sayso", *self._caller(name), "serve", "--json", *options],
            stdin=subprocess.DEVNULL,
            cwd=self.folder,
            env={key: value for key, value in os.environ.items() if not key.startswith("SAYSO_")},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            **(programs.OWN_GROUP if self.keep else {}),
        )
        self.servers[name] = server
        assert server.stdout is not None
        with server.stdout:
            ready = json.loads(server.stdout.readline() or "{}")
        self.expect("node" in ready, f"{name} did not start: {ready.get('error')}")

    def serve_in_thread(self, name: str) -> None:
        """It spares the second that a process takes to start. Closing `threads` ends it."""
        self.threads.enter_context(self.nodes[name].serving())

    def _kill_servers(self) -> None:
        for server in self.servers.values():
            server.kill()
            server.wait()

    def until(self, happened: Callable[[], Any], what: str) -> None:
        give_up = time.monotonic() + _TIMEOUT_SECONDS
        while not happened():
            self.expect(time.monotonic() < give_up, f"it waited in vain for {what}")
            time.sleep(0.02)

    def expect(self, condition: object, complaint: str) -> None:
        if self._stopped.is_set():  # Every step calls this, and no server is then half started.
            raise KeyboardInterrupt
        if not condition:
            raise SaysoError("demo-failed", f"the demo went wrong: {complaint}")

    def beliefs(self, name: str, subject: str) -> list[tuple[str, Any]]:
        return [(each.status, each.value) for each in self.nodes[name].beliefs(subject).beliefs]
