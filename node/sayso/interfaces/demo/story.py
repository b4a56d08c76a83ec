"""The demo's scenes.

Every step runs the real command and checks what came of it, so the demo fails if the product does.
"""

from sayso.interfaces.demo.stage import Stage

_LETTER = "Please restart the api when you are back."


def tell(stage: Stage) -> None:
    for scene in (_link, _claim, _contradict, _forge, _catch_up):
        scene(stage)


def _link(stage: Stage) -> None:
    stage.scene("Three nodes join a hub")
    stage.serve("hub", "--router-only", "--listen", "127.0.0.1:0")
    for name in ("lab", "desk", "field"):
        stage.nodes[name].join(stage.nodes["hub"].invite().ticket)
        stage.serve(name, *(("--http", "0") if stage.lasting and name == "desk" else ()))
    for name, node in stage.nodes.items():
        stage.until(lambda: sum(n.has_card for n in node.nodes().nodes) == 4, f"cards at {name}")  # noqa: B023
    stage.say(
        "Each is its own process, and dials out over TLS. The hub carries and believes nothing."
    )
    stage.run("lab", "route field")


def _claim(stage: Stage) -> None:
    stage.scene("A claim is accepted at one node and held at another")
    stage.run("desk", "trust lab")
    stage.run("lab", "claim api status up --method probe")
    stage.until(lambda: stage.states("desk", "api") == [("believed", "up")], "desk's belief")
    stage.until(lambda: stage.nodes["field"].pending().pending, "the claim at field")
    stage.expect(not stage.states("field", "api"), "field believed a stranger")
    stage.run("desk", "beliefs")
    stage.run("field", "beliefs")
    stage.say("Both hold the same signed claim. Only desk trusts lab, so only desk believes it.")


def _contradict(stage: Stage) -> None:
    stage.scene("A contradiction stays visible")
    stage.nodes["desk"].trust("field")
    stage.run("field", "claim api status down")
    stage.until(lambda: stage.states("desk", "api") == [("contested", None)], "the dispute")
    stage.say("Desk trusts field as much as lab. The later claim overwrites nothing.")
    stage.run("desk", "why api status")


def _forge(stage: Stage) -> None:
    stage.scene("A forgery is refused")
    stage.nodes["lab"].claim("deploys", "need", "two approvals")
    packet = stage.folder / "forged.packet"
    stage.nodes["lab"].pack(packet)
    packet.write_bytes(packet.read_bytes().replace(b"two approvals", b"no approvals!"))
    stage.say('Someone edits a packet from lab, turning "two approvals" into "no approvals!".')
    stage.run("desk", "unpack forged.packet", status=1)
    stage.until(
        lambda: stage.states("desk", "deploys") == [("believed", "two approvals")], "the truth"
    )


def _catch_up(stage: Stage) -> None:
    stage.scene("A node that was offline catches up, and gets its sealed mail")
    stage.nodes["field"].trust("lab")
    stage.stop("field")
    stage.say("Field goes to sleep.")
    stage.run("lab", "claim db primary eu-2")
    stage.run("lab", f"send lumen@field '{_LETTER}'")
    stage.until(lambda: stage.nodes["hub"].status().in_custody, "the hub to take the mail")
    stage.say("The hub holds the mail, which is sealed to field's key. Field wakes.")
    stage.run("field", "sync")
    stage.expect(stage.states("field", "db") == [("believed", "eu-2")], "field did not catch up")
    stage.run("field", "beliefs db")
    stage.run("field", "inbox")
    stage.until(
        lambda: stage.nodes["lab"].outbox().messages[0].status == "delivered", "the receipt"
    )
    stage.run("lab", "outbox")
