"""What the targets share: the spec's vectors, and nodes that are new for every input."""

import atexit
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import shake_256
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any

from sayso import Node
from sayso.common.caller import Caller
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso_router.errors import SaysoError
from sayso_router.home import Home
from sayso_router.router import Environment
from sayso_router.wire import keys
from sayso_router.wire.emission import Item

_CODES = Path(__file__).parent.parent / "spec" / "codes.md"


@cache
def vectors(name: str) -> Any:
    return json.loads((files("sayso_spec") / "vectors" / f"{name}.json").read_bytes())


def item(case: dict[str, Any]) -> Item:
    body = None if case["body"] is None else bytes.fromhex(case["body"])
    return Item(bytes.fromhex(case["envelope"]), body)


def small(cases: list[dict[str, Any]]) -> list[Item]:
    """Leaves out the vectors that are large, which would only slow the search."""
    return [item(each) for each in cases if "body_zeros" not in each and item(each).size < 4000]


@cache
def authors() -> list[tuple[keys.KeyPair, keys.NodeSigner]]:
    """The root and the signer of each author of the vectors."""
    found = []
    for case in vectors("keys")["nodes"]:
        root, key = (keys.KeyPair(bytes.fromhex(case[name])) for name in ("root_seed", "key_seed"))
        found.append((root, keys.grant(root, key, case["generation"])))
    return found


@cache
def _stated_codes() -> set[str]:
    return set(re.findall(r"`([a-z-]+)`", _CODES.read_text()))


def assert_stated(error: SaysoError) -> None:
    """What a peer is told has a code from the spec, and a text that can be sent."""
    assert error.code in _stated_codes(), error.code
    assert error.text.encode()


@cache
def scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="sayso-fuzz-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


class Template:
    """A node that is set up once and then copied, so that any input can be replayed alone."""

    def __init__(self, name: str, prepare: Callable[[Node], object] = lambda node: None) -> None:
        self.now: int = vectors("emissions")["now"]
        self._name, self._started = name, self.now
        self._home = Home(Path(tempfile.mkdtemp(dir=scratch())))
        router = self._home.create(name, environment=self._environment("made"))
        with with_context(Node, Context(self._caller(), router)) as node:
            prepare(node)
        self.node = router.node
        self._store = self._home.store.read_bytes()

    @contextmanager
    def copy(self) -> Iterator[Node]:
        self.now = self._started
        for each in self._home.path.glob("sayso.db*"):
            each.unlink()
        self._home.store.write_bytes(self._store)
        with with_context(
            Node, Context(self._caller(), self._home.open(self._environment("copied")))
        ) as node:
            yield node

    def _caller(self) -> Caller:
        return Caller(self._home.path, "fuzzer", None, "operator")

    def _environment(self, stage: str) -> Environment:
        draws = count()
        return Environment(
            now=lambda: self.now,
            random=lambda size: shake_256(f"{self._name}{stage}{next(draws)}".encode()).digest(
                size
            ),
        )
