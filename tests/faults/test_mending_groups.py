"""A mended store with groups has lost only what it says, still seals, and keeps leavers out."""

import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from sayso import Node, SaysoError
from sayso_router.store.layout import required_tables
from tests.faults.full_store import PAGE, opened, pages_of, query, zero
from tests.faults.test_mending import journal_of, make_full, mend_and_check
from tests.release.groups import ANYWHERE, admit
from tests.support import LONG, carry, files_holding, held, items_of, router_of

NEW_TABLES = required_tables(has_groups=True) - required_tables(has_groups=False)
DERIVED = {"hosted", "group_records", "epochs_sent", "group_voices", "group_kept"}
# `make long` takes every table and index. Other runs take those on which groups depend.
USUAL = NEW_TABLES | {"journal_records", "journal_sealed", "group_records_in_order"}
USUAL |= {"sqlite_autoindex_followed_2", "journal", "links", "keys", "settings", "cards"}


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    made = make_full(tmp_path_factory.mktemp("full"), with_groups=True)
    with opened(shutil.copytree(made.home, made.home.with_name("twin"))) as node:
        made.groups, made.grants = node.groups(), grants_of(node)
    return made


@pytest.fixture
def home(full, tmp_path):
    return shutil.copytree(full.home, tmp_path / "ann")


def grants_of(node):
    """The areas of groups that each peer may read or write."""
    return {
        link.node: areas
        for link in node.links().links
        if (areas := {each for each in (*link.read, *link.write) if each.startswith("group.")})
    }


def check_groups(full, home, *, is_whole=True):
    with opened(home) as node:
        for name in ("acme", "guild"):
            try:
                node.claim("after", "p", "for members only", area=f"{name}.new")
            except SaysoError as error:
                assert (error.code, is_whole) == ("no-key", False)
        for item in items_of(node):
            assert b"members only" not in (item.body or b"") and b".new" not in item.envelope
        assert grants_of(node) == full.grants
        acme, guild = node.groups().groups
        assert (acme.member_nodes, acme.leavers) == (full.groups.groups[0].member_nodes, ["cid"])
        assert ("guild hall", "owner", "cid") not in held(node)
        if is_whole:
            assert (guild, node.groups().hosted) == (full.groups.groups[1], full.groups.hosted)
        return acme


def test_every_table_has_rows(full):
    assert [t for t in NEW_TABLES if not query(full.home, f"SELECT 1 FROM {t}")] == []
    assert full.pages.keys() >= USUAL


def test_a_zeroed_page_in_each_table_and_index(full, cli, tmp_path):
    for name in full.pages if LONG else sorted(USUAL):
        # The leaves of these two have tests of their own.
        only_root = not LONG or name in ("journal", "sqlite_master")
        for page in full.pages[name][: 1 if only_root else None]:
            home = shutil.copytree(full.home, tmp_path / f"{name}-{page}")
            zero(home, page)
            mended = mend_and_check(full, home, cli)
            named = [each["name"] for each in mended["tables"]]
            assert mended["lost"] == [] and named in ([], [name])
            if name in NEW_TABLES:
                assert bool(named) == (name not in DERIVED)
            assert check_groups(full, home).invitations == (name != "followed")
            shutil.rmtree(home)


@pytest.mark.parametrize("vacuumed", [False, True] if LONG else [False])
def test_a_zeroed_page_of_the_schema(vacuumed, full, home, cli, tmp_path):
    if vacuumed:
        query(home, "VACUUM")
    schema = pages_of(home)["sqlite_master"]
    for number, pages in enumerate([*([each] for each in schema), schema]):
        copy = shutil.copytree(home, tmp_path / str(number))
        zero(copy, *pages)
        mended = mend_and_check(full, copy, cli)
        named = {each["name"] for each in mended["tables"]}
        assert mended["lost"] == [] and named <= NEW_TABLES - DERIVED
        assert pages != [1] or not named
        check_groups(full, copy)


def leaves_with(home, where):
    """The journal's leaves that hold such rows."""
    data = (home / "sayso.db").read_bytes()
    chains = [each for (each,) in query(home, f"SELECT chain FROM journal WHERE {where}")]
    leaves = pages_of(home)["journal"][1:]
    return [n for n in leaves if any(each in data[(n - 1) * PAGE : n * PAGE] for each in chains)]


def test_a_zeroed_leaf_of_the_journal(full, cli, tmp_path):
    last = "SELECT max(pos) FROM journal WHERE kind GLOB 'group-[lr]*' OR area = 'local.groups'"
    where = "1" if LONG else f"pos IN ({last} GROUP BY area, kind)"
    for page in leaves_with(full.home, where):
        home = shutil.copytree(full.home, tmp_path / str(page))
        zero(home, page)
        assert mend_and_check(full, home, cli)["lost"]
        check_groups(full, home, is_whole=False)


def lose(home, where):
    """Damages the envelopes of these rows."""
    assert query(home, f"UPDATE journal SET envelope = x'00' WHERE {where} RETURNING pos")


@pytest.mark.parametrize("victim", ["hub", "keeper", "member"])
def test_a_node_that_loses_a_removal_does_not_go_back_on_it(victim, make_node):
    nodes = {name: make_node(name) for name in ("hub", "keeper", "member", "leaver")}
    hub, keeper, member, leaver = nodes.values()
    with hub.serving(listen=ANYWHERE):
        keeper.group_create("acme", hub=hub.invite(group="acme").ticket)
        for each in (member, leaver):
            admit(keeper, "acme", each)
        member.sync()
        before = router_of(nodes[victim]).journal.tip().pos
        keeper.group_remove("acme", "leaver")
        member.sync()
        granted = grants_of(hub)
        lose(nodes[victim].home, f"pos > {before} AND kind GLOB 'group-*'")
        assert len(nodes[victim].rebuild().mended.lost) >= 3
        assert grants_of(hub) == granted and leaver.id not in granted
        if victim != "hub":  # The last key that it knows of is one that the leaver has.
            with pytest.raises(SaysoError, match="sync"):
                nodes[victim].claim("early", "p", "v", area="acme")
        for each in (keeper, member):
            each.sync()
            each.claim(each.id, "p", "later", area="acme")
            each.sync()
        assert grants_of(hub) == granted
        admit(keeper, "acme", newcomer := make_node("newcomer"))
        assert len(held(newcomer)) == 2
    carry(member, leaver)
    assert held(leaver) == []


def test_the_operators_choices_outlast_the_loss_of_either_copy(full, home, cli):
    lose(home, "area = 'local.groups'")
    assert cli.json(home, "rebuild")["digest"] == full.digest
    zero(home, *pages_of(home)["followed"], *pages_of(home)["hosted"])
    assert cli.json(home, "rebuild")["digest"] == full.digest
    check_groups(full, home)


def test_a_leavers_link_still_ends_after_its_record_is_lost(full, home, cli):
    zero(home, *full.pages["group_links"], *full.pages["own_grants"])
    cli(home, "rebuild")
    for sql in ("SELECT peer, area, farewell FROM group_links", "SELECT * FROM own_grants"):
        assert query(home, sql) == query(full.home, sql)


REGION = "group_area NOT NULL AND instr(opened, CAST('north' AS BLOB))"


@pytest.mark.parametrize(
    "change",
    [
        f"journal SET opened = CAST(replace(opened, 'north', 'south') AS BLOB) WHERE {REGION}",
        f"journal SET opened = NULL WHERE {REGION}",
        f"journal SET area = 'acme.shoq' WHERE {REGION}",
        f"journal SET kind = 'retraction' WHERE {REGION}",
        "journal SET vouched = 1 WHERE NOT vouched",
        "journal SET opened = x'00' WHERE group_area NOT NULL AND body IS NULL",
        "journal SET opened = x'00' WHERE area = 'local.diary'",
        "epochs SET key = zeroblob(32)",
        "followed SET name = 'acne' WHERE name = 'acme'",
        """followed SET value = replace(value, '"review": true', '"review": false')""",
        "hosted SET value = '{}'",
    ],
)
def test_verify_finds_what_is_not_as_it_was_sealed_or_chosen(change, full, home, cli):
    query(home, f"UPDATE {change}")
    assert cli.json(home, "verify", status=1)["code"] == "corrupt"
    assert mend_and_check(full, home, cli)["lost"] == []
    check_groups(full, home)


def test_a_long_history_is_opened_again_in_full(full, home, cli, monkeypatch):
    monkeypatch.setattr("sayso_router.groups.follower._ROWS_PER_STEP", 2)
    zero(home, *full.pages["beliefs"])
    assert cli.json(home, "rebuild")["digest"] == full.digest


def test_a_retraction_under_a_key_that_was_thrown_away_is_no_damage(home):
    with opened(home) as node:
        seats = node.claim("guild hall", "tables", 4, area="guild").proposal
        node.group_leave("guild")
        node.retract(seats)
        assert (node.verify().faults, node.rebuild().mended) == ([], None)


@pytest.mark.parametrize("damaged", [None, "group_voices"])
def test_a_backup_restores_with_its_groups(damaged, full, home, cli, tmp_path):
    zero(home, *full.pages.get(damaged, ()))
    cli(home, "backup", tmp_path / "backup")
    with Node.restore(tmp_path / "backup", tmp_path / "restored", role="operator") as restored:
        assert (restored.digest().digest, restored.verify().faults) == (full.digest, [])
    assert check_groups(full, restored.home).invitations == 0


def test_compacting_changes_nothing_in_a_group(full, home, cli):
    cli(home, "compact")
    assert (cli.json(home, "digest")["digest"], journal_of(home)) == (full.digest, full.journal)
    assert check_groups(full, home) == full.groups.groups[0]


@pytest.fixture
def pair(make_node, clock):
    """A keeper and a member, who go on by packet."""
    keeper, member = make_node("keeper", clock), make_node("member", clock)
    with keeper.serving(listen=ANYWHERE):
        keeper.group_create("acme")
        admit(keeper, "acme", member)
    return keeper, member


@pytest.mark.parametrize("mended", [False, True])
def test_no_file_keeps_the_opened_text_of_what_was_erased(mended, pair, clock):
    keeper, member = pair
    noted = keeper.note("The safe opens with xylophone", area="acme")
    carry(keeper, member)
    assert member.recall("xylophone").beliefs
    assert keeper.erase(noted.proposal).scrubbed and files_holding(keeper.home, "xylophone") == []
    carry(keeper, member)
    if mended:
        query(member.home, "UPDATE epochs SET key = zeroblob(32)")
        shutil.rmtree(Path(member.rebuild().mended.kept).parent)
    assert member.recall("xylophone").beliefs == []
    assert files_holding(member.home, "xylophone") != []  # The erasure may yet lose its standing.
    clock.advance(timedelta(days=7, seconds=1).total_seconds())
    carry(keeper, member)
    assert files_holding(member.home, "xylophone") == []
    assert member.verify().faults == []


@pytest.mark.parametrize("days", [0, 8])
def test_a_body_is_opened_again_once_its_erasure_has_lost_standing(days, pair, clock):
    keeper, member = pair
    noted = member.note("The safe opens with xylophone", area="acme")
    whole = member.home.with_name("whole.packet")
    member.pack(whole)
    member.erase(noted.proposal)
    [erasure] = member.log(kind="erasure").emissions
    keeper.unpack(whole)
    carry(member, keeper)
    clock.advance(days * 86_400)
    keeper.compact()
    assert held(keeper) == [] and bool(files_holding(keeper.home, "xylophone")) == (days == 0)
    keeper.key_revoke(root=member.home / "root.key", cut=erasure.id)
    assert (bool(held(keeper)), keeper.verify().faults) == (days == 0, [])
    keeper.unpack(whole)
    assert [each.value for each in keeper.recall("xylophone").beliefs] != []
    assert (keeper.verify().faults, keeper.digest()) == ([], keeper.rebuild())
    assert keeper.erase(noted.proposal, local=True).scrubbed
    assert files_holding(keeper.home, "xylophone") == []
