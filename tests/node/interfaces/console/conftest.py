from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.browser import chromium_page
from tests.node.features.groups.conftest import team
from tests.node.features.projects.conftest import working
from tests.node.features.pulse.conftest import repo
from tests.node.interfaces.console.person import WIDTHS, Person
from tests.node.interfaces.http.client import served
from tests.support import LONG, carry

__all__ = ["repo", "team", "working"]

_WAYS = ["mouse-desktop", "keyboard-phone", "mouse-phone", "keyboard-desktop"]


def pytest_generate_tests(metafunc):
    """The long run takes every test in every way. Otherwise a module's tests take turns."""
    if "person" in metafunc.fixturenames:
        turn = [*vars(metafunc.module)].index(metafunc.function.__name__) % len(_WAYS)
        metafunc.parametrize("person", _WAYS if LONG else [_WAYS[turn]], indirect=True)


@pytest.fixture(scope="module")
def tab():
    """One for all tests, as a window costs more than most of them. Each node is its own origin."""
    with chromium_page() as found:
        yield found


@pytest.fixture
def page(tab):
    """The tab, in which no script may fail, and none break the content security policy."""
    page, faults = tab
    faults.clear()
    page.set_viewport_size({"width": 1024, "height": 600})
    yield page
    for other in page.context.pages[1:]:
        other.close()
    # A later test may get the same port.
    page.evaluate("() => location.host && (sessionStorage.clear(), localStorage.clear())")
    page.goto("about:blank")
    assert faults == []


@pytest.fixture
def person(page, request):
    device, width = request.param.split("-")
    page.set_viewport_size({"width": WIDTHS[width], "height": 700})
    return Person(page, device)


@pytest.fixture
def sign_in(page):
    """Opens a view with a pasted token."""

    def open_view(node, url, view, *, operator=True):
        token = node.token_create("moss", operator=operator)
        page.goto(f"{url}/#/{view}")
        page.get_by_label("Or paste a token").fill(token.token)
        page.keyboard.press("Enter")
        expect(page.locator(".sidebar .state")).to_have_text("Live")
        return token

    return open_view


@pytest.fixture
def visit(sign_in, make_node):
    """Serves a node from this process, and opens a view of its console.

    It asks for `make_node` so that the nodes close after their servers.
    """
    with ExitStack() as stack:

        def open_view(node, view, *, operator=True, **options):
            client = stack.enter_context(served(node, **options))
            return sign_in(node, client.url, view, operator=operator)

        yield open_view


@pytest.fixture
def desk(make_node):
    return make_node("desk")


@pytest.fixture
def peer(make_node, desk):
    """Makes a node that desk knows by name, and by default trusts."""

    def make(name, *, trusted=True):
        node = make_node(name)
        carry(node, desk)
        if trusted:
            desk.trust(name)
        return node

    return make


@pytest.fixture
def linked(make_node, desk, serve):
    """Two nodes, each served by a process of its own. The first has a console."""
    lab = make_node("lab")
    server = serve(desk.home, "--listen", "127.0.0.1:0", "--http", "0")
    lab.join(desk.invite().ticket)
    return desk, lab, server, serve(lab.home)
