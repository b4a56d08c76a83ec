"""standing.md: revocation.

A node with only the `link` profile shows standing in two ways: whom it lets connect, and which
erasures it obeys. So most of these cases ask whether an erasure under the revoked key counts.
"""

import os
from collections.abc import Sequence
from random import Random

from ..harness.case import Section
from ..harness.checks import expect, expect_among, expect_that
from ..harness.stage import Stage
from ..model.journal import Journal
from ..wire.author import ABSENT, UNKNOWN_KIND, Author, statement
from ..wire.cbor import Map
from ..wire.crafted import Unreduced
from ..wire.emission import HOUR, Emission, now
from ..wire.signatures import mark, revocation_message
from .emissions import expect_sound
from .encoding import cofactored, weak_signers
from .outlook import believed, expect_digest
from .parties import card_of, correspondent, joined, mail_from_node, receipt_for
from .trials import Trials, Variants

case = Section("revocation", "link")
trial = Trials(case, profile="link")


class Gauges:
    """Erasures under one key, each of a target that is under another key of the same node."""

    def __init__(self, count: int, *, chained: bool = True) -> None:
        self.old = Author()
        self.new = self.old.successor()
        self.targets = self.new.samples(count)
        after = ABSENT if chained else None
        self.erasures = [self.old.erase(target, after=after) for target in self.targets]

    def revocation(self, *heads: int, **changes: object) -> Emission:
        return self.new.publish(
            self.old.revocation(*(self.erasures[it] for it in heads), **changes)
        )

    async def expect_standing(self, stage: Stage, when: str, standing: Sequence[int]) -> None:
        # A node may have destroyed a body while it was erased, so they are all brought again.
        await stage.node.unpack(*self.targets)
        held = await stage.node.held()
        expect_among("The node's packet", held, self.targets)
        obeyed = [index for index, it in enumerate(self.targets) if held[it.id].body is None]
        expect(f"The erasures that have standing {when}, by place", obeyed, list(standing))


@trial("REV-1", "bad-revocation", live=False)
def forged_revocations(author: Author) -> Variants:
    """A part has to be signed by the root that it names, over all its fields."""
    victim, heads = Author(), author.samples(2)
    sound = victim.revocation(*heads, parts=2)
    changes = {
        "key": author.key.public.hex(),
        "node": author.node.hex(),
        "number": 2,
        "set": "00" * 16,
        "part": 2,
        "parts": 1,
        "heads": sound["heads"][::-1],
    }
    for field, value in changes.items():
        yield f"`{field}` is changed", author.publish(sound | {field: value})
    for variant, key in [("the signing key", victim.key), ("another root", author.root)]:
        signature = key.sign(revocation_message(sound)).hex()
        yield f"signed by {variant}", victim.publish(sound | {"signature": signature})


@trial("REV-1", "bad-revocation", live=False)
def part_exceeds_parts(author: Author) -> Variants:
    """A part is refused if its number is above `parts`, though the root signed it."""
    yield "part 3 of 2", author.revoked(part=3, parts=2)


@trial("REV-1 SIG-1 SIG-2 SIG-3", "bad-revocation", live=False)
def crafted_root_signatures(author: Author) -> Variants:
    """The rules for signatures hold for the root's on a revocation, as for any other."""
    roots = {"cofactored": cofactored(), "unreduced": Unreduced(os.urandom(32))} | weak_signers()
    for variant, root in roots.items():
        yield variant, author.publish(Author(root=root).revocation())


trial.repeat_by_link()


@case("REV-2", refusals="revoked")
async def carried_by_another_node(stage: Stage) -> None:
    """A revocation counts when a stranger's emission carries it."""
    peer = await stage.peer()
    await peer.expect_served()
    await stage.node.store(Author().publish(peer.author.revocation()))
    await peer.expect_turned_away("revoked")


@case("REV-2")
async def carried_without_standing(stage: Stage) -> None:
    """A revocation counts when the very key that it revokes has signed its emission."""
    gauges = Gauges(2)
    await stage.node.store(*gauges.erasures)
    await stage.node.store(gauges.old.publish(gauges.old.revocation(gauges.erasures[0])))
    await gauges.expect_standing(stage, "under a self-carried revocation", [0])


@case("REV-2")
async def carrier_is_revoked_or_withdrawn(stage: Stage) -> None:
    """A revocation outlasts the withdrawal of its emission, and the revoking of its carrier."""
    gauges, carrier = Gauges(2), Author()
    carried = carrier.publish(gauges.old.revocation(gauges.erasures[0]))
    withdrawal = carrier.publish(Author().revocation(), withdraws=[carried.id])
    await stage.node.store(*gauges.erasures, carried, withdrawal)
    await gauges.expect_standing(stage, "once the revocation is withdrawn", [0])
    await stage.node.store(carrier.revoked())
    await gauges.expect_standing(stage, "once its carrier is revoked", [0])


@case("REV-3")
async def acts_only_when_complete(stage: Stage) -> None:
    """A revocation in three parts does nothing until the last comes, and then has all its heads."""
    gauges, parts = Gauges(4, chained=False), {"set": "aa" * 16, "parts": 3}
    await stage.node.store(*gauges.erasures)
    await stage.node.store(*(gauges.revocation(it - 1, part=it, **parts) for it in (3, 1)))
    await gauges.expect_standing(stage, "with two parts of three", [0, 1, 2, 3])
    await stage.node.store(gauges.revocation(1, part=2, **parts))
    await gauges.expect_standing(stage, "with all three", [0, 1, 2])


@case("REV-3", refusals="revoked")
async def parts_have_to_match(stage: Stage) -> None:
    """Neither a repeated part nor one of another set, number or count completes a revocation."""
    peer, first = await stage.peer(), {"set": "aa" * 16, "part": 1, "parts": 2}
    await stage.node.store(peer.author.revoked(**first), peer.author.revoked(**first))
    second = first | {"part": 2}
    for change in ({"set": "bb" * 16}, {"number": 2}, {"parts": 3}):
        await stage.node.store(peer.author.revoked(**(second | change)))
    await peer.expect_served()
    await stage.node.store(peer.author.revoked(**second))
    await peer.expect_turned_away("revoked")


@case("REV-4")
async def highest_number_wins(stage: Stage) -> None:
    """The complete revocation with the highest number gives the heads, whenever it arrived."""
    gauges = Gauges(4, chained=False)
    await stage.node.store(*gauges.erasures, gauges.revocation(0, number=2))
    await stage.node.store(gauges.revocation(1, number=10))
    await gauges.expect_standing(stage, "once number 10 follows number 2", [1])
    await stage.node.store(gauges.revocation(2, number=9), gauges.revocation(3, number=11, parts=2))
    await gauges.expect_standing(stage, "after number 9, and half of number 11", [1])


@case("REV-4")
async def equal_numbers_unite(stage: Stage) -> None:
    """Two revocations with the same number give the heads of both."""
    gauges = Gauges(3, chained=False)
    await stage.node.store(*gauges.erasures, gauges.revocation(0))
    await stage.node.store(gauges.revocation(2))
    await gauges.expect_standing(stage, "under both", [0, 2])


@case("REV-4 REV-3")
async def twin_parts_unite(stage: Stage) -> None:
    """Two parts that the root gave one place give the heads of both, though one is enough."""
    gauges, name = Gauges(3, chained=False), {"set": "aa" * 16}
    await stage.node.store(*gauges.erasures, gauges.revocation(0, **name))
    await stage.node.store(gauges.revocation(2, **name))
    await gauges.expect_standing(stage, "under both", [0, 2])


@case("REV-5")
async def heads_and_ancestors_stand(stage: Stage) -> None:
    """A head and its ancestors keep their standing, and what follows the head loses it."""
    gauges = Gauges(5)
    await stage.node.store(*gauges.erasures)
    await gauges.expect_standing(stage, "before any revocation", [0, 1, 2, 3, 4])
    await stage.node.store(gauges.revocation(2))
    await gauges.expect_standing(stage, "with the third as head", [0, 1, 2])


@case("REV-5")
async def thief_cannot_backdate(stage: Stage) -> None:
    """Neither an old time nor a low `seq` in the genuine stream gives a thief standing."""
    gauges = Gauges(5)
    first, _, head, *_ = gauges.erasures
    gauges.erasures[3] = gauges.old.erase(gauges.targets[3], after=first, time=0)
    gauges.erasures[4] = gauges.old.erase(gauges.targets[4], after=None, time=0)
    await stage.node.store(gauges.new.publish(gauges.old.revocation(head)), *gauges.erasures)
    await gauges.expect_standing(stage, "beside a fork and a new stream", [0, 1, 2])


@case("REV-5")
async def thief_writes_afterwards(stage: Stage) -> None:
    """A revocation binds what arrives long after it: by packet, by link, and after a restart."""
    gauges = Gauges(4)
    head, by_packet, by_link, after_restart = gauges.erasures
    await stage.node.store(head, gauges.revocation(0))
    await stage.node.store(by_packet)
    await (await stage.session()).store(by_link)
    await stage.node.restart()
    await stage.node.store(after_restart)
    await gauges.expect_standing(stage, "with the first as head", [0])


@case("REV-5")
async def ancestry_keeps_to_one_stream(stage: Stage) -> None:
    """A head gives no standing to an emission of another stream that its `prev` names."""
    gauges = Gauges(2)
    gauges.erasures[1] = gauges.old.erase(
        gauges.targets[1], after=None, seq=2, prev=gauges.erasures[0].id
    )
    await stage.node.store(*gauges.erasures, gauges.revocation(1))
    await gauges.expect_standing(stage, "when `prev` crosses streams", [1])


@case("REV-5")
async def ancestry_goes_one_seq_at_a_time(stage: Stage) -> None:
    """A head gives no standing to what its `prev` names, unless that is at the `seq` before."""
    gauges = Gauges(2)
    gauges.erasures[1] = gauges.old.erase(gauges.targets[1], after=gauges.erasures[0], seq=3)
    await stage.node.store(*gauges.erasures, gauges.revocation(1))
    await gauges.expect_standing(stage, "when `prev` skips a `seq`", [1])


@case("REV-5")
async def heads_are_marks(stage: Stage) -> None:
    """A head is named by its mark, and its bare id names nothing."""
    gauges = Gauges(2, chained=False)
    heads = [gauges.erasures[0].id.hex(), mark(gauges.erasures[1].id)]
    await stage.node.store(*gauges.erasures, gauges.revocation(heads=heads))
    await gauges.expect_standing(stage, "with one id and one mark", [1])


@case("REV-5")
async def key_is_revoked_for_one_node(stage: Stage) -> None:
    """Another root that revokes the same key, as its own, takes nothing from this node."""
    gauges = Gauges(1)
    await stage.node.store(*gauges.erasures, Author(key=gauges.old.key).revoked())
    await gauges.expect_standing(stage, "after another root's revocation", [0])
    await stage.node.store(gauges.revocation())
    await gauges.expect_standing(stage, "after its own root's", [])


@case("REV-6")
async def gap_is_filled(stage: Stage) -> None:
    """Ancestors behind a gap have no standing until the gap is filled, even by a bare envelope."""
    gauges = Gauges(3)
    link = gauges.old.sample(after=gauges.erasures[1])
    gauges.erasures[2] = gauges.old.erase(gauges.targets[2], after=link)
    await stage.node.store(*gauges.erasures, gauges.revocation(2))
    await gauges.expect_standing(stage, "behind a gap", [2])
    await stage.node.store(link.bodiless())
    await gauges.expect_standing(stage, "once it is filled", [0, 1, 2])


@case("REV-6")
async def head_arrives_last(stage: Stage) -> None:
    """A head that arrives after the revocation, and after a restart, restores its ancestors."""
    gauges = Gauges(4)
    await stage.node.store(gauges.revocation(2), *gauges.erasures[:2], gauges.erasures[3])
    await gauges.expect_standing(stage, "without the head", [])
    await stage.node.restart()
    await stage.node.store(gauges.erasures[2])
    await gauges.expect_standing(stage, "with it", [0, 1, 2])


@case("REV-7")
async def forwarded_without_standing(stage: Stage) -> None:
    """Emissions under a revoked key are stored and passed on, from before and after the news."""
    writer, thief = await stage.session("writer"), Author()
    before, after = thief.samples(2)
    for emission in (before, thief.revoked(), after):
        await writer.store(emission)
    await (await stage.session("reader")).expect_given(before, after)
    await stage.node.expect_holding(before, after)


@case("REV-8", refusals="revoked")
async def revoked_dialler(stage: Stage) -> None:
    """A handshake by a revoked key fails, even with a ticket. The node's next key is welcome."""
    peer = await stage.peer()
    await stage.node.store(peer.author.revoked())
    await peer.expect_turned_away("revoked")
    await peer.expect_turned_away("revoked", await stage.node.invite())
    peer.author = peer.author.successor()
    await peer.expect_served()


@case("REV-8 LINK-11", refusals="revoked")
async def revoked_listener(stage: Stage) -> None:
    """A dialler fails a listener whose key is revoked, and keeps the ticket's secret from it."""
    thief = await stage.inviter("thief")
    await stage.node.store(thief.author.revoked())
    handshake = await thief.begin_join(stage.node)
    await handshake.greet()
    await handshake.connection.send_frames(handshake.auth())
    await handshake.connection.expect_failure("revoked", at_once=True)
    await stage.node.outcome("join")
    owner = await stage.inviter("owner")
    owner.author = thief.author.successor()
    await owner.be_joined(stage.node)


@case("REV-8", refusals="revoked")
async def open_connection_is_failed(stage: Stage) -> None:
    """News from one peer fails another's open connection, and not one under its next key."""
    peer, messenger = await stage.peer(), await stage.session("messenger")
    thief = await peer.connect()
    peer.author = peer.author.successor()
    owner = await peer.connect()
    await thief.sync()
    await messenger.store(thief.author.revoked())
    await thief.connection.expect_failure("revoked")
    await owner.sync()


@case("REV-8", refusals="revoked", slow=True, stays_up=True)
async def news_by_packet_fails_connections(stage: Stage) -> None:
    """A revocation in a packet fails idle connections under that key, whichever side dialled."""
    for session in await stage.session(), await (await joined(stage, "inviter")).be_dialled():
        await session.sync()
        await stage.node.store(session.author.revoked())
        await session.connection.expect_failure("revoked")


@case("REV-8", refusals="revoked", stays_up=True)
async def news_is_acknowledged_first(stage: Stage) -> None:
    """A peer that sends its own key's revocation gets the `ack`, and then the error."""
    session = await stage.session()
    await session.sync()
    await session.connection.send_frames(session.send_frame(session.author.revoked()))
    before = await session.connection.expect_failure("revoked")
    acks = [it["results"] for it in before if it["type"] == "ack"]
    expect("The acks ahead of the error", acks, [[["stored"]]])


async def expect_rotation_keeps(stage: Stage, signed: Sequence[Emission]) -> None:
    await stage.node.do("rotate")
    held = (await stage.node.held()).values()
    for revocation in (it for it in held if it.kind == "revocation"):
        expect_sound(revocation)
    journal = Journal([*held, *signed])
    revoked = [key for _, key in journal.heads]
    expect_that("The revoked keys", signed[-1].key in revoked, "the old key", revoked)
    lost = [it for it in signed if it.id not in journal.standing]
    expect("What the rotation left without standing", lost, [])


@case("REV-9")
async def rotation_keeps_history(stage: Stage) -> None:
    """Rotating revokes the old key, with heads for every area, actor and earlier run."""
    signed = [*await stage.node.claim(statement(0), area="one")]
    await stage.node.restart()
    for area, actor in [("one", "ann"), ("two", "ann"), ("two", "bob")]:
        signed += await stage.node.claim(statement(1), area=area, actor=actor)
    await expect_rotation_keeps(stage, signed)
    signed += await stage.node.claim(statement(2), area="one")
    await expect_rotation_keeps(stage, signed)
    handshake = await stage.stranger().greet()
    old_keys = {it.key for it in signed}
    expect("Whether handshakes use an old key", handshake.node_auth["key"] in old_keys, False)


@case("REV-5 FOLD-7", profile="beliefs")
async def local_areas_keep_their_standing(stage: Stage) -> None:
    """A belief in a local area is in the digest, and outlives a rotation."""
    await stage.node.do("claim", area="local.notes", actor="owner", statement=statement(1))
    await stage.node.do("rotate")
    await expect_digest(stage, believed(1, area="local.notes"))


@case("REV-9", profile="routing")
async def rotation_keeps_mail(stage: Stage) -> None:
    """Mail and receipts that may still be on their way keep their standing through a rotation."""
    ann = await correspondent(stage, "ann")
    signed = [(await mail_from_node(stage, ann)).emission for _ in range(2)]
    await ann.carry(mail := ann.author.mail(await card_of(stage, ann), "hello"))
    await expect_rotation_keeps(stage, [*signed, (await receipt_for(ann, mail)).emission])


@case("REV-1 REV-3", refusals="bad-revocation", stays_up=True)
async def sound_part_excuses_no_other(stage: Stage) -> None:
    """A part is refused if it only borrows the signature of one that is held, and adds nothing."""
    gauges = Gauges(2, chained=False)
    sound = gauges.old.revocation(gauges.erasures[0], parts=2)
    await stage.node.store(*gauges.erasures, gauges.new.publish(sound))
    changes: list[Map] = [{"part": 2}, {"parts": 1}, {"heads": []}]
    for change in changes:
        outcome = await stage.node.admit(gauges.new.publish(sound | change))
        expect(f"The outcome with {change}", outcome, "bad-revocation")
    await gauges.expect_standing(stage, "with one sound part of two", [0, 1])


@case("REV-5 REV-4 VER-2")
async def last_of_many_heads(stage: Stage) -> None:
    """The last of 512 heads counts, and a revocation's content in another kind revokes nothing."""
    gauges = Gauges(3, chained=False)
    await stage.node.store(*gauges.erasures, gauges.new.emit(UNKNOWN_KIND, gauges.old.revocation()))
    await gauges.expect_standing(stage, "before any revocation", [0, 1, 2])
    heads = [*(os.urandom(32).hex() for _ in range(511)), mark(gauges.erasures[1].id)]
    await stage.node.store(gauges.revocation(heads=heads, number=2**53 - 2))
    await gauges.expect_standing(stage, "with the second as the last head", [1])
    await stage.node.store(gauges.revocation(2, number=2**53 - 1))
    await gauges.expect_standing(stage, "under the highest number of all", [2])


def tangle(random: Random) -> list[Emission]:
    """A few targets, and then in any order: forked streams of erasures, and rival revocations."""
    old = Author(random=random)
    new, outsider = old.successor(), Author(key=old.key, random=random)
    targets, signed = new.samples(5), list[Emission]()
    for target in [*targets, random.choice(targets)]:
        after = random.choice([None, *signed, *signed[-1:] * 4])
        if random.random() < 0.25:
            fields = random.choice([{}, {"expires": now() + HOUR}])
            signed.append(after := old.emit(UNKNOWN_KIND, {}, after=after, **fields).bodiless())
        signed.append(old.erase(target, after=after))
    news = [outsider.erase(*targets), outsider.revoked()]
    for _ in range(3):
        parts = random.randint(1, 2)
        name = {"number": random.choice([9, 9, 10]), "set": random.choice(["aa", "bb"]) * 16}
        for part in [*range(1, parts + 1), *[1] * random.randint(0, 1)]:
            content = old.revocation(random.choice(signed), part=part, parts=parts, **name)
            news.append(random.choice([old, new, outsider]).publish(content))
    return targets + random.sample(signed + news, len(signed + news))


async def expect_erased_by_the_rules(stage: Stage, given: list[Emission]) -> None:
    journal, held = Journal(given), await stage.node.held()
    expect_among("The node's packet", held, given)
    whole = [it for it in given if it.body is not None]
    # A node may have destroyed a body while it was erased, so those are brought again.
    if lacked := [it for it in whole if held[it.id].body is None and it.id not in journal.erased]:
        await stage.node.unpack(*lacked)
        held = await stage.node.held()
    wrong = [it for it in whole if (held[it.id].body is None) != (it.id in journal.erased)]
    expect("Emissions that are wrongly erased, or wrongly not", wrong, [])


@case("REV-6 REV-2 REV-3 REV-4 REV-5 ERA-3 ERA-4 ERA-7", stays_up=True)
async def standing_after_every_arrival(stage: Stage) -> None:
    """In many random tangles of streams and revocations, standing is right after each arrival."""
    tangles, given = [tangle(Random(seed)) for seed in range(20)], list[Emission]()
    steps = [slice(5), *(slice(it, it + 1) for it in range(5, max(map(len, tangles))))]
    for number, step in enumerate(steps):
        with stage.context.trying(f"step {number}"):
            arrivals = [emission for it in tangles for emission in it[step]]
            await stage.node.store(*arrivals)
            given += arrivals
            if number in (7, len(steps) - 1):
                await stage.node.restart("kill")
            await expect_erased_by_the_rules(stage, given)
