"""groups.md: the epochs that a member owes, whatever the others do and whatever comes last."""

from ..harness.case import Section
from ..harness.checks import expect_absent
from ..harness.session import Session
from ..wire import groups
from ..wire.author import Author
from ..wire.cbor import Map
from ..wire.emission import HOUR, Emission, now
from ..wire.group_author import KeptGroup, new_epoch, seal_of
from ..wire.groups import epoch_name, removal_mark
from .group_epochs import admit_newcomer
from .group_steps import Member, Outsider

case = Section("groups.duties", "groups")

# Points of small order. Every secret shared with one is zero, which HPKE refuses.
UNUSABLE_SEALS = (
    "00" * 32,
    "01" + "00" * 31,
    "ec" + "ff" * 30 + "7f",
    "e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800",
)
# So many that a node may still be sealing to them when the next step comes.
CROWD = 60


async def introduce(party: Outsider, *authors: Author) -> None:
    """Brings these nodes within reach, for a case that delivers their cards itself."""
    await party.node.store(party.hub.author.card(party.node.id, *(it.node for it in authors)))


def keys_given(party: Outsider, session: Session) -> list[Emission]:
    own = (it for it in session.items.values() if it.node == party.node.id)
    return [it for it in own if it.kind == groups.KEYS and it.is_well_formed]


async def courier(party: Outsider) -> Session:
    return await party.stage.session("courier", [party.group.area], [party.group.area])


async def wait_for_records(party: Outsider, seals: list[str], *epochs: bytes) -> None:
    """Watches at the hub, since any request of the operator's might remind a node of its duty."""

    async def lacking() -> set[tuple[str, str]]:
        records = [it for each in party.hub.sessions for it in keys_given(party, each)]
        sent = {(seal, name) for it in records for seal in it["sealed"] for name in it["epochs"]}
        return {(seal, epoch_name(it)) for seal in seals for it in epochs} - sent

    await party.stage.eventually("every epoch at the hub", lacking, lambda left: not left)


@case("GRP-17")
@Member.plays
async def unusable_seal_holds_up_nobody(party: Member) -> None:
    """Members whose cards cannot be sealed to cost the others nothing, and can mend their cards."""
    group, first = party.group, party.group.epoch
    # The bad ones lie between sound ones, in whichever order the node goes through a list.
    least, *spoilers, greatest = everyone = sorted(
        (Author() for _ in range(len(UNUSABLE_SEALS) + 2)), key=lambda it: it.node
    )
    await introduce(party, *everyone)
    cards = (it.card(seal=seal) for it, seal in zip(spoilers, UNUSABLE_SEALS, strict=True))
    await party.node.store(*cards, group.listing(*(it.node for it in everyone)))
    await party.node.store(least.card(), greatest.card())
    await party.wait_for_keys(greatest, epoch_name(first))

    group.epoch = new_epoch()
    await party.publish()
    await party.expect_sealing(group.epoch)
    await party.node.store(spoilers[0].card())
    for member in least, greatest, spoilers[0]:
        await party.wait_for_keys(member, epoch_name(first), epoch_name(group.epoch))


def owing(group: KeptGroup, newcomer: Author, seal: str) -> dict[str, Emission]:
    """All that it takes for a member to owe a newcomer a new epoch."""
    return {
        "removal": group.remove(Author().node),
        "keys": group.keys(group.keeper, seal),
        "list": group.listing(newcomer.node),
        "card": newcomer.card(),
    }


@case("GRP-17 GRP-16", stays_up=True)
@Member.plays
async def sends_whatever_comes_last(party: Member) -> None:
    """The duty arises with the last of card, list, keys and removal, or with just its body."""
    group, seal = party.group, await party.seal()
    lasts = [(it, False) for it in ("card", "list", "keys", "removal")]
    lasts += [(it, True) for it in ("list", "keys", "removal")]
    rounds = [(*it, way, Author()) for way in ("packet", "link") for it in lasts]
    await introduce(party, *(it[-1] for it in rounds))
    session = await courier(party)
    for name, only_body, way, newcomer in rounds:
        with party.stage.context.trying(f"{'the body of ' * only_body}the {name} last, by {way}"):
            earlier, parts = group.epoch, owing(group, newcomer, seal)
            last = parts.pop(name)
            await party.node.store(*parts.values(), *[last.bodiless()] * only_body)
            if name in ("keys", "removal"):
                await party.wait_for_keys(newcomer, epoch_name(earlier))
            await party.expect_unsent("a newcomer, too early", newcomer, epoch_name(group.epoch))
            await (session if way == "link" else party.node).store(last)
            await wait_for_records(party, [seal_of(newcomer)], group.epoch)
            await party.wait_for_keys(newcomer, epoch_name(group.epoch))


@case("GRP-17")
@Member.plays
async def false_deliveries_do_not_count(party: Member) -> None:
    """An epoch is still owed if the record that sent it is ignored, or is another member's."""
    group, keeper, copier = party.group, party.group.keeper, Author()
    owed = {
        name: Author()
        for name in (
            "expires",
            "is malformed",
            "is in another area",
            "has no body",
            "is a copier's",
        )
    }
    expiring, malformed, astray, bodiless, copied = (
        groups.seal_keys([group.epoch], group.area, [seal_of(it)]) for it in owed.values()
    )
    await introduce(party, copier, *owed.values())
    await party.node.store(
        group.record(groups.KEYS, expiring, expires=now() + HOUR),
        group.record(groups.KEYS, malformed | {"epochs": [*malformed["epochs"], "x"]}),
        group.record(groups.KEYS, astray, area=groups.group_area(keeper.node, "other")),
        group.record(groups.KEYS, bodiless).bodiless(),
        # A member can put another's sealing key on its own card, and say that it served itself.
        group.record(groups.KEYS, copied, copier),
        copier.card(seal=next(iter(copied["sealed"]))),
        *(it.card() for it in owed.values()),
    )
    await party.node.store(group.listing(copier.node, *(it.node for it in owed.values())))
    for name, member in owed.items():
        with party.stage.context.trying(f"the record {name}"):
            await party.wait_for_keys(member, epoch_name(group.epoch))


@case("GRP-17 GRP-15")
@Member.plays
async def revocation_brings_a_duty(party: Member) -> None:
    """An epoch is owed once a thief's delivery, or a thief's removal, has lost its standing."""
    group, ann, bob, first = party.group, party.ann, party.bob, party.group.keeper
    await party.node.store(group.keys(first, seal_of(ann)))
    group.keeper = second = first.successor()
    await party.publish()
    await party.show_cards(ann)
    await admit_newcomer(party)
    await party.node.store(first.revoked())
    await party.wait_for_keys(ann, epoch_name(group.epoch))

    await party.node.store(group.removal(bob.node))
    group.keeper = second.successor()
    await party.publish()
    await party.show_cards(bob)
    await party.expect_unsent("a leaver", bob)
    await party.node.store(second.revoked())
    await party.wait_for_keys(bob, epoch_name(group.epoch))


@case("GRP-15")
@Member.plays
async def revoked_keys_are_sent_nothing(party: Member) -> None:
    """No epoch goes to a card whose key is revoked, nor under a list whose key is."""
    group, node, ann, carol = party.group, party.node, party.ann, Author()
    await party.show_cards(carol)
    await node.store(carol.revoked())
    await node.store(group.listing(carol.node))
    await admit_newcomer(party)

    await node.store(best := group.listing(), group.keeper.revoked(best))
    await party.show_cards(ann)
    await party.expect_no_key()
    group.keeper = group.keeper.successor()
    await node.store(group.remove(ann.node))
    await party.publish()
    await admit_newcomer(party)
    await party.expect_unsent("a card under a revoked key", carol)
    await party.expect_unsent("a member, under a list whose key was revoked", ann)


@case("GRP-15 GRP-17")
@Member.plays
async def goes_by_the_best_lists_floors(party: Member) -> None:
    """A floor counts as the best list has it, and a card may be far above it."""
    group, ann, bob = party.group, party.ann, party.bob
    stale, high = group.listing(), 2**32 + 5
    group.members |= {ann.node: high, bob.node: 9}
    await party.store_each([group.listing(), stale])
    below, above = Author(root=ann.root, generation=6), Author(root=bob.root, generation=10)
    await party.show_cards(below, above)
    await party.wait_for_keys(above, epoch_name(group.epoch))
    await admit_newcomer(party)
    await party.expect_unsent("a card below the floor", below)
    group.members[ann.node] = 6
    await party.node.store(group.listing())
    await party.wait_for_keys(below, epoch_name(group.epoch))


@case("GRP-16")
@Member.plays
async def every_mark_has_to_be_read(party: Member) -> None:
    """An epoch waits for each removal that its list marks, undone or not, and for a sound list."""
    group, node, gone, soon = party.group, party.node, Author().node, now() + HOUR
    first, read, unread = group.epoch, group.remove(gone), group.removal(gone, after=None)
    ignored = [group.removal(gone, by=party.ann), group.removal(gone, expires=soon)]
    marks = [[removal_mark(read), removal_mark(it)] for it in (unread, *ignored)]
    # Changes to a list's content, and to its envelope.
    flaws: list[tuple[Map, Map]] = [
        *(({"removals": it}, {}) for it in marks),
        ({"undone": [removal_mark(unread)]}, {}),
        ({}, {"expires": soon}),
        ({}, {"area": group.name}),
    ]
    barred, lists = [], []
    for changes, fields in flaws:
        barred.append(new_epoch())
        group.epoch = barred[-1]
        lists.append(group.record(groups.LIST, group.list_content(**changes), **fields))
    await node.store(read, *ignored, *lists, group.keys(group.keeper, await party.seal(), *barred))
    group.epoch = new_epoch()
    await party.publish()
    newcomer = await admit_newcomer(party, first, group.epoch)
    await admit_newcomer(party)
    await party.expect_unsent("a newcomer", newcomer, *map(epoch_name, barred))

    group.removals.append(unread)
    await node.store(unread, group.listing())
    await party.wait_for_keys(newcomer, epoch_name(barred[0]), epoch_name(barred[3]))


@case("GRP-17 GRP-16")
@Member.plays
async def one_good_list_frees_an_epoch(party: Member) -> None:
    """An epoch is owed if any list allows it, though the removals there have lost standing."""
    group, node, thief = party.group, party.node, party.group.keeper
    await node.store(group.remove(Author().node))
    await party.publish()
    await node.store(thief.revoked())
    stolen, group.keeper, group.removals = group.epoch, thief.successor(), []

    group.epoch = between = new_epoch()
    await node.store(group.keys(group.keeper, await party.seal()))
    wrong, unread = {"proof": "0" * 64}, {"removals": ["0" * 16]}
    await party.store_each(group.listing(**it) for it in (wrong, unread, {}, unread, wrong))
    # The node lacks the best list's epoch, and still owes the others.
    group.epoch = new_epoch()
    await admit_newcomer(party, stolen, between)


@case("GRP-17 GRP-14")
@Member.plays
async def serves_the_keeper_and_itself(party: Member) -> None:
    """The keeper is owed epochs like any member, and so is the node's own new sealing key."""
    group, first = party.group, party.group.epoch
    await party.show_cards(group.keeper)
    await party.wait_for_keys(group.keeper, epoch_name(first))
    card = (await party.written("card"))[0]
    await party.node.do("rotate")
    await wait_for_records(party, [await party.seal(replaced=card.key)], first)
    # The same signing key, and a better card with another sealing key.
    group.keeper.sealing_key = Author().sealing_key
    await party.show_cards(group.keeper)
    await party.wait_for_keys(group.keeper, epoch_name(first))


@case("GRP-17 GRP-15 GRP-7")
@Outsider.plays
async def serves_each_group_apart(party: Outsider) -> None:
    """Groups of one keeper have their own epochs and leavers. Review keeps no key from anyone."""
    ann, bob, carol, keeper = party.ann, party.bob, Author(), party.group.keeper
    stalled, ours, theirs = KeptGroup(keeper, "stalled"), party.group, KeptGroup(keeper, "other")
    await party.follow(KeptGroup(keeper, "awaited"))
    for group in stalled, ours, theirs:
        await party.join(group, review=True)
    await party.node.store(stalled.remove(ann.node), ours.remove(bob.node))
    await party.publish(carol)
    await party.show_cards(ann, bob, carol)
    for party.group, served in [(ours, [ann, carol]), (theirs, [ann, bob])]:
        for member in served:
            await party.wait_for_keys(member, epoch_name(party.group.epoch))
        await party.expect_members(*served)
        await party.expect_sealing(party.group.epoch, area=party.group.name)
    await party.expect_unsent("a member of another group", carol)
    await party.expect_unsent("a member, from another group", bob, epoch_name(ours.epoch))
    party.group = ours
    await party.expect_unsent("a leaver that is a member elsewhere", bob)


async def admit_crowd(party: Member, session: Session) -> list[Author]:
    """By link, as a node may do its duties before it answers its operator."""
    crowd = [Author() for _ in range(CROWD)]
    await party.show_cards(*crowd)
    await session.store(party.group.listing(*(it.node for it in crowd)))
    return crowd


@case("GRP-17", stays_up=True)
@Member.plays
async def duty_outlasts_a_kill(party: Member) -> None:
    """A node that is killed as soon as a duty arises does it unasked once it is back."""
    crowd = await admit_crowd(party, await courier(party))
    await party.node.restart("kill")
    await wait_for_records(party, list(map(seal_of, crowd)), party.group.epoch)


@case("GRP-17", stays_up=True)
@Member.plays
async def duty_arises_during_another(party: Member) -> None:
    """An epoch that comes while the node is passing on the last is passed on too."""
    group, seal, session = party.group, await party.seal(), await courier(party)
    first, crowd = group.epoch, await admit_crowd(party, session)
    group.epoch = new_epoch()
    await session.store(group.keys(group.keeper, seal), group.listing())
    await wait_for_records(party, list(map(seal_of, crowd)), first, group.epoch)


@case("GRP-15 GRP-17", stays_up=True)
@Member.plays
async def removal_overtakes_a_duty(party: Member) -> None:
    """Once it has acknowledged a removal, a node sends the leaver nothing that was still due."""
    group, seal, session = party.group, await party.seal(), await courier(party)
    leaver, *others = await admit_crowd(party, session)
    await session.store(group.remove(leaver.node))
    await session.sync()
    before = set(session.revealed)
    await session.store(group.keys(group.keeper, seal), group.listing())
    await wait_for_records(party, list(map(seal_of, others)), group.epoch)
    await session.sync()
    later = {it.id for it in keys_given(party, session)} - before
    leavers = [it for it in keys_given(party, session) if seal_of(leaver) in it["sealed"]]
    expect_absent("The records of keys that followed the removal", later, leavers)
