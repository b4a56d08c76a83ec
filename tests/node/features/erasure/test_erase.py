import io
import sys
from dataclasses import replace
from datetime import timedelta

import pytest

from sayso import Node, SaysoError
from sayso.projection.search import Search
from sayso.projection.search_renewal import SearchRenewal
from tests.node.features.refusals import refusal
from tests.support import LONG, carry, files_holding, import_rows, router_of

SECRET = "correct-horse-battery"


def values(node):
    return [each.value for each in node.beliefs(all=True).beliefs]


@pytest.fixture
def ann(make_node, clock):
    return make_node("ann", clock)


@pytest.fixture
def bob(make_node, clock, ann):
    bob = make_node("bob", clock)
    bob.trust(ann.id)
    return bob


@pytest.mark.slow
@pytest.mark.parametrize("half", ["observation", "proposal"])
def test_either_id_takes_the_text_out_of_every_file(ann, half):
    claimed = ann.claim(f"db {SECRET}", "password", SECRET, source=SECRET)
    for number in range(60):  # Pages split, and leave copies of the rows that moved.
        ann.claim(f"db {number}", "size", "x" * 200)
    assert files_holding(ann.home, SECRET)
    erased = ann.erase(getattr(claimed, half))
    assert sorted(erased.erased) == sorted([claimed.observation, claimed.proposal])
    assert (erased.peers, erased.packed, erased.scrubbed) == ([], False, True)
    assert files_holding(ann.home, SECRET) == []
    assert len(values(ann)) == 60
    assert ann.verify().invalid == 0


@pytest.mark.slow
def test_no_erased_word_stays_in_the_search_index(ann):
    """The index holds single words, so a search of the files for a whole phrase would miss them.

    With claims of this size, FTS5's `optimize` leaves the last word behind on SQLite 3.46 and 3.54.
    """
    claims = {}
    for letter in "abc":
        words = [letter * 12, *(f"{letter}{number}x{number}" for number in range(300))]
        claims[words[0]] = ann.claim(f"db {letter}", "has", " ".join(words))
    for word, claimed in claims.items():
        assert ann.beliefs(search=word).beliefs
        ann.erase(claimed.proposal)
        assert files_holding(ann.home, word[1:]) == []  # The index omits a shared beginning.


@pytest.mark.slow
@pytest.mark.skipif(not LONG, reason="for `make long`")
def test_the_search_index_outlasts_a_thousand_erasures(ann):
    """It drives the index alone, as each whole erasure would also pass over the file."""
    ann.claim("db", "has", " ".join(f"word{number}" for number in range(900)))
    router = router_of(ann)
    db, search = router.db, Search(router.db)
    with db.writing():
        for _ in range(1100):
            db.run("INSERT INTO search (rowid, about) VALUES (99, 'erased')")
            search.remove([99])
            SearchRenewal(router).request(now_if_small=True)
    assert ann.beliefs(search="word7").beliefs


def test_an_erased_claim_still_replaces_what_it_replaced(ann, bob):
    ann.claim("db", "password", "old")
    ann.erase(ann.claim("db", "password", SECRET).proposal)
    carry(ann, bob)
    assert values(ann) == values(bob) == []


@pytest.mark.slow
def test_a_peer_hides_it_at_once_and_destroys_it_after_the_grace(ann, bob, clock):
    claimed = ann.claim("db", "password", SECRET)
    carry(ann, bob)
    assert ann.erase(claimed.proposal).packed
    carry(ann, bob)
    assert values(bob) == []
    assert files_holding(bob.home, SECRET)
    clock.advance(bob.grace().seconds + 1)
    bob.sync()
    assert files_holding(bob.home, SECRET) == []


@pytest.mark.slow
def test_a_grace_of_nothing_destroys_what_is_hidden(ann, bob):
    claimed = ann.claim("db", "password", SECRET)
    carry(ann, bob)
    ann.erase(claimed.proposal)
    carry(ann, bob)
    bob.grace(period=timedelta(0))
    assert files_holding(bob.home, SECRET) == []


@pytest.mark.slow
def test_anothers_claim_goes_only_with_local_and_only_here(ann, bob):
    claimed = ann.claim("db", "password", SECRET)
    carry(ann, bob)
    assert refusal(bob.erase, claimed.proposal).code == "not-yours"
    agent = bob.acting_as("helper", role="agent")
    assert refusal(agent.erase, claimed.proposal, local=True).code == "operator-only"
    erased = bob.erase(claimed.proposal, local=True)
    assert (erased.erased, len(erased.erased_here)) == ([], 2)
    carry(ann, bob)
    carry(bob, ann)
    assert files_holding(bob.home, SECRET) == []
    assert (values(ann), values(bob)) == ([SECRET], [])


def test_a_card_cannot_be_erased(ann):
    [card] = ann.log(kind="card").emissions
    assert refusal(ann.erase, card.id).code == "not-erasable"


@pytest.mark.slow
def test_matching_finds_every_copy(ann, bob):
    text = f'pass "{SECRET}" é'
    bob.claim("theirs", "holds", text)
    carry(bob, ann)
    [theirs] = ann.pending().pending
    ann.decide(theirs.proposal, "reject", reason=f"it holds {text}")
    ann.claim("value", "holds", {"deep": [f"a {text} b"]})
    ann.claim(text, "is", "a subject")
    ann.claim("diary", "holds", text, area="local.diary")
    ann.observe("source", "holds", 1, source=text)
    ann.retract(ann.claim("withdrawn", "holds", 1).proposal, reason=text)
    ann.send("self", text)
    ann.send("bob", text)
    ann.claim("innocent", "holds", "nothing")
    carry(ann, bob)
    erased = ann.erase_matching(text)
    assert theirs.proposal in erased.erased_here
    assert files_holding(ann.home, SECRET) == []
    assert (values(ann), ann.inbox().messages, ann.pending().pending) == (["nothing"], [], [])
    carry(ann, bob)
    assert SECRET not in str(bob.log(author="ann", all=True))
    assert sorted(values(bob)) == ["nothing", text]


def test_matching_spares_the_words_of_the_format_and_refuses_a_scrap(ann):
    ann.claim("db", "port", 5432)
    assert ann.erase_matching("predicate").erased == []
    assert refusal(ann.erase_matching, "db").code == "bad-text"
    assert values(ann) == [5432]


@pytest.mark.slow
def test_matching_does_not_say_that_a_text_in_an_envelope_is_absent(ann, cli, monkeypatch):
    ann.acting_as("hunter2").claim("db", "port", 5432)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"hunter2")))
    assert "No claim or message" in cli(ann.home, "erase", "--matching").out
    assert files_holding(ann.home, "hunter2") != []


@pytest.mark.slow
@pytest.mark.parametrize("typed", [f"{SECRET}\n".encode(), f"{SECRET}\r\n".encode("utf-16")])
def test_matching_reads_standard_input(ann, cli, monkeypatch, typed):
    ann.claim("db", "password", SECRET)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
    assert SECRET not in cli(ann.home, "erase", "--matching").out
    assert files_holding(ann.home, SECRET) == []


@pytest.mark.slow
@pytest.mark.parametrize("by", ["id", "text"])
def test_the_store_that_a_restore_replaced_is_cleared_too(make_node, tmp_path, by):
    with make_node("ann") as ann:
        claimed = ann.claim("db", "password", SECRET)
        ann.backup(tmp_path / "backup")
    with Node.restore(tmp_path / "backup", ann.home, force=True, actor="tester") as ann:
        assert (ann.erase(claimed.proposal) if by == "id" else ann.erase_matching(SECRET)).scrubbed
        assert files_holding(ann.home, SECRET) == []


def test_a_replaced_store_that_is_damaged_is_owned_up_to(ann, cli):
    (ann.home / "replaced-0000").mkdir()
    (ann.home / "replaced-0000" / "sayso.db").write_text(f"what is left of {SECRET}" * 99)
    proposal = ann.claim("db", "password", SECRET).proposal
    erased = ann.erase(proposal)
    assert (erased.scrubbed, erased.unopened) == (False, ["replaced-0000"])
    said = cli(ann.home, "erase", proposal).out
    assert "replaced-0000" in said and "process" not in said


# Put together here, so that no scanner takes this file for a leak.
CREDENTIALS = [
    "ghp_" + "a1" * 18,
    "AKIA" + "A1" * 8,
    "sk-ant-" + "api03-" + "a1" * 15,
    "xoxb-" + "1234567890-abc",
    "-----BEGIN OPENSSH " + "PRIVATE KEY-----\nb3BlbnNzaA==",
]


@pytest.mark.slow
@pytest.mark.parametrize("credential", CREDENTIALS, ids=lambda each: each[:4])
def test_a_credential_is_refused_before_it_is_signed(ann, credential):
    text = f"use {credential} for this"
    evidence = [ann.observe("db", "port", 1).observation]
    before = ann.status().emissions
    for act, arguments, options in [
        (ann.claim, ("db", "token", text), {}),
        (ann.claim, (text, "is", 1), {}),
        (ann.claim, ("db", "env", {"A": [text]}), {}),
        (ann.observe, ("db", "port", 1), {"source": text}),
        (ann.propose, ("db", "token", text), {"evidence": evidence}),
        (ann.send, ("self", text), {}),
    ]:
        error = refusal(act, *arguments, **options)
        assert error.code == "secret"
        assert "--allow-secret" in error.text and credential not in error.text
    assert ann.status().emissions == before
    assert files_holding(ann.home, credential.splitlines()[0]) == []
    ann.claim("db", "token", text, allow_secret=True)
    assert values(ann) == [text]


def test_hashes_and_public_keys_are_ordinary_facts(ann):
    facts = [
        "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        "sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6+Sfa",
        "-----BEGIN PUBLIC KEY-----",
        "tokens start with ghp_",
        ann.id,
    ]
    for fact in facts:
        ann.claim("build", "has", fact, also=True)
    assert sorted(values(ann)) == sorted(facts)


@pytest.mark.slow
def test_a_rules_name_leaves_the_verdicts_that_it_gave(ann):
    ann.policy_rule(f"not {SECRET}", predicate="port", verdict="reject")
    ann.policy_rule("quiet", predicate="noise", verdict="defer")
    import_rows(ann, [("db", "port", 1), ("db", "noise", 2), ("db", "size", 3)])
    assert ann.erase_matching(SECRET).scrubbed
    assert files_holding(ann.home, SECRET) == []
    assert values(ann) == [1, 3]
    assert [each.rule for each in ann.pending().pending] == ["rule:quiet"]
    assert ann.digest() == ann.rebuild()


@pytest.mark.slow
def test_a_voice_loses_its_name_and_nothing_else(ann, bob, make_node, clock):
    cy, dee = make_node("cy", clock), make_node("dee", clock)
    bob.trust(dee.id, weight=9)
    for each in (ann, cy, dee):
        bob.trust(each.id, voice=SECRET, weight=2)
        each.claim("db", "port", 1)
        carry(each, bob)
    bob.untrust(dee.id)
    bob.block(cy.id, keep_existing=True)
    cy.claim("db", "late", 2)
    carry(cy, bob)
    before = bob.voices().entries
    assert bob.erase_matching(SECRET).scrubbed
    assert files_holding(bob.home, SECRET) == []
    [belief] = bob.beliefs().beliefs
    [name] = belief.voices
    assert (belief.value, belief.weight) == (1, 2)
    renamed = [replace(each, voice=each.voice and name) for each in before]
    assert sorted(map(repr, bob.voices().entries)) == sorted(map(repr, renamed))


@pytest.mark.parametrize("word", ["rule:", "named", "witnessed", "weight"])
def test_the_words_of_the_format_erase_no_verdict_and_no_trust(ann, word):
    ann.trust("self", voice="team")
    ann.policy_rule("quiet", predicate="noise", verdict="defer")
    import_rows(ann, [("db", "port", 1), ("db", "noise", 2)])
    assert ann.erase_matching(word).erased_here == []


def test_a_refusal_offers_no_flag_that_the_command_lacks(ann):
    proposal = ann.claim("db", "port", 1).proposal
    for act, arguments, options in [
        (ann.retract, (proposal,), {"reason": CREDENTIALS[0]}),
        (ann.decide, (proposal, "reject"), {"reason": CREDENTIALS[0]}),
        (ann.ontology_subject, ("db",), {"note": CREDENTIALS[0]}),
        (ann.trust, ("self",), {"voice": CREDENTIALS[0]}),
    ]:
        with pytest.raises(SaysoError, match=r"leave it out$"):
            act(*arguments, **options)


@pytest.mark.slow
def test_a_sessions_task_leaves_no_copy(ann):
    ann.acting_as("ann", session="a1").hold(task=f"try {SECRET}")
    ann.erase_matching(SECRET)
    assert files_holding(ann.home, SECRET) == []


def test_a_dry_run_says_what_would_go_and_erases_nothing(town, home, cli):
    ours = home.claim("db", "password", SECRET)
    theirs = town.tell(town.peer("lab"), "wiki", "says", f"use {SECRET}")
    assert [each.id for each in home.erase(ours.observation, dry_run=True).found] == [ours.proposal]
    assert SECRET not in cli(home.home, "erase", ours.proposal, "--dry-run").out
    home.trust("lab", voice=SECRET, areas=["ops"])
    foreseen = home.erase_matching(SECRET, dry_run=True)
    assert [each.id for each in foreseen.found[1:]] == [theirs.proposal, ours.proposal]
    assert (foreseen.found[0].kind, foreseen.total_found, len(values(home))) == ("trust", 3, 2)
    done = home.erase_matching(SECRET)
    assert (done.erased, done.erased_here) == (foreseen.erased, foreseen.erased_here)
