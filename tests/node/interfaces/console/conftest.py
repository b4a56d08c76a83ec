import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.node.interfaces.http.client import served
from tests.support import PATIENCE

# Otherwise every page starts two more processes, which costs more than the test that uses it.
_THRIFT = ["--disable-gpu", "--single-process"]


# Not for the whole session: while Playwright runs, its asyncio loop counts as this thread's.
@pytest.fixture(scope="module")
def tab():
    """One for all tests, as a window costs more than most of them. Each node is its own origin."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    expect.set_options(timeout=PATIENCE * 1000)
    faults = []

    def note_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program, args=_THRIFT).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("console", note_message)
        page.on("pageerror", lambda error: faults.append(error.stack))
        yield page, faults


@pytest.fixture
def page(tab):
    """The tab, in which no script may fail, and none break the content security policy."""
    page, faults = tab
    faults.clear()
    page.set_viewport_size({"width": 1024, "height": 600})
    yield page
    page.evaluate("() => location.host && sessionStorage.clear()")
    page.goto("about:blank")
    assert faults == []


@pytest.fixture
def visit(page, make_node):
    """Serves a node from this process, and opens a view of its console with a pasted token.

    It asks for `make_node` so that the nodes close after their servers.
    """
    with ExitStack() as stack:

        def open_view(node, view, *, operator=True, router_only=False):
            client = stack.enter_context(served(node, router_only=router_only))
            token = node.token_create("moss", operator=operator)
            page.goto(f"{client.url}/#/{view}")
            page.get_by_label("Or paste a token").fill(token.token)
            page.keyboard.press("Enter")
            expect(page.locator(".sidebar .state")).to_have_text("Live")
            return token

        yield open_view


@pytest.fixture
def linked(make_node, serve):
    """Two nodes, each served by a process of its own. The first has a console."""
    desk, lab = make_node("desk"), make_node("lab")
    server = serve(desk.home, "--listen", "127.0.0.1:0", "--http", "0")
    lab.join(desk.invite().ticket)
    return desk, lab, server, serve(lab.home)
