"""The demo's scenes.

Every step runs the real command and checks what came of it, so the demo fails if the product does.
"""

from sayso.interfaces.demo.network import DemoNetwork

_LETTER = "Please restart the api when you are back."


def run(net: DemoNetwork) -> None:
    for scene in (_link, _claim, _contradict, _forge, _catch_up):
        scene(net)


def _link(net: DemoNetwork) -> None:
    net.scene("Three nodes join a hub")
    net.serve("hub", "--router-only", "--listen", "127.0.0.1:0")
    for name in ("lab", "desk", "field"):
        net.nodes[name].join(net.nodes["hub"].invite().ticket)
        net.serve(name, *(("--http", "0") if net.keep and name == "desk" else ()))
    for name, node in net.nodes.items():
        net.until(lambda: sum(n.has_card for n in node.nodes().nodes) == 4, f"cards at {name}")  # noqa: B023
    net.say(
        "Each is its own process, and dials out over TLS. The hub carries and believes nothing."
    )
    net.run("lab", "route field")


def _claim(net: DemoNetwork) -> None:
    net.scene("A claim is accepted at one node and held at another")
    net.run("desk", "trust lab")
    net.run("lab", "claim api status up --method probe")
    net.until(lambda: net.beliefs("desk", "api") == [("believed", "up")], "desk's belief")
    net.until(lambda: net.nodes["field"].pending().pending, "the claim at field")
    net.expect(not net.beliefs("field", "api"), "field believed a stranger")
    net.run("desk", "beliefs")
    net.run("field", "beliefs")
    net.say("Both hold the same signed claim. Only desk trusts lab, so only desk believes it.")


def _contradict(net: DemoNetwork) -> None:
    net.scene("A contradiction stays visible")
    net.nodes["desk"].trust("field")
    net.run("field", "claim api status down")
    net.until(lambda: net.beliefs("desk", "api") == [("contested", None)], "the dispute")
    net.say("Desk trusts field as much as lab. The later claim overwrites nothing.")
    net.run("desk", "why api status")


def _forge(net: DemoNetwork) -> None:
    net.scene("A forgery is refused")
    net.nodes["lab"].claim("deploys", "need", "two approvals")
    packet = net.folder / "forged.packet"
    net.nodes["lab"].pack(packet)
    packet.write_bytes(packet.read_bytes().replace(b"two approvals", b"no approvals!"))
    net.say('Someone edits a packet from lab, turning "two approvals" into "no approvals!".')
    net.run("desk", "unpack forged.packet", status=1)
    net.until(
        lambda: net.beliefs("desk", "deploys") == [("believed", "two approvals")], "the truth"
    )


def _catch_up(net: DemoNetwork) -> None:
    net.scene("A node that was offline catches up, and gets its sealed mail")
    net.nodes["field"].trust("lab")
    net.stop("field")
    net.say("Field goes to sleep.")
    net.run("lab", "claim db primary eu-2")
    net.run("lab", f"send lumen@field '{_LETTER}'")
    net.until(lambda: net.nodes["hub"].status().in_custody, "the hub to take the mail")
    net.say("The hub holds the mail, which is sealed to field's key. Field wakes.")
    net.run("field", "sync")
    net.expect(net.beliefs("field", "db") == [("believed", "eu-2")], "field did not catch up")
    net.run("field", "beliefs db")
    net.run("field", "inbox")
    net.until(lambda: net.nodes["lab"].outbox().messages[0].status == "delivered", "the receipt")
    net.run("lab", "outbox")
