"""The person keeps their place, and old data is never shown as live."""

import signal

import pytest
from playwright.sync_api import expect

from sayso.common.caller import Caller
from sayso.interfaces.cli.console import sign_in_link
from tests.node.interfaces.console.person import Person
from tests.node.interfaces.http.client import Client
from tests.support import carry, free_port, held, import_rows, until

pytestmark = pytest.mark.slow

SECRET = "tangerine-horse-42"


def test_back_returns_to_the_page_the_scroll_and_the_selection(person, visit, desk, peer):
    lab, page = peer("lab", trusted=False), person.page
    import_rows(desk, [(f"host-{n:03}", "rack", f"r{n}") for n in range(90)])
    import_rows(lab, [(f"job-{n:03}", "owner", "lab") for n in range(30)])
    carry(lab, desk)
    visit(desk, "beliefs")
    person.counts("tbody tr", 50)
    person.presses("Next page") if person.device == "mouse" else page.keyboard.press("]")
    person.sees("51–90 of 90")
    row = page.get_by_role("link", name="host-075")
    row.scroll_into_view_if_needed() if person.device == "mouse" else person.reaches(row)
    scrolled = person.scroll()
    person.uses(row)
    person.sees("r75", within=".statement")
    page.go_back()
    expect(row).to_be_focused()
    assert person.scroll() == scrolled > 0
    page.reload()
    expect(row).to_be_focused()
    assert person.scroll() == scrolled

    person.goes_to("Review")
    for subject in ("job-018", "job-020"):
        person.selects(subject)
    person.sees("job-020", within=".detail")
    page.evaluate("() => addEventListener('click', () => { window.leftAt = scrollY }, true)")
    person.follows("Why", within=".detail")
    person.sees("Deferred", within=".provenance")
    page.go_back()
    person.sees("2 selected")
    expect(page.locator(".checklist [aria-current]")).to_contain_text("job-020")
    until(lambda: person.scroll() == page.evaluate("() => window.leftAt") > 0, "the old scroll")


def test_a_bookmark_survives_sign_in_and_a_link_opens_in_a_new_tab(person, desk, serve):
    desk.claim("api", "status", "up")
    desk.claim("db", "port", 5432)
    serve(desk.home, "--http", "0")
    page, link = person.page, sign_in_link(Caller(desk.home, "moss", None, "operator")).url
    page.goto(link.partition("#")[0] + "#/beliefs?predicate=port")
    person.sees("Sign in")
    opened = page.context.new_page()  # As `sayso console` does.
    opened.goto(link)
    for each in (opened, page):
        expect(each.locator("tbody tr")).to_have_count(1)
        expect(each.locator("tbody tr")).to_contain_text("5432")

    page.bring_to_front()
    row = page.get_by_role("link", name="db")
    with page.context.expect_page() as coming:
        if person.device == "mouse":
            row.click(button="middle")
        else:
            person.uses(row, key="Control+Enter")
    Person(coming.value, person.device).sees("5432", within=".statement")

    person.presses("Sign out", within=".sidebar")
    for each in page.context.pages:
        expect(each.locator("h1")).to_have_text("Sign in to Sayso")
    until(lambda: not desk.token_list().tokens)


def test_with_the_server_down_the_page_says_so_and_dialogs_recover(
    person, sign_in, desk, make_node, serve
):
    lab, port, page = make_node("lab"), str(free_port()), person.page
    lab.claim("api", "status", "up")
    server = serve(desk.home, "--http", port)
    with lab.serving(listen="127.0.0.1:0"):
        desk.join(lab.invite().ticket)
        token = sign_in(desk, f"http://127.0.0.1:{port}", "network")
        person.sees("Connected", "Direct")
        server.kill()
        person.sees("The node does not answer", "may be out of date", within=".outage")
        person.sees_no("Connected")
        person.sees_no("Direct")
        person.counts(".state.good", 0)
        person.opens_dialog("Trust lab")
        person.types("Weight", "3")
        person.sees("The node does not answer", within="dialog .problem")
        expect(page.locator("dialog [type=submit]")).to_be_disabled()

        server = serve(desk.home, "--http", port)
        person.sees("1 belief would change", within="dialog")
        person.confirms()
        person.sees("Connected")
        person.sees_no("does not answer")
        assert [each.weight for each in desk.beliefs().beliefs] == [3]

    server.kill()
    person.presses("Sign out", within=".sidebar")
    person.sees("The sign-out did not reach the node, so the token is still valid")
    serve(desk.home, "--http", port)
    client = Client(f"http://127.0.0.1:{port}", token.token)
    assert client.get("/v1/whoami").status == 200
    person.presses("Try again")
    until(lambda: client.get("/v1/whoami").status == 401)


def test_a_server_that_only_falls_silent_counts_as_down(page, sign_in, desk, serve):
    port = str(free_port())
    server = serve(desk.home, "--http", port)
    sign_in(desk, f"http://127.0.0.1:{port}", "beliefs")
    server.process.send_signal(signal.SIGSTOP)
    expect(page.locator(".sidebar .state")).to_have_text("Offline")
    server.process.send_signal(signal.SIGCONT)
    expect(page.locator(".sidebar .state")).to_have_text("Live")


def test_erased_text_leaves_every_open_view(person, visit, desk, peer):
    lab, odd, page = peer("lab"), peer("odd", trusted=False), person.page
    ours = desk.note(f"Ours is {SECRET}", about="keys").proposal
    theirs = lab.note(f"Theirs is {SECRET}", about="keys").proposal
    pending = odd.claim(SECRET, "is", "leaked").proposal
    desk.note("Keys are in the vault", about="keys")
    carry(lab, desk)
    carry(odd, desk)
    then = desk.timeline().end
    visit(desk, f"why?subject=keys&predicate=note&id={ours}")
    person.opens_dialog("Correct")
    others = []
    for view in (f"beliefs?time={then:%Y-%m-%dT%H:%M:%S.%fZ}", "review"):
        others.append(page.context.new_page())
        others[-1].goto(f"{page.url.partition('#')[0]}#/{view}")
        expect(others[-1].locator("main")).to_contain_text(SECRET)
    others[1].keyboard.press("e")
    expect(others[1].locator("dialog .preview")).to_contain_text(SECRET)

    # The last two erasures add nothing to the journal, and end no key that has a belief.
    lab.erase(theirs)
    carry(lab, desk)
    expect(others[0].locator("tbody tr")).to_have_count(2)
    person.counts("dialog[open]", 1)
    desk.erase(ours, local=True)
    desk.erase(pending, local=True)
    for each in (page, *others):
        until(lambda each=each: SECRET not in each.content())
    person.sees("That has been erased")
    Person(others[1], person.device).is_told("What the dialog was about has been erased")
    assert held(desk) == [("keys", "note", "Keys are in the vault")]
