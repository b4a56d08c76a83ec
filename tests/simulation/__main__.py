"""Runs seeds: `python -m tests.simulation FIRST [LAST]`. A single seed tells its story."""

import argparse
import sys
import traceback
from collections import Counter
from contextlib import suppress

from tests.simulation import checkers, scenario
from tests.simulation.groups import checkers as group_checkers
from tests.simulation.groups import scenario as group_scenario

_COMPLAINTS_SHOWN = 5
_PROGRESS_EVERY = 50


def run(seed, arguments, tally, *, alone):
    """Returns the complaints. A seed that runs alone also tells its story."""
    play, judge = (group_scenario, group_checkers) if arguments.groups else (scenario, checkers)
    try:
        record = play.simulate(seed, arguments.nodes)
    except Exception as error:
        if alone:
            raise
        return traceback.format_exception_only(error)[:1]
    if alone:
        print(*record.story, f"fingerprint {record.fingerprint}", sep="\n")
    elif arguments.groups:
        tally.update(record.tally)
    return judge.check(record)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int, nargs="?")
    parser.add_argument("--nodes", type=int, help="3 or more; by default the seed chooses")
    parser.add_argument("--groups", action="store_true", help="run a group on a hub")
    arguments = parser.parse_args()
    seeds = range(arguments.first, (arguments.last or arguments.first) + 1)
    if not seeds or (arguments.nodes or 3) < 3:
        parser.error("give the lower seed first, and 3 nodes or more")
    clean, tally = 0, Counter()
    with suppress(KeyboardInterrupt):
        for seed in seeds:
            complaints = run(seed, arguments, tally, alone=len(seeds) == 1)
            clean += not complaints
            for complaint in complaints[:_COMPLAINTS_SHOWN]:
                print(f"seed {seed}: {complaint.strip()}", flush=True)
            if seed % _PROGRESS_EVERY == 0:
                print(f"done up to seed {seed}", file=sys.stderr)
    for event, count in sorted(tally.items()):
        print(f"{count:8,}  {event}")
    print(f"{clean} of {len(seeds)} seeds are clean")
    return 0 if clean == len(seeds) else 1


sys.exit(main())
