"""The replay, in a real browser."""

import copy
import re

import pytest
from playwright.sync_api import expect

from sayso_lab.rooms import replay
from tests.browser import chromium_page
from tests.lab.rooms.running import SEED, whole

MARKUP = "</script><img src=x onerror=alert(1)>" + "x" * 80
OTHER_SEED = 0
WIDTHS = {"desktop": 1280, "phone": 375}


def of_kind(story, kind):
    return [each for each in story["messages"] if each["kind"] == kind]


def other_story():
    """The same run cut short, with markup in its words and the outcomes that it lacks."""
    story = copy.deepcopy(whole().story)
    story["attempt"] |= {"seed": OTHER_SEED, "solved": False}
    of_kind(story, "goal")[0]["subject"] = MARKUP
    plans = of_kind(story, "plan")
    for plan, outcome in zip(plans, ["failed", "inconclusive"], strict=False):
        plan["view"] |= {"hypotheses": [], "outcome": outcome}
    plans[0]["subject"] = plans[0]["view"]["title"] = MARKUP
    last = of_kind(story, "review")[-1]["tick"] - 1
    story["frames"] = story["frames"][: last + 1]
    story["messages"] = [each for each in story["messages"] if each["tick"] <= last]
    return story


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    path = tmp_path_factory.mktemp("replay") / "replay.html"
    path.write_text(replay.page([whole().story, other_story()]), encoding="utf-8")
    return path.as_uri()


@pytest.fixture(scope="module")
def tab():
    with chromium_page() as opened:
        yield opened


@pytest.fixture
def page(tab):
    page, faults = tab
    faults.clear()
    yield page
    page.goto("about:blank")
    assert faults == []


def visit(page, url, width="desktop"):
    page.set_viewport_size({"width": WIDTHS[width], "height": 800})
    page.goto(url)


def view(page):
    """Room, tick, plan and wiring. What the controls say of each has to be what is drawn."""
    controls, picture = page.evaluate("""() => {
      const one = (selector) => document.querySelector(selector);
      return [
        [
          one("#room").value,
          one("#scrubber").valueAsNumber,
          Number(one("#spans [aria-current=true]")?.textContent ?? 0),
          one("#reveal").checked,
        ],
        [
          one("#result .badge").textContent,
          parseInt(one("#tick").value),
          parseInt(one("#plan").textContent) || 0,
          getComputedStyle(one("#world .wire")).display !== "none",
        ],
      ];
    }""")
    seed = {"solved": SEED, "not solved": OTHER_SEED}[picture[0]]
    assert controls == [f"Room {seed}", *picture[1:]]
    return seed, *picture[1:]


def test_a_replay_plays_to_its_end_and_loads_nothing(page, url):
    made, _, story = whole()
    refusal = next(each for each in of_kind(story, "answer") if not each["value"]["consent"])
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    visit(page, url)
    expect(page.locator("#plan")).to_have_text("None yet.")

    page.fill("#scrubber", str(refusal["tick"]))
    expect(page.locator("#memory")).to_contain_text("Invariant")
    expect(page.locator("#messages")).to_contain_text("It would break")

    page.fill("#scrubber", str(made.ticks - 1))
    page.click("#play")
    last = len(story["frames"]) - 1
    expect(page.locator("#tick")).to_have_text(f"{last} / {last}")
    expect(page.locator("#plan h3 .badge")).to_have_text("achieved")
    expect(page.locator("#messages")).to_contain_text("adopts, on its own node")
    expect(page.locator("#messages li")).to_have_count(len(story["messages"]))
    token, way_out = (page.locator(f"#world .{each}").bounding_box() for each in ("token", "exit"))
    assert abs(token["x"] - way_out["x"]) < 2 * way_out["width"]
    assert requests == [url]


@pytest.mark.parametrize("width", WIDTHS)
def test_each_bar_opens_its_own_plan_by_mouse_and_by_keyboard(page, url, width):
    story = whole().story
    plans = of_kind(story, "plan")
    # The hard case: a plan is proposed in the tick in which the one before it ends.
    assert {each["tick"] for each in plans} & {each["tick"] for each in of_kind(story, "review")}
    headings = [
        f"{at}. {each['view']['title']} {each['view']['outcome'] or 'refused'}"
        for at, each in enumerate(plans, 1)
    ]
    visit(page, url, width)
    boxes = page.eval_on_selector_all(
        "#spans button", "bars => bars.map((each) => each.getBoundingClientRect().toJSON())"
    )
    for box, heading in zip(boxes, headings, strict=True):
        assert min(box["width"], box["height"]) >= 14
        # Near its end, which is where the next bar would cover it.
        page.mouse.click(box["right"] - 2, box["top"] + box["height"] / 2)
        assert page.text_content("#plan h3") == heading
    expect(page.locator("#plan h3")).to_be_in_viewport()

    page.focus("#scrubber")
    for heading in headings:
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        assert page.text_content("#plan h3") == heading


@pytest.mark.parametrize(("width", "by"), [("desktop", "mouse"), ("phone", "keyboard")])
def test_controls_and_picture_agree_after_back_forward_and_reload(page, url, width, by):
    visit(page, url, width)
    if by == "mouse":
        page.select_option("#room", index=1)
        page.click("#reveal")
        page.click("#spans button:nth-child(4)")
    else:
        page.press("#room", "ArrowDown")
        page.press("#reveal", "Space")
        page.press("#spans button:nth-child(4)", "Space")
    end = of_kind(whole().story, "review")[3]["tick"]
    chosen = (OTHER_SEED, end, 4, True)
    assert view(page) == chosen

    page.goto("about:blank")
    for move, expected in [
        (page.go_back, chosen),
        (page.go_back, (OTHER_SEED, 0, 0, True)),
        (page.go_back, (SEED, 0, 0, False)),
        (page.go_forward, (OTHER_SEED, 0, 0, True)),
        (page.go_forward, chosen),
        (page.reload, chosen),
    ]:
        move()
        assert view(page) == expected


def test_moving_on_from_a_chosen_plan_follows_the_run_again(page, url):
    end = of_kind(whole().story, "review")[3]["tick"]
    visit(page, f"{url}#room={SEED}&tick={end}&plan=4")
    page.press("#scrubber", "ArrowRight")
    moved = view(page)
    assert moved[1] == end + 1 and moved[2] > 4
    expect(page).to_have_url(re.compile(f"tick={end + 1}$"))
    page.reload()
    assert view(page) == moved


def test_an_address_that_names_nothing_opens_the_start(page, url):
    visit(page, f"{url}#room=<b>&tick=-4&plan=3&wiring=x")
    assert view(page) == (SEED, 0, 0, False)


def test_all_that_is_drawn_is_in_the_legend(page, url):
    visit(page, f"{url}#wiring=1")
    drawn, explained = page.evaluate("""() => {
      const looks = (place) => [
        ...[...document.querySelectorAll(`${place} :is(rect, circle, path)`)].map((each) => {
          const { fill, fillOpacity, stroke, strokeDasharray, transform } = getComputedStyle(each);
          return [each.tagName, fill, fillOpacity, stroke, strokeDasharray, transform].join(" ");
        }),
        ...[...document.querySelectorAll(`${place} :is(.bar, .fresh)`)].flatMap((each) => {
          const { backgroundColor, boxShadow } = getComputedStyle(each);
          return [backgroundColor, boxShadow];
        }),
      ];
      const drawn = new Set();
      for (const each of stories) {
        // The first tick at which each mix of states is seen.
        const mixes = each.frames.map((frame) => frame.things.map((thing) => thing[2]).join());
        for (const mix of new Set(mixes)) {
          showView({ room: roomOf(each), tick: mixes.indexOf(mix), wiring: 1 });
          for (const look of looks(":is(#stage, #talk)")) drawn.add(look);
        }
      }
      return [[...drawn], looks("#legend")];
    }""")
    assert len(drawn) > 20
    assert {*drawn} - {*explained} == set()


@pytest.mark.parametrize("width", WIDTHS)
def test_what_agents_said_stays_text_and_fits(page, url, width):
    visit(page, f"{url}#room={OTHER_SEED}&tick=5", width)
    for part in ("#plan", "#memory", "#messages"):
        assert MARKUP in page.text_content(part)
    assert MARKUP in page.get_attribute("#spans button", "aria-label")
    assert page.locator("img").count() == 0
    expect(page.locator("#legend")).to_be_visible()
    too_wide = "all => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.id)"
    assert page.eval_on_selector_all("html, section", too_wide) == []
