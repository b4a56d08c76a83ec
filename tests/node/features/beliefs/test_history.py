import random
from datetime import UTC, datetime, timedelta

import pytest

from sayso import SaysoError
from sayso.projection import transitions
from tests.support import LONG, carry, context_of

HOUR = timedelta(hours=1)


def year(number):
    return datetime(number, 1, 1, tzinfo=UTC)


def story(book):
    return [[(c.subject, c.after and c.after.value) for c in f.changes] for f in book.frames]


def test_news_that_came_late_was_true_before_it_was_believed(town, home):
    lab = town.peer("lab")
    lab.claim("api", "status", "up")
    monday = town.later(100)
    town.later(100)
    lab.claim("api", "status", "down")
    tuesday = town.later(100)
    town.later(100)
    town.hear(lab)
    assert [town.values(at=each) for each in (year(2025), monday, tuesday)] == [
        [],
        ["up"],
        ["down"],
    ]
    assert [town.values(known_at=each) for each in (tuesday, town.now())] == [[], ["down"]]


def test_what_was_retracted_was_believed_and_never_true(town, home):
    mistake = town.tell(home, "api", "status", "up")
    then = town.later(10)
    town.later(10)
    home.retract(mistake.proposal)
    assert (town.values(known_at=then), town.values(at=then)) == (["up"], [])
    assert town.values(at=then, known_at=then) == ["up"]


def test_both_clocks_at_once_show_a_correction_of_the_past(town, home):
    town.tell(home, "ana", "city", "Oslo", valid_from=year(2020))
    before = town.later(10)
    town.tell(home, "ana", "city", "Lima", valid_from=year(2023))
    assert town.values(at=year(2024), known_at=before) == ["Oslo"]
    for known_at in (None, town.now()):
        assert [town.values(at=year(n), known_at=known_at) for n in (2019, 2021, 2024)] == [
            [],
            ["Oslo"],
            ["Lima"],
        ]


def test_a_claim_about_another_time_leaves_the_present_alone(town, home):
    town.tell(home, "ana", "city", "Lima", valid_from=year(2010))
    town.tell(home, "ana", "city", "Oslo", valid_from=year(2000), valid_until=year(2005))
    town.tell(home, "ana", "city", "Rome", valid_from=year(2015), valid_until=year(2016))
    town.tell(home, "ana", "city", "Kyiv", valid_from=year(2030))
    assert town.values() == ["Lima"]
    cities = [town.values(at=year(n)) for n in (2001, 2011, 2015, 2020, 2031)]
    assert cities == [["Oslo"], ["Lima"], ["Rome"], ["Lima"], ["Kyiv"]]


def test_a_ttl_ends_a_belief_and_leaves_it_in_the_past(town, home):
    town.tell(home, "api", "status", "up", ttl=HOUR)
    during = town.later(60)
    town.later(3600)
    assert (town.values(), home.recall("api").beliefs) == ([], [])
    assert town.values(at=during) == town.values(known_at=during) == ["up"]


def test_erased_text_is_gone_from_the_past_too(town, home):
    secret = town.tell(home, "db", "password", "hunter2")
    then = town.later(10)
    town.tell(home, "db", "password", "in the vault")
    home.erase(secret.proposal)
    assert town.values(at=then) == town.values(known_at=then) == []
    assert "hunter2" not in str([home.flipbook(["db"], clock=c) for c in ("true", "believed")])


def test_the_past_is_paged_and_filtered(town, home):
    lab = town.peer("lab")
    for number in range(5):
        town.tell(home, f"s{number}", "p", f"v{number}")
    town.tell(lab, "s3", "p", "other")
    page = home.beliefs(known_at=town.now(), limit=2, offset=1)
    assert ([each.value for each in page.beliefs], page.more) == (["v1", "v2"], True)
    assert town.values(at=town.now(), status="contested") == ["contested"]
    assert town.values(known_at=town.now(), search="V4") == ["v4"]
    town.tell(home, "odd", "p", [0, "\0", "ÉTÉ", "CamelCase"])
    for words in ("camel", "été", "été CASE"):
        assert len(town.values(at=town.now(), search=words)) == 1


def test_a_flipbook_shows_what_changes_together(town, home):
    for plate, door in (("down", "open"), ("up", "shut")):
        town.later(5)
        home.claim("plate", "state", plate)
        home.claim("door", "state", door)
        town.tell(home, "lamp", "state", plate)
        town.tell(home, "door", "state", door)
    book = home.flipbook(["plate", "door"])
    assert story(book) == [
        [("door", "open"), ("plate", "down")],
        [("door", "shut"), ("plate", "up")],
    ]
    assert [each.value for each in book.frames[0].beliefs] == ["open", "down"]
    last = home.flipbook(["plate", "door"], limit=1)
    assert (last.frames, last.more, book.more) == (book.frames[1:], True, False)
    assert home.flipbook(["plate", "door"], since=book.frames[1].time).frames == book.frames[1:]
    assert len(home.flipbook("plate", until=book.frames[0].time).frames) == 1


def test_the_believed_flipbook_shows_changes_of_trust_and_ontology(town, home):
    town.tell(town.stranger("lab"), "pg", "port", 1)
    for act in (
        lambda: home.trust("lab"),
        lambda: home.ontology_same_as("pg", "postgres"),
        lambda: home.untrust("lab"),
    ):
        town.later(5)
        act()
    assert story(home.flipbook(["pg"], clock="believed")) == [
        [("pg", 1)],
        [("pg", None), ("postgres", 1)],
        [("postgres", None)],
    ]
    with pytest.raises(SaysoError, match="subjects"):
        home.flipbook([])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(150 if LONG else 5))
def test_the_past_that_is_replayed_is_the_past_that_was_seen(town, home, seed):
    chance = random.Random(seed)
    pick, coin = chance.choice, lambda: chance.random() < 0.5
    nodes = [home, town.peer("lab"), town.peer("ops"), town.stranger("odd")]
    made, seen = [], {}

    def claim():
        node = pick(nodes).acting_as(pick(["ana", "bo"]))
        predicate = pick(["p", "p", "q", "q", "same_as", "distinct_from"])
        options = pick(
            [{}, {}, {"also": True}, {"ttl": timedelta(seconds=45)}, {"method": "guess"}]
        )
        made.append((node, node.claim(pick("abc"), predicate, pick("abc"), **options)))
        carry(node, home)

    def retract():
        node, claimed = pick(made)
        node.retract(claimed.proposal)
        carry(node, home)

    peer = lambda: pick(nodes[1:]).id  # noqa: E731
    acts = [
        *[claim] * 12,
        retract,
        lambda: home.trust(peer(), weight=pick([1, 2]), each_actor=coin()),
        lambda: home.block(peer(), keep_existing=coin()),
        lambda: home.decide(pick(made)[1].proposal, pick(["accept", "reject"])),
        lambda: home.ontology_predicate("p", many=coin(), latest=coin(), dry_run=coin()),
        lambda: home.ontology_predicate("q", stale_after=timedelta(seconds=35), remove=coin()),
        lambda: home.ontology_same_as(*chance.sample("abc", 2), undo=coin()),
        lambda: home.ontology_distinct(*chance.sample("abc", 2), undo=coin()),
        lambda: home.ontology_claims(**{pick(["on", "on", "off"]): True}),
        lambda: home.policy_rule(
            "r", method="guess", **pick([{"voices": 2}, {"verdict": "defer"}])
        ),
        lambda: home.policy_learn(undo=coin()),
    ]

    def gist(**clock):
        found = home.beliefs(all=True, **clock).beliefs
        return sorted(
            (b.subject, b.predicate, str(b.value), b.weight, b.stale, len(b.dissent)) for b in found
        )

    claim()
    for _ in range(50):
        town.later(10)
        try:
            pick(acts)()
        except SaysoError as error:
            assert error.code in ("no-entry", "distinct", "not-live", "blocked")
        seen[town.now()] = gist()
        assert gist(at=town.now()) == seen[town.now()]
    assert {time: gist(known_at=time) for time in seen} == seen
    home.rebuild()
    assert {time: gist(known_at=time) for time in seen} == seen


def test_a_ttl_that_runs_out_while_the_claim_waits_still_replaces(town, home, monkeypatch):
    town.tell(home, "api", "status", "up")
    catch_up = context_of(home).projection.catch_up
    with monkeypatch.context() as slow:
        slow.setattr(context_of(home).projection, "catch_up", lambda: (town.later(2), catch_up()))
        home.claim("api", "status", "down", ttl=timedelta(seconds=1))
    assert town.values() == []


def test_a_flipbook_of_a_crowded_key_stops_early_and_says_so(town, home, monkeypatch):
    monkeypatch.setattr(transitions, "_MOST_FOLDED", 0)
    for n in range(12):
        town.tell(home, "a", "tag", n, also=True)
    whole, short = home.flipbook(["a"], all=True), home.flipbook(["a"])
    assert (len(whole.frames), short.more) == (12, True)
    assert short.frames == whole.frames[-7:]
