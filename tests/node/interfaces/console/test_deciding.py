"""Verdicts, settlements and trust, and undoing them."""

import time

import pytest
from playwright.sync_api import expect

from tests.node.interfaces.console.person import MARKUP
from tests.support import carry, held

pytestmark = pytest.mark.slow


def test_a_settlement_keeps_a_number_a_number_and_is_undone_later(person, visit, desk, peer):
    lab, odd = peer("lab"), peer("odd", trusted=False)
    desk.claim("api", f"timeout{MARKUP}", 30)
    lab.claim("api", f"timeout{MARKUP}", 60)
    strangers = odd.claim("api", f"timeout{MARKUP}", 60).proposal
    carry(lab, desk)
    carry(odd, desk)
    visit(desk, "review?queue=contested")
    person.opens_dialog("Resolve")
    person.ticks("60")
    person.confirms()
    person.is_told("Not accepted: 1 claim to that value by strangers")
    assert [each.proposal for each in desk.pending().pending] == [strangers]
    assert desk.beliefs().beliefs[0].voices == ["lab"]
    person.undoes()

    person.opens_dialog("Resolve")
    person.types("Another value", "90")
    person.types("Reason", f"measured {MARKUP}")
    person.confirms()
    assert [value for *_, value in held(desk)] == [90]

    person.goes_to("Review", "Decided")
    person.sees("Accepted", "Rejected", "moss", f"measured {MARKUP}", within=".detail")
    person.opens_dialog("Undo")
    person.counts("dialog li", 4)
    person.confirms()
    person.sees("Nothing has been decided by hand")
    [belief] = desk.beliefs().beliefs
    assert (belief.status, sorted(each.value for each in belief.dissent)) == ("contested", [30, 60])

    person.goes_to("Review", "Contested")
    person.opens_dialog("Resolve")
    person.types("Another value", "90")
    person.chooses("Type", "Text")
    person.confirms()
    assert [value for *_, value in held(desk)] == ["90"]


def test_accept_twice_within_a_quarter_of_a_second_accepts_one_claim(person, visit, desk, peer):
    lab, page = peer("lab", trusted=False), person.page
    for subject in "abc":
        lab.claim(subject, "is", "so")
    carry(lab, desk)
    visit(desk, "review")
    accept = page.get_by_role("button", name="Accept")
    expect(accept).to_be_enabled()
    person.waits()
    box = accept.bounding_box()
    # The page's own clock times the second, however slow the test's process is.
    page.evaluate("() => { window.later = setTimeout; setTimeout = (f, ms) => later(f, ms * 20) }")

    def again():
        if person.device == "mouse":
            page.mouse.click(box["x"] + 9, box["y"] + 9)
        else:
            page.keyboard.press("a")

    again()
    time.sleep(0.25)
    person.counts(".checklist li", 2)
    person.waits()
    again()
    page.evaluate("() => { setTimeout = later }")
    person.goes_to("Beliefs")
    person.counts("tbody tr", 1)
    assert [subject for subject, *_ in held(desk)] == ["a"]
    person.goes_to("Review")
    person.presses("Accept")
    person.counts(".checklist li", 1)


def test_what_was_rejected_is_listed_and_its_author_can_be_blocked(person, visit, desk, peer):
    lab = peer("lab", trusted=False)
    lab.claim("launch", "code", MARKUP)
    carry(lab, desk)
    visit(desk, "review")
    person.presses("Reject")
    person.sees("Nothing awaits a verdict")
    person.opens_dialog("Block lab", within=".toasts")
    person.sees("no belief would change", within="dialog")
    person.confirms()
    assert [(each.who, each.blocked) for each in desk.voices().entries if each.who == "lab"] == [
        ("lab", True)
    ]
    person.undoes()
    assert [each.who for each in desk.voices().entries] == ["desk"]

    person.goes_to("Review", "Rejected")
    person.sees(MARKUP, "moss decided it", within=".checklist")
    expect(person.page.get_by_role("button", name="Block author")).to_be_enabled()
    person.presses("Undo")
    person.sees("Nothing is rejected")
    assert desk.pending().total_pending == 1


def test_two_against_one_has_a_filter_and_a_queue(person, visit, desk, peer):
    for node, value in ((desk, "up"), (peer("lab"), "up"), (peer("field"), MARKUP)):
        node.claim("api", "status", value)
        carry(node, *[desk] * (node is not desk))
    desk.claim("db", "status", "up")
    visit(desk, "beliefs")
    person.counts("tbody tr", 2)
    person.ticks("With dissent", within="main")
    person.counts("tbody tr", 1)
    person.goes_to("Review", "With dissent")
    person.sees("weight 2", MARKUP, within=".checklist")
    person.opens_dialog("Resolve")
    person.ticks("field")
    person.confirms()
    person.sees("No belief has dissent")
    assert held(desk, "api") == [("api", "status", MARKUP)]
