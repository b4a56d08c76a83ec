"""What is asked of the sample of a hub, whether it is in a file or in PostgreSQL."""

import json
from pathlib import Path

from sayso import Node
from sayso.common.caller import Caller
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso.core.operation import as_json
from sayso_router.router import Environment
from tests.release.sample import cut_to
from tests.support import items_of, untar

SAMPLE = Path(__file__).with_name("format-2")


def opened_at(now, home):
    """`home` is a `Home` or a `SharedHome`. On a later clock, the mail would have expired."""
    router = home.open(Environment(now=lambda: now))
    return with_context(Node, Context(Caller(home.path, "tester", None, "operator"), router))


def recount(hub):
    return {
        "node": hub.id,
        "items": [[each.envelope.hex(), each.body and each.body.hex()] for each in items_of(hub)],
        "links": [[each.node, each.read, each.write] for each in hub.links().links],
        "custody": sorted(each.id for each in hub.network_custody().parcels),
        "groups": as_json(hub.groups()),
        "inbox": [each.text for each in hub.inbox(all=True).messages],
    }


def extract(folder):
    """Returns what is expected of the hub, which is then in `folder / "hub"`."""
    untar(SAMPLE / "hub.tar.gz", folder)
    return json.loads((folder / "expected.json").read_text(encoding="utf-8"))


def check(home, expected):
    with opened_at(expected["now"], home) as hub:
        assert cut_to(recount(hub), expected["hub"]) == expected["hub"]
        hub.key_rotate()
        checked = hub.verify()
        assert (checked.invalid, checked.gaps) == (0, 0)
