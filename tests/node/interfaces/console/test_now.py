"""Sessions, holds, plans and probes."""

import pytest
from playwright.sync_api import expect

from tests.node.interfaces.console.person import MARKUP
from tests.support import carry

pytestmark = pytest.mark.slow


def panel(name):
    return f"[aria-label='{name}']"


def test_counts_are_true_and_colliding_holds_are_marked(person, visit, desk, repo, monkeypatch):
    # Coding agents that run on this machine are sessions too.
    monkeypatch.setattr("sayso.features.pulse.machine._running_agents", dict)
    monkeypatch.chdir(repo)
    desk.acting_as("ember", session=f"first{MARKUP}").hold("src/")
    desk.acting_as("lumen", session="second").hold("src/pay.py", note=MARKUP)
    for number in range(24):
        desk.acting_as("quiet", session=f"s{number}").hold(f"docs/{number}.md")
    visit(desk, "now")
    expect(person.page.locator(f"{panel('Sessions')} .tally")).to_have_text("26")
    person.sees("20 of 26", within=panel("Holds"))
    person.counts(".colliding", 2)
    collides = f"Collides with ember@desk first{MARKUP}"
    person.sees(collides, "lumen@desk second", repo.name, within=".colliding >> nth=0")
    person.presses("Show more", within=panel("Sessions"))
    person.counts(f"{panel('Sessions')} li", 26)

    person.uses(person.page.locator(".colliding").first.get_by_role("button"))
    person.confirms()
    person.counts(".colliding", 0)


def test_ended_plans_stay_with_their_outcome_reason_and_id(person, visit, desk, peer):
    lab, goal = peer("lab"), ["door state open"]

    def propose(title, **more):
        return lab.plan_propose(title, steps=["self: do push"], goal=goal, **more).id

    refused, failed, old = propose(f"Refused {MARKUP}"), propose("Failed"), propose("Old")
    new = propose("New", revises=old)
    lab.plan_answer(refused, "refuse", reason=f"too risky {MARKUP}")
    lab.plan_answer(failed, "consent")
    seen = lab.episode("pushed", saw=["door state shut"]).id
    lab.plan_review(failed, evidence=[seen], note="It was locked")
    carry(lab, desk)
    visit(desk, "beliefs")
    person.goes_to("Now")
    person.counts(f"{panel('Open plans')} .plan", 1)
    plans = person.page.locator(f"{panel('Plans that ended in the last day')} .plan")
    expect(plans.locator(".badge")).to_have_text(["Superseded", "Failed", "Refused"])
    expect(plans).to_contain_text([old[:8], failed[:8], refused[:8]])
    person.sees(f"Revised by plan {new[:8]}", "It was locked", f"too risky {MARKUP}")


def test_a_probe_that_never_ran_says_so_and_is_run(person, visit, desk, tmp_path):
    backup = tmp_path / "backup"
    desk.claim(f"backup{MARKUP}", "file", "present", area="ops")
    desk.probe_add(f"backup{MARKUP}", "file", file=str(backup))
    visit(desk, "now")
    person.sees("Never run", within=panel("Probes"))
    person.presses("Run the probes")
    person.sees("in ops is believed to be present", "found absent", within=panel("Alarms"))
    backup.touch()
    person.presses("Run the probes")
    person.sees("Agrees", within=panel("Probes"))
    person.counts(f"{panel('Alarms')} .banner", 0)

    person.opens_dialog("Announce")
    person.types("Announcement", "The backup is back")
    person.confirms()
    person.sees("The backup is back", within=panel("Announcements"))
    person.undoes()
    assert desk.who().announcements == []
