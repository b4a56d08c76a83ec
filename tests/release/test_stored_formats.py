"""What users stored with a release opens, whole, in every later one.

Never change the folder of a format that has been released. `tools/freeze.py` makes the newest.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from sayso import Node
from sayso.common.caller import Caller
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso.features.admin.tokens import TokenStore
from sayso_router.home import Home
from sayso_router.router import Environment
from sayso_router.store.layout import FORMAT, required_tables
from sayso_router.wire.emission import RECORD_KINDS
from sayso_router.wire.tickets import Endpoint, Ticket
from tests.release.sample import NOW, cut_to, recount
from tests.support import held, items_of, router_of, untar

# These hold rows only while something is on its way, or are a cache of the embedding model's.
_PASSING = {"awaited", "postponed", "stale", "vectors"}
_KINDS = {
    *("observation", "proposal", "retraction", "adjudication", "erasure", "revocation", "card"),
    *("mail", "receipt", "presence", "hold", "release", "announcement"),
    *("trust", "untrust", "policy", "publish", "adoption"),
}
_KINDS_OF_GROUPS = {"sealed", "following", "hosting", *RECORD_KINDS}


@pytest.fixture(params=range(1, FORMAT + 1))
def sample(request):
    return Path(__file__).with_name(f"format-{request.param}")


@pytest.fixture
def expected(sample):
    return json.loads((sample / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture
def home(sample, tmp_path):
    untar(sample / "home.tar.gz", tmp_path / "home")
    return tmp_path / "home"


@pytest.fixture
def node(home):
    router = Home(home).open(Environment(now=lambda: NOW))
    with with_context(Node, Context(Caller(home, "ana", None, "operator"), router)) as opened:
        yield opened


def test_the_home_opens_whole_and_rebuilds_to_the_same(node, expected):
    assert cut_to(recount(node), expected) == expected
    node.rebuild()
    assert cut_to(recount(node), expected) == expected


def test_the_home_carries_on_under_its_keys(node):
    assert node.claim("api", "port", 1).replaced == [443]
    node.key_rotate()
    checked = node.verify()
    assert (checked.invalid, checked.gaps) == (0, 0)
    assert [each.node for each in checked.fork_list if each.node == node.id] == []


def test_the_sample_leaves_no_table_and_no_kind_untried(home, sample):
    """A new table needs a place in `tools/freeze.py` before its format is frozen."""
    with closing(sqlite3.connect(Home(home).store)) as db:
        tables = [n for (n,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        empty = {each for each in tables if not db.execute(f"SELECT 1 FROM {each}").fetchone()}
        assert empty <= _PASSING
        [(number,)] = db.execute("PRAGMA user_version")
        assert sample.name == f"format-{number}"
        kinds = {kind for (kind,) in db.execute("SELECT kind FROM journal")}
        assert kinds >= _KINDS | (_KINDS_OF_GROUPS if number > 1 else set())


def test_the_newest_sample_has_the_tables_that_a_store_gets_today(make_node, tmp_path):
    """If not, and the format has not been released, run `python -m tools.freeze`."""
    untar(Path(__file__).with_name(f"format-{FORMAT}") / "home.tar.gz", tmp_path / "home")
    with closing(Home(tmp_path / "home").open().db) as frozen:
        (new := make_node("new")).group_create("acme")
        sql = "SELECT name, type, pk FROM pragma_table_info(?)"
        for table in required_tables(has_groups=True):
            assert frozen.rows(sql, (table,)) == router_of(new).db.rows(sql, (table,)), table


def test_what_the_node_handed_out_is_still_honoured(node, make_node, clock):
    clock.now = NOW
    secrets = json.loads((node.home / "secrets.json").read_text())
    assert TokenStore(node.home, router_of(node)).find(secrets["token"]).actor == "bot"
    node.unpack(node.home / "late.packet")
    assert "Late" in [each.text for each in node.inbox().messages]
    # The stored link and the ticket name a port that is no longer ours, which nothing may dial.
    node.unlink("lab")
    of_groups = {each.node for each in node.links().links}
    with node.serving(listen="127.0.0.1:0") as address:
        ticket = Ticket.read(secrets["ticket"])._replace(endpoints=(Endpoint.read(address),))
        assert make_node("joiner", clock).join(str(ticket)).node == node.id
    assert [each.read for each in node.links().links if each.node not in of_groups] == [["ops.*"]]
    (node.home / "root.key").unlink()
    assert node.key_rotate(root=node.home / "exported.key").generation > 1


@pytest.mark.parametrize("name", ["beliefs.csv", "beliefs.jsonl"])
def test_an_export_imports(node, make_node, clock, name):
    reader = make_node("reader", clock)
    clock.now = NOW
    reader.import_file(node.home / name)
    assert held(reader) == held(node)


def test_the_backup_restores(node, expected, tmp_path):
    with Node.restore(node.home / "backup", tmp_path / "restored", role="operator") as restored:
        assert restored.id == expected["identity"]["node"]
        assert {each.id for each in restored.log(all=True).emissions} >= expected["journal"].keys()
        assert restored.policy_export().text.splitlines()[1:] == expected["policy"]


@pytest.mark.parametrize("sample", range(2, FORMAT + 1), indirect=True)
def test_the_groups_carry_on(node, make_node, clock):
    clock.now = NOW
    node.unlink("lab")
    node.group_approve("guild", "cid")
    assert ("guild hall", "owner", "cid") in held(node)
    node.claim("shop", "motto", "sealed tight", area="acme.shop")
    assert not any(b"sealed tight" in (each.body or b"") for each in items_of(node))
    with node.serving(listen="127.0.0.1:0") as address:
        invitation = node.group_invite("acme", endpoints=[address]).ticket
        assert (newcomer := make_node("newcomer", clock)).join(invitation).state == "member"
    assert held(newcomer, "shop") == held(node, "shop") != []


def test_the_policy_file_imports(node, expected, tmp_path):
    (file := tmp_path / "policy.toml").write_text("\n".join(expected["policy"]), encoding="utf-8")
    assert node.policy_import(file).total_changes == 0


def test_the_packet_is_read_whole(sample, expected, make_node, clock):
    clock.now = NOW
    reader = make_node("reader", clock)
    valid = Node.verify_packet(sample / "sample.packet").valid
    unpacked = reader.unpack(sample / "sample.packet")
    assert (unpacked.stored, unpacked.refused) == (valid, 0)
    claims = {e.id: e.content for e in reader.log(kind="proposal", all=True).emissions}
    assert len(claims) > 20
    assert claims.items() <= expected["journal"].items()
