import threading

import trio
from trio.testing import memory_stream_pair

from sayso_router.net import channel, tls
from sayso_router.net.tls_stream import TlsStream


class Resting:
    """A connection with nothing to say. Each of its steps needs the store, or does not."""

    failure, deadline, peer, backlog = None, 0, None, 0

    def __init__(self, needs_store):
        self.needs_store, self.threads = needs_store, []

    def step_without_store(self, data, now, room):
        return None if self.needs_store[0] else self.step(data, now, room)

    def step(self, data, now, room):
        self.needs_store.pop(0)
        self.threads.append(threading.current_thread())
        return b""

    async def is_finished(self):
        return not self.needs_store


def test_only_a_step_that_needs_no_store_is_taken_on_the_event_loop():
    resting = Resting([True, False, False, True, False])

    async def run():
        ours, _ = memory_stream_pair()
        threads = trio.CapacityLimiter(1)
        await channel.Channel(
            TlsStream(ours, tls.client_context()), resting, lambda: 0, threads
        ).run(resting.is_finished)

    trio.run(run)
    in_loop = [each is threading.current_thread() for each in resting.threads]
    assert in_loop == [False, True, True, False, True]
