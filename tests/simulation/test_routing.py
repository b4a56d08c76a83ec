"""Areas, routes, custody and quotas, in networks of a chosen shape."""

from sayso_router.store.links import Areas
from tests.simulation import checkers
from tests.simulation.machine import EVERYTHING
from tests.simulation.scripting import MOMENT, beliefs, holds, line, statuses
from tests.simulation.timeline import MINUTE, SECOND


def refusals(machine):
    return {each.code for each in machine.node.status().refusals}


def test_a_lying_peer_gets_nothing_from_an_area_that_it_may_not_read(world):
    """It asks for every id in the world, and writes where it may not."""
    ann, liar = world.add("ann"), world.add("liar", hub=True, lying=True)
    world.link(liar, ann, EVERYTHING, Areas(("general",), ("general",)))
    secret = world.claim(ann, "salary", 1, area="hr")
    for number in range(20):
        world.claim(ann, f"s{number}", 1)
        for end in list(world.network.ends(ann)):
            end.close()
        world.run(2 * SECOND)
    assert len(liar.router.journal.latest(pattern="general")) > 10
    assert liar.router.journal.latest(pattern="hr") == []
    assert secret in world.record.facts
    assert list(checkers.confinement(world.record)) == []


def test_widening_a_link_brings_what_it_had_left_out(world):
    ann, hub, bob = line(world, "ann", "hub", "bob")
    world.set_link(hub, bob, Areas(("general",), ("general",)))
    world.claim(ann, "from ann", 1, area="hr")
    world.claim(bob, "from bob", 1, area="hr")
    world.run(MOMENT)
    assert (beliefs(ann), beliefs(bob)) == ({"from ann": 1}, {"from bob": 1})
    world.set_link(hub, bob, EVERYTHING)
    world.run(MOMENT)
    assert beliefs(ann) == beliefs(bob) == {"from ann": 1, "from bob": 1}


def test_a_flood_is_put_off_while_other_links_and_authors_carry_on(world):
    flood, hub, bob = line(world, "flood", "hub", "bob")
    ann = world.add("ann")
    world.link(ann, flood)
    hub.node.quota(author_per_hour=6)
    flooded = [world.claim(flood, f"s{number}", 1) for number in range(20)]
    behind_it = world.claim(ann, "behind the flood", 1)
    beside_it = world.claim(bob, "beside the flood", 1)
    world.run(MOMENT)
    assert len(bob.router.journal.held(flooded)) == 3
    assert holds(bob, [behind_it]) and holds(ann, [beside_it])
    assert refusals(hub) == {"over-quota"}


def test_one_links_rate_slows_that_link_alone(world):
    slow, hub, bob = line(world, "slow", "hub", "bob")
    hub.node.link_set("slow", rate=1)
    slowed = [world.claim(slow, f"s{number}", 1) for number in range(10)]
    quick = [world.claim(bob, f"q{number}", 1) for number in range(10)]
    world.run(MOMENT)
    assert holds(hub, quick) and not holds(hub, slowed)
    world.run(30 * SECOND)
    assert holds(bob, slowed)
    assert refusals(hub) == set()


def test_route_shows_the_shortest_path_and_the_others(world):
    ann, _, _, bob = line(world, "ann", "hub1", "hub2", "bob")
    short = world.add("hub3", hub=True)
    world.link(ann, short)
    world.link(bob, short)
    world.run(MINUTE)
    route = ann.node.route("bob")
    assert route.path == ["ann", "hub3", "bob"]
    assert route.alternatives == [["ann", "hub1", "hub2", "bob"]]
    assert ann.node.route("hub1").reason == "a direct link"


def test_route_says_why_there_is_none(world):
    ann, middle, bob = line(world, "ann", "middle", "bob")
    ann.node.link_set("middle", uplink=False)
    stranger = world.add("stranger")

    def why(machine, who):
        world.run(MOMENT)
        route = machine.node.route(who)
        assert route.path == []
        return route.reason

    assert "middle, which offers no transit" in why(ann, "bob")
    assert "card has not arrived" in why(ann, stranger.address)
    middle.node.card(transit=True)
    world.unlink(middle, bob)
    assert "no chain of links" in why(ann, "bob")
    world.unlink(ann, middle)
    assert "no links" in why(ann, "bob")


def test_the_uplink_takes_mail_for_a_node_that_lists_no_neighbours(world):
    ann, _, bob = line(world, "ann", "hub", "bob")
    bob.node.card(neighbours=False)
    world.run(MOMENT)
    route = ann.node.route("bob")
    assert (route.path, route.by_uplink) == (["ann", "hub"], True)
    world.send(ann, bob)
    world.run(MOMENT)
    assert statuses(ann) == ["delivered"]


def test_mail_crosses_sixteen_links_and_no_more(world):
    ann, *hubs, far = line(world, "ann", *(f"hub{number}" for number in range(16)), "far")
    near = world.add("near")
    world.link(near, hubs[-2])
    world.run(2 * MOMENT)
    world.send(ann, near, MINUTE)
    world.send(ann, far, MINUTE)
    world.run(2 * MOMENT)
    assert refusals(hubs[-1]) == {"hop-limit"}
    world.timeline.skip(MINUTE)
    assert statuses(ann) == ["delivered", "expired"]
    assert world.read(far) == []


def test_mail_goes_round_a_hub_that_takes_it_and_keeps_it(world):
    ann, greedy, bob = line(world, "ann", "hub1", "bob")
    long_way = [ann, world.add("hub2", hub=True), world.add("hub3", hub=True), bob]
    for at in range(3):
        world.link(long_way[at], long_way[at + 1])
    world.run(MINUTE)
    greedy.post.ready = lambda peer, in_flight: []
    world.send(ann, bob)
    world.run(MOMENT)
    assert (statuses(ann), greedy.node.status().in_custody) == (["queued"], 1)
    world.run(5 * MINUTE)
    assert (statuses(ann), len(world.read(bob))) == (["delivered"], 1)
