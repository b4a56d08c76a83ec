"""A program written against a release keeps working in every later one."""

import dataclasses
from importlib import import_module
from pathlib import Path

import pytest

import sayso.results
from tests.node.interfaces.http.client import served
from tools import surface

PACKAGE = Path(sayso.__file__).parent
# These are no operations, so the table does not list them.
OTHER_ROUTES = {"/healthz", "/metrics", "/v1/events", "/v1/sign-in", "/v1/sign-out", "/v1/whoami"}


@pytest.fixture(scope="module")
def today():
    return surface.surface()


def test_nothing_that_was_promised_has_gone(today):
    assert sorted(surface.pinned() - today) == []


def test_nothing_becomes_public_by_accident(today):
    assert sorted(today - surface.pinned()) == [], "make it private, or run `make pins`"


def test_the_server_describes_every_pinned_route(make_node):
    pinned = {line.split()[-1] for line in surface.pinned() if line.startswith("route ")}
    with served(make_node("home")) as client:
        assert set(client.get("/openapi.json").json["paths"]) == pinned | OTHER_ROUTES


def test_every_result_has_one_public_name():
    modules = [
        import_module(".".join(("sayso", *path.relative_to(PACKAGE).with_suffix("").parts)))
        for path in PACKAGE.glob("*/**/results.py")
    ]
    defined = [
        name
        for module in modules
        for name, each in vars(module).items()
        if isinstance(each, type) and each.__module__ == module.__name__
    ]
    assert sorted(defined) == sayso.results.__all__


def test_a_program_can_extend_a_result_as_a_dataclass():
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Labelled(sayso.results.Grace):
        label: str

    assert dataclasses.asdict(Labelled(seconds=1, label="a")) == {"seconds": 1, "label": "a"}
