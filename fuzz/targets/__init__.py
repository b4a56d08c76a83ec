"""One module a parser. None needs atheris, so the tests run them too.

`seeds()` yields inputs to start from. `check(data)` says whether the product took the input, and
raises if a property fails. `IS_CBOR` says whether inputs are CBOR sequences.
"""

import time
from importlib import import_module
from types import ModuleType

NAMES = (
    *("envelope", "template", "frame", "packet", "ticket", "address", "importers"),
    *("invitation", "records", "keys", "sealed", "group"),
)

# CPU time, so that a busy machine is no finding. It allows for the cost of tracing coverage.
_MOST_SECONDS = 5


def load(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")


def run(target: ModuleType, data: bytes) -> bool:
    started = time.process_time()
    taken: bool = target.check(data)
    spent = time.process_time() - started
    assert spent < _MOST_SECONDS, f"{len(data):,} bytes took {spent:.1f} seconds"
    return taken
