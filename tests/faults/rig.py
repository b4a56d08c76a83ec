"""A `sayso serve` under caps, an honest peer of it, and a peer that says whatever a test likes."""

import re
import resource
import socket
from contextlib import ExitStack, closing
from hashlib import sha256
from itertools import count
from pathlib import Path

from sayso import Node
from sayso_router.link.handshake import Dial, Handshake
from sayso_router.link_host import LinkHost
from sayso_router.net import tls
from sayso_router.wire import frames
from sayso_router.wire.frames import frame
from sayso_router.wire.tickets import Endpoint
from tests.node.interfaces.http.client import Client
from tests.support import PATIENCE, Server, context_of, held, router_of, until

MB = 1 << 20
# The usual limit of a login shell or a systemd unit.
OPEN_FILES = 1024
MOST_RESIDENT = 300 * MB


def _cap():
    # Every thread's stack counts as data, touched or not.
    caps = {resource.RLIMIT_DATA: 768 * MB, resource.RLIMIT_CPU: 240}
    for kind, most in (caps | {resource.RLIMIT_NOFILE: OPEN_FILES}).items():
        resource.setrlimit(kind, (most, most))


class Rig:
    def __init__(self, folder, stack: ExitStack):
        self.node, self.honest, self.rude = (
            stack.enter_context(Node.init(folder / name, name=name, actor="ada", role="operator"))
            for name in ("server", "honest", "rude")
        )
        self.node.card(transit=True)
        options = "--listen", "127.0.0.1:0", "--websocket", "127.0.0.1:0", "--http", "0"
        self.server = Server(self.node.home, folder / "log", *options, preexec_fn=_cap)
        stack.callback(self.server.kill)
        self.links_at = Endpoint.read(self.server.endpoint)[:2]
        self.websocket_at = Endpoint.read_url(self.server.ready["websocket"])[:2]
        self.client = Client(self.server.ready["http"], self.node.token_create("ember").token)
        self.http_at = Endpoint.read(self.client.address)[:2]
        for peer in (self.honest, self.rude):
            peer.join(self.node.invite().ticket)
            self.node.trust(peer.id)
        stack.enter_context(self.honest.serving())
        self._numbers = count()

    def assert_unharmed(self):
        """The honest peer is heard on the link that it has kept open, and on a new one."""
        subject = f"honest-{next(self._numbers)}"
        self.honest.claim(subject, "p", "v")
        until(lambda: held(self.node, subject), "the honest peer's claim")
        assert self.honest.sync().peers[0].error is None
        assert self.peak_memory() < MOST_RESIDENT
        assert "Traceback" not in self.server.log(), self.server.log()[-3000:]

    def peak_memory(self):
        status = Path(f"/proc/{self.server.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024

    def wire(self):
        return closing(Wire(self.links_at, self.rude))


class Wire:
    """A TLS connection that carries any bytes."""

    def __init__(self, endpoint, node):
        plain = socket.create_connection(endpoint, PATIENCE)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.socket = tls.client_context().wrap_socket(plain)
        [link] = router_of(node).links.all()
        certificate = sha256(self.socket.getpeercert(binary_form=True)).digest()
        self._shake = Handshake(
            LinkHost(router_of(node), context_of(node).mailer), certificate, Dial(link.peer)
        )
        [self.hello] = self._shake.opening()
        self._buffer = bytearray()

    def close(self):
        self.socket.close()

    def say(self, *said):
        self.socket.sendall(b"".join(map(frames.write, said)))

    def hear(self, *types):
        """The next frame of one of these types, or the error that ends the connection."""
        while True:
            while heard := frames.take(self._buffer):
                if heard["type"] in (*types, "error"):
                    return heard
            data = self.socket.recv(MB)
            assert data, "the server hung up without a word"
            self._buffer += data

    def shake_hands(self):
        self.say(self.hello)
        self._shake.hello(self.hear("hello"))
        self.say(*self._shake.auth(self.hear("auth")))
        assert self.hear("subscribe")["type"] == "subscribe"

    def link_up(self):
        self.shake_hands()
        self.say(frame("subscribe", areas=[]))

    def verdict(self):
        """`ok` if the server still answers, else the code with which it hung up."""
        self.say(frame("ping", token=1))
        return self.hear("pong").get("code", "ok")
