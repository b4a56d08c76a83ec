"""Where PostgreSQL differs from SQLite, the store does not."""

import os
import random

import pytest

from sayso import Node
from sayso_router import upkeep
from sayso_router.errors import StoreError
from sayso_router.mailer import Mailer
from sayso_router.store import layout, totals
from sayso_router.store.links import Areas
from sayso_router.wire import control, names
from sayso_router.wire.emission import Outcome
from sayso_router.wire.verify import verify_all
from tests.postgres.filling import ODD_TEXT, SECRET
from tests.postgres.looking import ask, texts
from tests.support import carry, files_holding, router_of

PEER = bytes(range(32))
TYPES = {
    "INTEGER": {"bigint", "boolean"},
    "TEXT": {"text", "character varying"},
    "BLOB": {"bytea"},
}


@pytest.fixture
def file_hub(make_node):
    node = make_node("file")
    with node.serving(router_only=True):
        upkeep.run_maintenance(router_of(node), Mailer(router_of(node)))
    return node


@pytest.fixture(params=["file_hub", "hub"])
def router(request, url):
    return router_of(request.getfixturevalue(request.param))


def test_the_two_schemas_have_the_same_tables_and_columns(hub, file_hub):
    db, file = router_of(hub).db, router_of(file_hub).db
    only_shared = {"format", "replicas", "connections"}
    assert set(db.tables()) - only_shared == {
        *layout.required_tables(has_groups=True),
        "journal_totals",
    }
    for table in set(db.tables()) - only_shared:
        ours = db.rows(
            "SELECT column_name, data_type, is_nullable = 'NO'"
            " FROM information_schema.columns WHERE (table_schema, table_name) = ('sayso', ?)"
            " ORDER BY ordinal_position",
            (table,),
        )
        sql = 'SELECT name, type, "notnull" OR pk FROM pragma_table_info(?) ORDER BY cid'
        theirs = file.rows(sql, (table,))
        # Some statements insert by position, so the order counts too.
        assert [(name, needed) for name, _, needed in ours] == [
            (name, needed) for name, _, needed in theirs
        ], table
        assert all(a[1] in TYPES[b[1]] for a, b in zip(ours, theirs, strict=True)), table


def test_text_from_a_peer_comes_back_exactly(router):
    with router.db.writing():
        router.links.put(PEER, Areas(("*",), ("*",)), 1)
        router.links.note_state(PEER, connected=False, trouble=ODD_TEXT)
        for _ in range(2):
            router.links.note_refusals(PEER, [Outcome("refused", "over-quota", ODD_TEXT)], 1)
    assert router.links.get(PEER).trouble == ODD_TEXT
    assert [each.text for each in router.links.refusals()] == [ODD_TEXT]


def test_mail_with_a_nul_is_found_and_erased(hub):
    for text in (ODD_TEXT, ODD_TEXT.replace("\0", "\1"), "a NUL \ufffd"):
        hub.send("self", text)
    assert len(hub.erase_matching("NUL \0").erased_here) == 1
    assert texts(hub) == [ODD_TEXT.replace("\0", "\1"), "a NUL \ufffd"]


def test_a_refusal_that_repeats_pushes_out_no_other(router):
    with router.db.writing():
        router.links.note_refusals(PEER, [Outcome("refused", "bad-body", "once")], 1)
        for _ in range(250):
            router.links.note_refusals(PEER, [Outcome("refused", "over-quota", "again")], 2)
    assert [each.text for each in router.links.refusals()] == ["again", "once"]
    with router.db.writing():
        many = [Outcome("refused", "bad-body", f"{n:03}") for n in range(250)]
        router.links.note_refusals(PEER, many, 3)
    assert [each.text for each in router.links.refusals()] == [e.text for e in many[:49:-1]]


def test_a_link_lists_its_groups_in_one_order(router):
    """Another order would count as other areas, and void the peer's cursor."""
    areas = ["group.c", "group.a", "group.b"]
    with router.db.writing():
        if router.db.is_shared:  # The planner is free to read the rows as they lie.
            router.db.rows("SET LOCAL enable_indexscan = off")
        for area in [*areas, "group.a"]:
            router.groups.links.put(PEER, area, 1)
    assert router.links.get(PEER).areas.read == tuple(sorted(areas))


def test_values_too_long_for_an_index_are_stored(router):
    patterns = tuple(os.urandom(64).hex() for _ in range(names.MAX_PATTERNS))
    marks = tuple(os.urandom(32) for _ in range(500))
    part = control.RevocationPart(
        **dict.fromkeys(control.RevocationPart._fields, PEER)
        | {"number": 2**53 - 1, "parts": 2, "part": 1, "heads": marks}
    )
    with router.db.writing():
        router.links.put(PEER, Areas(patterns, patterns), 1)
        for position in (5, 7, 6):
            router.links.note_acknowledged(PEER, patterns, position)
            router.revocations.add(part)
    assert router.links.acknowledged_positions() == [(PEER, patterns, 7)]
    assert router.db.value("SELECT count(*) FROM revocation_parts") == 1


def test_nicknames_differ_by_more_than_case(router):
    other = bytes(32)
    with router.db.writing():
        router.directory.suggest_nickname(PEER, "Ann-1")
        router.directory.suggest_nickname(other, "aNN-1")
    assert router.directory.named("ANN-1") == PEER
    assert router.directory.named("ann_1") is router.directory.named("ann1") is None
    assert router.directory.nickname(other).startswith("aNN-1-")


def test_compact_leaves_no_erased_text_in_the_tables_files(hub, url, postgres, make_node):
    ann = make_node("ann")
    claimed = ann.claim("door", "code", SECRET)
    carry(ann, hub)
    hub.send("self", SECRET)
    hub.send("self", "another letter")
    name = url.rpartition("/")[2]
    [(folder,)] = postgres.administer(
        "SELECT current_setting('data_directory') || '/base/' || oid FROM pg_database"
        f" WHERE datname = '{name}'"
    )

    def files():
        postgres.administer("CHECKPOINT")
        return files_holding(folder, SECRET)

    hub.compact()  # It takes statistics, which keep samples.
    assert files()
    assert claimed.proposal in hub.erase_matching(SECRET).erased_here
    hub.compact()
    assert files() == []


def test_a_database_that_cannot_hold_a_hub_is_refused(postgres, tmp_path):
    latin = postgres.new_database("TEMPLATE template0 ENCODING LATIN1")
    with pytest.raises(StoreError, match="UTF8"):
        Node.init(tmp_path / "hub", name="hub", database=latin)
    with pytest.raises(StoreError, match="permission denied"):
        Node.init(tmp_path / "hub", name="hub", database=postgres.url("postgres"))
    with pytest.raises(StoreError, match="there is no hub"):
        Node(tmp_path / "hub", database=latin)
    assert list((tmp_path / "hub").iterdir()) == []


def test_a_newer_format_is_never_written_to(hub, url):
    ask(url, "UPDATE format SET number = number + 1")
    for act in (lambda: hub.quota(link_per_second=5), lambda: Node(hub.home, database=url)):
        with pytest.raises(StoreError, match="upgrade Sayso"):
            act()


def test_the_totals_stay_right_as_rows_and_forks_come_and_go(router):
    db, chance = router.db, random.Random(0)
    columns = "pos, id, chain, kind, node, actor, stream, seq, time, received, here, standing"
    forks = "SELECT stream FROM journal GROUP BY stream, seq HAVING count(*) > 1"
    for pos in range(100, 400, 10):
        rows = [
            (
                n,
                n.to_bytes(32),
                b"",
                "x",
                PEER,
                "a",
                99,
                chance.randrange(9),
                0,
                0,
                False,
                True,
                b"",
            )
            for n in range(pos, pos + 5)
        ]
        with db.writing():
            db.insert("journal", f"{columns}, envelope", rows)
            if chance.random() < 0.7:
                totals.advance(db)
            ids = db.column("SELECT id FROM journal WHERE stream = 99 ORDER BY pos")
            router.journal.prune(chance.sample(ids, 4))
        assert router.journal.count() == db.value("SELECT count(*) FROM journal")
        assert router.streams.count_forks() == len(db.rows(forks))
    assert len(router.streams.forked_slots()) == len(db.rows(forks)) > 0


def test_a_card_that_is_dropped_takes_its_nickname_along(router, make_node):
    ann = router_of(make_node("Ann"))
    [card] = ann.journal.after(0)
    router.admit(verify_all([ann.journal.emission(card.id).item]), None)
    assert router.directory.named("ann") == ann.node
    with router.db.writing():
        router.directory.forget([card.id])
    assert router.directory.card(ann.node) is router.directory.named("ann") is None
