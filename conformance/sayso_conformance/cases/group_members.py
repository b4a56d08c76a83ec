"""groups.md, with the node as a follower: who the members are."""

from functools import partial
from random import Random

from ..harness.case import Section
from ..harness.checks import expect
from ..model.roster import Roster, marks
from ..spec import vectors
from ..wire import groups
from ..wire.author import ABSENT, AREA, Author, hex_ids, statement
from ..wire.emission import HOUR, Emission, now
from ..wire.group_author import NAME, new_epoch
from ..wire.names import node_text
from .group_steps import Member, Outsider
from .outlook import ECHO, MISSING, STRANGER, WITNESSED, expect_beliefs
from .vectors import item

case = Section("groups.members", "groups")


@case("GRP-3 EM-12")
@Member.plays
async def records_count_once_read(party: Member) -> None:
    """A list or a removal that first comes without its body counts when the body comes."""
    group, carol = party.group, Author()
    for record, before, after in [
        (group.listing(carol.node), [party.bob], [party.bob, carol]),
        (group.removal(party.bob.node), [party.bob, carol], [carol]),
    ]:
        for arrival, others in [(record.bodiless(), before), (record, after)]:
            await party.node.store(arrival)
            await party.expect_members(party.ann, *others)


@case("GRP-3")
@Member.plays
async def best_list_counts(party: Member) -> None:
    """Lists go by generation, then counter, then id, and never by arrival."""
    group, ann, bob, carol = party.group, party.ann, party.bob, Author()
    await party.node.store(group.record(groups.LIST, group.list_content(carol.node, counter=50)))
    await party.node.store(group.listing())
    await party.expect_members(ann, bob, carol)

    late = group.listing(counter=99)
    group.keeper = group.keeper.successor()
    rivals = {
        group.record(groups.LIST, group.list_content(it.node, counter=1)): it
        for it in (Author(), Author(), Author())
    }
    least, middle, best = sorted(rivals, key=lambda it: it.id)
    await party.store_each([least, best, middle, late])
    await party.expect_members(ann, bob, rivals[best])


@case("GRP-3")
@Member.plays
async def ignores_false_records(party: Member) -> None:
    """Records of another node, malformed or expiring ones, and a withdrawal change nothing."""
    group, ann, bob, intruder = party.group, party.ann, party.bob, Author().node
    await party.node.store(best := group.listing((carol := Author()).node))
    soon, hub = now() + HOUR, party.hub.author
    variants = {
        "a member's list": group.record(groups.LIST, group.list_content(intruder), ann),
        "the hub's list": group.record(groups.LIST, group.list_content(intruder), hub),
        "a list that expires": group.record(
            groups.LIST, group.list_content(intruder), expires=soon
        ),
        "a malformed list": group.record(groups.LIST, group.list_content(intruder, undone=ABSENT)),
        "a list in an inner area": group.record(
            groups.LIST, group.list_content(intruder), area=NAME
        ),
        "a member's removal": group.removal(bob.node, by=ann),
        "a removal that expires": group.removal(bob.node, expires=soon),
        "a malformed removal": group.record(groups.REMOVAL, {"node": bob.node.hex()}),
        "a removal of the keeper": group.removal(party.keeper),
        "a withdrawal of the best list": group.keeper.retract(best, area=group.area),
    }
    for variant, record in variants.items():
        with party.stage.context.trying(variant):
            await party.node.store(record)
            await party.expect_members(ann, bob, carol)
    await party.expect_sealing(group.epoch)


@case("GRP-3")
@Member.plays
async def leaver_keeps_its_heads(party: Member) -> None:
    """A leaver is believed up to its heads: not after them, on a fork, or behind a gap."""
    group, ann = party.group, party.ann
    first, head, late = (group.claim(ann, it) for it in range(3))
    fork = group.claim(ann, 3, after=first.proposal)
    stranded = group.claim(ann, 4, after=None)
    gap = group.observe(ann, after=stranded.proposal)
    beyond = group.claim(ann, 5, after=gap)
    await party.node.store(*first, *late, *fork, *stranded)
    await party.expect_verdicts(("a member's claim", late.proposal, WITNESSED))

    await party.node.store(*(group.remove(ann.node, [it.proposal]) for it in (head, beyond)))
    await party.node.store(*head, *beyond, *(unseen := group.claim(ann, 6, after=None)))
    await party.publish()
    await party.expect_members(party.bob)
    await party.expect_verdicts(
        ("an ancestor of a head", first.proposal, WITNESSED),
        ("a head", head.proposal, WITNESSED),
        ("the head of a second removal", beyond.proposal, WITNESSED),
        ("a claim after the head", late.proposal, STRANGER),
        ("a fork beside the head", fork.proposal, STRANGER),
        ("a claim in a new stream", unseen.proposal, STRANGER),
        ("an ancestor behind a gap", stranded.proposal, STRANGER),
    )
    await party.node.store(gap.bodiless())
    await party.expect_verdicts(("an ancestor, with the gap filled", stranded.proposal, WITNESSED))
    await party.node.store(group.remove(ann.node))
    await expect_beliefs(party.stage)


@case("GRP-3 GRP-9")
@Member.plays
async def forgotten_removal_readmits_nobody(party: Member) -> None:
    """A restored keeper's list that lacks a removal leaves it in force. Only `undone` ends it."""
    group, ann = party.group, party.ann
    old = group.list_content(counter=50)
    await party.node.store(*(said := group.claim(ann)), removal := group.remove(ann.node))
    await party.publish()
    await party.node.store(group.record(groups.LIST, old))
    await party.node.store(group.keeper.retract(removal, area=group.area))
    await party.expect_members(party.bob)
    await party.expect_verdicts(("the leaver's claim", said.proposal, STRANGER))
    await party.expect_no_key()

    group.undo(removal)
    await party.node.store(group.listing(counter=51))
    await party.expect_members(ann, party.bob)
    await party.expect_verdicts(("its claim, once it is back", said.proposal, WITNESSED))
    await party.expect_sealing(group.epoch)


@case("GRP-3 GRP-9")
@Member.plays
async def thiefs_records_lose_standing(party: Member) -> None:
    """Once the keeper's key is revoked, a thief's list and removal no longer count."""
    group, thief = party.group, Author()
    anns, thiefs, genuine = group.claim(party.ann), group.claim(thief), group.listing()
    stolen = (
        group.removal(party.ann.node),
        group.record(groups.LIST, group.list_content(thief.node)),
    )
    await party.node.store(*anns, *thiefs, genuine, *stolen)
    await party.expect_members(party.bob, thief)

    await party.node.store(group.keeper.revoked(genuine))
    await party.expect_members(party.ann, party.bob)
    await party.expect_verdicts(
        ("the claim of a member that a thief removed", anns.proposal, WITNESSED),
        ("the claim of a node that a thief listed", thiefs.proposal, STRANGER),
    )
    await party.expect_no_key()
    group.keeper = group.keeper.successor()
    await party.publish()
    await party.expect_sealing(group.epoch)


@case("GRP-4")
@Member.plays
async def records_are_never_erased(party: Member) -> None:
    """A record of any kind outlasts its author's erasure, whichever of the two comes first."""
    group, node, keeper = party.group, party.node, party.group.keeper
    early = [group.remove(party.ann.node), group.request(keeper, None)]
    late = [group.listing(), group.keys(keeper, await party.seal())]
    other = keeper.sample(area=group.area)
    await node.store(*early, other)
    await party.store_each([keeper.erase(*early, *late, other, area=group.area), *late])
    own = await party.written(groups.REQUEST)
    await node.attempt("erase", ids=hex_ids(own))
    await node.expect_holding(*early, *late, *own, other.bodiless())
    await party.expect_members(party.bob)
    await party.expect_sealing(group.epoch)


@case("GRP-3 GRP-5")
@Outsider.plays
async def roster_vectors(party: Outsider) -> None:
    """Each roster of the vectors gives its members, and the proposals that are vouched for."""
    listed, sender = vectors("groups"), Author()
    epochs = [bytes.fromhex(it["key"]) for it in listed["epochs"]]
    for vector in listed["rosters"]:
        with party.stage.context.trying(vector["name"]):
            group = await party.follow_vector(vector)
            await party.node.store(group.keys(sender, await party.seal(), *epochs))
            await party.node.store(*(items := [item(it) for it in reversed(vector["items"])]))
            rows = (await party.node.do("groups"))["groups"]
            members = [it for row in rows if row["area"] == group.area for it in row["members"]]
            expected = (node_text(bytes.fromhex(it)) for it in vector["members"])
            expect("The members", sorted(members), sorted(expected))
            await party.expect_verdicts(
                *(
                    (it.id.hex(), it, MISSING if it.id.hex() in vector["vouched"] else STRANGER)
                    for it in items
                    if it.kind == groups.SEALED
                )
            )


@case("GRP-3 GRP-6")
@Member.plays
async def keeps_only_the_leavers_own(party: Member) -> None:
    """Heads keep nothing of another node, nothing clear, and nothing through another area."""
    group, ann, outsider = party.group, party.ann, Author()
    first = group.claim(ann)
    record = ann.emit(groups.REQUEST, {}, area=group.area, after=first.proposal)
    clear = ann.claim(statement(1), area=group.area)
    foreign, cut_off, usurped, unkept = (
        group.claim(it, after=None) for it in (outsider, *[ann] * 3)
    )
    astray = ann.sample(area=AREA, after=cut_off.proposal)
    usurper = group.observe(outsider, after=usurped.proposal)
    echo = group.propose(party.bob, 1, unkept.observation)
    heads = [record, clear.proposal, foreign.proposal, astray, usurper]
    await party.node.store(*first, *clear, *foreign, *cut_off, *usurped, *unkept, echo)
    await party.node.store(record, astray, usurper, group.remove(ann.node, heads))
    await party.expect_verdicts(
        ("a claim before a head that is not sealed", first.proposal, WITNESSED),
        ("a clear claim that is a head", clear.proposal, STRANGER),
        ("an outsider's claim that is a head", foreign.proposal, STRANGER),
        ("a claim before a head in another area", cut_off.proposal, STRANGER),
        ("a claim before a head of another node", usurped.proposal, STRANGER),
        ("a member's proposal whose witness is not kept", echo, ECHO),
    )


@case("GRP-3", stays_up=True)
@Member.plays
async def reads_the_largest_records(party: Member) -> None:
    """The last of 512 heads, of 500 members and of 1,024 marks counts, as does a long stream."""
    group, ann, bob = party.group, party.ann, party.bob
    said = group.claim(ann)
    stream = [said.proposal]
    for _ in range(1_100):
        stream.append(ann.emit("org.example.x", b"", area=group.area, after=stream[-1]).bodiless())
    heads = [f"{it:064x}" for it in range(511)] + hex_ids(stream[-1:])
    removal = group.record(groups.REMOVAL, {"node": ann.node.hex(), "heads": heads})
    undone, crowd = group.removal(bob.node), [Author() for _ in range(496)]
    listing = group.listing(
        *(it.node for it in crowd),
        counter=2**53 - 1,
        removals=[groups.removal_mark(removal)],
        undone=[f"{it:016x}" for it in range(1_022)] + [groups.removal_mark(undone)],
    )
    await party.node.store(said.observation, *stream, removal, undone, listing)
    await party.node.store(group.listing(Author().node, members={party.keeper.hex(): 1}))
    await party.expect_members(bob, *crowd)
    await party.expect_verdicts(("a claim far behind the last head", said.proposal, WITNESSED))


@case("GRP-4")
@Outsider.plays
async def no_record_is_erased_anywhere(party: Outsider) -> None:
    """The four kinds outlast an erasure in any area, with any content, and with a late body."""
    ann, node = party.ann, party.node
    for area in AREA, party.group.area:
        variants = [{}, {}, {"expires": now() + HOUR}]
        records = [
            ann.emit(it, {}, area=area, **more) for more in variants for it in groups.RECORDS
        ]
        late, prompt = records[:4], records[4:]
        others = [ann.emit(it, {}, area=area) for it in (groups.SEALED, "group-other")]
        await node.store(*prompt, *others, *(it.bodiless() for it in late))
        await node.store(ann.erase(*records, *others, area=area))
        await node.store(*late)
        await node.expect_holding(*records, *(it.bodiless() for it in others))


def draw_history(party: Member, random: Random, epochs: list[bytes]) -> list[list[Emission]]:
    """What a careless keeper, its thief and three members write, in batches as it arrives."""
    group, people = party.group, [party.ann, party.bob, Author()]
    said: list[Emission] = []
    removals: list[Emission] = []
    records: list[Emission] = []

    def some(among: list[Emission], share: float) -> list[Emission]:
        return [it for it in among if random.random() < share]

    for author in people * 5:
        own = [it for it in said if it.node == author.node]
        after = random.choice([None, *own, *own[-1:] * 4])
        said.append(group.propose(author, 1, author.sample(), after=after))
    for turn in range(16):
        if turn in (6, 12):
            records.append(group.keeper.revoked(*some(records[-5:], 0.3)))
            group.keeper = group.keeper.successor()
        elif turn % 3 == 1:
            leaver = random.choice(people).node
            removals.append(group.removal(leaver, some(said, random.choice([0, 0.3, 0.3, 0.3]))))
            records.append(removals[-1])
        else:
            marked = some(removals, 0.9)
            group.undone, group.epoch = some(marked, 0.4), random.choice(epochs)
            group.removals = [it for it in marked if it not in group.undone]
            listed = [
                it for it in (party.node.id, *(it.node for it in people)) if random.random() < 0.8
            ]
            group.members = dict.fromkeys([party.keeper, *listed], 1)
            records.append(group.listing(counter=10 + turn // 2 + random.randrange(3)))
    ahead = [it.bodiless() for it in some(records, 0.3) if it.kind != "revocation"]
    # Roughly in order, or the best list would come early and hide most of the others.
    places = {it: at + random.uniform(0, 6) for at, it in enumerate(records)}
    batches = [[it] for it in sorted(records, key=places.__getitem__)]
    batches[0] += ahead if batches[0][0].id not in {it.id for it in ahead} else []
    for proposal in said:
        random.choice(batches[:10]).append(proposal)
    return batches


async def follows_a_history(seed: int, party: Member) -> None:
    group, node, random = party.group, party.node, Random(seed)
    epochs = {groups.epoch_name(it): it for it in (group.epoch, new_epoch(), new_epoch())}
    await node.store(group.keys(group.keeper, await party.seal(), *epochs.values()))
    arrived = list((await node.held()).values())
    for step, batch in enumerate(draw_history(party, random, list(epochs.values()))):
        await node.store(*batch)
        if step == 9:
            await node.restart("kill")
        roster = Roster(arrived := arrived + batch, group.area, party.keeper)
        members = sorted((await party.described())["members"])
        expect("The members", members, sorted(map(node_text, roster.members)))
        vouched, said = roster.vouched, (it for it in arrived if it.kind == groups.SEALED)
        await party.expect_verdicts(
            *((it.id.hex(), it, MISSING if it.id in vouched else STRANGER) for it in said)
        )
        if not (roster.best and roster.is_current and node.id in roster.members):
            await party.expect_no_key()
        elif marks(roster.best) == set(map(groups.removal_mark, roster.removals)):
            await party.expect_sealing(epochs[roster.best["epoch"]])


for _seed in range(1, 5):
    case.add(
        f"history.{_seed}",
        f"""After each of a random run of lists, removals and revocations, the node has the model's
        members, vouches as it does, and seals only when it may. The seed is {_seed}.""",
        "GRP-3 GRP-5 GRP-9",
        Member.plays(partial(follows_a_history, _seed)),
        stays_up=True,
    )
