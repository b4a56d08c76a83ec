import threading
import time

import trio
from trio.testing import memory_stream_pair

from sayso_router.net import channel


class Resting:
    """A connection with nothing to say, whose steps take so many seconds each."""

    is_idle, failure, deadline = True, None, 0

    def __init__(self, costs):
        self.costs, self.threads, self.spent = costs, [], 0

    def step(self, data, now, room):
        self.spent += self.costs.pop(0)
        self.threads.append(threading.current_thread())
        return b""

    async def is_finished(self):
        return not self.costs


def test_a_step_holds_up_the_loop_only_if_the_one_before_was_quick(monkeypatch):
    resting = Resting([0, 0, 1, 1, 0, 0])
    monkeypatch.setattr(time, "thread_time", lambda: resting.spent)

    async def run():
        ours, _ = memory_stream_pair()
        threads = trio.CapacityLimiter(1)
        await channel.Channel(ours, resting, lambda: 0, threads).run(resting.is_finished)

    trio.run(run)
    in_loop = [each is threading.current_thread() for each in resting.threads]
    assert in_loop == [False, True, True, False, False, True]
