"""A group as the suite writes to it: its members' emissions, and its keeper's records."""

import os
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from . import groups
from .author import ABSENT, Author, Claim, hex_ids, ids, observation_of, present, statement
from .cbor import Map, encode
from .emission import SALT, Emission

NAME = "team"


def new_epoch() -> bytes:
    return os.urandom(groups.EPOCH)


def seal_of(author: Author) -> str:
    return author.sealing_key.public_key().public_bytes_raw().hex()


class Group:
    """Writes what any node could. Keyword `fields` override those of the payload."""

    def __init__(self, founder: bytes, name: str = NAME) -> None:
        self.name, self.area = name, groups.group_area(founder, name)
        # The epoch to seal with.
        self.epoch = new_epoch()
        self._tips: dict[tuple[bytes, bool], Emission] = {}

    def sealing(
        self, author: Author, plaintext: bytes, epoch: bytes | None = None, **fields: Any
    ) -> tuple[bytes, Map, Map]:
        """The salt, content and envelope's fields of an emission that is yet to be signed."""
        place = {"actor": "alice", "area": self.area, "stream": os.urandom(16), "seq": 1} | fields
        salt, bound = os.urandom(SALT), place | {"node": author.node}
        return salt, groups.seal(plaintext, epoch or self.epoch, salt, bound), place

    def seal(
        self,
        author: Author,
        kind: str,
        content: Any,
        *,
        inner: str | None = None,
        epoch: bytes | None = None,
        after: Any = ABSENT,
        **fields: Any,
    ) -> Emission:
        """`inner` is the inner area, and `after` is as for `Author.emit`."""
        lane = author.key.public, "expires" in fields
        if previous := self._tips.get(lane) if after is ABSENT else after:
            stream, seq = previous.payload["stream"], previous.payload["seq"]
            fields = {"stream": stream, "seq": seq + 1, "prev": previous.id} | fields
        plaintext = f"{inner or self.name} {kind} ".encode() + encode(content)
        salt, sealed, place = self.sealing(author, plaintext, epoch, **fields)
        emission = author.emit(groups.SEALED, salt + encode(sealed), after=None, **place)
        if after is ABSENT:
            self._tips[lane] = emission
        return emission

    def observe(self, author: Author, value: Any = 1, **fields: Any) -> Emission:
        return self.seal(author, "observation", observation_of(statement(value)), **fields)

    def propose(self, author: Author, value: Any, *evidence: Emission, **fields: Any) -> Emission:
        content = {"statement": statement(value), "evidence": hex_ids(evidence)}
        return self.seal(author, "proposal", content, **fields)

    def claim(self, author: Author, value: Any = 1, **fields: Any) -> Claim:
        observation = self.observe(author, value, **fields)
        if "after" in fields:
            fields["after"] = observation
        return Claim(observation, self.propose(author, value, observation, **fields))

    def retract(self, author: Author, *targets: Emission, **fields: Any) -> Emission:
        return self.seal(author, "retraction", {}, withdraws=ids(targets), **fields)

    def keys(self, sender: Author, seal: str, *epochs: bytes) -> Emission:
        content = groups.seal_keys(epochs or [self.epoch], self.area, [seal])
        return sender.emit(groups.KEYS, content, area=self.area)

    def asking(self, joiner: bytes, invitation: Map, counter: int = 1) -> Map:
        """The content of a request to join."""
        proof = groups.request_proof(invitation["key"], self.area, joiner)
        hashed = groups.invitation_hash(invitation)
        return {"counter": counter, "invitation": hashed, "proof": proof}

    def request(self, author: Author, invitation: Map | None, counter: int = 1) -> Emission:
        """With no invitation, it asks to leave."""
        leaving = {"counter": counter, "leave": True}
        content = self.asking(author.node, invitation, counter) if invitation else leaving
        return author.emit(groups.REQUEST, content, area=self.area)


class KeptGroup(Group):
    """A group whose keeper the suite plays. A case changes its fields, and then signs a list."""

    def __init__(self, keeper: Author, name: str = NAME, founder: bytes | None = None) -> None:
        super().__init__(founder or keeper.node, name)
        self.keeper, self._founder = keeper, founder
        # Each with its floor.
        self.members = {keeper.node: 1}
        self.invitations: list[Map] = []
        self.removals: list[Emission] = []
        self.undone: list[Emission] = []
        self._counters = count(1)

    def invite(self, ticket: Map) -> Map:
        """Opens an invitation, given a ticket for the hub."""
        invitation = {
            **ticket,
            "name": self.name,
            "keeper": self.keeper.node,
            "founder": self._founder or ABSENT,
            "secret": os.urandom(16),
            "key": os.urandom(16),
        }
        self.invitations.append(present(invitation))
        return self.invitations[-1]

    def list_content(self, *joiners: bytes, **changes: Any) -> Map:
        """The content of the next list. The `joiners` are in this one only."""
        members = self.members | dict.fromkeys(joiners, 1)
        usual = {
            "counter": next(self._counters),
            "members": {node.hex(): floor for node, floor in members.items()},
            "epoch": groups.epoch_name(self.epoch),
            "proof": groups.list_proof(self.epoch, self.keeper.key.public),
            "invitations": {groups.invitation_hash(it): it["expires"] for it in self.invitations},
            "removals": list(map(groups.removal_mark, self.removals)),
            "undone": list(map(groups.removal_mark, self.undone)),
        }
        return present(usual | changes)

    def record(self, kind: str, content: Map, by: Author | None = None, **fields: Any) -> Emission:
        return (by or self.keeper).emit(kind, content, **({"area": self.area} | fields))

    def listing(self, *joiners: bytes, **changes: Any) -> Emission:
        """The next list. The `joiners` are members from now on."""
        self.members |= dict.fromkeys(joiners, 1)
        return self.record(groups.LIST, self.list_content(**changes))

    def removal(self, node: bytes, heads: Iterable[Emission] = (), **fields: Any) -> Emission:
        """A removal that later lists know nothing of."""
        return self.record(groups.REMOVAL, {"node": node.hex(), "heads": hex_ids(heads)}, **fields)

    def remove(self, node: bytes, heads: Sequence[Emission] = ()) -> Emission:
        """A removal that later lists mark. They lack the node, and have a new epoch."""
        self.removals.append(self.removal(node, heads))
        self.members.pop(node, None)
        self.epoch = new_epoch()
        return self.removals[-1]

    def undo(self, removal: Emission) -> None:
        self.removals.remove(removal)
        self.undone.append(removal)
        self.members[bytes.fromhex(removal["node"])] = 1
