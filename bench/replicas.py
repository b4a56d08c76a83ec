"""A hub in PostgreSQL: its ingest beside SQLite's, and what its links cost as replicas are added.

It starts a server of its own. The database, the replicas and the peers all share this machine.

Each claim is followed by at least 0.3 s of quiet, whose cost is included. Without that, a write
costs a replica of 1,000 links about 12 ms, and 0.43 ms more for each link that reads it. It costs
the database about 3 ms, 1.6 ms for each replica, and 0.06 ms for each link that reads it.

docs/hub/replicas.md works out 10,000 nodes from these. At 100 claims each in an eight-hour day,
they make 35 claims a second. In teams of 50, each of ten replicas then spends 35 * 12 ms to hear of
them, 175 * 0.43 ms to send them and 24 ms idle, each second. The database spends 35 * 19 ms, and
1,750 * 0.06 ms on acknowledgements. A link takes a replica 34 ms to connect, and the database 10,
so if all dial at once that takes 34 s, given three cores for the database.
"""

import time
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from bench import ours
from bench.command import judge, started
from bench.crowd import Crowd, cpu_seconds
from bench.load import make_load
from bench.nodes import new_node, peak_megabytes, served
from tools.postgres import running


class Costs(NamedTuple):
    """CPU seconds: of one replica, on average, and of the database."""

    replica: float
    database: float

    @classmethod
    def of(cls, spent: list[float], share: float = 1) -> "Costs":
        return cls(mean(spent[:-1]) / share, spent[-1] / share)


class Figures(NamedTuple):
    connecting: Costs
    claim: Costs
    unread: Costs
    idle_second: Costs
    megabytes: float


def measure(
    home: Path, database: str, pid: int, replicas: int, links: int, claims: int, idle: float
) -> Figures:
    """`pid` is the database's."""
    with new_node(home, database) as hub, ExitStack() as stack:
        crowd = Crowd(hub, links)
        servers = [stack.enter_context(served(hub)) for _ in range(replicas)]
        pids = [*(each.pid for each in servers), pid]

        def spent_since(before: list[float]) -> list[float]:
            return [now - then for then, now in zip(before, cpu_seconds(pids), strict=True)]

        before = cpu_seconds(pids)
        stack.enter_context(crowd.connected([each.address for each in servers]))
        connecting = Costs.of(spent_since(before))
        claim = Costs.of(crowd.spread(pids, claims).cpu)
        before = cpu_seconds(pids)
        crowd.pass_by(claims)
        unread = Costs.of(spent_since(before), claims)
        before, began = cpu_seconds(pids), time.perf_counter()
        crowd.idle(idle)
        resting = Costs.of(spent_since(before), time.perf_counter() - began)
        return Figures(connecting, claim, unread, resting, mean(map(peak_megabytes, pids[:-1])))


def main() -> None:
    counts = {"emissions": 20_000, "rounds": 5, "links": 1000, "claims": 20, "seconds": 60}
    with started(__doc__, **counts) as (folder, options), running(folder / "postgres") as postgres:
        load, ratios = make_load(folder, options.emissions), []
        for n in range(options.rounds):
            in_file = ours.ingest(folder / f"file-{n}", load)
            before = cpu_seconds([postgres.pid])[0]
            shared = ours.ingest(folder / f"shared-{n}", load, postgres.new_database())
            database = 1e6 * (cpu_seconds([postgres.pid])[0] - before) / options.emissions
            print(
                f"Ingest/s: {in_file.rate:,.0f} in SQLite, and {shared.rate:,.0f} in PostgreSQL,"
                f" which spends {database:.0f} µs and {shared.bytes_each:,.0f} bytes on each."
            )
            ratios.append(shared.rate / in_file.rate)
        judge("One replica's ingest, over SQLite's", median(ratios), least=0.6)
        print(f"\nCPU with {options.links:,} links, of each replica / of the database:\n")
        print("| Replicas | All connect, s | All read, ms | None reads, ms | Idle, % | MB each |")
        print("|---|---|---|---|---|---|")
        for replicas in (1, 2, 4):
            home, url = folder / f"hub-{replicas}", postgres.new_database()
            sizes = replicas, options.links, options.claims, options.seconds
            *costs, megabytes = measure(home, url, postgres.pid, *sizes)
            cells = (
                f"{scale * each.replica:.1f} / {scale * each.database:.1f}"
                for scale, each in zip((1, 1000, 1000, 100), costs, strict=True)
            )
            print(f"| {replicas} | {' | '.join(cells)} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
