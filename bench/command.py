"""What every benchmark's command shares: a scratch folder, and how figures are printed."""

import argparse
import os
import platform
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bench.model import using_model


@contextmanager
def started(about: str | None, **counts: int) -> Iterator[tuple[Path, argparse.Namespace]]:
    """Each count becomes an option."""
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=about, formatter_class=layout)
    for name, default in counts.items():
        parser.add_argument(f"--{name}", type=_count, default=default, help=f"Default: {default}.")
    # The system's temporary folder may be in memory, where fsync costs nothing.
    parser.add_argument("--folder", default=".", help="A folder on the disk to be measured.")
    options = parser.parse_args()
    print(f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}")
    scratch = tempfile.TemporaryDirectory(prefix=".bench-", dir=options.folder)
    with scratch as folder, using_model(False):  # Whatever the user has installed.
        yield Path(folder).resolve(), options


def judge(what: str, figure: float, *, least: float = 0, most: float = float("inf")) -> None:
    target = f"{least:g} or more" if least else f"at most {most:g}"
    outcome = "met" if least <= figure <= most else "MISSED"
    print(f"{what}: {figure:,.2f} ({target}: {outcome})", flush=True)


def percentiles(seconds: Sequence[float]) -> tuple[float, float]:
    """The median and the 99th percentile, in milliseconds."""
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return 1000 * cuts[49], 1000 * cuts[98]


def _count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it has to be 1 or more")
    return int(text)
