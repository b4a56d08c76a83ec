"""Everything works in a group's areas as elsewhere."""

from datetime import timedelta

import pytest

from sayso import Node, SaysoError
from sayso_router.wire import emission
from tests.node.features.groups.conftest import state, sync, values
from tests.support import carry, files_holding, import_rows, items_of

AREA = "acme.shop"


@pytest.fixture
def ann(team):
    return team.ann


@pytest.fixture
def bob(team):
    return team.admit("bob")


def test_notes_are_recalled_and_challenged(ann, bob):
    note = ann.note("The staging database listens on 5432", area=AREA)
    sync(ann, bob)
    bob.note("The staging database has moved to 6432", area=AREA, replaces=note.proposal)
    sync(bob, ann)
    found = {each.value[-4:]: each for each in ann.recall("staging database").beliefs}
    assert found["5432"].challenged_by and not found["6432"].challenged_by


def test_a_claim_is_replaced_and_retracted(ann, bob):
    ann.claim("db", "port", 1, area=AREA)
    latest = ann.claim("db", "port", 2, area=AREA)
    sync(ann, bob)
    assert values(bob) == [2]
    ann.retract(latest.proposal, reason="gone")
    sync(ann, bob)
    assert values(bob) == []


def test_why_names_the_group(ann, bob, cli):
    ann.claim("db", "port", 1, area=AREA)
    sync(ann, bob)
    [ground] = bob.why("db", "port").proposals
    assert (ground.group, ground.vouched, ground.signer.verified) == ("acme", True, True)
    assert "sealed in the group acme" in cli(bob.home, "why", "db", "port").out


def test_a_local_entry_comes_before_the_group(team, ann, bob):
    cy = team.admit("cy")
    ann.claim("db", "port", 1, area=AREA)
    bob.claim("db", "port", 2, area=AREA)
    sync(ann, bob, cy)
    assert values(cy) == [None]
    assert cy.untrust("bob").groups == cy.voices().groups == ["acme"]
    cy.trust("bob", weight=2)
    assert values(cy) == [2]
    cy.block("bob", areas=["acme.*"])
    assert values(cy) == [1]


def test_a_member_is_a_stranger_in_the_clear(team, ann):
    bob = team.make_node("bob")
    earlier = bob.claim("db", "port", 1, area=AREA)
    team.admit(bob).claim("db", "host", "h", area="general")
    carry(bob, ann)
    assert (values(ann), ann.pending().total_pending) == ([], 2)
    # What was said in the clear is taken back in the clear, but without a word.
    bob.retract(earlier.proposal, reason="a private reason")
    carry(bob, ann)
    assert ann.pending().total_pending == 1
    assert not any(b"private" in (each.body or b"") for each in items_of(bob))


def test_a_sealed_claim_replaces_a_clear_one(team):
    bob = team.make_node("bob")
    bob.claim("db", "port", 1, area=AREA)
    assert team.admit(bob).claim("db", "port", 2, area=AREA).replaced == [1]
    assert values(bob) == [2]


@pytest.mark.slow
def test_erasure_destroys_opened_copies(team, ann, bob):
    ann.note("the launch is called heron-7", area=AREA)
    kept = ann.observe("db", "port", 1, area=AREA)
    sync(ann, bob)
    assert files_holding(bob.home, "heron-7")
    assert ann.erase_matching("heron-7").peers == ["bob", "hub"]
    bob.grace(period=timedelta(0))
    sync(ann, bob)
    assert files_holding(ann.home, "heron-7") == files_holding(bob.home, "heron-7") == []
    assert kept.observation in {each.id for each in bob.log(area=AREA, all=True).emissions}


def test_erased_evidence_counts_alike_for_old_and_new_members(team, ann, bob):
    seen, aside = (ann.observe("db", "port", each, area=AREA).observation for each in (1, 2))
    ann.propose("db", "port", 1, evidence=[seen, aside])
    sync(ann, bob)
    ann.erase(aside)
    sync(ann, bob)
    assert values(team.admit("cy")) == values(bob) == [1]


def test_the_pulse_shows_members_words(ann, bob):
    busy = ann.acting_as("claude", session="s1")
    busy.hold(task="repair the flaky login test", area=AREA)
    busy.announce("staging restarts at noon", area=AREA)
    sync(ann, bob)
    assert [each.text for each in bob.who().announcements] == ["staging restarts at noon"]
    assert bob.hold(task="repair the flaky login test", area=AREA).collisions
    busy.leave()
    sync(ann, bob)
    assert [each.author for each in bob.who().holds] == ["tester@bob"]


def test_a_plan_is_agreed(ann, bob):
    plan = ann.plan_propose(
        "Ship", steps=["tester@bob: do push"], goal=["door state open"], area=AREA
    )
    sync(ann, bob)
    bob.plan_answer(plan.id, "consent")
    sync(bob, ann)
    assert [each.status for each in ann.plans(area=AREA).plans] == ["committed"]


def test_published_verdicts_are_sealed_or_skipped(team, ann, bob):
    bob.publish(areas=["*"])
    import_rows_in(ann, 800)
    sync(ann, bob, bob, ann)
    assert ann.log(kind="adjudication", area=AREA).emissions
    ann.claim("late", "claim", 1, area=AREA)
    ann.group_remove("acme", "bob")
    carry(ann, bob)
    assert bob.digest().believed == 801
    assert {emission.read(each).kind for each in items_of(bob)}.isdisjoint({"adjudication"})


def import_rows_in(node, count):
    with Node(node.home, area=AREA, role="operator") as writer:
        import_rows(writer, [(f"s{n}", "p", n) for n in range(count)])


def test_a_long_history_opens_in_steps(team, ann, monkeypatch):
    monkeypatch.setattr("sayso_router.groups.follower._ROWS_PER_STEP", 7)
    import_rows_in(ann, 40)
    cy = team.ask("cy")
    assert values(cy) == []
    sync(ann, cy)
    assert values(cy) == list(range(40))


def test_a_packet_is_sealed_and_a_member_reads_it(team, ann, bob):
    ann.note("only by packet", area=AREA)
    stranger = team.make_node("stranger")
    stranger.trust(ann.id)
    carry(ann, stranger)
    carry(stranger, bob)
    assert (values(stranger), values(bob)) == ([], ["only by packet"])
    written = ann.home.with_suffix(".packet").read_bytes()
    assert b"only by packet" not in written and b"acme" not in written


def test_a_packet_takes_a_group_by_its_name(team, ann, bob, tmp_path):
    ann.note("for the group", area=AREA)
    ann.note("not for it")
    ann.pack(tmp_path / "acme.packet", areas=["acme"])
    assert bob.unpack(tmp_path / "acme.packet", areas=["acme"]).refused == 0
    assert (values(bob), bob.pending().total_pending) == (["for the group"], 0)
    with pytest.raises(SaysoError, match="travels whole"):
        ann.pack(tmp_path / "part.packet", areas=[AREA])


def test_rebuild_and_a_backup_keep_the_beliefs(team, ann, bob, tmp_path):
    cy = team.admit("cy")
    cy.note("from a leaver", area=AREA)
    sync(cy)
    ann.group_remove("acme", "cy")
    ann.note("in the next epoch", area=AREA)
    sync(ann, bob)
    digest = bob.digest()
    assert (digest.believed, bob.rebuild().digest, bob.verify().invalid) == (2, digest.digest, 0)
    bob.backup(tmp_path / "backup")
    with Node.restore(tmp_path / "backup", tmp_path / "restored", role="operator") as restored:
        assert restored.digest() == digest
        restored.note("restored", area=AREA)
        sync(restored, ann)
    assert "restored" in values(ann)


def test_the_stated_size_fits_and_more_is_refused(ann, bob):
    ann.claim("big", "value", "x" * 47_800, area=AREA)
    with pytest.raises(SaysoError) as caught:
        ann.claim("big", "value", "y" * 50_000, area=AREA)
    assert caught.value.code == "too-large"
    sync(ann, bob)
    assert values(bob) == ["x" * 47_800]


def test_the_group_area_itself_takes_no_claim(ann):
    with pytest.raises(SaysoError, match="write in the area acme"):
        ann.note("this would be in the clear", area=state(ann).area)
