"""Links, groups and mail."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.node.features.groups.conftest import NO_WAIT, state, sync
from tests.node.interfaces.console.person import MARKUP
from tests.support import carry, held, until

pytestmark = pytest.mark.slow

LISTEN = "127.0.0.1:0"


def ticket_shown(person):
    text = person.field("Send this by a private way")
    expect(text).to_be_visible()
    ticket = text.input_value()
    person.presses("Close", within="dialog")
    return ticket


def test_a_node_is_invited_narrowed_and_unlinked_and_another_joined(person, visit, desk, make_node):
    lab, field = make_node("lab"), make_node("field")
    desk.claim("api", "status", "up", area="ops")
    desk.announce("No belief, but it travels", area="talk")
    desk.claim("pay", "day", 28, area="money")
    visit(desk, "network", listen=LISTEN)
    person.opens_dialog("Invite")
    person.sees("money (1 belief), ops (1 belief), talk", within="dialog")
    person.submits()
    lab.join(ticket_shown(person), trust=True)

    person.opens_dialog("Areas of lab")
    person.types("lab may read", "ops")
    person.types("lab may write", "")
    person.sees("Stops gettingmoney (1 belief)", within="dialog")
    person.confirms()
    sync(lab)
    assert held(lab) == [("api", "status", "up")]
    assert desk.links().links[0].write == []
    person.undoes()
    assert [(each.read, each.write) for each in desk.links().links] == [(["*"], ["*"])]

    person.opens_dialog("Unlink lab")
    person.confirms()
    assert desk.links().links == []

    field.claim("gate", "is", MARKUP)
    with field.serving(listen=LISTEN):
        person.opens_dialog("Join")
        person.types("Ticket or invitation", "sayso1nonsense")
        person.submits()
        person.sees("ticket", within="dialog .problem")
        person.types("Ticket or invitation", field.invite().ticket)
        person.ticks("Also trust the inviter")
        person.confirms()
        person.sees("Connected", "Direct", within=".map")
        until(lambda: held(desk, "gate"))


def test_a_keeper_founds_a_group_invites_and_removes(person, visit, desk, make_node):
    visit(desk, "network", listen=LISTEN)
    person.opens_dialog("Found a group")
    person.types("Name", "acme")
    person.confirms()
    person.opens_dialog("Invite to acme")
    person.submits()
    invitation = ticket_shown(person)
    person.sees("1 open invitation", within=".groups")

    bob = make_node("bob")
    bob.join(invitation)
    bob.claim("api", "status", MARKUP, area="acme")
    sync(bob)
    person.sees("bob", "Keeper", within=".groups")
    person.sees_no("open invitation")
    person.sees("the group acme", within=".map")
    desk.group_invite("acme")
    person.opens_dialog("Close the invitations to acme")
    person.confirms()
    assert state(desk).invitations == 0

    person.opens_dialog("Remove bob from acme")
    person.ticks("stop believing")
    person.sees("1 belief would change", MARKUP, within="dialog")
    person.confirms()
    person.sees("left: bob", within=".groups")
    assert (state(desk).members, held(desk)) == (["desk"], [])


def test_a_member_joins_sees_who_waits_approves_and_leaves(person, team, visit, desk):
    visit(desk, "network")
    person.opens_dialog("Join")
    person.types("Ticket or invitation", team.invitation())
    person.ticks("only once I approve")
    person.submits()
    until(lambda: (sync(team.ann), len(state(team.ann).members))[1] == 2)
    person.counts("dialog", 0)
    person.sees("Member", "Kept by ann", within=".groups")

    team.make_node("cy").join(team.invitation(), wait=NO_WAIT)
    person.sees("cyWaits for ann to come online", "1 open invitation", within=".groups")
    assert team.hub.groups().hosted[0].joiners == ["cy"]
    sync(team.ann)
    person.presses("Approve cy")
    person.is_told("Approved cy")
    assert (state(desk).joiners, state(desk).unapproved) == ([], [])

    person.opens_dialog("Leave acme")
    person.confirms()
    person.sees("Removed", "you have left", within=".groups")


def test_mail_shows_how_it_ended_or_why_it_waits(person, visit, desk, make_node):
    lab, far, sent = make_node("lab"), make_node("far"), "[aria-label='Sent mail']"
    carry(far, desk)
    visit(desk, "network", listen=LISTEN)
    lab.join(desk.invite().ticket)
    sync(lab)
    lab.send("moss@desk", MARKUP)
    sync(lab)
    desk.acting_as("lumen").send("lab", "Private", ttl=timedelta(milliseconds=1))
    desk.send("far", "Anybody there?")
    person.sees("lumen to lab", "Expired", "there is no route", within=sent)
    person.sees_no("Private")
    person.sees("Last seen", "Waits for lab to connect", within=".map")
    person.sees_no("Direct", within=".map")

    person.sees(MARKUP, "a stranger", within="[aria-label=Inbox]")
    person.uses(person.page.get_by_role("button", name="Reply"))
    person.types("Message", "Got it")
    person.confirms()
    person.sees("Got it", "Because lab is not connected", within=sent)
    person.sees("Because lab is not connected", within=".custody")
    sync(lab)
    person.sees("Delivered", within=sent)
    person.uses(person.page.get_by_role("button", name="Done"))
    person.sees("No mail for you")
