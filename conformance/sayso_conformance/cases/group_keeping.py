"""Steps for the cases in which the node is a group's keeper."""

from collections.abc import Callable
from itertools import combinations

from ..harness.checks import Failure, expect, expect_that
from ..harness.display import show
from ..model.roster import marks, rank
from ..wire import groups
from ..wire.author import Author
from ..wire.cbor import Map
from ..wire.emission import Emission
from ..wire.group_author import NAME, Group
from ..wire.names import node_text, ticket_text
from .group_steps import Party


class Keeper(Party):
    """The node has founded a group on the suite's hub, and signed its first list."""

    # The areas of the other groups that the node keeps.
    _elsewhere: tuple[str, ...] = ()

    async def begin(self, name: str = NAME) -> None:
        self.keeper, self.group = self.node.id, Group(self.node.id, name)
        ticket = ticket_text(self.hub.ticket(group=name))
        reply = await self.node.do("found", name=name, ticket=ticket)
        if reply["area"] != self.group.area:
            raise Failure("The group area", self.group.area, show(reply["area"]), ("GRP-1",))
        await self.stage.eventually("the first list", self.lists)

    async def found_another(self, name: str) -> "Keeper":
        other = Keeper(self.stage, self.hub)
        other._introduced, other._elsewhere = self._introduced, (self.group.area,)
        self._elsewhere = (Group(self.node.id, name).area,)
        async with self.stage.context.killer.one_step("change"):
            await other.begin(name)
        return other

    async def end(self) -> None:
        """These hold of all lists, whatever the case was about."""
        lists = await self.lists()
        for it in lists:
            expect_that("A list's members", self.keeper.hex() in it["members"], "the keeper", it)
        for earlier, later in combinations(lists, 2):
            if earlier["epoch"] == later["epoch"] and marks(earlier) != marks(later):
                what = "Lists that mark different removals"
                raise Failure(what, "different epochs", show([earlier, later]), ("GRP-23",))

    async def lists(self) -> list[Emission]:
        """All that the node holds of its own, with the best last."""
        found = [it for it in await self.written(groups.LIST) if it.area not in self._elsewhere]
        for it in found:
            sound = it.is_well_formed and it.area == self.group.area and "expires" not in it.payload
            expect_that("The node's list", sound, "a record in the group area", it)
        return sorted(found, key=rank)

    async def best(self) -> Emission:
        return (await self.lists())[-1]

    async def wait_for_list(self, expected: str, done: Callable[[Emission], object]) -> Emission:
        return await self.stage.eventually(expected, self.best, done)

    async def wait_for_member(self, joiner: Author) -> Emission:
        name = joiner.node.hex()
        return await self.wait_for_list(f"a list with {name[:8]}", lambda it: name in it["members"])

    async def invite(self, ttl: int | None = None) -> Map:
        text = (await self.node.do("invite-member", name=self.group.name, ttl=ttl))["invitation"]
        try:
            return groups.read_invitation(text)
        except ValueError as error:
            actual = show(text) + f": {error}"
            raise Failure("The node's invitation", "an invitation", actual, ("GRP-18",)) from None

    async def admit(self, invitation: Map | None = None) -> Author:
        """A new member, whose card the node holds."""
        joiner = Author()
        await self.show_cards(joiner)
        await self.node.store(self.group.request(joiner, invitation or await self.invite()))
        await self.wait_for_member(joiner)
        return joiner

    async def take_epoch(self, member: Author) -> bytes:
        """Waits until the member has the best list's epoch, and seals with that from now on."""
        best = await self.best()
        self.group.epoch = (await self.wait_for_keys(member, best["epoch"]))[best["epoch"]]
        if best["proof"] != (proof := groups.list_proof(self.group.epoch, best.key)):
            raise Failure("The list's proof", proof, best["proof"], ("GRP-16",))
        return self.group.epoch

    async def remove(self, member: Author, drop: bool | None = None) -> Emission:
        """Has the operator remove a member, and waits for the list that marks the removal."""
        before = {it.id for it in await self.written(groups.REMOVAL)}
        await self.node.do("remove", name=self.group.name, node=node_text(member.node), drop=drop)
        new = [it for it in (await self.roster()).removals if it.id not in before]
        expect("Whom the new removals name", [it["node"] for it in new], [member.node.hex()])
        mark = groups.removal_mark(new[0])
        await self.wait_for_list("a list that marks the removal", lambda it: mark in it["removals"])
        return new[0]

    async def wait_for_removal(self, *leavers: Author) -> Emission:
        names = {it.node.hex() for it in leavers}
        return await self.wait_for_list(
            "a list with removals, and without " + show(sorted(names)),
            lambda it: it["removals"] and not names & it["members"].keys(),
        )

    async def expect_new_epoch(self, *news: Emission) -> Emission:
        """Brings the news, and waits for a list with an epoch that no earlier one has."""
        earlier = {it["epoch"] for it in await self.lists()}
        await self.node.store(*news)
        return await self.wait_for_list(
            "a list with a new epoch", lambda it: it["epoch"] not in earlier
        )

    async def outrank(self, lost: Emission) -> None:
        """Has the node sign lists until one is better than a list that it has lost."""
        while rank(await self.best())[:2] <= rank(lost)[:2]:
            await self.invite()

    async def expect_never_listed(self, *others: Author) -> None:
        """Their requests have had their turn once a later one has been answered."""
        await self.admit()
        listed = {node for it in await self.lists() for node in it["members"]}
        wrongly = [it.node for it in others if it.node.hex() in listed]
        expect("The nodes that were wrongly admitted", wrongly, [])

    async def lose_records(self) -> list[Emission]:
        """Puts the node's backup back. Returns the lists and removals that it no longer holds."""
        written = await self.written(groups.LIST, groups.REMOVAL)
        await self.node.roll_back()

        async def can_sign() -> bool:
            return "error" not in await self.node.attempt("invite-member", name=NAME)

        # A node that knows that it was restored may sync with its hub first (GRP-26).
        await self.stage.eventually("the keeper to sign again", can_sign)
        held = await self.node.held()
        return [it for it in written if it.id not in held]
