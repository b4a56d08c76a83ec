"""routing.md: cards."""

from collections.abc import Callable
from random import Random

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_that
from ..harness.stage import Stage
from ..wire.author import Author
from ..wire.cbor import MAX_INTEGER
from ..wire.emission import Emission
from ..wire.names import node_text
from ..wire.sealing import unseal
from .emissions import expect_sound
from .parties import card_of, cards_seen, correspondent, joined, mail_from_node, rank

case = Section("cards", "routing")


async def cards_held(stage: Stage, node: bytes) -> list[Emission]:
    held = (await stage.node.held()).values()
    return [it for it in held if it.kind == "card" and it.node == node]


async def own_card(stage: Stage, expected: str, fits: Callable[[Emission], object]) -> Emission:
    cards = await stage.eventually(
        "a card " + expected,
        lambda: cards_held(stage, stage.node.id),
        lambda cards: cards and fits(max(cards, key=rank)),
    )
    expect_that("The node's own cards in its packet", len(cards) == 1, "only the best", cards)
    expect_sound(cards[0])
    return cards[0]


def expect_better(new: Emission, old: Emission) -> None:
    expect_that("The new card", rank(new)[:2] > rank(old)[:2], f"one above {rank(old)[:2]}", new)


async def expect_best(stage: Stage, best: Emission, *worse: Emission) -> None:
    for card in worse:
        expect("A worse card", await stage.node.admit(card), "superseded")
    expect("The cards passed on", await cards_held(stage, best.node), [best])


@case("CARD-1", transit=True, stays_up=True)
async def card_is_published(stage: Stage) -> None:
    """A peer is given a sound card, with the node's name and whether it offers transit."""
    card = await card_of(stage, await stage.session())
    expect_sound(card)
    expect("The card's name and transit", [card["name"], card["transit"]], [stage.node.name, True])


@case("CARD-1")
async def card_follows_links(stage: Stage) -> None:
    """A better card is published when a link is made, and again when it is removed."""
    first = await own_card(stage, "to begin with", lambda card: card["transit"] is False)
    peer = await stage.peer()
    listed = [peer.node.hex()]
    second = await own_card(stage, "that lists the peer", lambda card: neighbours(card) == listed)
    await stage.node.do("unlink", node=node_text(peer.node))
    third = await own_card(stage, "that lists no one", lambda card: not neighbours(card))
    expect_better(second, first)
    expect_better(third, second)


def neighbours(card: Emission) -> list[str]:
    return list((card.content or {}).get("neighbours", []))


@case("CARD-1 CARD-3")
async def card_follows_rotation(stage: Stage) -> None:
    """A better card is published under each new signing key."""
    old = await own_card(stage, "to begin with", bool)
    await stage.node.do("rotate")
    expect_better(await own_card(stage, "under the new key", lambda card: card.key != old.key), old)


@case("CARD-2", refusals="superseded")
async def higher_counter_wins(stage: Stage) -> None:
    """The card with the higher counter is best, whatever its time and whenever it came."""
    author = Author()
    older = author.card(counter=9)
    content = author.card_content(counter=10)
    best = author.emit("card", content, area=older.area, time=0)
    await stage.node.store(older)
    await stage.node.store(best)
    await expect_best(stage, best, author.card(counter=2))
    expect("The best card again", await stage.node.admit(best), "duplicate")


@case("CARD-2", refusals="superseded")
async def generation_outranks_counter(stage: Stage) -> None:
    """A card under a later key is better than one with any counter under an earlier key."""
    author = Author()
    best = author.successor().card(counter=1)
    await stage.node.store(author.card(counter=1_000))
    await stage.node.store(best)
    await expect_best(stage, best, author.card(counter=2**53 - 1))


@case("CARD-2", refusals="superseded")
async def id_breaks_a_tie(stage: Stage) -> None:
    """Of cards with one generation and counter, that with the greatest id is best."""
    author = Author()
    # So many, since a wrong order of ids agrees with the right one on most pairs.
    low, *rising, middle, high = sorted((author.card(counter=1) for _ in range(60)), key=rank)
    await stage.node.store(*rising, middle)
    await expect_best(stage, middle, low)
    await stage.node.store(high)
    await expect_best(stage, high)


@case("CARD-2")
async def only_the_best_card_is_used(stage: Stage) -> None:
    """A bettered card goes to no peer, and mail is sealed to the key in the best one."""
    ann = await correspondent(stage, "ann")
    worse = ann.author.card(stage.node.id)
    ann.author.sealing_key = Author().sealing_key
    best = ann.author.card(stage.node.id)
    await ann.store(worse)
    await ann.store(best)
    reader = await stage.session("reader")
    await reader.expect_given(best)
    expect_absent("What a new peer was told of", reader.announced, [worse])
    expect("The answer to a want for the worse card", await reader.fetch(worse.id), [None])
    mail = (await mail_from_node(stage, ann)).emission
    expect("The letter", (unseal(mail, ann.author.sealing_key) or {}).get("text"), "hello")


@case("CARD-3", refusals="revoked")
async def revoked_card_is_dropped(stage: Stage) -> None:
    """A card goes when its key is revoked, even as a head, and no other under that key is taken."""
    thief = Author(generation=5)
    card, later = thief.card(), thief.card()
    await stage.node.store(card)
    await stage.node.store(Author().publish(thief.revocation(card, later)))
    expect("The cards passed on", await cards_held(stage, thief.node), [])
    for again in (card, later):
        expect("A card under the revoked key", await stage.node.admit(again), "revoked")
    reply = await stage.node.attempt("send", actor="owner", to=node_text(thief.node), text="hello")
    expect_that("Sending mail by the dropped card", "error" in reply, "an error", reply)
    await stage.node.store(Author(root=thief.root, generation=4).card())


@case("CARD-4")
async def restored_node_outbids_its_old_card(stage: Stage) -> None:
    """A restored node that is shown a later card of its own publishes one above it."""
    peer = await stage.peer()
    await stage.node.back_up()
    for _ in range(3):
        other = await stage.peer("other")
        lost = await own_card(stage, "that lists the new peer", lists(other.node))
    await stage.node.roll_back()
    session = await peer.connect()
    await session.admit(lost)
    card = await own_card(stage, "above the lost one", lambda it: rank(it) > rank(lost))
    expect("The neighbours in the new card", neighbours(card), [peer.node.hex()])
    await session.expect_given(card)


def lists(node: bytes) -> Callable[[Emission], bool]:
    return lambda card: node.hex() in neighbours(card)


@case("CARD-1 SYNC-3")
async def card_follows_every_change(stage: Stage) -> None:
    """A peer is given a better card, unasked, after each kind of change to the node's links."""
    watcher = await stage.session("watcher")
    last, peers = await card_of(stage, watcher), {watcher.node}

    async def expect_news(change: str) -> Emission:
        def true_cards() -> list[Emission]:
            cards = (it for it in cards_seen(watcher, stage.node.id) if rank(it) > rank(last))
            return [it for it in cards if {*neighbours(it)} == {peer.hex() for peer in peers}]

        await watcher.until(f"a better card, with just the node's peers, {change}", true_cards)
        expect_better(card := max(true_cards(), key=rank), last)
        return card

    peers.add(inviter := (await joined(stage, "inviter")).node)
    last = await expect_news("after it joins one")
    peers.add(guest := (await stage.peer("guest", read=[], write=[])).node)
    last = await expect_news("after one joins it that may read nothing")
    for gone in (inviter, guest):
        await stage.node.do("unlink", node=node_text(gone))
        peers.remove(gone)
        last = await expect_news("after a link is removed")


@case("CARD-1", stays_up=True)
async def card_follows_the_name(stage: Stage) -> None:
    """A node that is started under another name, and then the first, says so in better cards."""
    last = await own_card(stage, "to begin with", bool)
    for stage.node.name in ("renamed", "subject"):
        await stage.node.restart()
        card = await own_card(stage, "with the new name", lambda it: it["name"] == stage.node.name)
        expect_better(card, last)
        last = card


@case("CARD-2 CARD-3", refusals="superseded revoked")
async def best_of_random_cards(stage: Stage) -> None:
    """Of cards in any order, by link or packet, the best is kept, whatever other key is revoked."""
    random, root = Random(3), Author().root
    keys = [Author(root=root, generation=it) for it in (2, 9, 10, 10, 2**32 + 1)]
    ann = await correspondent(stage, "ann", keys[0].node)
    counters = (1, 9, 10, 2**31, 2**32 + 1, MAX_INTEGER - 1, MAX_INTEGER)
    await ann.store(best := keys[0].card(counter=1))
    for newest in range(1, len(keys) + 1):
        async with stage.context.killer.one_step("change"):
            for _ in range(8):
                card = random.choice(keys[:newest][-2:]).card(counter=random.choice(counters))
                outcome = await random.choice([ann.admit, stage.node.admit])(card)
                if outcome != "over-quota":
                    expected = "stored" if rank(card) > rank(best) else "superseded"
                    expect(
                        f"A card of rank {rank(card)[:2]}, on {rank(best)[:2]}", outcome, expected
                    )
                    best = max(best, card, key=rank)
        expect("The cards passed on", await cards_held(stage, best.node), [best])
    await stage.node.store(best := keys[-1].successor().card())
    thief = keys[-1].successor()
    await stage.node.store(Author().publish(keys[-1].revocation()), thief.revoked())
    expect("A better card, under a revoked key", await ann.admit(thief.card(counter=9)), "revoked")
    expect("The cards passed on", await cards_held(stage, best.node), [best])


@case("CARD-3 REV-3", refusals="revoked")
async def card_goes_with_the_last_part(stage: Stage) -> None:
    """A card stays until its key's revocation is complete, and then goes to no peer."""
    thief = Author()
    ann = await correspondent(stage, "ann", thief.node)
    await ann.store(card := thief.card())
    first = thief.revocation(parts=2, part=2)
    await ann.store(ann.author.publish(first))
    expect("The cards after one part", await cards_held(stage, thief.node), [card])
    await ann.store(ann.author.publish(thief.revocation(parts=2, set=first["set"])))
    reader = await stage.session("reader")
    await reader.sync()
    expect_absent("What a new peer was told of", reader.announced, [card])
    expect("The answer to a want for the card", await reader.fetch(card.id), [None])
    expect("The card again", await ann.admit(card), "revoked")


@case("CARD-4 CARD-1", stays_up=True)
async def outbids_a_card_that_says_the_same(stage: Stage) -> None:
    """A restored node goes above a lost card with its present content, and goes on from there."""
    await own_card(stage, "to begin with", bool)
    await stage.node.back_up()
    for _ in range(3):
        other = await stage.peer("other")
        await own_card(stage, "that lists the new peer", lists(other.node))
        await stage.node.do("unlink", node=node_text(other.node))
        lost = await own_card(stage, "that lists no one", lambda it: not neighbours(it))
    await stage.node.roll_back()
    await stage.node.admit(lost)
    above = await own_card(stage, "above the lost one", lambda it: rank(it) > rank(lost))
    await stage.node.restart("kill")
    peer = await stage.peer()
    expect_better(await own_card(stage, "that lists the new peer", lists(peer.node)), above)


@case("CARD-4", stays_up=True)
async def outbids_a_card_that_wins_a_tie(stage: Stage) -> None:
    """A restored node goes above a lost card with its own counter, which is better only by id."""
    await own_card(stage, "to begin with", bool)
    await stage.node.back_up()
    lost: list[Emission] = []
    # Each life publishes a card with the same counter. Soon one has a lesser id than a lost one.
    for _ in range(8):
        peer = await stage.peer()
        card = await own_card(stage, "that lists the new peer", lists(peer.node))
        if lost and rank(lost[-1]) > rank(card):
            break
        lost.append(card)
        await stage.node.roll_back()
    else:
        return
    await stage.node.admit(lost[-1])
    card = await own_card(stage, "above the lost one", lambda it: rank(it) > rank(lost[-1]))
    expect("The neighbours in the new card", neighbours(card), [peer.node.hex()])
