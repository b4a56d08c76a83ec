"""Runs the demo, and then removes its network or leaves it running."""

import json
import shlex
import shutil
import signal
import sys
import tempfile
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from sayso.common.caller import Caller
from sayso.common.quoting import plural
from sayso.core.arguments import StrPath
from sayso.core.page import FAINT, GOOD, STRONG, Page
from sayso.interfaces.cli.console import sign_in_link
from sayso.interfaces.cli.output import show
from sayso.interfaces.cli.parsing import UsageError
from sayso.interfaces.demo import sample_work, story
from sayso.interfaces.demo.network import DemoNetwork
from sayso_router.errors import SaysoError

_PREFIX = "sayso-demo-"
_SERVERS = "servers.json"
_STOP_SECONDS = 10


@dataclass(frozen=True)
class Demo:
    shown: list[str]
    seconds: float


@dataclass(frozen=True)
class KeptDemo(Demo):
    """`console` signs in to desk, once. `stop` is the command that ends it all."""

    folder: str
    console: str
    stop: str


@dataclass(frozen=True)
class StoppedDemo:
    folder: str
    stopped: int


def demo(
    caller: Caller, *, keep: bool = False, stop: StrPath | None = None, in_json: bool
) -> Demo | None:
    """Watch a team share memory through a hub that cannot read it, then clean up.

    Args:
        keep: Leave the network running afterwards, with a console to explore.
        stop: End the demo that was kept in this folder, and remove it.
    """
    if stop is not None:
        if keep:
            raise UsageError("give either --keep or --stop, not both")
        show(_show_stopped, _stop(Path(stop)), in_json)
        return None
    began = time.monotonic()
    with _catching_sigterm() as stopped, ExitStack() as scratch, ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        scratch.callback(shutil.rmtree, folder)
        net = DemoNetwork(folder, stack, None if in_json else Page(), stopped, keep=keep)
        story.run(net)
        if not keep:
            return Demo(net.shown, round(time.monotonic() - began, 1))
        sample_work.add(net)
        desk = net.nodes["desk"]
        kept = KeptDemo(
            net.shown,
            round(time.monotonic() - began, 1),
            str(folder),
            sign_in_link(Caller(desk.home, desk.actor, None, "operator")).url,
            shlex.join(["sayso", "demo", "--stop", str(folder)]),
        )
        (folder / _SERVERS).write_text(json.dumps([each.pid for each in net.servers.values()]))
        show(_show_kept, kept, in_json)
        net.servers.clear()
        scratch.pop_all()
    if sys.stdout.isatty() and not in_json:
        webbrowser.open(kept.console)
    return None


@contextmanager
def _catching_sigterm() -> Iterator[threading.Event]:
    """By default it would end the demo at once, and leave its servers running."""
    received = threading.Event()
    before = signal.signal(signal.SIGTERM, lambda *_: received.set())
    try:
        yield received
    finally:
        signal.signal(signal.SIGTERM, before)


def _stop(folder: Path) -> StoppedDemo:
    folder = folder.resolve()
    if not (folder.name.startswith(_PREFIX) and (folder / _SERVERS).is_file()):
        raise SaysoError(
            "no-demo", f"no demo is kept in {folder}: name the folder that `--keep` printed"
        )
    servers = []
    for pid in json.loads((folder / _SERVERS).read_text()):
        with suppress(psutil.Error):
            server = psutil.Process(pid)
            # The pid may since have passed to another process.
            if Path(server.cwd()) == folder and "serve" in server.cmdline():
                server.terminate()
                servers.append(server)
    give_up = time.monotonic() + _STOP_SECONDS
    for server in servers:
        # They are not our children, so one that has ended may stay unreaped.
        with suppress(psutil.NoSuchProcess):
            while server.status() != psutil.STATUS_ZOMBIE:
                if time.monotonic() > give_up:
                    server.kill()
                time.sleep(0.02)
    shutil.rmtree(folder)
    return StoppedDemo(str(folder), len(servers))


def show_demo(page: Page, result: Demo) -> None:
    page.line()
    page.line((f"That took {result.seconds:.1f} seconds, and has been cleaned up.", FAINT))
    page.line("Make a node of your own with `sayso init --name NAME`.")


def _show_kept(page: Page, result: KeptDemo) -> None:
    def at(name: str) -> str:
        return f"sayso --home {shlex.quote(f'{result.folder}/{name}')}"

    page.line()
    page.line(("The network is still up", GOOD), ", with a day's work and a stranger added.")
    for purpose, command in (
        ("Desk's console (the link works once, for two minutes)", result.console),
        ("Open it again", f"{at('desk')} console"),
        ("Watch a claim arrive there", f"{at('lab')} claim coffee status brewing"),
        ("Stop it all, and remove the folder", result.stop),
    ):
        page.line(f"{purpose}:")
        page.line((f"   {command}", STRONG))


def _show_stopped(page: Page, result: StoppedDemo) -> None:
    servers = plural(result.stopped, "server")
    page.line(("Stopped", GOOD), f" {servers}, and removed {result.folder}.")
