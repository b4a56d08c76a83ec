"""Three real nodes as a group's keeper, a member and their hub."""

from contextlib import ExitStack
from typing import Any

from .harness.checks import expect
from .harness.node import Node
from .harness.stage import Stage
from .wire.author import statement
from .wire.cbor import Map
from .wire.group_author import NAME
from .wire.groups import LIST, SEALED, group_area, invitation_hash, is_inner, read_invitation
from .wire.names import node_text

# A step may take a redial.
_SECONDS_TO_REDIAL = 15


class GroupCompany:
    def __init__(self, keeper: Node, member: Node, hub: Node) -> None:
        self._keeper, self._member, self._hub = keeper, member, hub
        self._stage = Stage(keeper.context, ExitStack(), keeper)
        self._said: list[str] = []

    async def perform(self) -> None:
        """A history, a join, claims both ways, a rotation and a removal. Nobody sets any trust."""
        keeper, member = self._keeper, self._member
        ticket = (await self._hub.do("host", name=NAME, cap=2))["ticket"]
        area = (await keeper.do("found", name=NAME, ticket=ticket))["area"]
        expect("The group area", area, group_area(keeper.id, NAME))
        await self._claim(keeper, "history")
        joined = await member.do("follow", invitation=await self._invite())
        expect("The group area at the member", joined["area"], area)
        await self._claim(member, "from the member")
        await self._claim(keeper, "from the keeper \U0001f600")
        await self._expect_agreement()

        await member.do("rotate")
        await self._claim(member, "after rotating")
        await self._expect_agreement()
        await self._remove()

        held = (await self._hub.held()).values()
        expect(
            "What the hub has in the clear",
            [it for it in held if is_inner(it.area or "", NAME)],
            [],
        )
        expect("What the hub believes", await _subjects(self._hub), [])

    async def _until(self, expected: str, node: Node, op: str, done: Any, **fields: Any) -> Map:
        return await self._stage.eventually(
            f"{expected}, at {node.name}",
            lambda: node.attempt(op, **fields),
            lambda reply: "error" not in reply and done(reply),
            _SECONDS_TO_REDIAL,
        )

    async def _claim(self, node: Node, subject: str) -> bytes:
        """A node refuses until it has the list and the epoch."""
        fields = {"area": NAME, "actor": "owner", "statement": statement(1, subject)}
        reply = await self._until("a claim in the group", node, "claim", bool, **fields)
        self._said.append(subject)
        return bytes.fromhex(reply["proposal"])

    async def _invite(self) -> str:
        text = (await self._keeper.do("invite-member", name=NAME))["invitation"]
        hashed = invitation_hash(read_invitation(text))

        async def is_listed() -> bool:
            held = (await self._hub.held()).values()
            return any(it.kind == LIST and hashed in it["invitations"] for it in held)

        await self._stage.eventually(
            "the invitation at hub", is_listed, allowance=_SECONDS_TO_REDIAL
        )
        return str(text)

    async def _expect_agreement(self) -> None:
        def has_all(reply: Map) -> bool:
            return [it["subject"] for it in reply["beliefs"]] == sorted(self._said)

        first, second = [
            await self._until(f"belief in {self._said}", node, "beliefs", has_all)
            for node in (self._keeper, self._member)
        ]
        expect("The member's digest", second["digest"], first["digest"])

    async def _remove(self) -> None:
        keeper, member, hub, before = self._keeper, self._member, self._hub, sorted(self._said)
        await keeper.do("remove", name=NAME, node=node_text(member.id))
        later = await self._claim(keeper, "after the removal")
        expect(
            "What the keeper believes after the removal",
            await _subjects(keeper),
            sorted(self._said),
        )
        held = await self._stage.eventually(
            "the keeper's last claim at hub", hub.held, lambda it: later in it, _SECONDS_TO_REDIAL
        )
        expect("The kind of that claim", held[later].kind, SEALED)
        await self._until(
            "the state `removed`",
            member,
            "groups",
            lambda reply: [it["state"] for it in reply["groups"]] == ["removed"],
        )
        reply = await member.attempt("claim", area=NAME, actor="owner", statement=statement(1))
        expect("The reply to the leaver's claim", reply.get("error", reply), "no-key")
        expect("What the leaver believes", await _subjects(member), before)
        expect("Whether the leaver has the last claim", later in await member.held(), False)


async def _subjects(node: Node) -> list[str]:
    return [it.subject for it in (await node.beliefs())[0]]
