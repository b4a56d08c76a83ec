import os
import pty
import select
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from sayso.common.caller import Caller
from sayso.interfaces.cli.catalogue import COMMANDS
from sayso.interfaces.cli.completion import complete
from tests import support

SHELLS = {
    "bash": (["--norc", "-i"], "source <(sayso completion bash)"),
    "zsh": (["-f", "-i"], "autoload compinit; compinit -uD; source <(sayso completion zsh)"),
}


def offered(line):
    return [each.partition("\t")[0] for each in complete(Caller.resolve(), line.split(" "))]


def test_every_command_can_be_reached_and_offers_its_options():
    for command in COMMANDS:
        *first, last = command.split()
        assert last in offered(" ".join([*first, ""]))
        assert {"--home", "--json"} <= set(offered(f"{command} --"))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("bel", ["beliefs"]),
        ("--json --home x bel", ["beliefs"]),
        ("--role ", ["agent", "operator"]),
        ("key --role o", ["operator"]),
        ("key ro", ["rotate"]),
        ("trust lab --w", ["--weight"]),
        ("decide --reason because abcd ", ["accept", "reject", "undo"]),
        ("setup c", ["claude-code", "codex", "cursor"]),
        ("unpack ", [":files"]),
        ("key rotate --root ", [":files"]),
        ("claim ", []),
        ("--nonsense x ", []),
        ("nonsense ", []),
        ("trust ", ["self"]),
    ],
)
def test_what_is_offered(line, expected):
    assert offered(line) == expected


def test_nicknames_come_from_the_node_that_the_line_names(make_node):
    assert offered(f"--home {make_node('lab').home} send ember@l") == ["ember@lab"]


@pytest.fixture
def folder(tmp_path, make_node):
    make_node("lab")
    (tmp_path / "news.packet").touch()
    return tmp_path


def environment(shell, folder):
    if not shutil.which(shell):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{shell} is not installed")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {"PATH": path, "HOME": str(folder), "TERM": "dumb", "SAYSO_HOME": str(folder / "lab")}


@contextmanager
def terminal(shell, folder):
    """Yields a function that types keys, and waits for some text to be shown."""
    variables = environment(shell, folder)
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [shell, *SHELLS[shell][0]],
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        cwd=folder,
        env=variables,
        start_new_session=True,
    )

    def press(keys, expected):
        os.write(ours, keys.encode())
        shown = bytearray()

        def appeared():
            while select.select([ours], [], [], 0)[0]:
                shown.extend(os.read(ours, 4096))
            return expected.encode() in shown

        support.until(appeared, f"{expected} in {shell}")

    try:
        yield press
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.slow
@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(shell, folder):
    with terminal(shell, folder) as press:
        press(f"{SHELLS[shell][1]}; expr 40000 + 2\n", "40002")
        for typed, completed in (
            ("key rot", "key,rotate,"),
            ("send ember@l", "send,ember@lab,"),
            ("unpack new", "unpack,news.packet,"),
            ("completion z", "completion,zsh,"),
        ):
            # Control-A goes back to put a command in front that prints the completed words.
            press(f"sayso {typed}\t\x01printf %s, \n", completed)


@pytest.mark.slow
def test_fish_offers_words_with_their_help(folder):
    lines = ("key rot", "send ember@l", "unpack new", "decide abcd ")
    script = "sayso completion fish | source" + "".join(f"; complete -C 'sayso {e}'" for e in lines)
    printed = subprocess.check_output(
        ["fish", "--no-config", "-c", script],
        cwd=folder,
        env=environment("fish", folder),
        text=True,
    ).splitlines()
    assert printed[0] == "rotate\tChange to new signing and sealing keys"
    words = [each.partition("\t")[0] for each in printed[1:]]
    assert words == ["ember@lab", "news.packet", "accept", "reject", "undo"]
