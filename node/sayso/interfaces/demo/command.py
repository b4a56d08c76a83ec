"""Plays the demo, and then clears its network away or leaves it up."""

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
from sayso.core.arguments import StrPath
from sayso.core.page import Page
from sayso.interfaces.cli.arguments import UsageError
from sayso.interfaces.cli.console import sign_in_link
from sayso.interfaces.cli.output import show
from sayso.interfaces.demo import story, text, workday
from sayso.interfaces.demo.stage import Stage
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
    """Watch four nodes claim, disagree and catch up, then clean up.

    Args:
        keep: Leave the network running afterwards, with a console to explore.
        stop: End the demo that was kept in this folder, and remove it.
    """
    if stop is not None:
        if keep:
            raise UsageError("give either --keep or --stop, not both")
        show(text.show_demo_stopped, _stop(Path(stop)), in_json)
        return None
    began = time.monotonic()
    with _noting_sigterm() as stopped, ExitStack() as scratch, ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        scratch.callback(shutil.rmtree, folder)
        stage = Stage(folder, stack, None if in_json else Page(), stopped, lasting=keep)
        story.tell(stage)
        if not keep:
            return Demo(stage.shown, round(time.monotonic() - began, 1))
        workday.furnish(stage)
        desk = stage.nodes["desk"]
        kept = KeptDemo(
            stage.shown,
            round(time.monotonic() - began, 1),
            str(folder),
            sign_in_link(Caller(desk.home, desk.actor, None, "operator")).url,
            shlex.join(["sayso", "demo", "--stop", str(folder)]),
        )
        (folder / _SERVERS).write_text(json.dumps([each.pid for each in stage.servers.values()]))
        show(text.show_demo_kept, kept, in_json)
        stage.servers.clear()
        scratch.pop_all()
    if sys.stdout.isatty() and not in_json:
        webbrowser.open(kept.console)
    return None


@contextmanager
def _noting_sigterm() -> Iterator[threading.Event]:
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
            # The number may since have passed to another process.
            if (
                Path((server := psutil.Process(pid)).cwd()) == folder
                and "serve" in server.cmdline()
            ):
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
