import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from sayso.common.caller import Caller
from sayso.interfaces.cli.console import sign_in_link
from tests.node.interfaces.console.person import MARKUP
from tests.node.interfaces.http.client import Client
from tests.support import carry, import_rows, router_of, until

pytestmark = pytest.mark.slow


def follow_link(page, node):
    link = sign_in_link(Caller(node.home, "moss", None, "operator")).url
    page.goto(link)
    expect(page.locator(".sidebar .state")).to_have_text("Live")
    return link


def press(page, *keys):
    page.keyboard.press("Shift")  # A pause, as far as the guard on repeats can tell.
    for key in keys:
        page.keyboard.press(key)


def shows(page, *texts, within="main"):
    for text in texts:
        expect(page.locator(within)).to_contain_text(text)


def queue_has(page, count):
    expect(page.locator(".queue:not([aria-busy]) .checklist li")).to_have_count(count)


def test_a_claim_arrives_live_is_reviewed_accepted_and_traced(page, linked):
    desk, lab, _, lab_server = linked
    follow_link(page, desk)
    assert "code" not in page.url
    shows(page, "Nothing is believed yet", "Write a note")
    press(page, "3")
    shows(page, "Nothing awaits a verdict")

    lab.claim("api", "status", "up", method="probe", source="GET /health")
    queue_has(page, 1)
    shows(page, "tester@lab", "GET /health", "Signature verified", within=".detail")
    assert not desk.beliefs().beliefs

    press(page, "a")
    shows(page, "Nothing awaits a verdict")
    assert [each.value for each in desk.beliefs().beliefs] == ["up"]

    press(page, "1")
    shows(page, "status", within="tbody")
    press(page, "j", "Enter")
    expect(page.locator(".provenance .box")).to_contain_text(
        ["Believed", "moss decided it", "Proposal", "GET /health", "Signature verified"]
    )
    expect(page.locator("path.edge[d]")).to_have_count(4)

    press(page, "4")
    shows(page, "Connected", within=".topology")
    lab_server.stop()
    shows(page, "Last seen", within=".topology")
    desk.send("lab", "Are you there?")
    shows(page, "tester@desk", within=".custody")


def test_markup_in_any_field_shows_as_text(page, visit, make_node, tmp_path):
    desk, lab = make_node("desk"), make_node("lab")
    name, word = "<b>x</b>", "<i/onclick=window.ran=1>"
    author = lab.acting_as(name, session=MARKUP)
    seen = {"method": MARKUP, "source": f"javascript:{MARKUP}"}
    author.claim(f"s{MARKUP}", f"p{MARKUP}", f"v{MARKUP}\u202e\U000e0041\xad", **seen)
    carry(lab, desk)
    visit(desk, "review")

    def stays_text(*texts, within="main"):
        shows(page, *texts, within=within)
        assert page.locator("body :is(script, b, i, [onerror], [href^=java])").count() == 0
        assert page.evaluate("() => window.ran") is None

    claim = (f"s{MARKUP}", f"p{MARKUP}", f"v{MARKUP}\\u202e\\U000e0041\\u00ad")
    stays_text(*claim, f"{name}@lab", f"javascript:{MARKUP}", within=".detail")
    press(page, "t")
    stays_text(*claim, within="dialog")
    press(page, "Escape", "a")
    stays_text(f"s{MARKUP}", within=".toasts")

    desk.trust("lab", voice=MARKUP)
    desk.claim(f"s{MARKUP}", f"p{MARKUP}", {MARKUP: [MARKUP]})
    desk.decide(desk.claim("other", "p", "v").proposal, "reject", reason=f"r{MARKUP}")
    press(page, "1")
    stays_text(*claim, '{"<img')
    press(page, "j", "Enter")
    stays_text(*claim, f"{name}@lab", within=".panel")
    page.goto(page.url.partition("?")[0] + "?subject=other&predicate=p")
    stays_text(f"r{MARKUP}")

    author.boot(task=f"t{MARKUP}")
    author.hold(f"f{word}", note=f"n{MARKUP}")
    author.announce(f"a{MARKUP}")
    author.plan_propose(f"plan{MARKUP}", steps=[f"self: do {word}"], goal=[f"g is {word}"])
    carry(lab, desk)
    desk.claim(f"d{MARKUP}", "file", MARKUP)
    desk.probe_add(f"d{MARKUP}", "file", file=str(tmp_path / "absent"))
    desk.boot()
    press(page, "5")
    stays_text(*(each + MARKUP for each in ("t", "n", "a", "plan", "d")), f"f{word}", f"do {word}")

    desk.send(f"{name}@lab", MARKUP)
    with router_of(desk).db.writing():
        router_of(desk).db.run("INSERT INTO refusals VALUES (NULL, 0, NULL, ?1, ?1)", (MARKUP,))
    press(page, "4")
    stays_text(MARKUP, within=".refusals")

    # The second and third lines of defence, should the first ever slip.
    policy = page.request.get(page.url).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert page.evaluate("() => document.querySelector('meta[http-equiv]').content").startswith(
        "require-trusted-types-for"
    )


def test_no_token_reads_nothing_and_an_agents_decides_nothing(page, visit, make_node):
    desk, lab = make_node("desk"), make_node("lab")
    proposal = lab.claim("launch", "code", "tangerine").proposal
    carry(lab, desk)
    token = visit(desk, "review", operator=False)
    shows(page, "tangerine", "decide nothing")
    for verb in ("Accept", "Reject", "Trust", "Block"):
        expect(page.get_by_role("button", name=verb)).to_be_disabled()
    press(page, "a")
    shows(page, "decide nothing", within=".toasts")

    ask = """([path, body]) => import("./js/core/api.js")
        .then((api) => api.call(path, body)).then(() => "done", (error) => error.code)"""
    for attempt in (
        ["decide", {"id": proposal, "verdict": "accept"}],
        ["resolve", {"subject": "launch", "predicate": "code", "value": "x"}],
        ["trust", {"who": "lab"}],
        ["block", {"who": "lab"}],
        ["network custody", {}],
        ["probe run", {}],
        ["changed citations", {}],
        ["outbox", {"everyone": True}],
    ):
        assert page.evaluate(ask, attempt) == "operator-only"
    assert desk.pending().total_pending == 1
    press(page, "w")
    shows(page, "Deferred")
    assert page.locator(".provenance button").count() == 0

    desk.token_revoke(token.id)
    shows(page, "Sign in", "revoked")
    assert "tangerine" not in page.content()
    for operation in ("beliefs", "pending", "why", "network map", "timeline", "who", "plans"):
        assert page.evaluate(ask, [operation, {}]) == "unauthorized"
    page.goto(page.url.partition("#")[0] + "#code=sayso_code_wrong")
    expect(page.get_by_role("alert")).to_contain_text("sayso console")


def test_review_by_keyboard_in_bulk_with_a_preview(page, visit, make_node):
    desk, lab = make_node("desk"), make_node("lab")
    for subject in "abcde":
        lab.claim(subject, "is", "theirs")
    for subject in "cde":
        desk.claim(subject, "is", "ours")
    carry(lab, desk)
    visit(desk, "review")
    queue_has(page, 5)
    press(page, "x", "j", "x", "r")
    page.get_by_label("Reason").fill("hearsay")
    press(page, "Enter")
    queue_has(page, 3)
    assert "hearsay" in desk.why("b", "is").proposals[0].reason

    press(page, "t")
    shows(page, "3 beliefs would change", "3 contested", within="dialog")
    page.get_by_label("Weight").fill("0")
    expect(page.locator("dialog .banner")).to_contain_text("weight")
    expect(page.locator("dialog [type=submit]")).to_be_disabled()
    page.get_by_label("Weight").fill("1")
    expect(page.locator("dialog [type=submit]")).to_be_enabled()
    assert desk.status().contested == 0
    press(page, "Enter")
    shows(page, "Settle 3 disputes")
    assert [(e.who, e.area) for e in desk.voices().entries if e.who == "lab"] == [
        ("lab", "general")
    ]

    press(page, "q")
    queue_has(page, 3)
    press(page, "v")
    page.get_by_label("Another value", exact=True).fill("neither")
    press(page, "Enter")
    queue_has(page, 2)
    press(page, "*", "v")
    page.get_by_label("Side with lab").check()
    press(page, "Enter")
    shows(page, "Nothing is contested")
    assert [each.value for each in desk.beliefs().beliefs] == ["neither", "theirs", "theirs"]

    page.get_by_role("link", name="Voices").click()
    page.locator(".checklist li", has_text="In general").click()
    press(page, "b")
    shows(page, "2 beliefs would change", within="dialog")
    page.locator("dialog [type=submit]").click()
    shows(page, "Blocked", within=".checklist")
    assert [each.value for each in desk.beliefs().beliefs] == ["neither"]


def test_the_cursor_stays_on_its_claim_while_the_queue_changes(page, visit, make_node):
    desk, lab = make_node("desk"), make_node("lab")
    first, *_ = (lab.claim(subject, "is", "so") for subject in "abc")
    carry(lab, desk)
    visit(desk, "review")
    queue_has(page, 3)
    press(page, "j")
    desk.decide(first.proposal, "reject")
    queue_has(page, 2)
    press(page, "a")
    queue_has(page, 1)
    assert [each.subject for each in desk.beliefs().beliefs] == ["b"]

    page.evaluate("() => { performance.now = () => 0 }")  # However slow the machine, it is "just".
    lab.claim("c", "is", "swapped")
    carry(lab, desk)
    shows(page, "swapped", within=".checklist")
    press(page, "a")
    shows(page, "nothing was done", within=".toasts")
    assert desk.pending().total_pending == 1


def test_beliefs_are_paged_searched_filtered_and_seen_at_other_times(page, visit, make_node, clock):
    desk = make_node("desk", clock)
    clock.advance(3600)
    desk.claim("api", "status", "up", area="ops")
    then = datetime.fromtimestamp(clock.now / 1000 + 60, UTC).astimezone()
    clock.advance(3600)
    desk.claim("api", "status", "down", area="ops")
    import_rows(desk, [(f"host-{n:03}", "rack", f"r{n}") for n in range(70)])
    desk.goal("Ship it")
    visit(desk, "beliefs")
    rows = page.locator("tbody tr")
    shows(page, "1–50 of 71", "Left out: 1 record")
    page.get_by_role("button", name="Show").click()
    shows(page, "1–50 of 72", "sayso.goal")
    page.get_by_role("button", name="Hide").click()
    shows(page, "1–50 of 71")
    press(page, "]")
    expect(rows).to_have_count(21)

    press(page, "/")
    page.keyboard.type("r42")
    expect(rows).to_contain_text(["host-042"])
    expect(rows).to_have_count(1)
    page.get_by_label("Project or area").fill("ops")
    shows(page, "No belief matches")
    page.get_by_label("Search by words").fill("")
    expect(rows).to_contain_text(["down"])

    page.get_by_label("Exact time").fill(then.strftime("%Y-%m-%dT%H:%M"))
    expect(page.locator("td.held")).to_have_text(["up"])
    page.reload()
    expect(page.locator("td.held")).to_have_text(["up"])
    page.get_by_label("Project or area").fill("")
    expect(page.locator(".bars rect")).to_have_count(120)
    page.get_by_label("Time", exact=True).fill("10")
    shows(page, "Nothing was believed on")
    press(page, "Escape", "n")
    shows(page, "of 71")


def test_a_hidden_tab_holds_no_stream_and_catches_up_when_it_is_shown(page, visit, make_node):
    """A browser opens six connections to a server at most, for all its tabs together."""
    desk = make_node("desk")
    token = visit(desk, "beliefs")
    client = Client(page.url.partition("/#")[0], token.token)
    hide = """(value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    shows(page, "Nothing is believed yet")
    page.evaluate(hide, True)
    until(lambda: "\nsayso_http_event_streams 0.0\n" in client.get("/metrics").text)
    desk.claim("coffee", "status", "brewing")
    page.evaluate(hide, False)
    shows(page, "brewing")


def test_empty_views_say_what_to_do_and_fit_a_phone(page, visit, make_node):
    page.set_viewport_size({"width": 360, "height": 640})
    visit(make_node("desk"), "beliefs")
    for key, advice in enumerate(
        ("Write a note", "Write one", "See who is linked", "Invite another", "sayso setup"), 1
    ):
        press(page, str(key))
        expect(page.locator("nav a").nth(key - 1)).to_have_attribute("aria-current", "page")
        shows(page, advice)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360
    press(page, "3")
    last = page.get_by_role("button", name="Erase").bounding_box()
    assert last["x"] + last["width"] <= 360 - 12
    press(page, "?")
    shows(page, "Keyboard shortcuts", within="dialog")


def test_a_hub_shows_only_the_network(page, visit, make_node):
    hub, lab = make_node("hub"), make_node("lab")
    lab.claim("api", "status", "up", area="ops")
    carry(lab, hub)
    visit(hub, "beliefs", router_only=True)
    expect(page.locator("nav a")).to_have_text([re.compile("Network")])
    shows(page, "No direct link")
    press(page, "i")
    shows(page, "It would get all inops", "host a group", within="dialog")
    press(page, "Escape")
    page.get_by_label("Sign out").click()
    shows(page, "Sign in")


def test_a_challenged_note_is_shown_with_its_challenger(page, visit, make_node):
    node = make_node("desk")
    old = node.acting_as("ann", role="agent").note("We deploy on Fridays", about="releases")
    node.acting_as("bob", role="agent").note(MARKUP, about="safety", replaces=old.proposal)
    visit(node, "beliefs")
    row = page.locator("tr", has_text="releases")
    for text in ("We deploy on Fridays", "Challenged by a note of bob@desk", MARKUP):
        expect(row).to_contain_text(text)
    page.goto(page.url.partition("#")[0] + "#/why?subject=safety&predicate=note")
    shows(page, "Challenges a note of ann@desk", "We deploy on Fridays")
