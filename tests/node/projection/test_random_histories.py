"""Whatever happens to a node, its ways of showing what it believes agree."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest

from sayso import SaysoError
from tests.support import LONG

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

    def revise(self):
        """A dry run changes nothing, and foretells the real one."""
        home, pick, pair = self.home, self.chance.choice, self.chance.sample(SUBJECTS, 2)
        yes, peer = pick([True, False]), pick(["lab", "ops"])
        change = pick(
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
        before = home.beliefs(all=True), home.log(all=True)
        planned = change(dry_run=True)
        assert (home.beliefs(all=True), home.log(all=True)) == before
        assert change().changes == planned.changes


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
