from contextlib import ExitStack
from itertools import count

import pytest

from tests.web_programs import Nginx, Tinyproxy


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def nginx(tmp_path, stack, monkeypatch):
    """Starts one in front of a WebSocket listener, and has this process trust its certificate."""
    numbers = count()

    def start(url, *changes, **certificate):
        folder, upstream = tmp_path / f"nginx-{next(numbers)}", url.split("/")[2]
        started = Nginx(folder, stack, upstream, *changes, **certificate)
        monkeypatch.setenv("SSL_CERT_FILE", str(started.roots))
        return started

    return start


@pytest.fixture
def tinyproxy(tmp_path, stack, monkeypatch):
    """Starts one, and names it in HTTPS_PROXY."""
    numbers = count()

    def start(*settings, login=""):
        started = Tinyproxy(tmp_path / f"proxy-{next(numbers)}", stack, *settings)
        monkeypatch.setenv("HTTPS_PROXY", f"http://{login}{started.address}")
        return started

    return start
