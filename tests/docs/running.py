"""Runs the blocks of a page in order, in one shell and an empty folder.

The lines shown below a command have to be among those printed, in that order. `...` stands for any
text, and spacing is ignored. A command has to fail just if a line shown is a complaint.

A command that ends in `&` is waited for until it prints, and is killed when the page ends. Each
port on 127.0.0.1 is exchanged for a free one.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.docs.pages import ROOT, SHELL, Step, blocks
from tests.support import LONG, free_port, until

_COMPLAINTS = ("sayso: ", "FAILED ")
_PROGRAMS = Path(sys.executable).parent
_END = "end of command, status "


def steps_of(text, *, long=LONG):
    for address in set(re.findall(r"127\.0\.0\.1:[1-9]\d*", text)):
        text = re.sub(rf"{re.escape(address)}\b", f"127.0.0.1:{free_port()}", text)
    skipped = ("not run",) if long else ("not run", "long")
    return [step for block in blocks(text) if block.mark not in skipped for step in _steps(block)]


def run_steps(steps, folder, programs=_PROGRAMS):
    with _shell(folder, programs) as run:
        for step in steps:
            _check(step, *run(step.command))


def _steps(block):
    text = shlex.quote(block.text)
    if block.mark == "file":
        name = shlex.quote(block.detail)
        return [Step(f'mkdir -p "$(dirname {name})"; printf %s {text} > {name}', [])]
    if block.language == "python":
        return [Step(f"python -c {text}", [])]
    return block.steps() if block.language in SHELL else []


def _check(step, status, printed):
    account = f"$ {step.command}\n{printed}"
    assert "Traceback" not in printed, account
    assert bool(status) == any(line.startswith(_COMPLAINTS) for line in step.shown), account
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for shown in step.shown:
        pattern = ".*".join(map(re.escape, " ".join(shown.split()).split("...")))
        if pattern != ".*":
            assert any(re.fullmatch(pattern, line) for line in lines), f"no {shown!r} in\n{account}"


@contextmanager
def _shell(folder, programs):
    work, log = folder / "work", folder / "background.log"
    work.mkdir()
    environment = os.environ | {
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(folder),
        "LOGNAME": "you",
        # For the commands that are run in a checkout.
        "PYTHONPATH": str(ROOT),
        "no_proxy": "127.0.0.1",
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    shell = subprocess.Popen(
        ["bash", "-o", "pipefail"],
        cwd=work,
        env=environment,
        text=True,
        start_new_session=True,
        **pipes,
    )

    def run(command):
        started = re.fullmatch(r"(.*[^&])&\s*(#.*)?", command)
        if started:
            log.unlink(missing_ok=True)
            command = f"{started[1]} > {shlex.quote(str(log))} 2>&1 &"
        print(f'{{ {command}\n}} < /dev/null; echo "\n{_END}$?"', file=shell.stdin, flush=True)
        printed = ""
        while not (line := shell.stdout.readline()).startswith(_END):
            assert line, f"the shell ended at\n$ {command}\n{printed}"
            printed += line
        if started:
            printed = until(lambda: log.exists() and log.read_text(), f"output from {command}")
        return int(line.removeprefix(_END)), printed

    with shell:
        try:
            # If the tests are killed, the shell's input ends, and its servers have to go too.
            run("trap 'kill -KILL 0' EXIT")
            yield run
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
