"""The handshake of spec/links.md, which binds both nodes' keys to one TLS channel."""

from typing import Literal, NamedTuple

from sayso_router.errors import LinkFailure
from sayso_router.link.ports import Host, Peer
from sayso_router.wire import cbor, keys, names
from sayso_router.wire.emission import VERSION
from sayso_router.wire.frames import Frame, frame

Role = Literal["dialler", "listener"]


class Dial(NamedTuple):
    """Whom a dialler means to reach, and the ticket's secret if it is pairing."""

    node: bytes
    secret: bytes | None = None


class Handshake:
    """Each method takes the peer's frame of that name, and returns our answer."""

    def __init__(self, host: Host, certificate_hash: bytes, dial: Dial | None) -> None:
        self._host = host
        self._certificate_hash = certificate_hash
        self._dial = dial
        self._signer = host.signer()
        self._ours = frame(
            "hello",
            versions=[VERSION],
            extensions=list(host.extensions),
            node=self._signer.node,
            nonce=host.nonce(),
        )
        self._theirs: Frame = {}
        self.extensions: frozenset[str] = frozenset()
        self.peer: Peer | None = None

    def opening(self) -> list[Frame]:
        return [self._ours] if self._dial else []

    def hello(self, hello: Frame) -> list[Frame]:
        if VERSION not in hello["versions"]:  # VER-4
            raise LinkFailure("unsupported-version", f"this node speaks version {VERSION} only")
        if self._dial and hello["node"] != self._dial.node:  # LINK-9
            found, meant = map(names.short_node_text, (hello["node"], self._dial.node))
            raise LinkFailure("wrong-node", f"node {found} answered, in place of {meant}")
        self._theirs = hello
        self.extensions = frozenset(hello["extensions"]) & frozenset(self._host.extensions)
        return [] if self._dial else [self._ours, self._auth("listener")]

    def auth(self, auth: Frame) -> list[Frame]:
        node, key = self._theirs["node"], auth["key"]
        transcript = self._transcript("listener" if self._dial else "dialler")
        if not keys.verify_grant(node, key, *auth["grant"]):  # LINK-10
            raise LinkFailure("bad-auth", "the node's root did not grant this signing key")
        if not keys.verify(key, auth["signature"], transcript):
            raise LinkFailure("bad-auth", "the signature does not cover this connection")
        if self._host.is_revoked(node, key):  # REV-8
            raise LinkFailure("revoked", "the signing key has been revoked")
        if self._dial:  # The ticket's secret is sent only to a proven listener (LINK-11).
            self.peer = Peer(node, key)
            return [self._auth("dialler", name=self._host.name(), ticket=self._dial.secret)]
        self.peer = Peer(node, key, auth.get("name"), auth.get("ticket"))
        return [frame("welcome", name=self._host.name())]

    def welcome(self, welcome: Frame) -> list[Frame]:
        assert self.peer is not None
        self.peer = self.peer._replace(name=welcome.get("name"))
        return []

    def _auth(self, role: Role, **fields: object) -> Frame:
        key = self._signer.key
        signature = key.sign(self._transcript(role))
        return frame(
            "auth", key=key.public, grant=self._signer.grant, signature=signature, **fields
        )

    def _transcript(self, role: Role) -> bytes:
        dialler, listener = (self._ours, self._theirs) if self._dial else (self._theirs, self._ours)
        nodes, nonces = [dialler["node"], listener["node"]], [dialler["nonce"], listener["nonce"]]
        return cbor.encode(["sayso/1 link", role, *nodes, *nonces, self._certificate_hash])
