"""A node that keeps one group, follows a second and hosts a third, and the others in them."""

from functools import cache
from hashlib import sha256
from typing import Any

from nacl.public import PrivateKey

from fuzz import stage
from fuzz.targets.sealed import seal
from sayso import Node
from sayso_router.groups.acts import GroupActs
from sayso_router.router import Router
from sayso_router.wire import cbor, emission, groups, keys, sealing
from sayso_router.wire.control import Card
from sayso_router.wire.emission import Emission, Heading, Slot
from sayso_router.wire.groups import Keys, MemberList, Request
from sayso_router.wire.sealed_bodies import Place
from sayso_router.wire.tickets import Invitation, Ticket
from sayso_router.wire.verify import verify_all

KEPT, FOLLOWED, HOSTED = NAMES = ("kept", "followed", "hosted")
FAR = 2**45
SECRET = b"s" * 16


class Author:
    """It signs whatever it is given, in one stream to an area."""

    def __init__(self, signer: keys.NodeSigner) -> None:
        self.signer, self.id = signer, signer.node.hex()
        self.card = Card(1, "someone", bytes(PrivateKey(signer.node).public_key), False, (), ())
        self._slots: dict[str | None, Slot] = {}

    def sign(self, heading: Heading, content: Any, epoch: bytes | None = None) -> Emission:
        """Bytes are the encoded content, or with an epoch the plaintext."""
        stream = sha256(f"{self.signer.generation}{heading.area}".encode()).digest()[:16]
        slot = self._slots.get(heading.area, Slot(stream))
        salt = sha256(repr(slot).encode()).digest()[:16]
        if epoch:
            place = Place(self.signer.node, heading.actor, heading.area or "", *slot[:2])
            content = seal(epoch, place, salt, content)
        body = salt + (content if type(content) is bytes else cbor.encode(content))
        signed = emission.sign(self.signer, heading, slot, stage.vectors("emissions")["now"], body)
        self._slots[heading.area] = Slot(stream, slot.seq + 1, signed.id)
        return signed

    def record(self, area: str, kind: str, record: Any) -> Emission:
        return self.sign(Heading(kind, "sayso", area=area), record.content())

    def ask_to_join(self, invitation: Invitation) -> list[Emission]:
        return [
            self.record("sayso.net", "card", self.card),
            self.record(invitation.area, groups.REQUEST, self.request(invitation)),
        ]

    def request(self, invitation: Invitation) -> Request:
        proof = groups.request_proof(invitation.key, invitation.area, self.signer.node)
        return Request(1, invitation.hash, proof)


def author(name: str, generation: int = 1) -> Author:
    root, key = (keys.KeyPair(sha256(e.encode()).digest()) for e in (name, f"{name}{generation}"))
    return Author(keys.grant(root, key, generation))


def admit(router: Router, emissions: list[Emission]) -> None:
    router.admit(verify_all([each.item for each in emissions]), None)


def area_of(router: Router, name: str) -> str:
    return groups.group_area(router.node if name == KEPT else author("keeper").signer.node, name)


def epoch_of(router: Router, name: str) -> bytes:
    return min(router.groups.table.listed_epochs(area_of(router, name)).values(), default=bytes(32))


def invite(router: Router) -> Invitation:
    acts = GroupActs(router)
    return acts.invite(acts.table.followed()[area_of(router, KEPT)], (), FAR)


def sound_list(router: Router, keeper: Author, name: str, epoch: bytes) -> MemberList:
    """It undoes every removal, and has an invitation whose secret is the start of the epoch."""
    area = area_of(router, name)
    members = (router.node.hex(), *(author(each).id for each in ("keeper", "honest", "member")))
    return MemberList(
        *(1, dict.fromkeys(members, 1), groups.epoch_name(epoch)),
        groups.list_proof(epoch, keeper.signer.key.public),
        *({groups.invitation_hash(area, epoch[:16]): FAR}, []),
        sorted(router.groups.records.marks_read(area)),
    )


def sealed_keys(router: Router, name: str, epoch: bytes) -> Keys:
    own = router.keyring.sealing_key().hex()
    text = sealing.seal_keys(area_of(router, name), [epoch], own) or ""
    return Keys([groups.epoch_name(epoch)], {own: text})


def begin_epoch(router: Router, keeper: Author, epoch: bytes) -> None:
    """In the two groups that the other keeper has."""
    for name in (FOLLOWED, HOSTED):
        said = {
            groups.KEYS: sealed_keys(router, name, epoch),
            groups.LIST: sound_list(router, keeper, name, epoch),
        }
        admit(router, [keeper.record(area_of(router, name), *each) for each in said.items()])


@cache
def template() -> tuple[stage.Template, Invitation]:
    """The invitation is to the group that it keeps, and is still open."""
    unused = []

    def prepare(node: Node) -> None:
        router, keeper = node._context.router, author("keeper")
        node._context.home.raise_format(router)
        acts, founder = GroupActs(router), keeper.signer.node
        acts.found(KEPT, None)
        for each in ("honest", "member"):
            admit(router, author(each).ask_to_join(invite(router)))
        unused.append(invite(router))
        acts.join(Invitation(FOLLOWED, founder, founder, Ticket(founder, (), SECRET, FAR), SECRET))
        ticket = Ticket.read(node.invite(endpoints=["hub.invalid:1"], group=HOSTED).ticket)
        with router.db.writing():
            router.groups.redeem(ticket.secret, founder)
        begin_epoch(router, keeper, b"1" * 32)

    return stage.Template("grouped", prepare), unused[0]
