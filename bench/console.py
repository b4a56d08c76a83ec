"""The console on a large node: how long each view takes in Chromium, against a small node.

A step is timed from the key or the address until no region is waiting for data. The server's CPU
time is given beside it, as that is the part which can grow with the node.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from bench.load import AUTHORS, EMISSIONS_PER_CLAIM, make_load
from bench.nodes import new_node, served
from sayso import Node
from sayso.common.caller import Caller
from sayso.interfaces.cli.console import sign_in_link

_SMALL = 1000
_ROUNDS = 3
_SETTLED = "() => document.querySelector('.view') && !document.querySelector('[aria-busy]')"


class Timing(NamedTuple):
    seconds: float
    server_seconds: float


def fill(folder: Path, beliefs: int) -> Node:
    """One author in sixteen stays a stranger, so that Review has a long queue too."""
    if (folder / "node").exists():
        return Node(folder / "node", role="operator")
    claims = -(-beliefs * AUTHORS // (AUTHORS - 1))
    load, node = make_load(folder, claims * EMISSIONS_PER_CLAIM), new_node(folder / "node")
    for author in load.authors[:-1]:
        node.trust(author)
    load.put_into(node)
    return node


def steps(page: Page, node: Node) -> Iterator[tuple[str, Callable[[], object]]]:
    def go(view: str, **state: object) -> Callable[[], object]:
        script = """(to) => new Promise((done) => {
            addEventListener("hashchange", () => done(), {once: true});
            location.hash = `${to}&visit=${Math.random()}`;
        })"""
        return lambda: page.evaluate(script, f"#/{view}?{urlencode(state)}")

    first, now = node.beliefs(limit=1), datetime.now(UTC).isoformat()
    yield "Beliefs", go("beliefs")
    yield "Beliefs, last page", go("beliefs", offset=first.total - 50)
    yield "Beliefs, search", go("beliefs", search=first.beliefs[0].value.split()[0])
    yield "Beliefs, contested only", go("beliefs", status="contested")
    yield "Beliefs, with dissent", go("beliefs", status="disputed")
    yield "Beliefs, one area", go("beliefs", area="general")
    yield "Beliefs, as known at", go("beliefs", time=now)
    yield "Beliefs, as it held at", go("beliefs", time=now, clock="held")
    yield "Beliefs, search as known at", go("beliefs", time=now, search="subject-998")
    yield "Beliefs, contested as known at", go("beliefs", time=now, status="contested")
    yield "Beliefs, before any came", go("beliefs", time=node.timeline().start.isoformat())
    yield "Why", go("why", subject="subject-1", predicate="state")
    yield "Network", go("network")
    yield "Now", go("now")
    for queue in ("disputed", "similar", "changed", "decided", "rejected"):
        yield f"Review, {queue}", go("review", queue=queue)
    yield "Review, last page", go("review", offset=first.pending - 50)
    yield "Review", go("review")

    def preview() -> None:
        page.keyboard.press("Escape")
        page.wait_for_selector("dialog", state="detached")
        page.keyboard.press("t")
        page.wait_for_selector(".preview h3")

    yield "Review, preview of trust", preview


def measure(browser: Browser, node: Node) -> dict[str, Timing]:
    timings = {}
    with served(node, "--http", "0") as server, browser.new_page() as page:
        page.set_default_timeout(300_000)
        page.goto(sign_in_link(Caller(node.home, "bench", None, "operator")).url)
        page.wait_for_function(_SETTLED)
        spent = psutil.Process(server.pid).cpu_times
        for name, step in steps(page, node):
            rounds = []
            for _ in range(_ROUNDS):
                began, cpu_began = time.perf_counter(), sum(spent()[:2])
                step()
                page.wait_for_function(_SETTLED)
                rounds.append(Timing(time.perf_counter() - began, sum(spent()[:2]) - cpu_began))
                if failures := page.locator(".failure").all_inner_texts():
                    raise SystemExit(f"{name}: {failures}")
            timings[name] = sorted(rounds)[_ROUNDS // 2]
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.console", description=__doc__)
    parser.add_argument("--beliefs", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="Keep the nodes in this folder, to use again.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="sayso-bench-") as scratch, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        results = []
        for size in (_SMALL, options.beliefs):
            (folder := (options.keep or Path(scratch)) / str(size)).mkdir(
                parents=True, exist_ok=True
            )
            with fill(folder, size) as node:
                results.append(measure(browser, node))
    print(f"| With {options.beliefs:,} beliefs | Seconds | Server CPU | Ratio to {_SMALL:,} |")
    print("|---|---|---|---|")
    for name, (seconds, server_seconds) in results[1].items():
        ratio = seconds / results[0][name].seconds
        print(f"| {name} | {seconds:.2f} | {server_seconds:.2f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
