from contextlib import ExitStack
from datetime import timedelta

import pytest

NO_WAIT = timedelta(0)


class Team:
    """The group acme, kept by ann, on a hub that is served on loopback."""

    def __init__(self, make_node, stack):
        self.make_node, self._stack = make_node, stack
        self.hub = self.serve(make_node("hub"))
        self.ann = make_node("ann")
        self.ann.group_create("acme", hub=self.hub.invite(group="acme").ticket)

    def serve(self, hub):
        self._stack.enter_context(hub.serving(listen="127.0.0.1:0", router_only=True))
        return hub

    def invitation(self, **options):
        return self.ann.group_invite("acme", **options).ticket

    def ask(self, node, invitation=None, **options):
        node = self.make_node(node) if isinstance(node, str) else node
        node.join(invitation or self.invitation(), wait=NO_WAIT, **options)
        return node

    def admit(self, node, **options):
        node = self.ask(node, **options)
        sync(self.ann, node)
        return node


@pytest.fixture
def team(make_node):
    with ExitStack() as stack:
        yield Team(make_node, stack)


def sync(*nodes):
    for node in nodes:
        assert [each.error for each in node.sync().peers if each.error] == []


def values(node):
    return sorted(each.value for each in node.beliefs(all=True).beliefs)


def state(node):
    [group] = node.groups().groups
    return group
