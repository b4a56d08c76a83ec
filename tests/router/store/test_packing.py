"""A hub stores envelopes without what their stream shares, and nobody can tell but by its size."""

import shutil
from pathlib import Path

import pytest

from bench.load import make_load
from sayso import Node
from sayso_router.errors import StoreError
from sayso_router.wire.emission import Heading
from tests.faults.full_store import query
from tests.support import items_of, router_of, untar

RELEASED = Path(__file__).parents[2] / "release" / "format-1"
CLAIMS = 200


@pytest.fixture
def load(tmp_path):
    return make_load(tmp_path, 2 * CLAIMS, authors=2)


def as_hub(node):
    with node.serving(router_only=True):
        return node


def packed(home):
    return query(home, "SELECT count(*) FROM journal WHERE substr(envelope, 1, 1) != x'd2'")[0][0]


def test_a_hub_packs_what_it_receives_and_passes_it_on_whole(make_node, load):
    hub, plain = as_hub(make_node("hub")), make_node("plain")
    for each in (hub, plain):
        load.put_into(each)
    assert (packed(hub.home), packed(plain.home)) == (2 * CLAIMS - 2, 0)
    assert not list(hub.home.glob("replaced-*"))  # It had nothing to back up.
    assert hub.verify().invalid == 0
    reader = load.trusted_by(make_node("reader"))
    with hub.serving(listen="127.0.0.1:0", router_only=True):
        reader.join(hub.invite().ticket)
        reader.sync()
    assert reader.status().believed == CLAIMS


def test_actors_and_sessions_of_one_stream_share_its_template(make_node, tmp_path):
    ann, hub = make_node("ann"), as_hub(make_node("hub"))
    claims = [ann.acting_as(f"actor-{n}", session=f"s{n}" * n).claim("s", "p", n) for n in range(4)]
    ann.erase(claims[0].proposal)
    ann.pack(tmp_path / "all")
    hub.unpack(tmp_path / "all")
    # The first of the stream has no `prev`, and an erasure has to outlive damage to the template.
    assert packed(hub.home) == 7
    theirs = {each for each in items_of(hub) if router_of(hub).node not in each.envelope}
    assert len(theirs) == 10 and theirs <= set(items_of(ann))


def test_a_hub_from_before_is_backed_up_and_compact_packs_its_old_rows(make_node, load, caplog):
    hub = make_node("hub")
    load.put_into(hub)
    before, size = set(items_of(hub)), hub.compact().after
    with caplog.at_level("INFO", "sayso"):
        as_hub(hub)
    assert "sayso compact" in caplog.text and not list(hub.home.glob("replaced-*"))
    compacted = hub.compact()
    backup = Path(compacted.backup)
    assert query(backup.parent, "PRAGMA user_version") == [(1,)]
    assert query(backup.parent, "SELECT count(*) FROM journal WHERE NOT here") == [(2 * CLAIMS,)]
    assert compacted.after < size and packed(hub.home) == 2 * CLAIMS - 2
    assert hub.compact().backup is None
    assert {each for each in before if b"card" not in each.envelope} <= set(items_of(hub))
    assert hub.verify().invalid == 0


def test_the_released_sample_becomes_a_packed_hub_and_a_full_node_again(tmp_path):
    untar(RELEASED / "home.tar.gz", home := tmp_path / "home")
    shutil.copytree(home, tmp_path / "twin")
    with Node(home, role="operator") as node, Node(tmp_path / "twin", role="operator") as twin:
        as_hub(node).compact()
        assert packed(home) > 0 and node.verify().invalid == 0
        with node.serving():
            assert node.digest() == twin.digest()


def test_a_hub_with_no_room_for_the_backup_serves_in_format_1(make_node, monkeypatch, caplog):
    def full(db, path):
        raise StoreError("disk-full", "the disk is full")

    hub, peer = make_node("hub"), make_node("peer")
    with peer.serving(listen="127.0.0.1:0"):
        hub.join(peer.invite().ticket)
    monkeypatch.setattr("sayso_router.store.whole_file.copy", full)
    assert as_hub(hub).status().hub and not router_of(hub).db.has_groups
    assert "stays in format 1" in caplog.text and not list(hub.home.glob("replaced-*"))


def test_a_lost_template_loses_only_its_streams_rows_and_rebuild_names_them(make_node, load, cli):
    with as_hub(make_node("hub")) as hub:
        load.put_into(hub)
    last = "(SELECT max(ref) FROM streams WHERE template IS NOT NULL)"
    query(hub.home, f"UPDATE streams SET template = x'00' WHERE ref = {last}")
    with Node(hub.home, role="operator") as damaged:
        assert damaged.verify().invalid == CLAIMS - 1
    lost = cli.json(hub.home, "rebuild")["mended"]["lost"]
    assert len(lost) == CLAIMS - 1 and len({each["node"] for each in lost}) == 1
    with Node(hub.home, role="operator") as mended:
        load.put_into(mended)
        assert (mended.verify().invalid, mended.status().emissions) == (0, 2 * CLAIMS + 1)


def test_a_revocation_cuts_packed_rows_whose_kind_is_like_a_groups_record(make_node, tmp_path):
    hub, ann = make_node("hub"), make_node("ann")
    with hub.serving(listen="127.0.0.1:0", router_only=True):
        ann.group_create("team", hub=hub.invite(group="team").ticket)
        shutil.copytree(ann.home, tmp_path / "stolen")
        with Node(tmp_path / "stolen") as thief:
            router = router_of(thief)
            heading = Heading("group-note", "x", area=router.db.value("SELECT area FROM followed"))
            for _ in range(2):
                router.sign_and_append(heading, lambda salt, slot: salt + b"\xa0")
            thief.sync()
            assert packed(hub.home)
            ann.key_rotate()
            ann.sync()
            assert [each.code for each in thief.sync().peers] == ["revoked"]
