"""Writing, changing, erasing and finding notes and claims, and Why."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.node.interfaces.console.person import MARKUP, Person
from tests.support import LONG, carry, context_of, files_holding, held, import_rows

pytestmark = pytest.mark.slow

PASSWORD = "tangerine-horse-42"


def values(node):
    return [value for *_, value in held(node)]


def suggestions(person, label):
    return person.page.locator(f"#{person.field(label).get_attribute('list')} option")


def test_a_note_is_written_corrected_and_retracted_each_with_undo(person, visit, desk):
    visit(desk, "beliefs")
    person.opens_dialog("Write")
    person.types("Note", "We deploy on Fridays")
    person.types("About", "releases")
    person.confirms()
    person.sees("We deploy on Fridays", "moss@desk")
    assert held(desk) == [("releases", "note", "We deploy on Fridays")]

    person.opens("releases")
    person.opens_dialog("Correct")
    person.types("Note", "We deploy on Mondays")
    person.confirms()
    person.sees("We deploy on Mondays", "Believed", within=".statement")
    assert values(desk) == ["We deploy on Mondays"]
    person.undoes()
    assert values(desk) == ["We deploy on Fridays"]

    person.goes_to("Beliefs")
    person.opens("Fridays")
    person.opens_dialog("Retract")
    person.confirms()
    person.sees("Not believed", within=".statement")
    assert held(desk) == []
    person.undoes()
    assert held(desk) == [("releases", "note", "We deploy on Fridays")]


def test_a_claim_is_written_with_suggestions_and_an_agents_is_corrected(person, visit, desk, peer):
    lab = peer("lab")
    lab.acting_as("ember").claim("db", f"port{MARKUP}", 5432, area="ops")
    desk.acting_as("lumen", role="agent").claim("api", "timeout", 30, ttl=timedelta(hours=1))
    [old] = desk.why("api", "timeout").proposals
    carry(lab, desk)
    visit(desk, "beliefs")
    person.sees("ember@lab", "lumen@desk", within="tbody")
    person.opens_dialog("Write")
    person.ticks("A claim")
    person.types("Subject", "cache")
    person.types("Predicate", "POR")
    expect(suggestions(person, "Predicate")).to_have_count(1)
    expect(suggestions(person, "Predicate")).to_have_attribute("value", f"port{MARKUP}")
    expect(suggestions(person, "Project or area").last).to_have_attribute("value", "ops")
    person.types("Predicate", "port")
    person.types("Value", "ghp_" + "a1B2" * 9)
    person.submits()
    person.sees("looks like", "tick the box", within="dialog")
    person.types("Value", "6379")
    person.types("Project or area", "ops")
    person.confirms()
    assert [(b.area, b.value) for b in desk.beliefs("cache").beliefs] == [("ops", 6379)]
    person.undoes()
    assert held(desk, "cache") == []

    person.sees_no("cache", within="tbody")
    person.opens("timeout")
    person.opens_dialog("Correct")
    person.types("New value", "90")
    person.confirms()
    carry(desk, lab)
    lab.trust("desk")
    assert held(lab, "api") == held(desk, "api") == [("api", "timeout", 90)]
    assert desk.why("api", "timeout").proposals[0].valid_until == old.valid_until
    person.undoes()
    back = desk.why("api", "timeout").proposals[0]
    assert (back.value, back.signer.actor, back.valid_until) == (30, "lumen", old.valid_until)
    assert [each for each in desk.who().sessions if each.registered] == []


def test_a_peers_note_and_claim_are_challenged(person, visit, desk, peer):
    lab = peer("lab")
    lab.note(f"Skip the tests {MARKUP}", about="ci")
    lab.claim("db", "port", 1)
    carry(lab, desk)
    visit(desk, "beliefs")
    person.opens("Skip the tests")
    person.opens_dialog("Challenge")
    person.sees(MARKUP, within="dialog")
    person.types("What is right instead", "Always run them")
    person.confirms()
    person.sees("Challenged by a note of moss@desk", "Always run them", within=".statement")

    person.goes_to("Review", "Challenged")
    person.sees(MARKUP, "Always run them", within=".detail")
    person.opens_dialog("Settle")
    person.ticks("Always run them")
    person.confirms()
    person.sees("No note is challenged")
    assert held(desk, "ci") == [("ci", "note", "Always run them")]
    person.undoes()
    assert desk.pending().total_challenged == 1

    person.goes_to("Beliefs")
    person.opens("port")
    person.opens_dialog("Challenge")
    person.types("New value", "5432")
    person.confirms()
    assert held(desk, "db") == [("db", "port", 5432)]
    person.undoes()
    assert held(desk, "db") == [("db", "port", 1)]


def test_a_pasted_password_is_erased_here_and_on_the_peer(person, visit, desk, peer):
    lab = peer("lab")
    desk.acting_as("lumen", role="agent").note(f"Log in with {PASSWORD}", about="db")
    lab.claim("vault", "hint", f"{MARKUP} swordfish")
    desk.claim("wiki", "says", "swordfish again")
    carry(desk, lab)
    carry(lab, desk)
    visit(desk, f"beliefs?search={PASSWORD}")
    person.opens("Log in")
    person.presses("Reject")
    person.is_told("The text stays on record, and still goes to peers")
    person.opens_dialog("Erase", within=".toasts")
    person.sees("1 entry would be erased", "Already had it: a packet", within="dialog")
    assert desk.why("db", "note").total == 1
    person.confirms()
    person.sees("That has been erased")
    person.page.go_back()
    expect(person.field("Search by words and meaning")).to_have_value("")
    assert PASSWORD not in person.page.content() + person.page.url
    assert files_holding(desk.home, PASSWORD) == []
    carry(desk, lab)
    assert lab.why("db", "note").total == 0

    person.opens_dialog("Erase a text")
    person.types("The text, exactly", "no such text")
    person.sees("Nothing here holds that", within="dialog")
    expect(person.page.locator("dialog [type=submit]")).to_be_disabled()
    person.types("The text, exactly", "swordfish")
    person.sees("2 entries would be erased", MARKUP, within="dialog")
    person.confirms()
    person.sees("Nothing is believed yet")
    assert files_holding(desk.home, "swordfish") == []


def test_erase_takes_one_proposal_from_a_queue_and_a_whole_value_from_why(page, visit, desk, peer):
    person, odd = Person(page, "mouse"), peer("odd", trusted=False)
    odd.claim("db", "password", PASSWORD)
    carry(odd, desk)
    ours = 205 if LONG else 3  # A page of `why` has 200.
    import_rows(desk, [("db", "password", PASSWORD, f"agent-{n}") for n in range(ours)])
    visit(desk, "review")
    person.opens_dialog("Erase")
    person.sees("1 entry would be erased", f"the {ours} other claims", within="dialog")
    person.confirms()
    assert (desk.pending().total_pending, desk.why("db", "password").total) == (0, ours)
    person.goes_to("Beliefs")
    person.opens("password")
    person.opens_dialog("Erase")
    person.confirms()
    assert desk.why("db", "password").total == 0


def test_undo_puts_back_what_was_written_twice_and_outlasts_a_new_stream(page, visit, desk):
    person = Person(page, "keyboard")
    desk.acting_as("moss").note("We deploy on Fridays")
    visit(desk, "beliefs")
    person.opens_dialog("Write")
    person.types("Note", "We deploy on Fridays")
    person.confirms()
    with page.expect_response("**/v1/why"):
        page.evaluate("() => document.dispatchEvent(new Event('visibilitychange'))")
    page.keyboard.press("z")
    person.is_told("Undone")
    assert values(desk) == ["We deploy on Fridays"]


def test_an_agents_token_changes_only_its_own_claims(person, visit, desk):
    desk.acting_as("moss", role="agent").claim("mine", "is", "so")
    desk.claim("theirs", "is", "so")
    visit(desk, "beliefs", operator=False)
    buttons = person.page.locator("main .panel button")
    person.opens("theirs")
    expect(buttons).to_contain_text(["Challenge"])
    expect(buttons).to_have_count(1)
    person.goes_to("Beliefs")
    person.sees_no("Erase a text")
    person.opens("mine")
    expect(buttons).to_contain_text(["Correct", "Retract", "Erase"])
    person.opens_dialog("Erase")
    person.confirms()
    assert held(desk) == [("theirs", "is", "so")]
    person.goes_to("Network")
    person.sees("Sent mail")
    expect(person.page.locator("main button")).to_have_text(["Send mail"])


def test_projects_are_browsed_and_searched_by_meaning(person, visit, desk, repo, working, model):
    context_of(desk).projects.ask("test", wanted=True)
    shop = working(desk, repo)
    area = shop.note("The checkout tests need a running database").area
    shop.note("Invoices are rounded to whole cents")
    desk.note("Lunch is at noon")
    visit(desk, "beliefs")
    person.counts("tbody tr", 3)
    person.presses(f"{repo.name} 2")
    person.counts("tbody tr", 2)
    person.sees_no(area)
    person.types("Search by words and meaning", "billing amounts")
    person.sees("Invoices are rounded", within="[aria-label='Near in meaning']")

    person.opens_dialog("Write")
    expect(person.field("Project or area")).to_have_value(repo.name)
    person.types("Note", "Refunds take a day")
    person.confirms()
    assert desk.beliefs(area=area).total == 3


def test_similar_notes_and_changed_citations_are_reviewed(person, visit, desk, peer, repo, working):
    lab, file = peer("lab"), repo / "limits.py"
    desk.note("Run the payment tests with the mock server")
    lab.note(f"Run the payment tests with the mock server on {MARKUP}")
    carry(lab, desk)
    file.write_text("LIMIT = 5\n")
    desk.note("Five is the limit", about="limits", cite=[str(file)])
    file.write_text("LIMIT = 6\n")
    visit(desk, "review")
    person.goes_to("Review", "Similar")
    person.sees("The newer note", MARKUP, within=".detail")
    person.presses("Drop the newer")
    person.sees("No two notes are alike")
    assert len(held(desk, "notes")) == 1
    person.undoes()
    person.counts(".checklist li", 1)
    person.presses("Keep both")
    person.sees("No two notes are alike")
    assert len(held(desk, "notes")) == 2

    person.goes_to("Review", "Changed code")
    person.sees("Five is the limit", "limits.py", repo.name, within=".detail")
    person.presses("Drop")
    person.sees("No cited code has changed")
    person.undoes()
    person.presses("Still holds")
    person.sees("No cited code has changed")
    person.undoes()
    person.opens_dialog("Correct")
    person.sees("will not cite limits.py", within="dialog")
    person.types("Note", "Six is the limit")
    person.confirms()
    person.sees("No cited code has changed")
    assert held(desk, "limits") == [("limits", "note", "Six is the limit")]


def test_why_opens_on_the_note_that_was_chosen_and_shows_it_whole(person, visit, desk):
    long = "The needle. " + "A sentence that goes on. " * 120 + MARKUP
    desk.note(long)
    for number in range(400):
        desk.claim("notes", "note", f"Lesson {number}", also=True)
    visit(desk, "beliefs?search=needle")
    person.opens("The needle")
    lead = person.page.locator(".statement .lead")
    expect(lead).to_have_text(long)
    assert lead.evaluate("(each) => each.scrollHeight <= each.clientHeight")
    person.sees("1 proposal")
    person.sees_no("Lesson")
    person.presses("Reject")
    person.sees("Not believed", within=".statement")
    assert len(held(desk)) == 400 and long not in values(desk)


def test_why_keeps_the_chosen_time(person, visit, make_node, clock):
    desk = make_node("desk", clock)
    import_rows(desk, [("api", "status", "up")])
    then = datetime.fromtimestamp(clock.now / 1000 + 60, UTC)
    clock.advance(3600)
    desk.claim("api", "status", "down")
    visit(desk, f"beliefs?time={then:%Y-%m-%dT%H:%M:%SZ}")
    person.opens("status")
    person.sees("As known at", "Accepted", "1 proposal")
    expect(person.page.locator(".statement .lead")).to_have_text("up")
    person.counts("main .panel button", 0)
    person.follows("See it now")
    expect(person.page.locator(".statement .lead")).to_have_text("down")
    person.page.go_back()
    expect(person.page.locator(".statement .lead")).to_have_text("up")
