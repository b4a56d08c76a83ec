"""A COSE library that knows nothing of Sayso verifies our envelopes."""

import os
import subprocess
from contextlib import closing
from pathlib import Path

import cbor2
import pytest

from sayso_router.wire.emission import Heading
from tests.spec.vectors import item, load
from tools.loopback import Clock, Node

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
PYTHON = HERE.parent.parent / ".venv-cwt" / "bin" / "python"


def cwt_verify(envelopes):
    """`cwt` pins an older cbor2 than the router's, so it has an environment of its own."""
    if not PYTHON.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no .venv-cwt: `make test` makes it")
    lines = "".join(f"{each[10:42].hex()} {each.hex()}\n" for each in envelopes)
    command = [PYTHON, HERE / "cwt_verify.py"]
    return subprocess.check_output(command, input=lines, text=True).split()


def test_cwt_verifies_sound_envelopes_and_rejects_tampered_ones(tmp_path):
    with closing(Node(tmp_path, "alice", Clock())) as node:
        fresh = node.router.emit(Heading("org.example.note", "scout", area="ops"), {}).envelope
    sound = [fresh, *(item(case).envelope for case in load("emissions")["valid"])]
    tampered = [fresh.replace(b"scout", b"scowl"), fresh[:-20] + bytes(20)]
    payloads = [cbor2.loads(each).value[2].hex() for each in sound]
    assert cwt_verify(sound + tampered) == [*payloads, "forged", "forged"]
