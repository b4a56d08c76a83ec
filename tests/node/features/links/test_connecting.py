"""Running and syncing a node from plain, asyncio and trio programs."""

import asyncio
import signal
import socket
import subprocess
import threading
from functools import partial

import pytest
import trio

from sayso import Node, SaysoError
from tests.support import PATIENCE, carry, until


@pytest.mark.parametrize(
    "run", [trio.run, lambda main: asyncio.run(main())], ids=["trio", "asyncio"]
)
def test_join_and_sync_work_inside_a_running_loop(make_node, run):
    ada, bob = make_node("ada"), make_node("bob")
    ada.claim("db", "port", 5432)

    async def main():
        with ada.serving(listen="127.0.0.1:0") as address:
            bob.join(ada.invite(endpoints=[address]).ticket, trust=True)
            bob.sync()
            with pytest.raises(SaysoError):
                make_node("cy").join("no ticket")

    run(main)
    assert [each.value for each in bob.beliefs().beliefs] == [5432]
    assert not ada.status().serving


async def test_nodes_run_in_ones_own_nursery(make_node, nursery):
    ada, bob = make_node("ada"), make_node("bob")
    address = await nursery.start(partial(ada.serve, listen="127.0.0.1:0"))
    ticket = ada.invite(endpoints=[address]).ticket
    await trio.to_thread.run_sync(partial(bob.join, ticket, trust=True))
    await nursery.start(bob.serve)
    watch = bob.watch()
    ada.claim("db", "port", 5432)
    assert (await anext(watch)).beliefs[0].value == 5432
    with pytest.raises(SaysoError, match="already running"):
        await nursery.start(bob.serve)


def test_serve_under_asyncio_names_the_remedy(make_node):
    with pytest.raises(SaysoError, match="serving"):
        asyncio.run(make_node("ada").serve())


def test_serving_fails_plainly_and_stops_when_its_block_fails(make_node):
    ada, bob = make_node("ada"), make_node("bob")
    with pytest.raises(ZeroDivisionError), ada.serving(listen="127.0.0.1:0") as address:
        with pytest.raises(SaysoError, match="in use"), bob.serving(listen=address):
            pass
        raise ZeroDivisionError
    assert not (ada.status().serving or bob.status().serving)


@pytest.fixture
def heeding_ctrl_c():
    """A shell starts its background jobs with SIGINT ignored, and Python leaves it so."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_ends_a_call_that_waits_for_a_peer(make_node, heeding_ctrl_c):
    ada, bob = make_node("ada"), make_node("bob")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(PATIENCE)
        ticket = ada.invite(endpoints=[f"127.0.0.1:{silent.getsockname()[1]}"]).ticket

        def interrupt():
            with silent.accept()[0] as connection:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                while connection.recv(4096):
                    pass

        peer = threading.Thread(target=interrupt)
        peer.start()
        with pytest.raises(KeyboardInterrupt):
            bob.join(ticket)
        peer.join()
    assert not [each for each in threading.enumerate() if each.name.startswith("sayso")]


@pytest.mark.slow
def test_a_running_node_tells_its_peers_of_a_session_that_died(make_node, monkeypatch):
    ada, bob = make_node("ada"), make_node("bob")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as agent, monkeypatch.context() as patch:
        patch.setenv("SAYSO_PID", str(agent.pid))
        with Node(ada.home) as session:
            session.hold(task="mend the build")
        carry(ada, bob)
    assert len(bob.who().holds) == 1
    with ada.serving():
        until(lambda: carry(ada, bob) and not bob.who().holds, "the hold to end")
