"""`rebuild` brings a damaged node back whole, or says exactly what is gone."""

import json
import shutil
import sqlite3
import subprocess
import threading
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from sayso import Node, SaysoError
from sayso_router.store import whole_file
from tests.faults.full_store import PAGE, SECRET, fill, opened, pages_of, query, zero
from tests.support import LONG, carry, files_holding, held, import_rows, router_of, run, until

# The rows that have to come through unchanged, unless the account names their table.
KEPT = {
    "settings": "* FROM settings WHERE name IN ('name', 'transit') OR name GLOB 'import*'",
    "links": "peer, read, write, endpoints, created FROM links",
    "inbox": "id, to_actor, receipt, text FROM inbox",
    "erasures": "DISTINCT target FROM erasures",
    **{
        table: f"* FROM {table}"
        for table in (
            *("keys", "revocation_parts", "revoked", "head_marks", "nicknames", "reached"),
            *("tickets", "refusals", "custody", "outbox", "receipts", "acknowledged"),
        )
    },
}
KEPT_FOR_GROUPS = {
    "followed": "area, name, value FROM followed",
    **{t: f"* FROM {t}" for t in ("hosted", "group_links", "own_grants", "hosting_tickets")},
    "invitations": "* FROM invitations",
}
# `make long` zeroes every page. Other runs take each root, and also a leaf of these.
WITH_LEAF = ("sqlite_master", "journal", "journal_slot", "beliefs")


def make_full(folder, *, with_groups=False):
    names = ("ann", "bob", "eve", *("bea", "cid", "dot") * with_groups)
    with ExitStack() as stack:
        ann, bob, eve, *members = (
            stack.enter_context(Node.init(folder / n, name=n, actor="tester", role="operator"))
            for n in names
        )
        fill(ann, bob, eve, members)
        digest = ann.digest().digest
    home, kept = ann.home, KEPT | (KEPT_FOR_GROUPS if with_groups else {})
    return SimpleNamespace(
        home=home,
        bob=bob.home,
        digest=digest,
        pages=pages_of(home),
        journal=journal_of(home),
        tables={table: (sql, set(query(home, f"SELECT {sql}"))) for table, sql in kept.items()},
    )


def journal_of(home):
    """Each row has the area of its envelope."""
    [(number,)] = query(home, "PRAGMA user_version")
    area = "area" if number == 1 else "coalesce(group_area, area)"
    columns = f"pos, lower(hex(id)), {area}, seq, here, standing, erased, body"
    return set(query(home, f"SELECT {columns} FROM journal"))


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return make_full(tmp_path_factory.mktemp("full"))


@pytest.fixture
def home(full, tmp_path):
    return shutil.copytree(full.home, tmp_path / "ann")


def mend_and_check(full, home, cli):
    """Returns the account, once it has been compared with what the store really lacks."""
    result = cli.json(home, "rebuild")
    mended = result["mended"] or {"lost": [], "tables": []}
    gone, named = full.journal - journal_of(home), [t["name"] for t in mended["tables"]]
    if {"links", "keys"} & {*named}:  # The card that listed them has been replaced.
        gone = {row for row in gone if row[2] != "sayso.net"}
    if "journal" not in named:
        listed = [(e["position"], e["id"], e["seq"]) for e in mended["lost"]]
        assert listed == sorted((pos, id, seq) for pos, id, _, seq, *_ in gone)
    assert gone or result["digest"] == full.digest
    has_lost_mail = any(area is None for _, _, area, *_ in gone)
    for table, (sql, rows) in full.tables.items():
        if table not in named and not (has_lost_mail and table in ("inbox", "outbox")):
            assert set(query(home, f"SELECT {sql}")) == rows, table
    with opened(home) as node:
        node.claim("after", "p", "v")
        found = node.verify()
        assert (found.faults, found.forks, node.identity().name) == ([], 0, "ann")
    return mended


def test_every_table_has_rows(full):
    """All but the queue of claims to judge again, which is empty between commands."""
    tables = query(full.home, "SELECT name FROM sqlite_master WHERE type = 'table'")
    assert [t for (t,) in tables if not query(full.home, f"SELECT 1 FROM {t} LIMIT 1")] == ["stale"]


def test_a_zeroed_page_in_each_table_and_index(full, cli, tmp_path):
    may_lose = {*KEPT, "streams", "journal"} - {"inbox", "erasures", "receipts"}
    may_lose -= {"revocation_parts", "revoked", "head_marks"}
    for number, (name, pages) in enumerate(full.pages.items()):
        if not (LONG or number % 3 == 0 or name in WITH_LEAF):
            continue
        for page in pages if LONG else {pages[0], pages[-1 if name in WITH_LEAF else 0]}:
            home = shutil.copytree(full.home, tmp_path / f"{name}-{page}")
            zero(home, page)
            damaged = (home / "sayso.db").read_bytes()
            mended = mend_and_check(full, home, cli)
            assert Path(mended["kept"]).read_bytes()[100:] == damaged[100:]
            # The rows below a lost root are found without it.
            is_leaf_of_journal = name == "journal" and page != pages[0]
            assert bool(mended["lost"]) == is_leaf_of_journal
            named = [name] * (name in may_lose and name != "journal")
            assert [each["name"] for each in mended["tables"]] == named
            shutil.rmtree(home)


def test_a_zeroed_page_of_a_long_row_or_of_the_free_list(full, cli, tmp_path):
    source = shutil.copytree(full.home, tmp_path / "source")
    query(source, "CREATE TABLE ballast AS SELECT zeroblob(20000)")
    query(source, "DROP TABLE ballast")
    data = (source / "sayso.db").read_bytes()
    in_trees = {page for pages in pages_of(source).values() for page in pages}
    long = [n for n in range(1, len(data) // PAGE + 1) if n not in in_trees]
    long = [n for n in long if b"word word" in data[(n - 1) * PAGE : n * PAGE]]
    lost = []
    for page in [int.from_bytes(data[32:36]), *long]:
        home = shutil.copytree(source, tmp_path / str(page))
        zero(home, page)
        lost.append(len(mend_and_check(full, home, cli)["lost"]))
    assert lost[0] == 0 and set(lost) == {0, 1}


@pytest.mark.parametrize("vacuumed", [False, True])
def test_the_whole_schema_can_be_lost(vacuumed, full, home, cli):
    if vacuumed:
        query(home, "VACUUM")
    zero(home, *pages_of(home)["sqlite_master"])
    mended = mend_and_check(full, home, cli)
    assert (mended["lost"], mended["tables"]) == ([], [])


def test_a_file_that_was_cut_short_keeps_its_beginning(full, home, cli):
    data = (home / "sayso.db").read_bytes()
    (home / "sayso.db").write_bytes(data[: max(full.pages["journal"]) * PAGE - 5000])
    mended = mend_and_check(full, home, cli)
    assert 0 < len(mended["lost"]) < len(full.journal) / 2


def test_an_account_that_cannot_be_exact_says_so(full, home, cli):
    indexes = (full.pages[each] for each in ("journal_slot", "sqlite_autoindex_journal_1"))
    zero(home, full.pages["journal"][3], *(page for pages in indexes for page in pages))
    assert [each["name"] for each in mend_and_check(full, home, cli)["tables"]] == ["journal"]


def test_a_changed_byte_costs_only_its_row(full, home, cli):
    store = home / "sayso.db"
    store.write_bytes(store.read_bytes().replace(b"gprivate", b"gpirvate"))
    printed = cli(home, "rebuild").out
    [account] = home.glob("replaced-*/lost.json")
    lost = json.loads(account.read_text())["emissions"]
    assert [(each["area"], each["seq"]) for each in lost] == [
        ("local.diary", 1),
        ("local.diary", 2),
    ]
    assert "Gone: 2 emissions" in printed and all(each["id"][:8] in printed for each in lost)


def test_a_file_with_no_node_in_it_is_left_alone(home, cli):
    (home / "sayso.db").write_bytes(text := b"a,b\n" * 5000)
    assert "sayso restore" in cli(home, "rebuild", status=1).err
    assert (home / "sayso.db").read_bytes() == text and not [*home.glob("replaced-*")]


def test_a_lost_signing_key_is_replaced_only_by_the_operator_with_the_root(full, home, cli):
    zero(home, *full.pages["keys"])
    assert "operator" in cli(home, "--role", "agent", "rebuild", status=1).err
    root = (home / "root.key").rename(home.parent / "root.key")
    assert "put the root key back" in cli(home, "rebuild", status=1).err
    root.rename(home / "root.key")
    assert cli.json(home, "rebuild")["digest"] == full.digest
    assert len([*home.glob("replaced-*")]) == 1


def test_a_garbled_signing_key_is_replaced(full, home, cli):
    query(home, "UPDATE keys SET signing_secret = zeroblob(32) WHERE retired IS NULL")
    assert [each["name"] for each in mend_and_check(full, home, cli)["tables"]] == ["keys"]


def test_what_is_only_in_the_log_is_saved_too(home, cli, tmp_path):
    with opened(home) as node:
        node.nick("robert", "rob")
        crashed = tmp_path / "crashed"
        subprocess.run(
            ["cp", "-r", home, crashed], check=True
        )  # Reading here would drop its locks.
    zero(crashed, 1)
    assert "Nothing is lost" in cli(crashed, "rebuild").out
    assert ("rob",) in query(crashed, "SELECT name FROM nicknames")


def test_a_lost_link_is_named(full, home, cli):
    zero(home, *full.pages["links"])
    with opened(full.bob) as bob:
        assert f"Gone: the link to {bob.id}" in cli(home, "rebuild").out


@pytest.mark.parametrize("table", ["erasures", "journal"])
def test_what_was_erased_does_not_come_back_from_a_peer(table, make_node):
    """Either the record of the erasures is lost, or the request together with its targets."""
    bob = make_node("bob")
    with make_node("ann") as ann:
        ann.trust(bob.id)
        ours, theirs = ann.claim("a", "p", SECRET), bob.claim("b", "p", SECRET)
        carry(ann, bob)
        carry(bob, ann)
        ann.erase(ours.proposal)
        ann.erase(theirs.proposal, local=True)
    pages = pages_of(ann.home)[table]
    zero(ann.home, *pages)
    with opened(ann.home) as ann:
        assert bool(ann.rebuild().mended.lost) == (table == "journal")
        carry(bob, ann)
        assert not files_holding(ann.home, SECRET)
    assert query(ann.home, "SELECT count(DISTINCT target) FROM erasures WHERE erasure = x''") == [
        (4,)
    ]


def test_erase_names_the_damaged_file(full, home, cli):
    zero(home, *full.pages["beliefs"])
    kept = Path(cli.json(home, "rebuild")["mended"]["kept"])
    with opened(home) as node:
        erased = node.erase_matching("private")
    assert (erased.scrubbed, erased.unopened) == (False, [kept.parent.name])
    assert files_holding(home, "private") == [kept.name]


@pytest.fixture
def pair(make_node):
    """Ann, closed, and her peer Bob, who has all her claims and is serving."""
    bob = make_node("bob")
    with bob.serving(listen="127.0.0.1:0"):
        with make_node("ann") as ann:
            ann.join(bob.invite().ticket)
            for node, other in ((ann, bob), (bob, ann)):
                node.trust(other.id)
                import_rows(node, [(f"{node.id}-{n}", "p", n) for n in range(30)])
            ann.sync()
            ann.claim("last", "p", "v")
            ann.sync()
        yield ann.home, bob


def leaves_holding(home, *texts):
    data = (home / "sayso.db").read_bytes()
    leaves = pages_of(home)["journal"]
    return [[n for n in leaves if text in data[(n - 1) * PAGE : n * PAGE]][-1] for text in texts]


def test_peers_give_back_what_is_gone_and_no_slot_is_used_twice(pair):
    home, bob = pair
    zero(home, *leaves_holding(home, b"dlast", f"{bob.id}-7".encode()))
    with opened(home) as ann:
        result = ann.rebuild()
        assert result != bob.digest()
        assert {each.node for each in result.mended.lost} == {ann.id, bob.id}
        [new] = router_of(ann).journal.entries_for(
            [bytes.fromhex(ann.claim("new", "p", 1).proposal)]
        )
        assert new.pos > result.mended.lost[-1].position
        ann.sync()
        assert ann.digest() == bob.digest() and held(bob, "new")
        back = {each.id.hex() for each in router_of(ann).journal.after(0)}
        assert {each.id for each in result.mended.lost if each.area == "general"} <= back
        assert (ann.verify().forks, bob.verify().forks, ann.verify().invalid) == (0, 0, 0)


@pytest.mark.parametrize("first_page_too", [False, True])
def test_a_running_server_goes_on_in_the_mended_store(first_page_too, pair, serve):
    home, bob = pair
    [page] = leaves_holding(home, f"{bob.id}-7".encode())
    server = serve(home)
    bob.claim("while", "p", "up")
    until(lambda: "up" in run(home, "beliefs", "while").stdout, "the server to sync")
    assert query(home, "PRAGMA wal_checkpoint(TRUNCATE)")[0][0] == 0
    zero(home, page, *[1] * first_page_too)
    assert "Gone" in run(home, "rebuild").stdout
    bob.claim("after", "p", "v")
    with opened(home) as ann:
        until(lambda: ann.digest() == bob.digest(), "the server to fetch what is gone")
        assert ann.verify().invalid == 0
    server.stop()


def test_a_write_during_the_mending_waits_and_is_kept(full, home):
    zero(home, *full.pages["tickets"])
    with opened(home) as node, opened(home) as other:
        writer = threading.Thread(target=other.claim, args=("during", "p", "v"))

        def start_writer(done, total):
            if not writer.ident:
                writer.start()
                writer.join(0.3)
                assert writer.is_alive()

        node.rebuild(progress=start_writer)
        writer.join()
        assert held(node, "during") and node.verify().invalid == 0


def test_an_interrupted_mend_changes_nothing(full, home):
    def interrupt(done, total):
        raise KeyboardInterrupt

    zero(home, *full.pages["beliefs"])
    before = {each.name: each.read_bytes() for each in home.iterdir()}
    with opened(home) as node, pytest.raises(KeyboardInterrupt):
        node.rebuild(progress=interrupt)
    assert {each.name: each.read_bytes() for each in home.iterdir()} == before


def test_a_hub_is_mended_and_stays_one(full, home, cli, tmp_path):
    with opened(home) as hub, hub.serving(router_only=True):
        mail = hub.inbox().messages
    zero(home, *pages_of(home)["trust"])
    cli(home, "backup", tmp_path / "backup")
    cli(tmp_path / "restored", "restore", tmp_path / "backup")
    assert "Nothing is lost" in cli(home, "rebuild").out
    for each in (home, tmp_path / "restored"):
        with opened(each) as hub:
            assert hub.status().hub and hub.inbox().messages == mail


@pytest.mark.parametrize("name", ["beliefs", "search_data", "journal_slot", "cards"])
def test_a_backup_leaves_out_damage_that_loses_nothing(name, full, home, cli, tmp_path):
    zero(home, *full.pages[name])
    cli(home, "backup", tmp_path / "backup")
    with Node.restore(tmp_path / "backup", tmp_path / "restored", role="operator") as restored:
        assert (restored.digest().digest, restored.verify().faults) == (full.digest, [])


def test_a_backup_that_would_lack_an_emission_is_refused(full, home, cli, tmp_path):
    zero(home, full.pages["journal"][3])
    assert "`sayso rebuild`" in cli(home, "backup", tmp_path / "backup", status=1).err
    assert [each.name for each in tmp_path.iterdir()] == ["ann"]


def test_looking_for_damage_takes_no_lock(home, monkeypatch):
    with opened(home) as node, closing(sqlite3.connect(home / "sayso.db")) as writer:
        monkeypatch.setattr("sayso.projection.follower.Projection.rebuild", lambda *given: None)
        writer.execute("BEGIN IMMEDIATE")
        assert node.rebuild().mended is None
        assert node.verify().faults == []


def test_doctor_reads_little_of_a_large_store_and_verify_reads_it_all(full, home, cli, monkeypatch):
    monkeypatch.setattr("sayso.interfaces.doctor.node._MOST_BYTES_READ", PAGE)
    query(home, "UPDATE search_data SET block = x'ffffffffffffffffff' WHERE id > 10")
    with monkeypatch.context() as patch:
        patch.setattr("sayso_router.store.whole_file.damage", None)
        assert "`sayso verify` reads it all" in cli(home, "doctor", "--offline").out
    assert cli.json(home, "verify", status=1)["code"] == "corrupt-index"
    query(home, "UPDATE settings SET value = '{' WHERE name = 'uplink'")
    assert cli.json(home, "verify", status=1)["code"] == "corrupt"
    zero(home, full.pages["beliefs"][0])
    with pytest.raises(SaysoError, match="sayso rebuild"), opened(home) as node:
        whole_file.check_tables(router_of(node).db)
