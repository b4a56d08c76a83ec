"""How `make quick` chooses its tests."""

import subprocess
import sys
from pathlib import Path

import pytest

SAMPLE = """
import subprocess
import pytest

def test_unmarked():
    subprocess.run(["true"])

def test_in_process():
    pass

@pytest.mark.slow
def test_marked():
    subprocess.run(["true"])

def test_with_a_slow_fixture(serve):
    pass
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "summary"), [(["--quick"], "2 passed, 2 deselected, 1 error"), ([], "4 passed")]
)
def test_a_quick_run_leaves_out_slow_tests_and_fails_an_unmarked_one(tmp_path, options, summary):
    sample = tmp_path / "test_sample.py"
    sample.write_text(SAMPLE)
    command = [sys.executable, "-m", "pytest", "-c", "pyproject.toml", "-p", "tests.conftest"]
    command += [f"--basetemp={tmp_path / 'scratch'}", "-p", "no:cacheprovider", *options, sample]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert f" {summary} in " in done.stdout, done.stdout + done.stderr
    assert ("ERROR at teardown of test_unmarked" in done.stdout) == bool(options)
