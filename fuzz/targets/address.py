"""What people type to name things: WHO, node ids, endpoints, areas and patterns."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache

from fuzz import stage
from sayso import Node, SaysoError
from sayso_router.wire import names
from sayso_router.wire.tickets import Endpoint
from sayso_router.wire.verify import verify_all

IS_CBOR = False
_OPEN = ExitStack()


def seeds() -> Iterator[bytes]:
    cases = stage.vectors("identity")
    ids = [each["text"] for each in cases["node_ids"]["valid"] + cases["node_ids"]["invalid"]]
    texts = [*ids, f"ember@{ids[0]}", ids[0][:6], "self", "Ada Lovelace@SELF", "ember@reader"]
    texts += [each for ticket in cases["tickets"]["valid"] for each in ticket["endpoints"]]
    texts += [each for form in cases["names"].values() for each in form["valid"] + form["invalid"]]
    texts += [f"{each['pattern']} {each['area']}" for each in cases["patterns"]]
    yield from (each.encode(errors="surrogatepass") for each in texts)


def check(data: bytes) -> bool:
    # This is how bytes that are not UTF-8 arrive from a command line.
    text = data.decode(errors="surrogateescape")
    taken = False
    for read, assert_faithful in (
        (_node()._context.names.address, _who),
        (names.read_node, _node_id),
        (Endpoint.read, _endpoint),
        (_read_pattern_and_area, _pattern),
    ):
        try:
            found = read(text)
        except SaysoError as error:
            assert error.text.isprintable() and len(error.text) < 2000
        else:
            assert_faithful(text, found)
            taken = True
    node = data[:32].ljust(32)
    assert names.read_node(names.node_text(node).upper()) == node
    return taken


@cache
def _node() -> Node:
    """Reading an address changes nothing, so one copy serves for all inputs."""
    node = _OPEN.enter_context(stage.Template("reader").copy())
    node._context.router.admit(verify_all(stage.small(stage.vectors("emissions")["valid"])), None)
    return node


def _who(text: str, address: tuple[bytes, str | None]) -> None:
    node, actor = address
    assert len(node) == 32 and (actor is None or names.ACTOR(actor))
    assert (
        _node()._context.names.address(f"{actor}@" * bool(actor) + names.node_text(node)) == address
    )


def _node_id(text: str, node: bytes) -> None:
    assert names.node_text(node) == text.lower() and text.isascii()


def _endpoint(text: str, endpoint: Endpoint) -> None:
    assert Endpoint.read(str(endpoint)) == endpoint
    assert 0 <= endpoint.port < 65_536


def _read_pattern_and_area(text: str) -> tuple[str, str]:
    pattern, _, area = text.partition(" ")
    return names.require("pattern", pattern), names.require("area", area)


def _pattern(text: str, pair: tuple[str, str]) -> None:
    pattern, area = pair
    if pattern.count("*") <= 3:  # The plain translation backtracks.
        expected = re.fullmatch(re.escape(pattern).replace(r"\*", ".*"), area)
        assert names.matches(pattern, area) == bool(expected)
    assert not (names.is_local(area) and names.carries((pattern,), area))
