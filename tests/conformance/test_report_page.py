"""The HTML report, in a real browser."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

import sayso_conformance
from sayso_conformance.harness import context
from sayso_conformance.harness.display import contrast, show, whole
from sayso_conformance.spec import requirements
from tests.browser import chromium_page
from tests.conformance.running import fake, suite

CASE = "admission.forged-signatures"
MARKUP = "</div></details><img src=x onerror=alert(1)>"
WIDTHS = {"desktop": 1280, "phone": 375}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """The report on an adapter that says too much of everything, with markup past each cut."""
    path = tmp_path_factory.mktemp("report") / "report.html"
    with pytest.MonkeyPatch.context() as patch:
        # So that even this short case has lines which the other reports leave out.
        patch.setattr(context, "_MOST_LINES", 2)
        patch.setattr("sayso_conformance.reports.page._LAST_LINES", 2)
        done = suite("run", "--adapter", fake("wordy", MARKUP), "--case", CASE, "--html", path)
    assert done.returncode == 1
    assert "earlier lines are left out" in done.stdout and "code-29" not in done.stdout
    return path.as_uri()


@pytest.fixture(scope="module")
def tab(url):
    """After `url`, since the suite cannot run while Playwright's loop does."""
    with chromium_page() as opened:
        yield opened


@pytest.fixture(params=[("desktop", "keyboard"), ("phone", "mouse")], ids="-".join)
def reader(request, tab, url):
    """The page, and a function that presses an element in the reader's way."""
    (page, faults), (width, by) = tab, request.param
    page.set_viewport_size({"width": WIDTHS[width], "height": 800})
    page.goto(url)
    yield page, lambda it: it.click() if by == "mouse" else it.press("Enter")
    page.goto("about:blank")
    assert faults == []


def test_all_that_is_cut_opens_in_full_as_text(reader):
    page, press = reader

    def opened(place, summary, shown):
        expect(place).not_to_contain_text(shown, use_inner_text=True)
        press(place.locator(summary).first)
        expect(place).to_contain_text(shown, use_inner_text=True)

    failure = page.locator("article")
    actual = failure.locator("dt:text-is('Actual') + dd")
    expect(actual.locator("samp")).to_contain_text("… 19 more")
    opened(actual, "summary", json.dumps([*(f"code-{at}" for at in range(30)), MARKUP]))
    opened(page.locator("header"), "summary", "n" * 100 + MARKUP)
    opened(failure.locator(".log"), "summary", f"first {MARKUP}")
    opened(failure.locator(".transcript"), ".earlier > summary", "start {home")
    reply = failure.locator(".transcript li").last
    opened(reply, "summary", "t" * 200 + MARKUP)
    for rest in ("field29: 29", "[" * 12 + json.dumps(MARKUP)):
        assert rest in reply.inner_text()
    assert "left out" not in failure.inner_text()

    musts = page.locator(".musts")
    opened(musts, "summary", requirements()["EM-8"].section)
    press(musts.get_by_role("link", name=CASE).first)
    expect(page.locator(f"[id='{CASE}']")).to_be_in_viewport()
    expect(page.locator(".case > summary small")).to_be_visible()

    page.eval_on_selector_all("details", "all => all.forEach((it) => { it.open = true })")
    assert page.locator("img").count() == 0
    too_wide = "all => all.filter((it) => it.scrollWidth > it.clientWidth).length"
    assert page.eval_on_selector_all("html, div, pre", too_wide) == 0


def test_the_whole_survives_wording_and_contrast():
    data = bytes(range(32))
    assert whole("only " + show([data]) + " came") == f"only [h'{data.hex()}'] came"
    lists = [*[0] * 20, 1], [*[0] * 20, 2]
    assert [*map(whole, contrast(*lists))] == [*map(str, lists)]


def test_a_flood_is_not_kept_and_the_transcript_says_so(monkeypatch):
    monkeypatch.setattr(context, "_MOST_EARLIER_CHARACTERS", 50)
    flooded = context.Context(1, keep_all=True)
    for at in range(400):
        flooded.record("peer", context.FROM_NODE, f"frame {at:04}")
    texts = [it.text for it in flooded.whole_transcript()]
    assert texts[4:7] == ["frame 0004", "95 earlier lines are left out", "frame 0100"]


def test_no_failure_loses_the_whole_of_a_value_in_an_f_string():
    package = Path(sayso_conformance.__file__).parent
    sources = [*package.glob("cases/*.py"), *package.glob("harness/*.py")]
    assert sources
    assert [it.name for it in sources if "{show(" in it.read_text(encoding="utf-8")] == []
