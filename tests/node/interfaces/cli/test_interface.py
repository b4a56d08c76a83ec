"""The commands, flags and JSON fields that scripts are written against."""

import json

import pytest

from sayso.interfaces.cli import main
from tests.support import carry

BELIEF = {"area", "subject", "predicate", "status", "value", "dissent"}


@pytest.fixture
def home(node, make_node):
    """A node that believes one thing, has one contested, and holds a stranger's claim."""
    stranger = make_node("stranger")
    stranger.claim("db", "port", "5432")
    carry(stranger, node)
    node.claim("api", "status", "up")
    node.claim("cache", "size", "1")
    node.acting_as("moss").claim("cache", "size", "2")
    return node.home


# Each line, the fields of its JSON, and something that it says to people.
COMMANDS = {
    "status": ("node name emissions", "1 believed, 1 contested, 1 pending"),
    "sync": ("received sent", "no peer to dial"),
    "nodes": ("nodes", "stranger"),
    "nick stranger lab": ("", "lab"),
    "pack out.packet": ("", "out.packet"),
    "unpack stranger.packet": ("stored duplicate refused", "3 "),
    "observe s p v --method probe --source here --confidence 50": ("observation", "Observed"),
    "propose api status down --evidence OBSERVATION": ("proposal", "Proposed"),
    "claim api status down --ttl 1h": ("observation proposal", 'replaces your earlier "up"'),
    "claim api tags a --also": ("observation proposal", "Claimed"),
    "import claims.csv": ("imported", "Imported 1 claim"),
    "export out.csv": ("exported", "Exported 2 beliefs, 1 of them contested, to out.csv"),
    "retract OBSERVATION": ("", "Retracted"),
    "trust stranger --area gen* --weight 2 --voice them": ("", "2 believed"),
    "trust self --each-actor": ("", "one for each actor"),
    "untrust self": ("", "0 believed"),
    "block stranger": ("", "0 pending"),
    "pending": ("pending contested", "tester@stranger"),
    "decide PENDING accept": ("", '"5432"'),
    "resolve cache size 2": ("", "rejected 1"),
    "beliefs": ("beliefs", "1 claim awaits trust"),
    "beliefs api --all": ("beliefs", '"up"'),
    "why api status": ("", "verified"),
    "log --all": ("emissions", 'db port = "5432"'),
    "digest": ("digest", "1 believed, 1 contested"),
    "rebuild": ("digest", "1 believed, 1 contested"),
    "verify": ("valid invalid forks", "0 invalid, 0 forks"),
    "verify stranger.packet": ("valid invalid forks", "3 valid"),
}


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_speaks_to_people_and_to_scripts(line, home, node, cli, save, monkeypatch):
    monkeypatch.chdir(save("claims.csv", "subject,predicate,value\ns,p,v\n").parent)
    ids = {
        "OBSERVATION": node.why("api", "status").proposals[0].evidence[0].id[:10],
        "PENDING": node.pending().pending[0].proposal[:10],
    }
    words = [ids.get(word, word) for word in line.split()]
    node.backup("backup")
    cli("twin", "restore", "backup")
    fields, said = COMMANDS[line]
    printed = cli(home, "--as", "tester", *words)
    assert said in printed.out
    assert printed.err == ""
    assert cli.json("twin", "--as", "tester", *words).keys() >= set(fields.split())


def test_a_captured_invitation_joins_and_still_says_what_it_exposes(node, make_node, cli):
    areas = ("--area", "ops.*", "--area", "dev")
    with node.serving(listen="127.0.0.1:0"):
        printed = cli(node.home, "invite", *areas)
        assert cli.json(make_node("lab").home, "join", printed.out.rstrip("\n"))["node"] == node.id
    assert "ops.*" in printed.err
    assert "ticket" in cli.json(node.home, "invite", "--endpoint", "127.0.0.1:1")


def test_listed_things_have_their_fields(home, node, cli):
    believed, contested = cli.json(home, "beliefs")["beliefs"]
    assert believed.keys() >= BELIEF <= contested.keys()
    assert (believed["status"], believed["value"], believed["dissent"]) == ("believed", "up", [])
    assert (contested["status"], contested["value"]) == ("contested", None)
    assert [each["value"] for each in contested["dissent"]] == ["1", "2"]
    assert cli.json(home, "pending")["pending"][0].keys() >= {"proposal", "reason"}
    assert {(n["name"], n["node"]) for n in cli.json(home, "nodes")["nodes"]} > {("home", node.id)}
    for each in cli.json(home, "log")["emissions"]:
        assert each.keys() >= {"id", "kind", "node", "actor", "area"}


def test_the_teams_records_are_listed_only_on_request(node, cli):
    node.goal("a goal")
    for subject in "bcd":
        node.claim(subject, "p", "v")

    def listed(*options):
        found = cli.json(node.home, "beliefs", *options)
        return [each["subject"] for each in found["beliefs"]], found["total"], found["records"]

    assert listed() == listed("--all") == (["b", "c", "d"], 3, 1)
    assert listed("--limit", "1") == listed("--limit", "1", "--area", "gen*") == (["b"], 3, 1)
    assert listed("--offset", "2") == (["d"], 3, 1)
    assert listed("b") == (["b"], 1, 0)
    assert listed("--records", "--limit", "2") == (["a goal", "b"], 4, 0)
    assert listed("--predicate", "sayso.goal") == (["a goal"], 1, 0)
    assert listed("--at", "in 1m")[0] == ["b", "c", "d"]
    assert listed("--at", "in 1m", "--records")[0] == ["a goal", "b", "c", "d"]
    assert "1 record of the team's" in cli(node.home, "beliefs", "a goal").out


def test_a_value_is_text_unless_it_is_said_to_be_json(node, cli):
    cli(node.home, "claim", "a", "p", "[1]")
    cli(node.home, "claim", "b", "p", "[1]", "--value-json")
    assert [each.value for each in node.beliefs().beliefs] == ["[1]", [1]]
    assert "--value-json" in cli(node.home, "claim", "c", "p", "x", "--value-json", status=1).err


def test_common_options_go_before_or_after_the_command_or_in_the_environment(node, monkeypatch):
    common = ["--home", str(node.home), "--as", "moss", "--session=s1"]
    assert main([*common, "claim", "a", "p", "v"]) == main(["claim", "b", "p", "v", *common]) == 0
    for name, value in (("HOME", str(node.home)), ("ACTOR", "moss"), ("SESSION", "s1")):
        monkeypatch.setenv(f"SAYSO_{name}", value)
    assert main(["claim", "c", "p", "v"]) == 0
    proposals = node.log(kind="proposal").emissions
    assert [(each.actor, each.session) for each in proposals] == [("moss", "s1")] * 3


@pytest.mark.parametrize("line", ["trust self", "block self", "decide abcd accept", "backup x"])
def test_an_agent_is_kept_from_the_operators_commands(line, home, cli):
    printed = cli(home, "--role", "agent", "--json", *line.split(), status=1)
    assert json.loads(printed.out)["code"] == "operator-only"
    assert "--role operator" in printed.err


def test_a_project_folder_sets_the_area_for_writing_only(node, cli, save, monkeypatch):
    node.claim("elsewhere", "p", "v")
    save("project/.sayso.toml", 'area = "ops"\r\n'.encode("utf-8-sig"))
    monkeypatch.chdir(save("project/deep/file", "").parent)
    assert cli.json(node.home, "claim", "here", "p", "v")["area"] == "ops"
    assert len(cli.json(node.home, "beliefs")["beliefs"]) == 2
    save("project/.sayso.toml", "\narea = ops\n")
    said = cli(node.home, "claim", "s", "p", "v", status=1).err
    assert ".sayso.toml" in said
    assert "line 2" in said
