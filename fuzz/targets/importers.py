"""Every format of `import`, and the policy file. An input's first byte picks the file's name."""

import logging
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from fuzz import stage
from sayso import Node, SaysoError
from sayso.common.text_files import read_text
from sayso.features.files.importers.formats import read_files
from sayso.features.policy.file.reading import read_toml

IS_CBOR = False
_SAMPLES = Path(__file__).parent.parent / "samples"
_SUFFIXES = (".csv", ".jsonl", ".json", ".md", ".toml")


def seeds() -> Iterator[bytes]:
    for path in sorted(_SAMPLES.iterdir()):
        lead, text = bytes([_SUFFIXES.index(path.suffix)]), path.read_text(encoding="utf-8")
        yield lead + text.encode()
        yield lead + text.replace("\n", "\r\n").encode("utf-16")
        if path.suffix in (".toml", ".jsonl"):
            parts = text.split("\n\n" if path.suffix == ".toml" else "\n")
            yield from (lead + each.encode() for each in parts)


def check(data: bytes) -> bool:
    path = stage.scratch() / f"input{_SUFFIXES[sum(data[:1]) % len(_SUFFIXES)]}"
    path.write_bytes(data[1:])
    logging.disable(logging.WARNING)
    try:
        # Most inputs fail here, which spares them the cost of a node.
        if path.suffix == ".toml":
            read_toml(read_text(path), path.name, lambda who: (bytes(32), None))
        elif not [row for file in read_files(path) for row in file.rows]:
            return False
    except SaysoError as error:
        assert path.name in error.text and len(error.text) < 4000
        return False
    finally:
        logging.disable(logging.NOTSET)
    with _template().copy() as node:
        return _import(node, path)


@cache
def _template() -> stage.Template:
    return stage.Template("importer", lambda node: node.claim("db", "port", "5432"))


def _import(node: Node, path: Path) -> bool:
    is_policy, before = path.suffix == ".toml", node._context.router.journal.tip()
    try:
        node.policy_import(path) if is_policy else node.import_file(path)
    except SaysoError as error:
        assert node._context.router.journal.tip() == before, f"{error.code} left something behind"
        return False
    node.beliefs(all=True)
    if is_policy:
        node.policy_export(path)
        again = node.policy_import(path)
        assert (again.set, again.removed) == ([], [])
    else:
        assert node.import_file(path).imported == 0
    return True
