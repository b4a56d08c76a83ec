"""`why` for one claim and for a past time, and the names that the console suggests."""

from tests.node.features.refusals import code


def told(explanation):
    return [(each.value, each.verdict, each.state) for each in explanation.proposals]


def test_an_id_picks_one_note_and_puts_one_value_first(town, home):
    first, *_ = [home.note(f"Lesson {number}") for number in range(3)]
    for each in (first.proposal, first.observation):
        why = home.why("notes", "note", id=each)
        assert [b.value for b in why.beliefs] == [p.value for p in why.proposals] == ["Lesson 0"]
    ours = home.claim("db", "port", 1).proposal
    waiting = town.tell(town.stranger("odd"), "db", "port", 2).proposal
    assert [each.value for each in home.why("db", "port", id=waiting).proposals] == [2, 1]

    assert code(home.why, "notes", "note", id=ours) == "not-a-claim"
    home.erase(first.proposal)
    assert home.why("notes", "note", id=first.proposal).total == 0


def test_it_explains_what_was_believed_and_what_was_true(town, home):
    lab = town.peer("lab")
    town.tell(home, "api", "status", "up")
    lab.claim("api", "status", "slow")
    town.tell(town.stranger("odd"), "api", "status", "fine")
    then = town.later(100)
    town.later(100)
    town.hear(lab)
    town.tell(home, "api", "status", "down")

    known = home.why("api", "status", known_at=then)
    assert [each.value for each in known.beliefs] == ["up"]
    assert told(known) == [("up", "accept", "live"), ("fine", "defer", "live")]
    true = home.why("api", "status", at=then)
    assert [each.status for each in true.beliefs] == ["contested"]
    assert {value for value, verdict, _ in told(true) if verdict == "accept"} == {"up", "slow"}


def test_names_are_suggested_only_from_beliefs(town, home):
    for subject, predicate in (("a", "port"), ("b", "port"), ("a", "Export_100%")):
        home.claim(subject, predicate, 1, area="ops")
    town.tell(town.stranger("odd"), "a", "portal", 1, area="spam")
    home.goal("Ship it")
    assert home.suggest("predicate", "PORT").names == ["port", "Export_100%"]
    assert home.suggest("predicate", "%").names == home.suggest("predicate", "t_").names
    assert home.suggest("predicate", "%").names == ["Export_100%"]
    assert home.suggest("subject", area="general").names == []
    assert [(each.area, each.beliefs) for each in home.areas().areas] == [
        ("ops", 3),
        ("general", 0),
    ]


def test_the_past_has_the_merges_of_its_time(town, home):
    town.tell(home, "api", "port", 1)
    town.tell(town.peer("lab"), "svc", "port", 2)
    then = town.later(10)
    town.later(10)
    home.ontology_same_as("svc", "api")
    assert (home.why("api", "port").total, home.why("api", "port", known_at=then).total) == (2, 1)


def test_the_ontology_says_whether_an_id_picks_one_value(town, home):
    ours = town.tell(home, "api", "language", "go").proposal
    town.tell(town.peer("lab"), "api", "language", "rust")
    assert home.why("api", "language", id=ours).total == 2
    home.ontology_predicate("language", many=True)
    why = home.why("api", "language", id=ours)
    assert [b.value for b in why.beliefs] == [p.value for p in why.proposals] == ["go"]
