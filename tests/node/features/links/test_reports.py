import shutil

import pytest

from sayso import Node, SaysoError
from sayso_router.store.links import Areas
from tests.support import carry, router_of


def link(one, other):
    for near, far in ((one, other), (other, one)):
        with router_of(near).db.writing():
            router_of(near).links.put(
                router_of(far).node, Areas(("*",), ("*",)), router_of(near).now()
            )
            router_of(near).refresh_card()


@pytest.fixture
def desk(make_node):
    """desk - hub - lab - far, where only the hub offers transit, and a node with no links."""
    desk, hub, lab, far, apart = map(make_node, ("desk", "hub", "lab", "far", "apart"))
    hub.card(transit=True)
    for pair in ((desk, hub), (hub, lab), (lab, far)):
        link(*pair)
    for each in (hub, lab, far, apart):
        carry(each, desk)
    return desk


def test_the_map_is_nearest_first_with_routes_only_where_mail_can_go(desk, cli):
    found = desk.network_map()
    names = {each.node: each.name for each in found.nodes}
    assert [(n.name, n.hops, n.route and [names[hop] for hop in n.route]) for n in found.nodes] == [
        ("hub", 1, ["hub"]),
        ("lab", 2, ["hub", "lab"]),
        ("far", 3, None),
        ("apart", None, None),
    ]
    assert [each.name for each in found.nodes if each.link] == ["hub"]
    assert "hub > lab" in cli(desk.home, "network", "map").out


def test_a_later_page_brings_the_nodes_that_its_routes_pass(desk):
    found = desk.network_map(limit=1, offset=1)
    assert [each.name for each in (*found.waypoints, *found.nodes)] == ["desk", "hub", "lab"]
    assert (found.total, found.nodes[0].neighbours) == (4, [found.waypoints[1].node])


def test_custody_is_paged_and_only_the_operators(desk, cli):
    ids = [desk.send("ember@lab", text).id for text in "abc"]
    found = desk.network_custody(limit=1, offset=1)
    assert [(each.id, each.from_, each.to) for each in found.parcels] == [
        (ids[1], "tester@desk", "ember@lab")
    ]
    assert found.total == desk.network_map().nodes[1].in_custody == 3
    assert "ember@lab" in cli(desk.home, "network", "custody").out
    with pytest.raises(SaysoError, match="operator"):
        desk.acting_as("bot", role="agent").network_custody()


def test_forks_and_refusals_are_listed(make_node, tmp_path, cli):
    desk = make_node("desk")
    with make_node("lab") as lab:
        lab.observe("api", "status", "new")
    shutil.copytree(lab.home, tmp_path / "twin")
    sides = []
    for home in (lab.home, tmp_path / "twin"):
        with Node(home) as copy:
            sides.append(copy.observe("api", "status", "genuine").observation)
            carry(copy, desk)
    [fork] = desk.network_forks().forks
    assert (fork.name, fork.area, fork.seq, fork.ids) == ("lab", "general", 2, sides)
    assert sides[0][:12] in cli(desk.home, "network", "forks").out
    assert "1 fork" in cli(desk.home, "doctor").out

    packet = tmp_path / "twin.packet"
    packet.write_bytes(packet.read_bytes().replace(b"genuine", b"altered"))
    desk.unpack(packet)
    assert [each.code for each in desk.network_refusals().refusals] == ["body-mismatch"]
    assert "body-mismatch" in cli(desk.home, "network", "refusals").out


@pytest.mark.parametrize("page", [{"limit": 0}, {"offset": -1}])
def test_a_bad_page_is_refused(make_node, page):
    with pytest.raises(SaysoError, match="has to be"):
        make_node("lab").network_custody(**page)


def test_a_page_may_be_everything_or_lie_past_the_end(make_node):
    lab, desk = make_node("lab"), make_node("desk")
    carry(desk, lab)
    for text in "ab":
        lab.send("desk", text)
    assert len(lab.network_custody(limit=1, all=True).parcels) == 2
    assert lab.network_custody(offset=2**70).parcels == lab.network_map(offset=2**70).nodes == []
