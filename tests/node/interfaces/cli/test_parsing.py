import json
import re
from datetime import timedelta

import pytest

from sayso.interfaces.cli import catalogue, parsing
from sayso.interfaces.cli.help import MEANINGS


def parsed(command, line):
    return parsing.parse(command, line.split())[1]


@pytest.mark.parametrize(
    ("command", "line", "expected"),
    [
        ("claim", "s --ttl 2h p -1.5", {"value": "-1.5", "ttl": timedelta(hours=2)}),
        ("claim", "s p -- --json", {"value": "--json"}),
        ("claim", "-- -s p --", {"subject": "-s", "value": "--"}),
        ("propose", "s p --evidence a b --evidence c -- -v", {"evidence": [*"abc"], "value": "-v"}),
        ("ack", "a --json b", {"ids": ["a", "b"]}),
        ("decide", "-- a accept", {"verdict": "accept"}),
        ("import", "-- -file", {"file": "-file"}),
        ("probe add", "s p --area a -- git log -- x", {"command": ["git", "log", "--", "x"]}),
    ],
)
def test_words_reach_the_command_as_typed(command, line, expected):
    assert parsed(command, line).items() >= expected.items()


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("", "sayso demo"),
        ("belief", "try `sayso beliefs`"),
        ("key", "`sayso key rotate`"),
        ("claim s p", "required: VALUE"),
        ("claim s p v w", "unrecognized arguments: w"),
        ("claim s p -- v w", "unrecognized arguments: w;"),
        ("claim s p -v", "put `--` before it"),
        ("claim s p v --ttl", "expected one argument"),
        ("claim s p v --tll 1h", "try --ttl"),
        ("claim s p v --ttl soon", "write it like 90s"),
        ("claim s p v --confidence high", "not a whole number"),
        ("claim s p \udcff", "not valid UTF-8"),
        ("claim s p v --home=", "it is empty"),
        ("claim s p v --session=", "it is empty"),
        ("--area a claim s p v", "cannot come before the command"),
        ("decide abcd maybe", "accept"),
    ],
    ids=ascii,
)
def test_wrong_usage_exits_2_with_advice(line, advice, cli, tmp_path):
    printed = cli(tmp_path, "--json", *line.split(), status=2)
    assert json.loads(printed.out)["code"] == "usage"
    assert advice in printed.err
    assert printed.err.count("\n") == 1


def test_every_command_is_listed_and_has_help(cli, tmp_path):
    overview = cli(tmp_path, "help", "all").out
    for command in catalogue.COMMANDS:
        assert f"\n  {command} " in overview
        assert cli(tmp_path, *command.split(), "--help").out.startswith(f"usage: sayso {command} ")


def test_help_opens_with_what_has_to_be_given(cli, tmp_path):
    first = cli.json(tmp_path, "help", "propose")["help"].splitlines()[0]
    assert first == "usage: sayso propose SUBJECT PREDICATE VALUE --evidence ID [ID ...] [options]"


def test_with_no_command_a_newcomer_sees_the_first_few(cli, tmp_path):
    said = cli(tmp_path, status=2).err
    assert "  claim " in said
    assert said.count("\n") < 40


def test_the_first_page_fits_a_screen_and_its_topics_lead_to_every_command(cli, tmp_path):
    page = cli(tmp_path, "--help").out
    assert cli(tmp_path, "help").out == page
    assert page.count("\n") <= 40
    daily, topics = map(listed, page.split("sayso help TOPIC"))
    assert len(daily) == 12 and {*daily} < {*catalogue.COMMANDS}
    found = [each for topic in topics for each in listed(cli(tmp_path, "help", topic).out)]
    assert sorted(found) == sorted(catalogue.COMMANDS)


def test_help_on_the_first_word_of_several_commands_lists_them(cli, tmp_path):
    for words in (("help", "token"), ("token", "--help")):
        assert listed(cli(tmp_path, *words).out) == ["token create", "token list", "token revoke"]
    assert cli(tmp_path, "help", "token", "list").out.startswith("usage: sayso token list")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("remember this", "note"),
        ("Remember", "note"),
        ("search pnpm", "recall"),
        ("serach", "recall"),
        ("forget --help", "retract"),
        ("help forget", "erase"),
        ("recal", "recall"),
        ("mail", "help mail"),
    ],
)
def test_a_wrong_word_gets_a_suggestion(cli, tmp_path, typed, meant):
    assert f"`sayso {meant}`" in cli(tmp_path, *typed.split(), status=2).err


def test_every_suggestion_is_a_command():
    assert not MEANINGS.keys() & catalogue.COMMANDS.keys()
    assert {each for meant in MEANINGS.values() for each in meant} <= {*catalogue.COMMANDS}


def listed(page):
    return re.findall(r"^  (\S+(?: \S+)?)  ", page, re.MULTILINE)
