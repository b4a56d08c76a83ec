"""Steps that the cases about groups have in common.

Most cases deliver by packet, so that they decide the order of arrival. A node may write the records
that its duties call for at any later time. So a case waits for a record that has to come, and
checks for one that must not come only after some later duty has been done.
"""

from collections.abc import Awaitable, Callable, Iterable
from functools import wraps
from typing import Any, TypeVar

from ..harness.case import Script
from ..harness.checks import Failure, expect, expect_that
from ..harness.display import show
from ..harness.hub import Hub
from ..harness.stage import Stage
from ..model.fold import Belief
from ..model.roster import Roster, rank
from ..wire import groups
from ..wire.author import Author, statement
from ..wire.cbor import Map
from ..wire.emission import Emission
from ..wire.group_author import NAME, Group, KeptGroup, seal_of
from ..wire.names import node_text
from .outlook import believed

P = TypeVar("P", bound="Party")


def agreed(value: Any, *dissent: Any, area: str = NAME) -> Belief:
    return believed(value, *dissent, area=area)


def tied(*values: Any) -> Belief:
    return Belief(NAME, "db", "port", "contested", None, list(values))


class Party:
    """The node under test, a hub that it can dial, and a group that it is about to follow."""

    group: Group
    keeper: bytes

    def __init__(self, stage: Stage, hub: Hub) -> None:
        self.stage, self.node, self.hub = stage, stage.node, hub
        self._introduced: set[bytes] = set()

    async def begin(self) -> None:
        """What comes before the case."""

    async def end(self) -> None:
        """What is checked after it."""

    @classmethod
    def plays(cls: type[P], script: Callable[[P], Awaitable[None]]) -> Script:
        """Makes a case of a script that takes such a party."""

        @wraps(script)
        async def play(stage: Stage) -> None:
            async with stage.hub() as hub:
                party = cls(stage, hub)
                async with stage.context.killer.one_step("change"):
                    await party.begin()
                await script(party)
                await party.end()

        return play

    async def written(self, *kinds: str) -> list[Emission]:
        """The node's own emissions of these kinds, in any area."""
        held = (await self.node.held()).values()
        return [it for it in held if it.node == self.node.id and it.kind in kinds]

    async def roster(self) -> Roster:
        return Roster((await self.node.held()).values(), self.group.area, self.keeper)

    async def seal(self, replaced: bytes | None = None) -> str:
        """The node's sealing key, by a card that is not under the `replaced` signing key."""

        async def cards() -> list[Emission]:
            return [it for it in await self.written("card") if it.key != replaced]

        return str(max(await self.stage.eventually("the node's card", cards), key=rank)["seal"])

    async def show_cards(self, *authors: Author) -> None:
        """The hub's card lists them first, since a node may forget a card that is out of reach."""
        self._introduced.update(it.node for it in authors)
        await self.node.store(self.hub.author.card(self.node.id, *self._introduced))
        await self.node.store(*(it.card(self.hub.node) for it in authors))

    async def sent(self, author: Author) -> dict[str, bytes]:
        """The epochs that the node has sent to this author's sealing key, by name."""
        found: dict[str, bytes] = {}
        for record in await self.written(groups.KEYS):
            what = "The node's record of keys"
            expect_that(what, record.is_well_formed, "what its schema asks for", record)
            if record.area == self.group.area and seal_of(author) in record["sealed"]:
                epochs = groups.unseal_keys(record, author.sealing_key)
                names = list(map(groups.epoch_name, epochs))
                expect("The epochs that open in " + show(record), names, record["epochs"])
                found |= dict(zip(names, epochs, strict=True))
        return found

    async def wait_for_keys(self, author: Author, *names: str) -> dict[str, bytes]:
        expected = "the epochs " + show(names) + f", sealed to {seal_of(author)[:8]}"
        return await self.stage.eventually(
            expected, lambda: self.sent(author), lambda found: found.keys() >= {*names}
        )

    async def expect_unsent(self, who: str, author: Author, *names: str) -> None:
        """With no names, the author's sealing key has been sent nothing at all."""
        found = [it for it in await self.sent(author) if it in names or not names]
        expect(f"The epochs that were wrongly sent to {who}", found, [])

    async def described(self) -> Map:
        """The group's row in the reply to `groups`."""
        rows = (await self.node.do("groups"))["groups"]
        found = [it for it in rows if it["name"] == self.group.name]
        expect_that("The node's groups", len(found) == 1, f"one called {self.group.name}", rows)
        expected = [self.group.area, node_text(self.keeper)]
        expect("The group's area and keeper", [found[0]["area"], found[0]["keeper"]], expected)
        return dict(found[0])

    async def expect_state(self, state: str) -> None:
        expect("The node's state in the group", (await self.described())["state"], state)

    async def expect_members(self, *others: Author) -> None:
        """These are all the members, beside the keeper and the node."""
        expected = {self.keeper, self.node.id, *(it.node for it in others)}
        found = sorted((await self.described())["members"])
        expect("The members", found, sorted(map(node_text, expected)))

    async def expect_sealing(self, epoch: bytes, value: Any = "ours", area: str = NAME) -> None:
        """Has the node claim the value, and opens what it wrote."""
        claim = await self.node.claim(statement(value), area=area)
        for kind, emission in claim._asdict().items():
            outside = [emission.kind, emission.area]
            expect(f"The kind and area of the {kind}", outside, [groups.SEALED, self.group.area])
            expect_that(f"The sealed {kind}", emission.is_well_formed, "sound content", emission)
            expect(f"The epoch of the {kind}", emission["epoch"], groups.epoch_name(epoch))
            inner = groups.unseal(emission, self.group.name, [epoch])
            if inner is None or inner.content is None:
                raise Failure(f"The sealed {kind}", "one that opens", show(emission))
            found = [inner.area, inner.kind, inner.content.get("statement")]
            expect(f"What the sealed {kind} holds", found, [area, kind, statement(value)])

    async def expect_no_key(self) -> None:
        """A claim is refused, and leaves nothing to be sent."""
        kinds = (groups.SEALED, "observation", "proposal")
        before = {it.id for it in await self.written(*kinds)}
        said = statement("hunter2")
        reply = await self.node.attempt("claim", area=NAME, actor="owner", statement=said)
        expect("The reply to `claim`", reply.get("error", reply), "no-key")
        gained = [it for it in await self.written(*kinds) if it.id not in before]
        expect("What the node wrote in place of the claim", gained, [])


class Outsider(Party):
    """The node has not yet heard of the group, which the suite keeps."""

    group: KeptGroup

    def __init__(self, stage: Stage, hub: Hub) -> None:
        super().__init__(stage, hub)
        self.group = KeptGroup(Author())
        self.keeper = self.group.keeper.node
        self.ann, self.bob = Author(), Author()

    def invitation(self, group: KeptGroup | None = None) -> Map:
        return (group or self.group).invite(self.hub.ticket())

    async def try_to_follow(self, text: str) -> str | None:
        """The code that `follow` fails with."""
        return (await self.node.attempt("follow", invitation=text)).get("error")

    async def follow(self, group: KeptGroup | None = None, review: bool | None = None) -> Map:
        """The node asks to join. The keeper's next list has the invitation closed."""
        group = group or self.group
        text = groups.invitation_text(invitation := self.invitation(group))
        reply = await self.node.do("follow", invitation=text, review=review)
        expect("The group area", reply["area"], group.area)
        await self.node.store(group.listing())
        group.invitations.remove(invitation)
        return invitation

    async def follow_vector(self, vector: Map) -> Group:
        """The node asks to join a group of the vectors, whose keeper will not answer."""
        group = Group(keeper := bytes.fromhex(vector["keeper"]), vector["group"])
        invitation = self.invitation() | {"name": group.name, "keeper": keeper}
        reply = await self.node.do("follow", invitation=groups.invitation_text(invitation))
        expect("The group area", reply["area"], vector["area"])
        return group

    async def join(self, group: KeptGroup | None = None, review: bool | None = None) -> None:
        """The node becomes a member, along with Ann and Bob, and has the epoch."""
        group = group or self.group
        await self.follow(group, review)
        keys = group.keys(group.keeper, await self.seal())
        await self.node.store(keys, group.listing(self.node.id, self.ann.node, self.bob.node))

    async def publish(self, *joiners: Author) -> None:
        """The keeper gives the node the epoch, and then its next list."""
        keys = self.group.keys(self.group.keeper, await self.seal())
        await self.node.store(keys, self.group.listing(*(it.node for it in joiners)))

    async def expect_verdicts(self, *rows: tuple[str, Emission, tuple[str, str] | None]) -> None:
        verdicts = await self.node.verdicts()
        for title, proposal, verdict in rows:
            expect(f"The verdict on {title}", verdicts.get(proposal.id), verdict)

    async def store_each(self, emissions: Iterable[Emission]) -> None:
        for emission in emissions:
            await self.node.store(emission)


class Member(Outsider):
    """The node is a member of the suite's group, as are Ann and Bob, and has the epoch."""

    async def begin(self) -> None:
        await self.join()
