"""Recall by words: things are found as people type them, and an exact match comes first."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso import Node
from sayso.features.recall.dates import periods_in
from sayso.features.recall.excerpts import Excerpter

TYPED = {
    "Ο δρόμος έκλεισε": ["ΔΡΟΜΟΣ", "δρομος"],
    "Ёлка стоит": ["елка"],
    "Office in Łódź": ["Lodz", "ŁÓDŹ"],
    "Søren owns billing": ["Soren", "Soeren"],
    "Müller signs off": ["Muller", "Mueller", "Mu\u0308ller"],
    "Ask Schroeder first": ["Schröder"],
    "Đà Nẵng is the backup site": ["da nang"],
    "Große Straße": ["grosse", "STRASSE"],
    "Ærø and the œuvre of Þór": ["aero", "oeuvre", "thor"],
    "İstanbul ılık": ["istanbul", "ilik"],
    "שָׁלוֹם": ["שלום"],
    "كَتَبَ الوَلَدُ": ["كتب"],
    "A soft\u00adhyphen and ｆｕｌｌ width": ["softhyphen", "full"],
    "S3Bucket names are global": ["bucket", "s3", "s3_bucket", "s3-bucket"],
    "OAuth2Client leaks sockets": ["oauth2", "oauth", "oauth2_client", "OAUTH2CLIENT"],
    "Base64Encoder pads": ["encoder", "base64"],
    "Call parse_http_header once": ["parseHttpHeader", "HttpHeader", "parse-http-header"],
    "XMLReader takes user IDs": ["xml", "xmlreader", "ids"],
    "Fixed in commit 9f3c2ab71d0e4455aa": ["9f3c2ab", "9F3C", "9f3c2ab71d0e4455aa"],
    "Reverted as 77e1d0c": ["77e1d0c5512f3ab9e0d4c6b8a7f1e2d3c4b5a697"],
    "The cause was deadbeefcafe": ["deadbee"],
    "Tenant 550e8400-e29b-41d4-a716-446655440000 is ours": ["550e8400", "550e8400-e29b"],
    "pre-commit runs ruff": ["precommit", "pre commit", "pre_commit"],
    "The healthcheck and the login are slow": ["health-check", "health check", "log in"],
    "Pinned at v4.17.21 for now": ["4.17.21", "v4.17.21", "4.17"],
    "We need python3.11": ["3.11", "python 3.11", "python3"],
    "Node.js talks to 10.0.3.7:6432": ["nodejs", "10.0.3.7", "6432"],
    "Checkout broke in 4821f0c9d2e7": ["4821", "4821f"],
    "At most 10,000 rows, and 25000 cells": ["10000", "10,000", "25,000"],
    "Spread with `...` or ** but not !!": ["...", "**", "!!"],
    "Prefer ?? to || here": ["??", "||"],
    "Tag launches with 🚀 and prices with €": ["🚀", "€"],
}
# For each, the other notes of its line are the decoys.
LOOK_ALIKES = [
    ("C", "C++", "C#", "F#"),
    ("1.2.3", "3.2.1", "1.2", "1.2.30", "12.3"),
    ("--force", "--force-with-lease", "force"),
    ("==", "===", "!="),
    (".env", "env", ".env.local"),
    ("resume", "résumé"),
    ("user_id", "userId", "user_ids", "id_user"),
    ("$HOME", "home", "@home"),
    ("config", "configs", "configuration"),
    ("src/api/auth.py", "src/auth/api.py"),
]


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    with Node.init(tmp_path_factory.mktemp("typed"), name="m", actor="a", role="operator") as node:
        for text in TYPED:
            node.note(text)
        yield node


@pytest.mark.parametrize(("text", "query"), [(t, q) for t, each in TYPED.items() for q in each])
def test_a_word_is_found_as_people_type_it(typed, text, query):
    assert [each.value for each in typed.recall(query).beliefs][:1] == [text]


def test_the_filter_of_beliefs_spells_alike(typed):
    for query in ("lodz", "precommit", "bucket", "ΔΡΟΜΟΣ"):
        assert typed.beliefs(search=query).total == 1


@pytest.mark.parametrize("with_model", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_an_exact_match_ranks_first(node, found, request, with_model):
    if with_model:
        request.getfixturevalue("model")
    words = [word for line in LOOK_ALIKES for word in line]
    for word in words:
        node.note(f"Take care with {word}, always.")
    assert {word: found(word)[0].split()[3][:-1] for word in words} == {w: w for w in words}
    for word in ("C++", "1.2.3", "--force", "user_id", "résumé"):
        assert word + "," in found(f"what do we know about {word}?")[0]


@pytest.mark.parametrize(
    ("name", "exact", "decoy"),
    [
        ("API_KEY", "Set process.env.API_KEY before start", "API_KEY_OLD is the old api key"),
        ("getFullName", "Call user.getFullName() to show", "getFullNameLegacy gets the full name"),
        ("date_helpers", "Formats are in src/date_helpers.ts", "date_helpers_old.ts is dead"),
    ],
)
def test_a_name_is_exact_inside_a_dotted_one(node, found, name, exact, decoy):
    for text in (exact, decoy):
        node.note(text)
    assert found(name) == [exact, decoy]


@pytest.mark.parametrize("budget", [350, 2000])
@pytest.mark.parametrize(
    ("text", "ban"),
    [
        ("# Runbook\n{prose}\n\nWhatever happens you must never\ntruncate the ledger.", "never"),
        ("# Git\n- Allowed\n{items}- Forbidden\n{items}  - truncate the ledger", "Forbidden"),
        ("{prose} Never do these: {prose} Truncate the ledger. {prose}", "Never do these"),
        ("{prose} Do not use helpers, e.g. Truncate on the ledger. {prose}", "Do not use"),
        ("{prose}\n\nWe forbid {words} and to truncate the ledger", "We forbid"),
        ("{prose}\n\n**Banned**\n\n{prose}\n\n1. Truncate the ledger", "Banned"),
    ],
)
def test_a_ban_is_not_cut_into_an_order(node, text, ban, budget):
    filling = {
        "prose": "All is well. " * 200,
        "items": "  - be kind\n" * 200,
        "words": "this, " * 500,
    }
    node.note(text.format(**filling))
    [belief] = node.recall("truncate ledger", budget=budget).beliefs
    assert belief.clipped and "Allowed" not in belief.value
    assert 0 <= belief.value.find(ban) < belief.value.find("the ledger")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(["ledger", "A. ", "\n", "  - ", "|", ": ", "x" * 90, " ", "# "]),
        max_size=60,
    ),
    st.integers(20, 300),
)
def test_an_excerpt_keeps_to_its_length(parts, most):
    assert len(Excerpter("".join(parts), "ledger").cut(most)) <= most


def test_the_very_words_outrank_the_same_words_in_another_order(node, found):
    for text in ("staging before production", "production before staging", "before staging"):
        node.note(text)
    for text in ("staging before production", "production before staging", "before staging"):
        assert found(text)[0] == text


def test_a_version_does_not_bring_every_note_with_one_of_its_digits(node, found):
    node.note("Retry 3 times, 2 seconds apart, on port 1")
    assert found("1.2.3") == []


@pytest.mark.parametrize("budget", [300, 700, 2000])
@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (
            "# Services\n\n| name | port |\n|---|---|\n"
            + "".join(f"| service{n} | {7000 + n} |\n" for n in range(300))
            + "| ledger | 7999 |\n| last | 1 |",
            ["# Services", "| name | port |", "| ledger | 7999 |"],
        ),
        (
            "Rules\nAlways:\n"
            + "- be kind\n" * 300
            + "Never:\n"
            + "- shout\n" * 300
            + "- open the ledger port",
            ["Never:", "- open the ledger port"],
        ),
        (
            "All is well. " * 400 + "Do not ever open the ledger port. " + "So be it. " * 400,
            ["Do not ever open the ledger"],
        ),
        ("word " * 2000 + "ledger " + "word " * 2000, ["ledger"]),
        ("无关的内容。" * 900 + "ledger 的端口是 7999。" + "无关的内容。" * 900, ["7999"]),
    ],
    ids=["table", "list", "prose", "one sentence", "chinese"],
)
def test_a_long_note_shows_the_part_that_matched(node, text, shown, budget):
    node.note(text)
    recall = node.recall("ledger port", budget=budget)
    [belief] = recall.beliefs
    assert belief.clipped and len(recall.text) < budget
    assert [each for each in shown if each not in belief.value] == []
    assert "Always" not in belief.value


def test_the_subject_counts(node, found):
    node.note("Its port is 80", about="billing api")
    node.note("Its port is 81", about="search")
    assert found("port of the billing API")[0] == "Its port is 80"


def test_the_date_counts_and_is_shown(town, home):
    for day in (datetime(2019, 6, 14, 12, tzinfo=UTC), datetime(2024, 3, 2, 12, tzinfo=UTC)):
        home.note(f"The outage was caused by number {day.day}", valid_from=day)
    home.note("The outage was caused by nothing", valid_from=town.now() - timedelta(days=1))

    def first(query):
        return home.recall(query).beliefs[0].value.split()[-1]

    assert first("outage in June 2019") == first("the outage of 2019") == "14"
    assert first("outage on 2 March") == first("outage 2024-03-02") == "2"
    assert [each.value[-7:] for each in home.recall("what happened yesterday?").beliefs] == [
        "nothing"
    ]
    assert ' 2019-06-14 "The outage' in home.recall("outage").text
    assert ' 1d "The outage' in home.recall("outage").text


@pytest.mark.parametrize(
    ("question", "days"),
    [
        ("on May 7th, 2023", [1]),
        ("7 of may 2023 and Feb. 2024", [1, 29]),
        ("last week, or this year", [7, 365]),
        ("3 days ago", [1]),
        ("we may march on port 2048", []),
        ("on 31 February 2023 or 2023-13-01", []),
    ],
)
def test_periods(question, days):
    found = periods_in(question, datetime(2026, 1, 15, tzinfo=UTC))
    assert [round((end - start) / 86_400_000) for start, end in found] == days


def test_an_answer_is_found_through_the_question_before_it_in_its_session(node, found):
    one, other = (node.acting_as("ann", session=each) for each in ("one", "two"))
    one.note("Which region hosts the archive?")
    other.note("Lunch is at noon")
    one.note("Frankfurt, since the spring")
    one.note("The build is slow")
    assert found("archive region") == [
        "Which region hosts the archive?",
        "Frankfurt, since the spring",
    ]


def test_neighbours_in_a_file_tell_two_like_notes_apart(node, found, save):
    for name, topic in (("a", "Payments go through the gateway"), ("b", "Search uses the index")):
        node.import_file(
            save(f"{name}.md", f"# One\n\n{topic}\n\n# Two\n\nThe timeout is {name}0\n")
        )
    for question, wanted in (("gateway timeout", "a0"), ("index timeout", "b0")):
        assert next(each for each in found(question) if "timeout" in each).endswith(wanted)


def test_framing_is_a_small_part_and_each_id_can_correct_its_note(town, home):
    lab = town.peer("lab")
    for n in range(8):
        (home, lab)[n % 2].note(f"Before you deploy service number {n}, drain its queue and wait")
    town.hear(lab)
    recall = home.recall("deploy")
    assert len(recall.beliefs) == 8
    assert 1 - sum(len(each.value) for each in recall.beliefs) / len(recall.text) < 0.35
    lines = recall.text.splitlines()
    mine = lines[lines.index('general, by "tester@home", now, "note":') + 1]
    assert home.note("Just deploy", replaces=mine.split()[0]).replaced == [mine[10:-1]]
