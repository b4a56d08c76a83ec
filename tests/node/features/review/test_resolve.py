"""`resolve` rejects rivals, and nothing else."""

from datetime import timedelta

import pytest


@pytest.mark.parametrize("text", ["one", "three", "single"])
def test_other_notes_stay(town, home, text):
    lab = town.peer("lab")
    home.note("one")
    lab.note("two")
    town.tell(lab.acting_as("other"), "notes", "note", "single")
    assert home.resolve("notes", "note", text).rejected == []
    assert set(town.values()) == {"one", "two", "single", text}
    home.note("later")
    assert text in town.values()


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("value", ["go", "zig"])
def test_other_members_of_a_set_stay(town, home, declared, value):
    if declared:
        home.ontology_predicate("language", many=True)
    for each in ("go", "rust"):
        town.tell(town.peer(each), "api", "language", each, also=not declared)
    waiting = town.tell(town.stranger("odd"), "api", "language", "c", also=True)
    assert home.resolve("api", "language", value).rejected == []
    assert set(town.values()) == {"go", "rust", value}
    assert [each.proposal for each in home.pending().pending] == [waiting.proposal]


def test_a_single_value_that_stands_beside_a_set_is_no_rival(town, home):
    for each in ("go", "rust"):
        town.tell(home, "api", "language", each, also=True)
    town.tell(town.peer("lab"), "api", "language", "c")
    assert [home.resolve("api", "language", each).rejected for each in ("c", "go")] == [[], []]
    assert len(town.values()) == 3


def test_a_claim_to_be_the_only_value_is_a_rival_of_a_set(town, home):
    for each in ("go", "rust"):
        town.tell(home, "api", "language", each, also=True)
    only = town.tell(town.peer("lab", weight=5), "api", "language", "c")
    assert town.values() == ["c"]
    assert home.resolve("api", "language", "go").rejected == [only.proposal]
    assert town.values() == ["go", "rust"]


def test_values_for_another_time_stay(town, home):
    now, year = town.now(), timedelta(days=365)
    periods = {
        "Oslo": {"valid_from": now - 3 * year, "valid_until": now - year},
        "Bergen": {"valid_from": now - 2 * year, "valid_until": now - year},
        "Lima": {},
        "Quito": {},
        "Rome": {"valid_from": now + year},
    }
    said = {
        c: town.tell(town.peer(c.lower()), "ana", "city", c, **p).proposal
        for c, p in periods.items()
    }
    assert home.resolve("ana", "city", "Lima").rejected == [said["Quito"]]
    assert home.resolve("ana", "city", "Oslo").rejected == [said["Bergen"]]
    assert town.values() == ["Lima"]
    assert town.values(at=now - 1.5 * year) == ["Oslo"]
