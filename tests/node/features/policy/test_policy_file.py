import json
import re
import subprocess
import sys
import threading
import tomllib

import jsonschema_rs
import pytest

from sayso import SaysoError
from tests import support
from tests.support import PATIENCE, router_of

POLICY = """\
# Ours.
claimed_corrections = true

[[trust]]
who = "self"

[[trust]]
who = "ci@lab"
area = "ops.*"
weight = 3

[[trust]]
who = "lab"
block = true
keep_existing = true

[[rule]]
name = "two for releases"
predicate = "release"
author = "lab"
voices = 2

[predicate.port]
stale_after = "90 minutes"
schema = { type = "integer", maximum = 65535 }
note = \"""
The TCP port.
It's "public".\"""

[subject."café \\u202e"]
note = "Closed"

[[same_as]]
subject = "pg"
other = "postgres"

[[distinct_from]]
subject = "tilden"
other = "stokoe"
"""


@pytest.fixture(autouse=True)
def lab(town):
    return town.stranger("lab")


@pytest.mark.parametrize(
    "saved",
    [
        POLICY.encode(),
        POLICY.replace("\n", "\r\n").encode("utf-8-sig"),
        POLICY.replace("\n", "\r").encode(),
        POLICY.replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["plain", "bom-crlf", "cr", "utf-16"],
)
def test_an_export_reads_back_as_the_same_policy(home, save, saved):
    assert len(home.policy_import(save("policy.toml", saved)).set) == 8
    text = home.policy_export().text
    assert text.replace("\n", "").isprintable()
    assert tomllib.loads(text)["predicate"]["port"]["note"] == 'The TCP port.\nIt\'s "public".'
    assert jsonschema_rs.is_valid(json.loads(home.policy_schema().text), tomllib.loads(text))
    journal = home.log(all=True)
    again = home.policy_import(save("again.toml", text))
    assert (again.set, again.removed, home.log(all=True)) == ([], [], journal)


def test_what_a_file_leaves_out_goes_except_trust(home, save):
    home.policy_import(save("policy.toml", POLICY))
    result = home.policy_import(save("small.toml", "[predicate.tag]\nmany = true"))
    assert (result.set, len(result.removed)) == (['predicate "tag"'], 6)
    assert len(home.voices().entries) == 3
    assert len(home.policy_import(save("own.toml", '[[trust]]\nwho = "self"')).removed) == 3
    assert [each.who for each in home.voices().entries] == ["home"]


@pytest.mark.parametrize(
    ("old", "new", "line", "says"),
    [
        ("weight = 3", "weight = ", 10, "not TOML"),
        ("weight = 3", "wieght = 3", 10, "try weight"),
        ("weight = 3", 'weight = "3"', 10, 'weight: "3" is not of type "integer"'),
        ("weight = 3", "weight = true", 10, "weight: true is not of type"),
        ("weight = 3", "weight = 0", 10, "less than the minimum of 1"),
        pytest.param("weight = 3", "weight = 0x" + "f" * 5000, 10, "too large", id="huge"),
        ('who = "ci@lab"', 'whoo = "ci@lab"', 8, "try who"),
        ("voices = 2", 'verdict = "acept"', 21, "not one of .*accept.*defer.*reject"),
        ("weight = 3", "weight = 3.0", 10, "weight"),
        ("weight = 3", "weight = 2026-01-01", 10, "date"),
        ("ci@lab", "ci@nobody", 8, "no node here"),
        ('"ops.*"', '"OPS"', 9, "not a valid pattern"),
        ("block = true", "block = false", 15, "goes with block"),
        ("voices = 2", "", 17, "does nothing"),
        ('name = "two for releases"', "", 17, "name"),
        ("[[rule]]", "[rule]", 17, "two brackets"),
        ("[[rule]]", "[[rules]]", 17, "try rule"),
        ("90 minutes", "soon", 24, "not a duration"),
        ('"integer"', '"whole"', 25, "JSON Schema"),
        ("The TCP port.", "x" * 2000, 26, "note: .* is longer than 1024 characters"),
        ('"postgres"', '"pg"', 35, "same text"),
        ('other = "stokoe"\n', 'other = "stokoe', 39, "not TOML"),
        ("[[same_as]]", '[[learned]]\narea = "a"\nvoice = "v"\n[[same_as]]', 33, "does not fit"),
    ],
)
def test_a_mistake_names_its_line_and_changes_nothing(home, save, old, new, line, says):
    journal = home.log(all=True)
    with pytest.raises(SaysoError, match=f"policy.toml, line {line}: .*{says}"):
        home.policy_import(save("policy.toml", POLICY.replace(old, new)))
    assert home.log(all=True) == journal


def test_a_number_too_long_to_read_is_refused(home, save):
    with pytest.raises(SaysoError, match="too long a number"):
        home.policy_import(save("policy.toml", POLICY.replace("= 3", "= " + "9" * 5000)))


@pytest.mark.slow
def test_only_a_check_of_policy_loads_the_slow_validator(home, save):
    def loads(*words):
        command = [sys.executable, "-X", "importtime", *support.command(home.home, *words)[1:]]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        return bool(re.search(r"\| +jsonschema$", done.stderr, re.MULTILINE))

    assert not loads("policy", "export")
    assert loads("policy", "import", save("policy.toml", POLICY))


def test_a_dry_run_of_a_file_covers_trust_too(town, home, lab, save):
    town.tell(lab, "api", "port", 80)
    file = save("policy.toml", '[[trust]]\nwho = "lab"')
    result = home.policy_import(file, dry_run=True)
    assert [each.after.value for each in result.changes] == [80]
    assert (result.removed, town.values()) == (["trust home in *"], [])


def test_a_policy_larger_than_an_emission_is_kept_whole(home, save):
    text = "".join(f'[subject.s{n}]\nnote = "{"x" * 500}"\n' for n in range(400))
    home.policy_import(save("policy.toml", text))
    home.rebuild()
    assert len(home.ontology_show().subjects) == 400


def test_an_empty_file_does_not_clear_the_policy(home, save):
    home.ontology_distinct("a", "b")
    with pytest.raises(SaysoError, match="is empty"):
        home.policy_import(save("policy.toml", "\n"))
    assert home.policy_import(save("policy.toml", "# None.")).removed == ['distinct_from "a" "b"']


def test_a_character_that_cannot_be_seen_is_named(home, save):
    with pytest.raises(SaysoError, match=r"line 2: .*no-break space"):
        home.policy_import(save("policy.toml", '[[trust]]\nwho =\u00a0"self"\n'))


def test_an_export_never_takes_the_place_of_the_nodes_own_files(make_node):
    node = make_node("careless")
    key = (node.home / "root.key").read_bytes()
    with pytest.raises(SaysoError, match="own files"):
        node.policy_export(node.home / "root.key")
    assert (node.home / "root.key").read_bytes() == key


@pytest.mark.parametrize(
    "mistake",
    [
        lambda node: node.policy_rule("heavy", weight=0),
        lambda node: node.ontology_predicate("port", schema="{"),
    ],
)
def test_options_are_checked_without_waiting_for_the_write_lock(home, mistake):
    home.status()  # Catching up would need the lock.
    locked, checked = threading.Event(), threading.Event()

    def hold_the_lock():
        with router_of(home).db.writing():
            locked.set()
            checked.wait(PATIENCE / 3)

    writer = threading.Thread(target=hold_the_lock)
    writer.start()
    locked.wait(PATIENCE)
    try:
        with pytest.raises(SaysoError) as refused:
            mistake(home)
        assert (refused.value.code, writer.is_alive()) == ("bad-policy", True)
    finally:
        checked.set()
        writer.join()


def test_the_command_allows_as_many_rules_as_the_file(home, save):
    most = json.loads(home.policy_schema().text)["properties"]["rule"]["maxItems"]
    rules = "".join(f'[[rule]]\nname = "r{n}"\nweight = 2\n' for n in range(most - 1))
    home.policy_import(save("policy.toml", rules))
    assert home.policy_rule("last", weight=2).set == ['rule "last"']
    assert home.policy_rule("r0", weight=3).set == ['rule "r0"']
    with pytest.raises(SaysoError, match=f"at most {most} rules"):
        home.policy_rule("one-too-many", weight=2)


def test_a_predicate_keeps_the_options_that_are_not_given(home):
    home.ontology_predicate("port", latest=True, note="TCP")
    home.ontology_predicate("port", latest=False, many=False)
    [port] = home.ontology_show().predicates
    assert (port.latest, port.many, port.note) == (False, False, "TCP")
