"""A program written against a release keeps working in every later one."""

import dataclasses
import inspect
import subprocess
import sys
from collections import Counter

import pytest

import sayso.results
from tests.node.interfaces.http.client import served
from tools import surface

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


def test_every_result_has_one_public_name_that_type_checkers_see_too():
    public = set(sayso.results.__all__)
    modules = [each for name, each in sys.modules.items() if name.startswith("sayso.results.")]
    defined = Counter(
        name
        for module in modules
        for name, each in vars(module).items()
        if dataclasses.is_dataclass(each) and each.__module__ == module.__name__
    )
    assert set(defined.values()) == {1}
    assert defined.keys() <= public <= {*dir(sayso.results)}
    source = inspect.getsource(sayso.results)
    assert [each for each in modules if f"from {each.__name__} import *" not in source] == []


def test_a_command_loads_only_the_results_that_it_needs():
    code = "import sys, sayso.results.mail; print(*(m for m in sys.modules if '.results.' in m))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["sayso.results.mail"]
