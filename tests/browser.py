"""Starts the installed Chromium for the tests that need a real browser."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import PATIENCE

# Otherwise every page starts two more processes, which costs more than the test that uses it.
_THRIFT = ["--disable-gpu", "--single-process"]


@contextmanager
def chromium_page():
    """Yields a page, and a list that gains each error of its scripts and its security policy.

    Hold it for a module at most: while Playwright runs, its asyncio loop counts as this thread's.
    """
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    expect.set_options(timeout=PATIENCE * 1000)
    faults = []

    def note_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with sync_playwright() as playwright:
        tabs = playwright.chromium.launch(executable_path=program, args=_THRIFT).new_context()
        tabs.set_default_timeout(PATIENCE * 1000)
        tabs.on("console", note_message)
        tabs.on("weberror", lambda failure: faults.append(failure.error.stack))
        yield tabs.new_page(), faults
