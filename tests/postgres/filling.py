"""A hub in a file that has something of everything, with the nodes around it."""

import shutil
from contextlib import ExitStack
from datetime import timedelta
from types import SimpleNamespace

from sayso import Node
from tests.support import router_of, until

SECRET = "the eagle lands at noon"
ODD_TEXT = "a NUL \0, an escape \1\2 and a snowman \N{SNOWMAN}"


def opened(home, database=None):
    return Node(home, actor="tester", role="operator", database=database)


def fill(folder):
    """Every node is closed afterwards. Cy has mail waiting, and Bob's first key is revoked."""
    with ExitStack() as stack:
        hub, ann, bob, cy = (
            stack.enter_context(Node.init(folder / n, name=n, actor="tester", role="operator"))
            for n in ("hub", "ann", "bob", "cy")
        )
        own = hub.claim("hub", "was", "a full node")
        hub.block(cy.id, areas=["ops"])
        endpoint = stack.enter_context(hub.serving(listen="127.0.0.1:0", router_only=True))
        for each in (cy, bob, ann):
            each.join(hub.invite().ticket)
            each.sync()
        ann.group_create("team", hub=hub.invite(group="team").ticket)
        with ann.serving():
            bob.join(ann.group_invite("team").ticket)
            until(lambda: bob.sync() and bob.groups().groups[0].state == "member", "admission")
        for number in range(20):
            kept = ann.claim(f"thing {number}", "is", number)
        ann.claim("db", "port", 5432, area="team")
        erased = ann.claim("door", "code", SECRET)
        ann.sync()
        ann.erase(erased.proposal)
        bob.claim("before", "is", 1)
        bob.key_rotate()
        bob.sync()
        ann.send(cy.id, "while you are away")
        letter = ann.send(hub.id, ODD_TEXT)
        hub.send(cy.id, "from the hub", ttl=timedelta(days=2))
        for each in (ann, bob, ann):
            each.sync()
        until(lambda: not any(each.connected for each in hub.links().links), "the links to close")
        packed = "SELECT count(*) FROM streams WHERE template IS NOT NULL"
        assert router_of(hub).db.value(packed) and hub.status().in_custody == 2
        return SimpleNamespace(
            folder=folder,
            endpoint=endpoint,
            ticket=hub.invite().ticket,
            token=hub.token_create("tester", operator=True).token,
            own=own.proposal,
            kept=kept.proposal,
            letter=letter.id,
        )


def copy_of(filled, folder):
    shutil.copytree(filled.folder, folder)
    return SimpleNamespace(**vars(filled) | {"folder": folder})
