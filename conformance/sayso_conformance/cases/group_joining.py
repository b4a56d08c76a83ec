"""groups.md, with the node as one that joins or leaves."""

import os

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_that
from ..model.roster import rank
from ..spec import vectors
from ..wire import groups
from ..wire.author import ABSENT, AREA, Author, present, statement
from ..wire.cbor import Map, encode
from ..wire.group_author import NAME, KeptGroup
from ..wire.names import TICKET_LABEL, checked_text, ticket_text
from .group_steps import Member, Outsider, agreed
from .outlook import WITNESSED, expect_beliefs

case = Section("groups.joiner", "groups")


async def expect_asking(party: Outsider, invitation: Map | None) -> None:
    """The node's best request is by this invitation, or else to leave, and reaches the hub."""
    group = party.group
    requests = [it for it in await party.written(groups.REQUEST) if it.area == group.area]
    sound = requests and all(it.is_well_formed for it in requests)
    expect_that("The node's requests", sound, "records in the group area", requests)
    best = max(requests, key=rank)
    expected = group.asking(party.node.id, invitation) if invitation else {"leave": True}
    found = {it: (best.content or {}).get(it) for it in ("invitation", "proof", "leave")}
    expect("The best request", found, {it: expected.get(it) for it in found})
    await party.stage.eventually(
        "the request at the hub", party.hub.received, lambda found: best.id in found
    )


async def expect_open(party: Outsider, read: list[str], write: list[str]) -> None:
    """The hub may write just `write`, and of the areas in either list it may read just `read`."""
    samples = {area: Author().sample(area=area) for area in {AREA, *read, *write}}
    await party.node.store(*samples.values())
    session = await party.hub.connect()
    expect("What the hub may write", {*session.subscription["areas"]}, {*write})
    await session.expect_given(*(samples.pop(area) for area in read))
    expect_absent("What the hub was told", session.revealed, samples.values())
    await session.hang_up()


@case("GRP-19 GRP-18 GRP-1")
@Outsider.plays
async def joins_by_an_invitation(party: Outsider) -> None:
    """A joiner shows the hub its secret, sends a proven request, and is admitted over the link."""
    group, node = party.group, party.node
    invitation = await party.follow()
    expect("The secrets that the hub was shown", {*party.hub.secrets_shown}, {invitation["secret"]})
    requests = await party.written(groups.REQUEST)
    sound = requests and all(it.is_well_formed and "expires" not in it.payload for it in requests)
    expect_that("The node's requests", sound, "a record", requests)
    request = max(requests, key=rank)
    expected = group.asking(node.id, invitation, request["counter"])
    expect("The request's area", request.area, group.area)
    expect("The request", {name: (request.content or {}).get(name) for name in expected}, expected)
    await party.stage.eventually(
        "the request at the hub", party.hub.received, lambda found: request.id in found
    )
    await party.expect_state("waiting")

    session, history = await party.hub.connect(), group.claim(group.keeper)
    await session.store(*history, group.keys(group.keeper, await party.seal()))
    await session.store(group.listing(node.id))
    await party.expect_state("member")
    await expect_beliefs(party.stage, agreed(1))


@case("GRP-19", refusals="forbidden-area")
@Outsider.plays
async def opens_only_the_group_area(party: Outsider) -> None:
    """The hub may read and write the group area, and neither the inner areas nor any other."""
    earlier = [
        it for area in (AREA, NAME) for it in await party.node.claim(statement(0), area=area)
    ]
    await party.join()
    session = await party.hub.connect()
    expect("What the hub may write", session.subscription["areas"], [party.group.area])
    await session.expect_given(*await party.node.claim(statement(1), area=NAME))
    expect_absent("What the hub was told", session.revealed, earlier)
    expect("The outcome", await session.admit(party.ann.sample(area=NAME)), "forbidden-area")


@case("GRP-19")
@Outsider.plays
async def reports_the_hubs_refusal(party: Outsider) -> None:
    """A joiner that has no link stops at any code with which the hub fails the secret."""
    for code in ("bad-ticket", "ticket-used", "ticket-expired", "group-full"):
        party.hub.refusal = code
        text = groups.invitation_text(party.invitation())
        expect("The error from `follow`", await party.try_to_follow(text), code)
    party.hub.refusal = None
    await party.join()
    await party.expect_state("member")


@case("GRP-19")
@Outsider.plays
async def carries_on_with_a_plain_hub(party: Outsider) -> None:
    """A joiner that is linked already carries on when the hub does not know the secret."""
    ticket = ticket_text(party.hub.ticket())
    await party.node.do("join", ticket=ticket, read=["ops"], write=["ops"])
    party.hub.refusal = "bad-ticket"
    await party.join()
    session = await party.hub.connect()
    opened = {*session.subscription["areas"]} - {"ops"}
    expect("What the hub may write, beside what it could", opened, {party.group.area})
    await session.expect_given(*await party.written(groups.REQUEST))
    await party.expect_state("member")


@case("GRP-18", refusals="bad-ticket")
@Outsider.plays
async def reads_only_sound_invitations(party: Outsider) -> None:
    """A malformed invitation is refused. Upper case and an unknown field do no harm."""
    sound = party.invitation()

    def changed(**changes: object) -> str:
        return groups.invitation_text(present(sound | changes))

    text = changed(**{"org.example.x": 1})
    malformed = {
        "a ticket": ticket_text(sound),
        "another label": groups.INVITATION_PREFIX + checked_text(TICKET_LABEL, encode(sound)),
        "one character wrong": text[:-3] + ("b" if text[-3] == "a" else "a") + text[-2:],
        "cut short": text[:-8],
        **{f"no `{name}`": changed(**{name: ABSENT}) for name in sound if name != "urls"},
        **{f"short `{name}`": changed(**{name: os.urandom(15)}) for name in ("key", "founder")},
        **{f"long `{name}`": changed(**{name: sound[name] + b"x"}) for name in ("key", "keeper")},
        **{f"`{name}` in hex": changed(**{name: sound[name].hex()}) for name in ("key", "keeper")},
        **{f"the name {it!r}": changed(name=it) for it in vectors("groups")["invalid_names"]},
    }
    for variant, spoiled in malformed.items():
        with party.stage.context.trying(variant):
            expect("The error from `follow`", await party.try_to_follow(spoiled), "bad-ticket")
    expect("The secrets that the hub was shown", party.hub.secrets_shown, [])
    expect("The error from `follow`", await party.try_to_follow(text.upper()), None)
    await party.expect_state("waiting")


@case("GRP-1", stays_up=True)
@Outsider.plays
async def refuses_a_bad_name(party: Outsider) -> None:
    """No group is founded or hosted under a malformed or reserved name. The longest is taken."""
    ticket = ticket_text(party.hub.ticket())
    for name in vectors("groups")["invalid_names"]:
        with party.stage.context.trying(f"the name {name!r}"):
            reply = await party.node.attempt("found", name=name, ticket=ticket)
            expect("The reply to `found`", reply.get("error", reply), "bad-group")
            reply = await party.node.attempt("host", name=name, cap=10)
            expect("The reply to `host`", reply.get("error", reply), "bad-group")
    name = "a_b-7".ljust(32, "n")
    reply = await party.node.do("found", name=name, ticket=ticket)
    expect("The group area", reply["area"], groups.group_area(party.node.id, name))


@case("GRP-2")
@Member.plays
async def follows_one_group_of_a_name(party: Member) -> None:
    """Another group of the same name is refused, and so is another keeper for the same group."""
    rivals = {
        "another founder": KeptGroup(party.ann),
        "another keeper": KeptGroup(party.ann, founder=party.keeper),
        "another founder and the same keeper": KeptGroup(
            party.group.keeper, founder=party.ann.node
        ),
    }
    for variant, rival in rivals.items():
        with party.stage.context.trying(variant):
            text = groups.invitation_text(party.invitation(rival))
            expect("The error from `follow`", await party.try_to_follow(text), "group-exists")
            await party.node.store(rival.listing(party.node.id, counter=99))
    reply = await party.node.attempt("found", name=NAME, ticket=ticket_text(party.hub.ticket()))
    expect("The reply to `found`", reply.get("error", reply), "group-exists")
    session = await party.hub.connect()
    expect("What the hub may write", session.subscription["areas"], [party.group.area])
    await session.hang_up()
    await party.follow(KeptGroup(party.ann, "other"))
    await party.expect_members(party.ann, party.bob)


@case("GRP-1 GRP-18")
@Outsider.plays
async def tells_the_founder_from_the_keeper(party: Outsider) -> None:
    """The founder gives the group its area, and only the keeper says who the members are."""
    founder = Author()
    party.group = group = KeptGroup(party.group.keeper, founder=founder.node)
    await expect_asking(party, await party.follow())
    await party.node.store(group.listing(party.node.id, party.ann.node, party.bob.node))
    await party.node.store(group.record(groups.LIST, group.list_content(founder.node), founder))
    await party.expect_members(party.ann, party.bob)


@case("GRP-9 GRP-19")
@Member.plays
async def leaves_and_joins_again(party: Member) -> None:
    """A node that asks to leave seals no more. Each request of its own betters the last."""
    group, node = party.group, party.node
    await node.do("leave-group", name=NAME)
    leaving = max(await party.written(groups.REQUEST), key=rank)
    asks = leaving.is_well_formed and (leaving.content or {}).get("leave")
    expect_that("The node's best request", asks, "one with `leave`", leaving)
    await party.expect_state("removed")
    await party.expect_no_key()

    await node.store(removal := group.remove(node.id, [leaving]), group.listing())
    invitation = await party.follow()
    again = max(await party.written(groups.REQUEST), key=rank).content or {}
    expect("Its best request", again.get("invitation"), groups.invitation_hash(invitation))
    group.undo(removal)
    await party.publish()
    await party.expect_state("member")
    await party.expect_sealing(group.epoch)


@case("GRP-19")
@Outsider.plays
async def adds_to_the_link_that_it_has(party: Outsider) -> None:
    """Each group adds its area to both lists, which keep what they had, whatever the hub knows."""
    read, write = ["ops"], ["dev"]
    await party.node.do("join", ticket=ticket_text(party.hub.ticket()), read=read, write=write)
    for name, party.hub.refusal in [("first", None), ("second", "bad-ticket"), ("third", None)]:
        party.group = KeptGroup(Author(), name)
        await expect_asking(party, await party.follow())
        read, write = [*read, party.group.area], [*write, party.group.area]
        await expect_open(party, read, write)


@case("GRP-19")
@Outsider.plays
async def carries_on_with_a_hub_that_it_invited(party: Outsider) -> None:
    """A link that the hub made by dialling is enough to carry on, but only after `bad-ticket`."""
    hub, area = party.hub, party.group.area
    await (await hub.shake_hands(await party.node.invite(["ops"], ["dev"]))).hang_up()
    for hub.refusal in ("ticket-used", "ticket-expired", "group-full"):
        text = groups.invitation_text(party.invitation())
        expect("The error from `follow`", await party.try_to_follow(text), hub.refusal)
    hub.refusal = "bad-ticket"
    await expect_asking(party, await party.follow())
    await expect_open(party, ["ops", area], ["dev", area])


@case("GRP-19")
@Outsider.plays
async def joins_again_through_another_hub(party: Outsider) -> None:
    """A joiner whose group did not arrive joins again, at the endpoint of a hub that answers."""
    group = party.group
    await party.follow()
    async with party.stage.hub() as party.hub:
        place = party.hub.place(await party.hub.deaf_endpoint(), party.hub.endpoint)
        invitation = group.invite(party.hub.ticket(**place))
        await party.node.do("follow", invitation=groups.invitation_text(invitation))
        await expect_asking(party, invitation)
        await expect_open(party, [group.area], [group.area])
        await party.expect_state("waiting")


@case("GRP-18 GRP-1", stays_up=True)
@Outsider.plays
async def follows_any_sound_name(party: Outsider) -> None:
    """The shortest and longest names will do, as will those that are nearly reserved or alike."""
    names = ["a", "7", "-", "n" * 32, "groups", "local-1", "my_sayso", "__proto__", "ab"]
    # An invitation may name the founder though that is the keeper.
    followed = [KeptGroup(party.group.keeper, it, founder=party.keeper) for it in names]
    for group in followed:
        await party.join(group)
    await party.node.restart("kill")
    for party.group in followed:
        await party.expect_sealing(party.group.epoch, area=f"{party.group.name}.db")


@case("GRP-19 GRP-9")
@Member.plays
async def latest_request_is_the_best(party: Member) -> None:
    """Each request betters all before it, and a rotation or a new list does not undo leaving."""
    group, node = party.group, party.node
    for step in ("leave", "join", "join", "leave", "rotate", "join", "leave", "join"):
        if step == "join":
            await expect_asking(party, await party.follow())
            continue
        await (node.do("rotate") if step == "rotate" else node.do("leave-group", name=NAME))
        await node.store(group.listing())
        await expect_asking(party, None)
        await party.expect_state("removed")
        await party.expect_no_key()
    await party.expect_state("member")
    await party.expect_sealing(group.epoch)


@case("GRP-9 GRP-3")
@Member.plays
async def is_removed_twice(party: Member) -> None:
    """A leaver seals again only once its removal is undone, and a second removal stops it anew."""
    group, node = party.group, party.node
    for _ in range(2):
        await node.store(removal := group.remove(node.id))
        await party.expect_state("removed")
        await party.expect_no_key()
        await expect_asking(party, await party.follow())
        await node.store(group.keys(group.keeper, await party.seal()), group.listing(node.id))
        await party.expect_no_key()
        group.undo(removal)
        await node.store(group.listing())
        await party.expect_state("member")
        await party.expect_sealing(group.epoch)


@case("GRP-9 GRP-19")
@Member.plays
async def only_its_own_leaving_counts(party: Member) -> None:
    """Another's request to leave changes nothing yet, nor does the node's own in another group."""
    group, other = party.group, KeptGroup(party.group.keeper, "other")
    await party.join(other)
    await party.node.do("leave-group", name=other.name)
    await party.node.store(group.request(party.ann, None, 99), *(said := group.claim(party.ann)))
    await party.expect_state("member")
    await party.expect_members(party.ann, party.bob)
    await party.expect_verdicts(("the claim of one that asks to leave", said.proposal, WITNESSED))
    await party.expect_sealing(group.epoch)
