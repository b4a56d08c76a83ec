import pytest

from sayso import SaysoError
from tests.support import carry


class Pair:
    """Two nodes that trust each other, with ann on one and bob on the other."""

    def __init__(self, make_node):
        self.ann = make_node("north").acting_as("ann")
        self.bob = make_node("south").acting_as("bob")
        for one, other, name in ((self.ann, self.bob, "south"), (self.bob, self.ann, "north")):
            one.trust(other.id)
            one.nick(other.id, name)

    def sync(self):
        carry(self.ann, self.bob)
        carry(self.bob, self.ann)

    def agree(self, *steps, goal=("door state open",), **more):
        plan = self.ann.plan_propose("get through", steps=steps, goal=goal, **more)
        self.sync()
        for each in plan.participants:
            getattr(self, each.actor).plan_answer(plan.id, "consent")
        self.sync()
        return plan.id


@pytest.fixture
def pair(make_node):
    return Pair(make_node)


@pytest.fixture
def refused():
    """The code with which a call is refused."""

    def code(call, *arguments, **options):
        with pytest.raises(SaysoError) as raised:
            call(*arguments, **options)
        return raised.value.code

    return code
