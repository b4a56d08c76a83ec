"""The demo's scenes.

Every step runs the real command and checks what came of it, so the demo fails if the product does.
"""

import shutil

from sayso.core.repositories import PROJECT_FILE
from sayso.interfaces.demo.network import DemoNetwork

_LESSON = "The payment tests need STRIPE_MOCK=1"
_LETTER = "Please restart the api when you are back."


def run(net: DemoNetwork) -> None:
    for scene in (_found, _invite, _hub, _claim, _contradict, _forge, _catch_up, _remove):
        scene(net)


def _found(net: DemoNetwork) -> None:
    net.scene("A team founds a group on a hub, and shares a project")
    net.serve("hub", "--router-only", "--listen", "127.0.0.1:0")
    ticket = net.run("hub", "invite --group acme")
    net.run("lab", "group create acme --hub TICKET", TICKET=ticket)
    net.serve_in_thread("lab")
    net.run("lab", "project share acme")
    net.run("lab", f"note '{_LESSON}' --about tests")
    for name in ("desk", "field"):
        shutil.copy(net.checkout("lab") / PROJECT_FILE, net.checkout(name))


def _invite(net: DemoNetwork) -> None:
    net.scene("One invitation brings a newcomer in, with the history")
    net.say("Field has a copy of the repository, and wants to approve later members itself.")
    invitation = net.run("lab", "group invite acme")
    net.run("field", "join INVITATION --review --wait 1m", INVITATION=invitation)
    net.expect(_LESSON in net.run("field", "recall 'payment tests'"), "field has no history")


def _hub(net: DemoNetwork) -> None:
    net.scene("The hub carries it all, and cannot read it")
    net.run("hub", "log --kind sealed")
    net.nodes["hub"].pack(packet := net.folder / "hub.packet")
    carried = packet.read_bytes()
    net.expect(b"sealed" in carried, "the hub has nothing")
    net.expect(not (b"STRIPE" in carried or b"acme.shop" in carried), "the hub can read")
    net.say("Neither the note nor the project's name is in anything that the hub holds.")


def _claim(net: DemoNetwork) -> None:
    net.scene("A claim is accepted at one node and held at another")
    invitation = net.nodes["lab"].group_invite("acme").ticket or ""
    net.run("desk", "join INVITATION --wait 1m", INVITATION=invitation)
    net.run("desk", "claim api status up --method probe")
    net.sync("desk", "field")
    net.until(lambda: net.beliefs("lab", "api") == [("believed", "up")], "lab's belief")
    net.expect(not net.beliefs("field", "api"), "field believed a member before approving it")
    net.run("lab", "beliefs api")
    net.run("field", "beliefs api")
    net.say("Both hold the same signed claim, and each decides for itself what to believe.")
    net.run("field", "group approve acme desk")
    net.expect(net.beliefs("field", "api") == [("believed", "up")], "approval changed nothing")


def _contradict(net: DemoNetwork) -> None:
    net.scene("A contradiction stays visible")
    net.run("field", "claim api status down")
    net.sync("field")
    net.until(lambda: net.beliefs("lab", "api") == [("contested", None)], "the dispute")
    net.say("Each member has one voice. The later claim overwrites nothing.")
    net.run("lab", "why api status")


def _forge(net: DemoNetwork) -> None:
    net.scene("A forgery is refused")
    net.run("desk", "claim deploys need 'two approvals'")
    net.nodes["desk"].pack(packet := net.checkout("field") / "forged.packet")
    forged = bytearray(packet.read_bytes())
    forged[-1] ^= 1  # The packet ends with the claim's sealed text.
    packet.write_bytes(forged)
    net.say("Someone changes one bit of that claim in a packet from desk.")
    said = net.run("field", "unpack forged.packet", status=1)
    net.expect("body-mismatch" in said, "the forgery was not noticed")
    net.expect(not net.beliefs("field", "deploys"), "field believed a forgery")
    net.sync("desk")


def _catch_up(net: DemoNetwork) -> None:
    net.scene("A node that was offline catches up, and gets its sealed mail")
    net.nodes["field"].trust("lab", areas=["acme.*"])  # A group vouches for claims, not for mail.
    net.run("lab", "claim db primary eu-2")
    net.run("lab", f"send lumen@field '{_LETTER}'")
    net.until(lambda: net.nodes["hub"].status().in_custody, "the hub to take the mail")
    _await_hub(net)
    net.run("field", "sync")
    net.expect(net.beliefs("field", "db") == [("believed", "eu-2")], "field did not catch up")
    net.expect(net.beliefs("field", "deploys") == [("believed", "two approvals")], "no true claim")
    net.run("field", "beliefs db")
    net.expect(_LETTER in net.run("field", "inbox"), "the mail did not arrive")


def _remove(net: DemoNetwork) -> None:
    net.scene("A member is removed, and reads nothing new")
    net.run("lab", "group remove acme field")
    net.run("lab", "claim db primary eu-3")
    _await_hub(net)
    net.sync("desk", "field")
    net.expect(net.beliefs("desk", "db") == [("believed", "eu-3")], "desk has no new key")
    net.expect(net.beliefs("field", "db") == [("believed", "eu-2")], "field read on")
    net.run("desk", "beliefs db")
    net.run("field", "beliefs db")
    net.run("field", "claim db primary eu-9", status=1)
    net.say(
        "The group has a new key. Field keeps what it knew, and its earlier claims still count."
    )


def _await_hub(net: DemoNetwork) -> None:
    net.until(lambda: not net.nodes["lab"].links().links[0].behind, "the hub to hear from lab")
