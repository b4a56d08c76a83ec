"""Ingest, cold sync and live delivery, beside V and beside nostr-sdk, in one run.

Each of Sayso's five rounds is set against V as it was just before. nostr-sdk runs as its
`LocalRelay`, on LMDB with its limits lifted, and is sent 64 events at a time. The two take turns at
300 live deliveries: Sayso's go from one node to another, and both judge the claim; nostr-sdk's go
from a client through the relay to a subscriber. Memory is the peak of a server and its workers.
docs/performance.md has the medians of three runs. This runs neither strfry nor hypercore, which
keeps 854 bytes an item.

A busy host slows two cores more than it slows V. On a quiet one, single rounds reach 1.4 to 1.6 V
for ingest, and 0.7 V for a cold sync. With `Node.serving` in place of `sayso serve`, a delivery
takes a tenth longer, as the server's threads and the caller queue for the interpreter.

Why the targets are missed:

- Ingest keeps both cores busy. The target allows 136 µs of CPU an emission, and it takes about 145:
  64 for the signature, 38 to read frames and envelopes, pack them and apply quotas, 20 to insert
  and commit, and 22 in the sender. Checking signatures by the batch would be quicker, but accepts
  some that SIG-1 refuses. The reading would need native code.
- A cold sync is bound by one thread, which takes about 160 µs an emission where the target allows
  125. Judging and folding are 60% of that, and receiving and storing 35%. A trial that judged in a
  second process reached 0.9 V, but needs a second copy of the node in memory for every long sync.
- A live delivery is a chain of short SQL statements, signatures and two fsyncs, in four processes.
  `claim` is 44% of it, sending 8%, verifying and committing 25%, and judging and the watch 23%.
  Committing before `claim` judges would save 17%, but another writer could then come between. To
  meet the target, both ends would have to keep the policy, the keys and the journal's end in
  memory, and today any process may change those between two transactions.
"""

from importlib.util import find_spec
from pathlib import Path
from statistics import median, median_low

from bench import ours
from bench.command import judge, percentiles, started
from bench.load import make_load
from bench.ours import Figures, Ingest
from bench.verify_rate import verify_rate


def main() -> None:
    with started(__doc__, emissions=20_000, rounds=5, live=300) as (folder, options):
        load, rounds = make_load(folder, options.emissions), range(options.rounds)
        # A shared machine's speed drifts, so each round is set against V as it was just before.
        ingests = [(verify_rate(), ours.ingest(folder / f"hub-{n}", load)) for n in rounds]
        with ours.source_of(folder / "source", load) as source:
            syncs = [
                (verify_rate(), ours.cold_sync(folder / f"node-{n}", source, load)) for n in rounds
            ]
        live, embedded, theirs = _deliveries(folder, options.emissions, options.live)
        ingest, synced = median_low(each for _, each in ingests), median(each for _, each in syncs)

        yardsticks = sorted(v for v, _ in (*ingests, *syncs))
        print(
            f"V is {median(yardsticks):,.0f}, from {yardsticks[0]:,.0f} to {yardsticks[-1]:,.0f}.\n"
        )
        print("| | Ingest/s | Cold sync/s | Live p50 / p99 ms | Memory MB | Disk bytes each |")
        print("|---|---|---|---|---|---|")
        _row("Sayso", ingest, synced, live)
        if theirs:
            _row("nostr-sdk 0.44.8", *theirs)
        print()
        judge("A hub's ingest, in V", median(each.rate / v for v, each in ingests), least=1.75)
        judge("A full node's cold sync, in V", median(each / v for v, each in syncs), least=0.95)
        judge("A hub's disk bytes an emission", ingest.bytes_each, most=850)
        if theirs:
            judge("Live p50, over nostr-sdk's", median(live) / median(theirs.live), most=2.5)
            ratio = median(embedded) / median(theirs.live)
            print(f"The same with embedded servers, {median(embedded) * 1000:.1f} ms: {ratio:.2f}")
        else:
            print("nostr-sdk is not installed, so it was not measured: `make bench` installs it.")


def _deliveries(
    folder: Path, events: int, count: int
) -> tuple[list[float], list[float], Figures | None]:
    """Ours, ours with embedded servers, and all of nostr-sdk's figures. The three take turns."""
    live: list[float] = []
    embedded: list[float] = []
    with (
        ours.live(folder / "served", embedded=False) as deliver,
        ours.live(folder / "embedded", embedded=True) as deliver_embedded,
    ):

        def our_turn() -> None:
            live.append(deliver())
            embedded.append(deliver_embedded())

        if find_spec("nostr_sdk"):
            from bench import nostr

            return live, embedded, nostr.measure(folder, events, count, our_turn)
        for _ in range(count):
            our_turn()
        return live, embedded, None


def _row(name: str, ingest: Ingest, synced: float, live: list[float]) -> None:
    p50, p99 = percentiles(live)
    print(
        f"| {name} | {ingest.rate:,.0f} | {synced:,.0f} | {p50:.1f} / {p99:.1f}"
        f" | {ingest.megabytes:.0f} | {ingest.bytes_each:,.0f} |",
        flush=True,
    )


if __name__ == "__main__":
    main()
