"""Adapters that are kept from one case to the next, and the scratch folders of their nodes."""

import os
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

import trio

from ..spec import PROFILES
from .adapter import Adapter
from .checks import Failure, Unfit, expect_that
from .context import NOTE, Context
from .display import start_of_text
from .node import Node

# A shared node's journal, and so each case's traffic, grows with every case.
_MOST_USES = 12
_SECONDS_TO_TIDY = 5
_MEMORY_DISK, _ROOM_NEEDED = "/dev/shm", 1 << 30


class Workbench:
    """One adapter, which runs one node after another."""

    def __init__(self, command: str, folder: Path) -> None:
        self.adapter = Adapter(command, folder / "stderr")
        self._folder = folder
        self._nodes = count(1)
        self._shared: Node | None = None
        self._uses = 0

    @asynccontextmanager
    async def node(self, context: Context, name: str = "subject") -> AsyncIterator[Node]:
        """A node that is not yet started, and that is gone afterwards whatever state it is in."""
        await self.drop_shared()
        node = self._new_node(context, name)
        try:
            yield node
        finally:
            await self._clear(node)

    @asynccontextmanager
    async def shared_node(self, context: Context) -> AsyncIterator[Node]:
        """The node from the last call, if nothing went wrong there; else one not yet started."""
        if self._uses == _MOST_USES:
            await self.drop_shared()
        node, self._shared = self._shared or self._new_node(context, "subject"), None
        node.context = context
        self._uses = self._uses + 1 if node.running else 1
        if node.running:
            context.record("suite", NOTE, "the node is still running from an earlier case")
        try:
            yield node
        except BaseException:
            await self._clear(node)
            raise
        self._shared = node

    def _new_node(self, context: Context, name: str) -> Node:
        return Node(context, self.adapter, self._folder / f"node-{next(self._nodes)}", name)

    async def drop_shared(self) -> None:
        node, self._shared = self._shared, None
        if node is not None:
            await self._clear(node)

    async def _clear(self, node: Node) -> None:
        try:
            if node.is_idle:
                # Tidying up is no part of the case's transcript.
                node.context = Context(min(node.context.timeout, _SECONDS_TO_TIDY))
                with suppress(Failure):
                    await node.stop()
        finally:
            if self.adapter.busy or node.running:
                await self.adapter.close()
            shutil.rmtree(node.folder, ignore_errors=True)

    async def describe(self, context: Context) -> tuple[str, list[str]]:
        """The implementation's name, and those of its profiles that the suite knows."""
        # This takes only a line of output, so a dead adapter can be found out sooner.
        patience, context.timeout = context.timeout, context.timeout / 2
        async with self.node(context) as node:
            reply = await node.do("describe")
        context.timeout = patience
        listed = reply["profiles"]
        profiles = [profile for profile in PROFILES if profile in listed]
        expect_that("The adapter's profiles", profiles, f"some of {', '.join(PROFILES)}", listed)
        for profile in profiles:
            for needed in PROFILES[profile]:
                expected = f"`{needed}`, which `{profile}` builds on"
                expect_that("The adapter's profiles", needed in profiles, expected, listed)
        return start_of_text(reply["name"], 100), profiles


def _scratch_root() -> str | None:
    """A kill cannot tell memory from a disk, and a busy disk can double the time of a run."""
    usable = "TMPDIR" not in os.environ and os.access(_MEMORY_DISK, os.W_OK)
    return _MEMORY_DISK if usable and shutil.disk_usage(_MEMORY_DISK).free > _ROOM_NEEDED else None


@asynccontextmanager
async def workbench(command: str) -> AsyncIterator[Workbench]:
    folder = Path(mkdtemp(prefix="sayso-conformance-", dir=_scratch_root()))
    try:
        bench = Workbench(command, folder)
        try:
            yield bench
        finally:
            with trio.CancelScope(shield=True):
                await bench.adapter.close()
    finally:
        shutil.rmtree(folder, ignore_errors=True)


async def introduce(commands: Sequence[str], profile: str, patience: float) -> list[str]:
    """A distinct name for each adapter, all of which have to have the profile."""
    names: list[str] = []
    for command in commands:
        try:
            async with workbench(command) as bench:
                name, profiles = await bench.describe(Context(patience))
        except Failure as failure:
            raise Unfit(f"The adapter `{command}` cannot be used. {failure}.") from None
        if profile not in profiles:
            raise Unfit(f"The adapter `{command}` lacks the profile `{profile}`.")
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return names
