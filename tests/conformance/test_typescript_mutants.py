"""The suite against the TypeScript node's own mutants, which do not share the reference's shape."""

import json
import shlex
import subprocess

import trio

from sayso_conformance.cases import select
from sayso_conformance.harness.workbench import workbench
from sayso_conformance.results import Run, Status
from sayso_conformance.runner import Options, Runner
from tests.conformance.running import HERE, TYPESCRIPT_ADAPTER, typescript
from tests.support import LONG

_LINES = (HERE / "typescript_mutants.txt").read_text().splitlines()
CATCHES = {name: rest for name, *rest in map(str.split, _LINES) if name != "#"}
_QUICK = [
    name
    for name, (case, *silent) in CATCHES.items()
    if not (silent or any(it.slow or it.long for it in select(globs=[case])))
]
RUN = list(CATCHES) if LONG else _QUICK[::24]


def test_every_mutant_has_its_case():
    files = TYPESCRIPT_ADAPTER.parents[1].glob("mutants/*.json")
    assert {it["name"] for file in files for it in json.loads(file.read_text())} == {*CATCHES}


async def test_each_mutant_fails_its_case(tmp_path):
    *node, _ = shlex.split(typescript())
    build = [*node, TYPESCRIPT_ADAPTER.with_name("mutate.js"), tmp_path, *RUN]
    await trio.run_process(build, stdout=subprocess.DEVNULL)
    escapes, places = [], trio.CapacityLimiter(4 if LONG else 1)

    async def try_one(name, case, silent=None):
        adapter = shlex.join([*node, str(tmp_path / name / "dist" / "adapter.js")])
        runner = Runner(Run(name), Options(timeout=8 if silent else 60, jobs=1), lambda _: None)
        async with places, workbench(adapter) as bench:
            result = await runner.try_case(bench, *select(globs=[case]))
        # A mutant that does not start, or a busy machine, would show nothing about the case.
        is_accident = not result.failed_requirements or (result.timed_out and not silent)
        if result.status is not Status.FAILED or is_accident:
            escapes.append(f"{name}: {case} {result.status}. {result.message} {result.actual}")

    async with trio.open_nursery() as nursery:
        for name in RUN:
            nursery.start_soon(try_one, name, *CATCHES[name])
    assert escapes == []
