"""The suite against broken nodes. Each meets only the cases that name its requirement."""

import shlex
import sys
from dataclasses import replace

import pytest

from sayso_conformance.cases import select
from sayso_conformance.harness.workbench import workbench
from sayso_conformance.results import Result, Run, Status
from sayso_conformance.runner import Options, Runner
from sayso_conformance.spec import PROFILES, requirements
from tests.conformance.mutants import MUTANTS
from tests.conformance.mutants.patching import STALE, _wrap
from tests.conformance.running import HERE
from tests.support import LONG

# A short run takes every fourth, and none of those that take a whole time-out to catch.
RUN = list(MUTANTS.values()) if LONG else [it for it in MUTANTS.values() if not it.silent][::4]
SHARES = 3


def adapter(choice):
    program = [sys.executable, "-m", "tests.conformance.mutants", choice]
    return shlex.join(["env", f"PYTHONPATH={HERE.parents[1]}", *program])


async def escape(bench, mutant):
    """How the mutant got away, or None if a case failed it and named its requirement."""
    options = Options(timeout=15 if mutant.silent else 60, jobs=1)
    runner = Runner(Run(mutant.name), options, lambda result: None)
    cases = [it for it in select(requirement_ids=[mutant.requirement]) if not it.repeats]
    # A quick case that is about this requirement above all goes first.
    cases.sort(key=lambda it: (it.long, it.requirements[0] != mutant.requirement, it.slow))
    for case in cases:
        result = await runner.try_case(bench, case)
        if is_accident(result, mutant):
            return "\n".join([f"{case.name} met a crash or a hang:", result.actual, *result.log])
        if result.status is Status.FAILED and mutant.requirement in result.failed_requirements:
            print(f"{mutant.name} is caught by {case.name}: {result.message[:80]}")
            return None
    return f"it got past {', '.join(it.name for it in cases)}"


def is_accident(result, mutant):
    """A crash or a hang fails a case too, but would show nothing about that case's checks."""
    crashed = any(word in result.actual for word in ('"crashed"', '"bad-request"'))
    stale = any(STALE in line or "Traceback" in line for line in result.log)
    return crashed or stale or (result.timed_out and not mutant.silent)


# Starting an adapter costs more than catching a mutant, so many share one.
@pytest.mark.parametrize("share", range(SHARES))
async def test_each_mutant_is_caught_by_a_case_that_names_its_requirement(share, tmp_path):
    choice, escapes = tmp_path / "mutant", []
    async with workbench(adapter(f"@{choice}")) as bench:
        for mutant in RUN[share::SHARES]:
            choice.write_text(mutant.name)
            await bench.drop_shared()
            if how := await escape(bench, mutant):
                escapes.append(f"{mutant.name} ({mutant.requirement}): {how}")
    assert not escapes, "\n".join(escapes)


def test_mutants_break_musts_in_every_profile():
    broken = sorted({it.requirement for it in RUN})
    assert len(RUN) >= 55
    assert {requirements()[it].level for it in broken} == {"MUST"}
    assert {it.profile for it in select(requirement_ids=broken)} == set(PROFILES)


def test_every_seam_is_still_in_the_product():
    for mutant in MUTANTS.values():
        mutant.find()
    with pytest.raises(AttributeError):
        replace(mutant, seam=f"{mutant.seam}_renamed").find()


async def test_a_patch_that_changes_nothing_is_not_taken_for_caught():
    async with workbench("reference") as bench:
        assert "got past packets.cut" in await escape(bench, MUTANTS["says-nothing-of-a-cut"])


def test_a_patch_that_no_longer_fits_is_not_taken_for_caught(capsys):
    with pytest.raises(TypeError):
        _wrap(divmod, lambda real, number: real(number))(1)
    failed = Result(select()[0], Status.FAILED, log=capsys.readouterr().err.splitlines()[-1:])
    assert is_accident(failed, MUTANTS["skips-the-grant"])
