"""As many events on nostr-sdk's LocalRelay, on loopback, with LMDB and its limits lifted.

Each event is sent by a call of its own, while Sayso syncs in batches, so the ingest rates of the
two do not compare like with like.
"""

import asyncio
import multiprocessing
import socket
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from datetime import timedelta
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import nostr_sdk as sdk

from bench.load import AUTHORS
from bench.nodes import disk_bytes, peak_megabytes
from bench.ours import PAUSE_SECONDS, WARM_UP, Figures, Ingest

_CONTENT = 300
_UNLIMITED = 100_000_000
_IN_FLIGHT = 64
_PATIENCE = 600


def measure(folder: Path, events: int, live: int, between: Callable[[], object]) -> Figures:
    """`between` is called after each live delivery that counts."""
    return asyncio.run(_measure(folder, events, live, between))


async def _measure(folder: Path, count: int, live: int, between: Callable[[], object]) -> Figures:
    authors = [sdk.Keys.generate() for _ in range(AUTHORS)]
    events = [_event(authors[n % AUTHORS], n) for n in range(count)]
    async with _process(_relay, folder / "relay") as (relay, pid):
        url = relay.recv()
        rate = await _ingest(url, events)
        ingest = Ingest(rate, peak_megabytes(pid), disk_bytes(folder / "relay") / count)
        synced = await _cold_sync(url, folder / "copy", count)
        return Figures(ingest, synced, await _live(url, authors[0], live, between))


def _event(author: sdk.Keys, number: int) -> sdk.Event:
    return sdk.EventBuilder.text_note(f"{number} ".ljust(_CONTENT, "x")).sign_with_keys(author)


async def _ingest(url: str, events: list[sdk.Event]) -> float:
    client, waiting = await _client(url), iter(events)

    async def send() -> None:
        for event in waiting:
            if not (await client.send_event(event)).success:
                raise SystemExit("the relay refused an event")

    began = time.perf_counter()
    await asyncio.gather(*(send() for _ in range(_IN_FLIGHT)))
    seconds = time.perf_counter() - began
    await client.shutdown()
    return len(events) / seconds


async def _cold_sync(url: str, folder: Path, count: int) -> float:
    database = sdk.NostrDatabase.lmdb(str(folder))
    began = time.perf_counter()
    client = await _client(url, database)
    await client.sync(sdk.Filter(), sdk.SyncOptions())
    # `sync` returns before all is stored.
    while (stored := await database.count(sdk.Filter())) < count:
        if time.perf_counter() > began + _PATIENCE:
            raise SystemExit(f"nostr-sdk synced {stored} of {count} events")
        await asyncio.sleep(0.05)
    seconds = time.perf_counter() - began
    await client.shutdown()
    return count / seconds


async def _live(
    url: str, author: sdk.Keys, count: int, between: Callable[[], object]
) -> list[float]:
    """Seconds from signing an event until a subscriber in another process has it."""
    client, delays = await _client(url), []
    async with _process(_subscriber, url) as (subscriber, _):
        subscriber.recv()
        for number in range(-WARM_UP, count):
            began = time.monotonic()
            await client.send_event(_event(author, number - count))
            delays.append(subscriber.recv() - began)
            await asyncio.sleep(PAUSE_SECONDS)
            if number >= 0:
                between()
    await client.shutdown()
    return delays[WARM_UP:]


async def _client(url: str, database: sdk.NostrDatabase | None = None) -> sdk.Client:
    client = sdk.ClientBuilder().database(database).build() if database else sdk.Client()
    await client.add_relay(sdk.RelayUrl.parse(url))
    await client.try_connect(timedelta(seconds=10))
    return client


@asynccontextmanager
async def _process(
    work: Callable[..., Any], given: object
) -> AsyncIterator[tuple[Connection, int]]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_run, args=(work, given, theirs), daemon=True)
    process.start()
    theirs.close()
    try:
        yield ours, process.pid or 0
    finally:
        process.kill()
        process.join()


def _run(work: Callable[..., Coroutine[Any, Any, None]], given: object, pipe: Connection) -> None:
    asyncio.run(work(given, pipe))


async def _relay(folder: Path, pipe: Connection) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    builder = (
        sdk.RelayBuilder()
        .addr("127.0.0.1")
        .port(port)
        .database(sdk.NostrDatabase.lmdb(str(folder)))
        .rate_limit(sdk.RateLimit(max_reqs=_UNLIMITED, notes_per_minute=_UNLIMITED))
        .default_filter_limit(_UNLIMITED)
        .max_filter_limit(_UNLIMITED)
    )
    relay = sdk.LocalRelay(builder)
    await relay.run()
    pipe.send(str(await relay.url()))
    await asyncio.Event().wait()


async def _subscriber(url: str, pipe: Connection) -> None:
    class Handler(sdk.HandleNotification):
        async def handle(self, relay: object, subscription: str, event: sdk.Event) -> None:
            pipe.send(time.monotonic())

        async def handle_msg(self, relay: object, message: sdk.RelayMessage) -> None:
            pass

    client = await _client(url)
    await client.subscribe(sdk.Filter().limit(0))
    handling = asyncio.create_task(client.handle_notifications(Handler()))
    await asyncio.sleep(1)
    pipe.send(None)
    await handling
