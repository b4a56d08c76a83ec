"""Nine faults that other federations have shipped. Each is tried in every form that it can take."""

from itertools import combinations, permutations

import pytest

from sayso_router import link_host
from sayso_router.store.links import Areas
from sayso_router.wire.emission import SKEW_MS, Heading, Item, Parcel
from tests.simulation.machine import Machine
from tests.simulation.network import split
from tests.simulation.scripting import (
    MOMENT,
    beliefs,
    hand,
    holds,
    line,
    shareable,
    statuses,
    trust_each_other,
)
from tests.simulation.timeline import DAY, HOUR, MINUTE, SECOND

RECONNECT = 130 * SECOND


def claim_each(world, machine, subjects):
    for each in subjects:
        world.claim(machine, each, "so")


class TestPostsAfterARestoreReachEveryone:
    @pytest.mark.parametrize("after", ["x", "xy", "xyz"], ids=["shorter", "as long", "longer"])
    @pytest.mark.parametrize("come_back", [Machine.restore, Machine.roll_back])
    def test_however_long_the_new_history_is(self, world, come_back, after):
        ann, _, bob = line(world, "ann", "hub", "bob")
        claim_each(world, ann, "a")
        world.send(ann, bob)
        ann.back_up()
        claim_each(world, ann, "bc")
        world.send(ann, bob)
        world.run(MOMENT)
        come_back(ann)
        claim_each(world, ann, after)
        world.send(ann, bob)
        world.run(RECONNECT)
        assert beliefs(bob) == beliefs(ann) == dict.fromkeys("abc" + after, "so")
        assert world.read(bob) == [each.text for each in world.record.mail]
        assert statuses(ann) == ["delivered", "delivered"]

    @pytest.mark.parametrize("come_back", [Machine.restore, Machine.roll_back])
    def test_when_it_is_the_hub_that_went_back(self, world, come_back):
        ann, hub, bob = line(world, "ann", "hub", "bob")
        hub.back_up()
        claim_each(world, ann, "ab")
        world.run(MOMENT)
        bob.stop()
        claim_each(world, ann, "c")
        world.run(MOMENT)
        come_back(hub)
        claim_each(world, ann, "d")
        bob.start()
        world.run(RECONNECT)
        assert beliefs(bob) == dict.fromkeys("abcd", "so")

    def test_when_the_backup_is_older_than_a_rotation(self, world):
        ann, _, bob = line(world, "ann", "hub", "bob")
        claim_each(world, ann, "a")
        ann.back_up()
        world.rotate(ann)
        claim_each(world, ann, "b")
        world.run(RECONNECT)
        ann.restore()
        claim_each(world, ann, "c")
        world.run(RECONNECT)
        world.send(bob, ann)
        world.run(MOMENT)
        assert beliefs(bob) == beliefs(ann) == dict.fromkeys("abc", "so")
        assert statuses(bob) == ["delivered"]


DAMAGE = {
    "an empty envelope": lambda envelope, body: (b"", body),
    "half an envelope": lambda envelope, body: (envelope[:99], body),
    "a bad signature": lambda envelope, body: (envelope[:-1] + bytes([envelope[-1] ^ 1]), body),
    "another body": lambda envelope, body: (envelope, b"something else"),
    "more than a frame": lambda envelope, body: (envelope, bytes(2 << 20)),
}


class TestAMalformedItemBlocksNothing:
    def damage(self, machine, table, emission_id, how):
        db = machine.router.db
        with db.writing():
            row = db.row(f"SELECT envelope, body FROM {table} WHERE id = ?", (emission_id,))
            db.run(
                f"UPDATE {table} SET envelope = ?, body = ? WHERE id = ?",
                (*DAMAGE[how](*row), emission_id),
            )

    @pytest.mark.parametrize("connected", [True, False], ids=["pushed", "offered"])
    def test_in_the_journal(self, world, connected):
        ann, bob = line(world, "ann", "bob")
        if not connected:
            world.network.hang_up(ann)
        for how in DAMAGE:
            notice = world.announce(ann, "general", DAY)
            self.damage(ann, "journal", notice, how)
            claim_each(world, ann, [how])
        world.run(MOMENT)
        assert beliefs(bob) == dict.fromkeys(DAMAGE, "so")

    def test_in_the_mail(self, world):
        ann, _, bob = line(world, "ann", "hub", "bob")
        for how in DAMAGE:
            self.damage(ann, "custody", world.send(ann, bob), how)
            world.send(ann, bob)
        world.run(MOMENT)
        assert statuses(ann) == ["queued", "delivered"] * len(DAMAGE)
        assert world.read(bob) == [each.text for each in world.record.mail[1::2]]

    def test_well_signed_but_senseless(self, world):
        ann, _, bob = line(world, "ann", "hub", "bob")
        for kind in ("observation", "proposal", "retraction", "adjudication", "org.example.new"):
            for content in ({}, {"statement": 7, "evidence": "none"}, {"statement": {}}):
                ann.router.emit(Heading(kind, "agent", area="general"), content)
        claim_each(world, ann, "a")
        world.run(MOMENT)
        assert beliefs(bob) == {"a": "so"}


class TestWhatIsThrottledStillArrives:
    @pytest.mark.parametrize("mishap", [None, "hang up", "restart", "too many to remember"])
    @pytest.mark.parametrize("quota", [{"link_per_second": 1}, {"author_per_hour": 4}], ids=str)
    def test_claims(self, world, quota, mishap, monkeypatch):
        ann, hub, bob = line(world, "ann", "hub", "bob")
        if mishap == "too many to remember":
            monkeypatch.setattr(link_host, "_MAX_POSTPONED", 1)
        hub.node.quota(**quota)
        for subject in "abcd":
            claim_each(world, ann, subject)
            world.run(300)
        assert len(beliefs(bob)) < 4
        if mishap == "hang up":
            world.network.hang_up(ann)
        elif mishap == "restart":
            hub.stop()
            hub.start()
        for _ in range(2):
            world.timeline.skip(HOUR)
            world.run(40 * SECOND)
        assert beliefs(bob) == dict.fromkeys("abcd", "so")

    def test_mail(self, world):
        ann, hub, bob = line(world, "ann", "hub", "bob")
        hub.node.quota(custody_per_link=1)
        bob.stop()
        for _ in range(3):
            world.send(ann, bob)
        world.run(MOMENT)
        assert hub.node.status().in_custody == 1
        bob.start()
        world.run(6 * MINUTE)
        assert statuses(ann) == ["delivered"] * 3


class TestADeletionHoldsInAnyOrder:
    @pytest.mark.parametrize("act", ["erase", "retract"])
    def test_before_or_after_its_target(self, world, act):
        ann = world.add("ann")
        orders = list(permutations(range(3)))
        readers = [world.add(f"reader{number}") for number in range(len(orders))]
        start = ann.router.journal.tip().pos
        claim = world.claim(ann, "password", "swordfish")
        items = shareable(ann, start)
        getattr(ann.node, act)(claim.hex())
        items.append(shareable(ann)[-1])
        for reader, order in zip(readers, orders, strict=True):
            reader.node.trust(ann.address)
            hand(reader, [items[at] for at in order])
            assert beliefs(reader) == {}, order
            assert ("swordfish" in str(reader.node.log(all=True))) == (act == "retract"), order

    def test_and_no_door_serves_it(self, world, tmp_path, monkeypatch):
        ann, bob = line(world, "ann", "bob")
        claim = world.claim(ann, "password", "swordfish")
        world.run(MOMENT)
        assert beliefs(bob) == {"password": "swordfish"}
        world.erase(ann, claim)
        world.run(MOMENT)
        ann.stop()
        traffic = bytearray()
        monkeypatch.setattr(world.record, "note_traffic", lambda time, data: traffic.extend(data))
        late = world.add("late")
        world.link(late, bob)
        world.run(MOMENT)
        bob.node.pack(tmp_path / "packet")
        assert holds(late, [claim])
        assert b"swordfish" not in traffic + (tmp_path / "packet").read_bytes()
        shown = (bob.node.log(all=True), bob.node.why("password", "is"), bob.node.pending())
        assert "swordfish" not in str(shown)
        bob.node.rebuild()
        assert beliefs(bob) == {}


class TestOldSignaturesOutliveARotation:
    def test_for_old_peers_and_new(self, world):
        ann, hub, bob = line(world, "ann", "hub", "bob")
        for subject in "abc":
            world.claim(ann, subject, "so", area=f"area-{subject}")
            world.claim(ann, subject * 2, "so")
            world.send(ann, bob)
            world.rotate(ann)
            world.rotate(hub)
        late = world.add("late")
        late.node.trust(ann.address)
        world.link(late, hub)
        world.run(RECONNECT)
        assert len(beliefs(ann)) == 6
        assert beliefs(bob) == beliefs(late) == beliefs(ann)
        assert [each.node.verify().invalid for each in world.machines] == [0] * 4
        assert len(world.read(bob)) == 3

    def test_in_any_order(self, world):
        ann = world.add("ann")
        start = ann.router.journal.tip().pos
        world.claim(ann, "a", "so")
        world.rotate(ann)
        *items, _card = shareable(ann, start)
        for number, order in enumerate(permutations(items)):
            reader = world.add(f"reader{number}")
            reader.node.trust(ann.address)
            hand(reader, order)
            assert beliefs(reader) == {"a": "so"}

    def test_for_mail_and_receipts_on_their_way(self, world):
        ann, _, bob = line(world, "ann", "hub", "bob")
        world.send(ann, bob)
        world.run(MOMENT)
        world.send(ann, bob)
        world.rotate(bob)
        world.rotate(ann)
        world.run(RECONNECT)
        assert statuses(ann) == ["delivered"] * 2
        assert len(world.read(bob)) == 2

    @pytest.mark.parametrize("cut", ["narrowed", "unlinked", "by packet"])
    def test_for_a_peer_that_has_only_the_start_of_a_stream(self, world, cut, tmp_path):
        ann, bob = world.add("ann"), world.add("bob")
        trust_each_other(ann, bob)
        world.claim(ann, "a", "so", area="hr")
        if cut == "by packet":
            ann.node.pack(tmp_path / "packet")
            bob.node.unpack(tmp_path / "packet")
        else:
            world.link(bob, ann)
            world.run(MOMENT)
            if cut == "narrowed":
                world.set_link(ann, bob, Areas(("general",), ("*",)))
            else:
                world.unlink(ann, bob)
        world.claim(ann, "b", "so", area="hr")
        world.run(MOMENT)
        start = ann.router.journal.tip().pos
        world.rotate(ann)
        hand(bob, shareable(ann, start))
        assert beliefs(bob) == {"a": "so"}


class TestOwnMessagesComeBackHarmlessly:
    @pytest.mark.parametrize("shape", ["ring", "mesh"])
    def test_round_a_loop(self, world, shape):
        ann, *hubs = ring = line(world, "ann", "hub1", "hub2", "hub3")
        for one, other in [(hubs[-1], ann)] if shape == "ring" else combinations(ring, 2):
            if other.name not in one.links:
                world.link(one, other)
        world.run(MOMENT)
        world.erase(ann, world.claim(ann, "a", "so"))
        world.claim(ann, "b", "so")
        world.announce(ann, "general", DAY)
        world.rotate(ann)
        world.run(RECONNECT)
        # With no cursors, every peer offers the node all that it ever wrote.
        for machine in ring:
            with machine.router.db.writing():
                machine.router.db.run("UPDATE links SET cursor = NULL")
            world.network.hang_up(machine)
        journals = [sorted(shareable(each), key=lambda item: item.id) for each in ring]
        world.run(MOMENT)
        events = len(world.record.events)
        world.run(MINUTE)
        assert len(world.record.events) == events, "the loop never falls quiet"
        assert journals == [sorted(shareable(ann), key=lambda item: item.id)] * len(ring)
        assert beliefs(ann) == {"b": "so"}
        assert ann.node.status().warnings == []

    def test_of_every_kind_and_by_every_door(self, world, tmp_path):
        ann, hub, bob = line(world, "ann", "hub", "bob")
        world.send(bob, ann)
        world.run(MOMENT)
        bob.stop()
        world.erase(ann, world.claim(ann, "a", "so"))
        world.rotate(ann)
        world.send(ann, ann)
        world.send(ann, bob)
        before = ann.view()
        addressed = [e for e in ann.router.journal.after(0) if e.area is None and e.here]
        items = [ann.router.journal.emission(each.id).item for each in addressed]
        ann.post.take([Parcel(Item(*each), 3, 9) for each in items], hub.id)
        hand(ann, shareable(ann))
        ann.node.pack(tmp_path / "packet")
        assert ann.node.unpack(tmp_path / "packet").stored == 0
        assert ann.view() == before
        bob.start()
        world.run(RECONNECT)
        assert statuses(ann) == ["delivered"] * 2
        assert (len(world.read(ann)), len(world.read(bob))) == (2, 1)


@pytest.mark.parametrize("pruner", ["ann", "bob"])
def test_pruning_at_any_point_of_a_sync_harms_nothing(world, pruner):
    machines = dict(zip(("ann", "bob"), line(world, "ann", "bob"), strict=True))
    ann, bob = machines.values()
    for step in range(0, 900, 30):
        world.network.hang_up(ann)
        # Each expires, and is pruned, that long into the next connection. One is the cursor's row.
        notices = [world.announce(ann, "general", step - SKEW_MS)]
        claim = world.claim(ann, f"s{step}", "so")
        notices += [world.announce(ann, "general", step - SKEW_MS)]
        ann.node.card(name=f"ann{step}")
        world.run(step + 1)
        ann.node.card(name="ann")
        machines[pruner].tend()
        assert machines[pruner].router.journal.held(notices) == {}
        world.run(2 * SECOND)
        assert holds(bob, [claim]), step
    assert len(beliefs(bob)) == 30


class TestALateMessageIsNotLeftBehind:
    @pytest.mark.parametrize("slow", ["ann", "hub", "bob"])
    @pytest.mark.parametrize("skew", [-400 * DAY, 400 * DAY], ids=["behind", "ahead"])
    def test_whoever_has_the_wrong_time(self, world, slow, skew):
        ann, hub, bob = machines = line(world, "ann", "hub", "bob")
        written = [world.claim(ann, "before", "so")]
        world.run(MOMENT)
        for each in (skew, 0):
            next(machine for machine in machines if machine.name == slow).skew = each
            written.append(world.claim(ann, f"at {each}", "so"))
            for machine in machines:
                world.network.wake(machine)
            world.run(40 * SECOND)
            assert holds(bob, written)
            world.network.hang_up(hub)

    def test_when_it_was_stuck_for_a_month(self, world):
        ann, _, bob = line(world, "ann", "hub", "bob")
        world.network.cut_off = {"ann"}
        world.claim(ann, "old", "so")
        world.send(ann, bob, 30 * DAY)
        world.timeline.skip(29 * DAY)
        world.claim(bob, "new", "so")
        world.send(bob, bob)
        world.run(MINUTE)
        world.read(bob)
        world.network.cut_off = set()
        world.run(RECONNECT)
        assert beliefs(bob) == beliefs(ann) == {"old": "so", "new": "so"}
        assert world.read(bob) == [world.record.mail[0].text]


class TestAMissingExtensionHangsNothing:
    @pytest.mark.parametrize("theirs", [(), ("org.example.new",)], ids=["none", "unknown"])
    @pytest.mark.parametrize("lacking", [0, 1], ids=["dialler", "listener"])
    def test_sync_finishes(self, world, lacking, theirs, monkeypatch):
        machines = ann, bob = line(world, "ann", "bob")
        machines[lacking].extensions = theirs
        world.network.hang_up(ann)
        world.run(100)
        traffic = []
        monkeypatch.setattr(
            world.record, "note_traffic", lambda _, data: traffic.extend(split(data))
        )
        for one, other in (machines, machines[::-1]):
            world.claim(one, one.name, "so")
            world.send(one, other)
        world.run(MOMENT)
        ends = [end for machine in machines for end in world.network.ends(machine)]
        for end in ends:
            end.connection.request_sync()
            end.step_within(0)
        world.run(MOMENT)
        assert [end.connection.synced for end in ends] == [True, True]
        assert beliefs(ann) == beliefs(bob) == {"ann": "so", "bob": "so"}
        assert "carry" not in {each["type"] for each in traffic}

    def test_mail_goes_round_that_peer(self, world):
        ann, _, bob = line(world, "ann", "hub", "bob")
        world.link(ann, bob)
        bob.extensions = ()
        world.run(MOMENT)
        bob.extensions = ("mail",)  # Only its connection to Ann goes without.
        world.send(ann, bob)
        world.run(MINUTE)
        assert statuses(ann) == ["delivered"]
