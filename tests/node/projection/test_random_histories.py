"""Whatever happens to a node, its ways of showing what it believes agree."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest

from sayso import SaysoError
from tests.node.projection.steps import Stopped, stopped_after
from tests.support import LONG, context_of, router_of

SUBJECTS = ("pg", "postgres", "db")


def gist(beliefs):
    return {
        (b.subject, b.predicate, b.value, *sorted(each.value for each in b.dissent), b.stale)
        for b in beliefs
    }


class Story:
    def __init__(self, town, seed):
        self.town, self.home, self.chance = town, town.home, random.Random(seed)
        self.speakers = [town.home, town.peer("lab"), town.peer("ops")]
        self.said = [(self.home, self.home.claim("pg", "port", "0"))]
        self.home.ontology_claims(on=True)

    def claim(self):
        pick, later = self.chance.choice, self.town.now() + timedelta(seconds=20)
        speaker, subject = pick(self.speakers), pick(SUBJECTS)
        predicate = pick(["port", "port", "port", "same_as", "same_as", "distinct_from"])
        value = pick("12" if predicate == "port" else SUBJECTS)
        period = pick([{}, {}, {"valid_until": later}, {"valid_from": later}])
        self.said.append((speaker, self.town.tell(speaker, subject, predicate, value, **period)))

    def take_back(self, way):
        speaker, claimed = self.chance.choice(self.said)
        getattr(speaker, way)(claimed.proposal)
        self.town.hear(speaker)

    def change(self):
        self.pick_change()()

    def revise(self):
        """A dry run changes nothing, and foretells the real one."""
        home, change = self.home, self.pick_change()
        before = home.beliefs(all=True), home.log(all=True)
        planned = change(dry_run=True)
        assert (home.beliefs(all=True), home.log(all=True)) == before
        assert change().changes == planned.changes

    def pick_change(self):
        home, pick, pair = self.home, self.chance.choice, self.chance.sample(SUBJECTS, 2)
        yes, peer = pick([True, False]), pick(["lab", "ops"])
        return pick(
            [
                lambda **k: home.ontology_same_as(*pair, undo=yes, **k),
                lambda **k: home.ontology_same_as(*pair, **k),
                lambda **k: home.ontology_distinct(*pair, undo=yes, **k),
                lambda **k: home.policy_rule("two", voices=2, remove=yes, **k),
                lambda **k: home.ontology_predicate("port", latest=yes, **k),
                lambda **k: home.ontology_predicate("port", stale_after=timedelta(0, 30), **k),
                lambda **k: home.policy_learn(undo=yes, **k),
                lambda **k: home.block(peer, keep_existing=yes, **k),
                lambda **k: home.trust(peer, weight=1 + yes, **k),
            ]
        )


@pytest.mark.parametrize("seed", range(60 if LONG else 2))
def test_watchers_the_past_and_a_rebuild_agree_with_the_beliefs(town, home, seed):
    story, watch, past = Story(town, seed), home.watch(), {}
    watched = {("pg", "port"): home.beliefs().beliefs}
    for _ in range(40):
        town.later(3)
        act = story.chance.choices(["claim", "revise", "retract", "erase"], [12, 8, 2, 1])[0]
        with suppress(SaysoError):
            story.take_back(act) if act in ("retract", "erase") else getattr(story, act)()
        beliefs = home.beliefs(all=True).beliefs
        for update in watch.poll():
            if update.reset:
                watched = {(b.subject, b.predicate): [] for b in beliefs}
                for each in beliefs:
                    watched[each.subject, each.predicate].append(each)
            else:
                watched[update.subject, update.predicate] = update.beliefs
        assert gist(b for each in watched.values() for b in each) == gist(beliefs)
        assert gist(home.beliefs(at=town.now(), all=True).beliefs) == gist(beliefs)
        # Erased text is gone from the past as well.
        past = ({} if act == "erase" else past) | {town.now(): gist(beliefs)}
    assert {t: gist(home.beliefs(known_at=t, all=True).beliefs) for t in past} == past


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100 if LONG else 4))
def test_long_work_that_is_cut_short_at_any_step_comes_to_the_same(town, home, seed, tiny_steps):
    """Edits, erasures and rebuilds are stopped at random, and run into each other."""
    story, projection = Story(town, seed), context_of(home).projection
    chance, db = story.chance, router_of(home).db

    def note():
        speaker, text = chance.choice(story.speakers), f"lesson {chance.randrange(30)}"
        for each in range(8):
            story.said.append((speaker, speaker.note(f"{text} {each}", about="pg")))
        town.hear(speaker)

    acts = {
        story.claim: 10,
        note: 3,
        story.change: 8,
        lambda: story.take_back(chance.choice(["retract", "erase"])): 3,
        lambda: home.erase_matching(f"lesson {chance.randrange(30)}", local=True): 1,
        projection.rebuild: 2,
        lambda: projection.tidy(steps=chance.randrange(9)): 3,
        lambda: town.later(chance.choice([-400, -25, 25, 400])): 3,
    }
    for _ in range(50):
        with suppress(SaysoError, Stopped), stopped_after(db, chance.choice([1, 2, 3, 9, 27, 999])):
            chance.choices([*acts], [*acts.values()])[0]()

    def state():
        beliefs, status = home.beliefs(all=True).beliefs, home.status()
        pending = home.pending(all=True)
        assert status.believed + status.contested == len(beliefs)
        assert status.pending == len(pending.pending)
        return beliefs, pending, home.beliefs(search="lesson", all=True)

    reached = state()
    assert projection.tidy() and state() == reached
    emitted = home.status().emissions
    home.rebuild()
    assert (state(), home.status().emissions) == (reached, emitted)
