import io
import sys
import tomllib
from datetime import UTC, datetime, timedelta

import pytest

from sayso import Node, SaysoError
from sayso.common.caller import Caller
from sayso.interfaces.cli.completion import complete
from sayso.interfaces.mcp.answers import format_result
from sayso.interfaces.setup.peers import left_out_by_projects
from tests import support
from tests.node.features.groups.conftest import state, sync, values
from tests.node.features.pulse.standins import git

pytestmark = pytest.mark.slow

SECRET = "the key is ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def keeper(node):
    """A group of one, which needs no hub."""
    node.group_create("acme")
    support.context_of(node).projects.ask("test", wanted=True)
    return node


def refusal(call, *arguments, **options):
    with pytest.raises(SaysoError) as caught:
        call(*arguments, **options)
    return caught.value


def where(node):
    return {str(each.value): each.area for each in node.beliefs(all=True).beliefs}


def test_a_member_s_clone_recalls_and_writes_with_projects_off(team, repo, clone, cli):
    said = cli(team.ann.home, "project", "share", "acme").out
    for part in ("acme.shop", "held paths", "later: ann.", "The hub, hub,", f"Commit {repo}"):
        assert part in said
    assert tomllib.loads((repo / ".sayso.toml").read_text()) == {
        "area": "acme.shop",
        "group": state(team.ann).area,
    }
    cli(team.ann.home, "note", "The tests need a mock")
    team.ann.note("Standup is at nine", area="acme")
    team.ann.note("The api is in Go", area="acme.api")
    with Node(team.admit("cy").home, project=clone()) as cy:
        told = cy.boot().text
        assert "a mock" in told and "Standup" in told and "in Go" not in told
        assert cy.note("Cy knows the deploy").area == "acme.shop"
        here = cy.project()
        assert (here.group, here.members, here.sent_to) == ("acme", ["ann", "cy"], ["hub"])
        again = cy.project_share("acme")
        assert (again.area, again.written, again.warnings) == ("acme.shop", False, [])
        sync(cy, team.ann)
    assert "Cy knows the deploy" in values(team.ann)
    assert "sealed to the group acme: ann, cy." in cli(team.ann.home, "project").out
    assert not support.files_holding(team.hub.home, "acme.shop")


def test_the_file_keeps_what_it_had(keeper, repo, cli, monkeypatch):
    file = repo / ".sayso.toml"
    file.write_bytes(b'# Ours.\r\narea = "old"  # Why.\r\nread = ["ops"]\r\n\r\n[x]\r\ny = 1\r\n')
    file.chmod(0o664)
    support.context_of(keeper).projects.switch_off()
    cli(keeper.home, "note", "from before")
    monkeypatch.chdir(repo / "src")
    shared = cli.json(keeper.home, "project", "share", "acme", "--name", "web")
    assert (shared["area"], shared["earlier"]["areas"]) == ("acme.web", ["old"])
    group = f'group = "{state(keeper).area}"'.encode()
    assert file.read_bytes() == (
        b'# Ours.\r\narea = "acme.web"  # Why.\r\nread = ["ops"]\r\n%b\r\n\r\n[x]\r\ny = 1\r\n'
        % group
    )
    assert file.stat().st_mode & 0o777 == 0o664
    cli(keeper.home, "project", "share", "acme", "--claim-again")
    assert where(keeper) == {"from before": "acme.web"}


def test_a_name_is_made_valid_and_one_in_use_is_warned_of(keeper, tmp_path, working):
    for name in ("Café Shop.v2", "店"):
        git(tmp_path, "init", "-q", name)
    keeper.note("another project's", area="acme.cafe-shop-v2")
    shared = working(keeper, tmp_path / "Café Shop.v2").project_share("acme")
    assert shared.area == "acme.cafe-shop-v2"
    assert "already has 1 claim by home" in shared.warnings[0]
    assert "--name" in refusal(working(keeper, tmp_path / "店").project_share, "acme").text


def test_refusals_write_nothing(team, repo, tmp_path, working):
    ann = working(team.ann, repo)
    assert refusal(working(team.ann, tmp_path).project_share, "acme").code == "no-repository"
    assert refusal(ann.project_share, "other").code == "unknown-group"
    assert refusal(ann.project_share, "acme", name="No Good").code == "bad-area"
    assert "operator" in refusal(ann.acting_as("a", role="agent").project_share, "acme").text
    assert refusal(working(team.ask("bob"), repo).project_share, "acme").code == "no-key"
    assert not (repo / ".sayso.toml").exists()
    (private := tmp_path / "private.toml").write_text("token = 1")
    (repo / ".sayso.toml").symlink_to(private)
    assert "symbolic link" in refusal(ann.project_share, "acme").text
    assert private.read_text() == "token = 1"


@pytest.mark.parametrize("text", ['area = "a.b"\ngroup = 1', f'group = "group.{"0" * 32}"'])
def test_a_garbled_group_is_refused_and_not_ignored(node, repo, text):
    (repo / ".sayso.toml").write_text(text)
    assert refusal(Node, node.home, project=repo).code == "bad-project-file"


def test_earlier_claims_move_whole_and_once(keeper, repo, working, make_node, monkeypatch):
    monkeypatch.setattr("sayso.features.projects.moving._BATCH", 2)
    me, moss = working(keeper, repo), working(keeper, repo, "moss", session="m1")
    old, since = me.project().area, datetime(2020, 5, 1, tzinfo=UTC)
    moss.note("Cited lesson", cite=["src/a.py"], valid_from=since)
    moss.claim("db", "port", 5433, ttl=timedelta(days=1), method="probe", source="psql")
    doubted = moss.note("Deploy on Fridays")
    me.acting_as("fern", role="agent").note("Never on Fridays", replaces=doubted.proposal)
    me.claim("db", "host", "stale")
    me.retract(me.note("retracted").proposal)
    me.decide(me.note("rejected").proposal, "reject")
    me.note(SECRET, allow_secret=True)
    me.note("for every project", area="general")
    base = me.claim("ci", "runs", "nightly")
    me.propose("ci", "is", "slow", evidence=[base.proposal])
    (peer := make_node("peer")).note("a peer's", area=old)
    support.carry(peer, keeper)
    keeper.trust("peer")
    [before] = keeper.log(kind="observation", author="moss@self", all=True).emissions[1:2]
    dates = {each.value: each.date for each in me.recall("Fridays").beliefs}

    offered = me.project_share("acme").earlier
    assert (offered.areas, offered.waiting, offered.secret, offered.tied) == ([old], 5, 1, 2)
    assert "acme.shop" not in where(keeper).values()
    me.claim("db", "host", "fresh")
    steps = []
    moved = me.project_share("acme", claim_again=True, progress=lambda *n: steps.append(n))
    assert (moved.earlier.claimed, steps) == (5, [(2, 5), (4, 5), (5, 5)])
    in_group = ["Cited lesson", "5433", "Deploy on Fridays", "Never on Fridays", "fresh"]
    assert {value for value, area in where(keeper).items() if area == "acme.shop"} == {*in_group}
    assert {value for value, area in where(keeper).items() if area == old} == {
        *(SECRET, "nightly", "slow", "a peer's")
    }
    [cited] = me.recall("Cited lesson").beliefs
    assert (cited.author, cited.cites, cited.date) == ("moss@home", ["src/a.py"], since)
    [after] = [
        each
        for each in keeper.log(kind="observation", area="acme.shop", all=True).emissions
        if each.content["statement"]["value"] == 5433
    ]
    assert (after.actor, after.session) == ("moss", "m1")
    del after.content["statement"]["from"]
    assert after.content == before.content
    recalled = me.recall("Fridays").beliefs
    assert len(recalled) == 2 and all(each.disputed for each in recalled)
    assert {each.value: each.date for each in recalled} == dates

    count = keeper.status().emissions
    assert me.project_share("acme", claim_again=True).earlier.claimed == 0
    assert keeper.status().emissions == count
    me.project_share("acme", claim_again=True, allow_secret=True)
    assert where(keeper)[SECRET] == "acme.shop"


def test_what_was_in_the_area_before_the_group_is_sealed_too(node, repo, working):
    (repo / ".sayso.toml").write_text('area = "acme.web"')
    (me := working(node, repo)).note("in the clear")
    node.group_create("acme")
    assert me.project_share("acme", claim_again=True).earlier.claimed == 1
    assert me.project_share("acme").earlier.waiting == 0
    [belief] = me.recall("clear").beliefs
    [entry] = support.router_of(node).journal.entries_for([bytes.fromhex(belief.id)])
    assert (entry.area, entry.group_area) == ("acme.web", state(node).area)


def test_a_probe_follows_its_belief(keeper, repo, working):
    me = working(keeper, repo)
    me.claim("dump", "file", "present")
    me.probe_add("dump", "file", file="nightly.dump")
    me.project_share("acme", claim_again=True)
    assert [each.area for each in me.boot().divergences] == ["acme.shop"]
    me.probe_remove("dump", "file")


@pytest.mark.parametrize(("answer", "moves"), [("y", True), ("", False)])
def test_a_terminal_is_asked_and_a_script_is_told_the_flag(
    keeper, repo, cli, monkeypatch, answer, moves
):
    cli(keeper.home, "note", "earlier")
    said = cli(keeper.home, "project", "share", "acme").out
    assert "1 earlier note or claim" in said and "project share acme --claim-again" in said
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{answer}\n"))
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    assert "[y/N]" not in cli(keeper.home, "project", "share", "acme", "--no-claim-again").out
    assert "[y/N]" in cli(keeper.home, "project", "share", "acme").out
    assert (where(keeper) == {"earlier": "acme.shop"}) == moves


def test_the_command_stands_beside_project(node, cli):
    assert "project share GROUP" in cli(node.home, "project", "--help").out
    assert "--claim-again" in cli(node.home, "help", "project", "share").out
    assert "GROUP" in cli(node.home, "project", "--as", "a", "share", status=2).err
    assert "no option --odd" in cli(node.home, "project", "--odd", status=2).err
    caller = Caller(node.home, "tester", None, "operator")
    for words, offer in [
        (["project", ""], "share"),
        (["project", "share", "--c"], "--claim-again"),
    ]:
        assert [each.partition("\t")[0] for each in complete(caller, words)] == [offer]


def test_a_clone_keeps_its_work_until_the_node_has_joined(team, repo, clone, working, cli):
    working(team.ann, repo).project_share("acme")
    folder, home = clone(), team.make_node("cy")
    (folder / "src" / ".sayso.toml").write_text('area = "acme.api"')
    cy = working(home, folder, session="c1")
    noted = cy.note("Noted too soon")
    assert noted.area.startswith("local.") and "`sayso join`" in format_result(noted)
    assert cy.claim("db", "port", 1, area="acme").area == noted.area
    assert working(home, folder / "src").note("below").area.startswith("local.")
    assert working(home, folder, area="acme.x").note("by default").area == noted.area
    cy.hold(task="Mend the build")
    cy.announce("Restarting")
    assert "has not joined" in cy.boot(task="Look round").text
    assert {each.area for each in support.shared_rows(support.router_of(home))} <= {"sayso.net"}
    assert cy.note("for all", area="general").notice is None
    for command in (("project",), ("note", "typed"), ("claim", "a", "b", "c")):
        assert "stays on this node: `sayso join`" in cli(home.home, *command).out

    team.ask(home)
    assert refusal(cy.note, "waiting").code == "no-key"
    assert "admit you" in cy.project().notice
    sync(team.ann, home)
    assert "too soon" in cy.acting_as("fresh", session="f").boot().text
    assert cy.note("in time").area == "acme.shop"
    assert cy.project_share("acme", claim_again=True).earlier.claimed == 5
    sync(home, team.ann)
    assert [each.area for each in team.ann.recall("too soon").beliefs] == ["acme.shop"]


def test_a_group_of_the_same_name_gets_nothing(keeper, repo, working):
    keeper.note("our own shop", area="acme.shop")
    (repo / ".sayso.toml").write_text(f'area = "acme.shop"\ngroup = "group.{"1" * 32}"')
    me = working(keeper, repo)
    noted = me.note("for the other acme", area="acme.shop")
    assert noted.area.startswith("local.") and "not this node's acme" in noted.notice
    assert "our own shop" not in me.boot().text
    assert refusal(me.project_share, "acme").code == "wrong-group"


def test_setup_s_remedy_leaves_a_group_s_part_of_a_link_alone(team):
    assert left_out_by_projects(support.context_of(team.ann)) == []
    team.ann.join(team.hub.invite().ticket, areas=["general"])
    [remark] = left_out_by_projects(support.context_of(team.ann))
    assert "--read general" in remark and "group." not in remark


def test_a_branch_without_the_file_stays_shared_until_a_file_says_otherwise(node, repo, working):
    node.group_create("acme")
    working(node, repo, role="operator").project_share("acme")
    (repo / ".sayso.toml").unlink()
    assert working(node, repo).note("on an old branch").area == "acme.shop"
    (repo / ".sayso.toml").write_text('area = "mine"')
    assert working(node, repo).note("no longer shared").area == "mine"
    (repo / ".sayso.toml").unlink()
    assert working(node, repo).note("nor now").area == "general"
