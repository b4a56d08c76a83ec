"""Three `sayso serve` processes under writers, while they and their database come to harm."""

import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

from sayso import Node
from tests.postgres.looking import ask, claims, connected, has_card, statuses, texts
from tests.support import LONG, free_port, router_of, until

ROUNDS = 10 if LONG else 1


class Storm:
    """Each replica has a writer and a reader, who go on to the others as a balancer would."""

    def __init__(self, postgres, make_hub, make_node, serve, serving):
        self.postgres, self.url, self._serve = postgres, postgres.new_database(), serve
        self.hub = make_hub(self.url)
        self.endpoints = [f"127.0.0.1:{free_port()}" for _ in range(3)]
        self.replicas = [self._start(each) for each in self.endpoints]
        self.writers = [make_node(f"writer{n}") for n in range(3)]
        self.readers = [make_node(f"reader{n}") for n in range(3)]
        for n, leaf in enumerate([*self.writers, *self.readers]):
            endpoints = [self.endpoints[(n + step) % 3] for step in range(3)]
            # To spare the processor, nobody judges what the others write.
            is_reader = leaf in self.readers
            read = ["*" if is_reader else "none"]
            leaf.join(self.hub.invite(endpoints=endpoints, read=read).ticket)
            serving(leaf, router_only=is_reader)
        # Mail goes to a reader at another replica.
        self.pairs = list(zip(self.writers, self.readers[1:] + self.readers[:1], strict=True))
        until(lambda: all(has_card(*each) for each in self.pairs), "the cards")
        self.sent = {reader.id: [] for reader in self.readers}

    def _start(self, endpoint):
        return self._serve(self.hub.home, "--database", self.url, "--listen", endpoint)

    @contextmanager
    def writing(self):
        stop = threading.Event()

        def write(writer, reader):
            for step in count():
                writer.claim(f"thing {time.time_ns()}", "is", step)
                if step % 8 == 0:
                    text = f"letter {len(self.sent[reader.id])}"
                    writer.send(reader.id, text)
                    self.sent[reader.id].append(text)
                if stop.wait(0.15):
                    return

        with ThreadPoolExecutor(3) as threads:
            running = [threads.submit(write, *each) for each in self.pairs]
            try:
                yield
            finally:
                stop.set()
        for each in running:
            each.result()

    def flows(self):
        """Waits until every reader has something new from every writer."""
        new = {each.claim(f"mark {time.time_ns()}", "is", 1).proposal for each in self.writers}
        until(lambda: all(new <= claims(each) for each in self.readers), "new claims to arrive")

    def kill_replica(self, number):
        self.replicas[number].kill()
        self.flows()
        self.replicas[number] = self._start(self.endpoints[number])

    def restart_database(self, end):
        end()
        self.postgres.start()
        self.flows()

    def roll_back(self, *, unnoticed):
        """An `unnoticed` one is over before any replica can find the database gone."""
        copy = self.postgres.copy()
        self.flows()
        self.flows()
        [before] = ask(self.url, "SELECT max(pos) FROM journal")
        self._signal(signal.SIGSTOP, unnoticed)
        self.postgres.roll_back(copy)
        assert not unnoticed or ask(self.url, "SELECT max(pos) FROM journal") < [before]
        self._signal(signal.SIGCONT, unnoticed)
        self.flows()

    def _signal(self, number, is_wanted):
        for each in self.replicas * is_wanted:
            each.process.send_signal(number)

    def check(self):
        written = set().union(*map(claims, self.writers))
        for each in self.readers:
            until(lambda: claims(each) == written, "every claim to reach every reader")  # noqa: B023
        for writer, reader in self.pairs:
            # What the hub forgot is sent again, after a pause that this cuts short.
            with (router := router_of(writer)).db.writing():
                router.custody.retry_now(router.now())
            until(lambda: set(statuses(writer)) == {"delivered"}, "every receipt")  # noqa: B023
            assert texts(reader) == self.sent[reader.id]


def test_every_reader_ends_with_everything_and_mail_arrives_once(
    own_postgres, make_hub, make_node, serve, serving, quick_redialling
):
    storm = Storm(own_postgres, make_hub, make_node, serve, serving)
    mishaps = [
        lambda: storm.roll_back(unnoticed=True),
        lambda: storm.kill_replica(chance.randrange(3)),
        lambda: storm.restart_database(own_postgres.kill),
        lambda: storm.roll_back(unnoticed=False),
        lambda: storm.restart_database(own_postgres.stop),
        lambda: storm.kill_replica(chance.randrange(3)),
    ]
    chance = random.Random(0)
    for _ in range(ROUNDS):
        for mishap in mishaps:
            with storm.writing():
                mishap()
            # A later reconnection would make up for what this mishap had made a link skip.
            storm.check()
        chance.shuffle(mishaps)

    with Node(storm.hub.home, database=storm.url) as hub:
        assert claims(hub) == claims(storm.readers[0])
        until(lambda: len(connected(hub)) == 6, "every link to show")
        checked = hub.verify()
        assert (checked.invalid, checked.gaps) == (0, 0)
    for each in storm.replicas:
        each.stop()
        assert own_postgres.password not in each.log()
