"""Each checker has to catch a node that was broken on purpose."""

import pytest

from sayso.projection.updater import Updater
from sayso_router import rekey
from sayso_router.link_host import LinkStoreView
from sayso_router.mailer import Mailer
from sayso_router.store import sync
from sayso_router.store.custody import Custody
from sayso_router.store.erasures import Erasures
from sayso_router.store.links import Areas
from sayso_router.store.mailboxes import Mailboxes
from sayso_router.store.revocations import Revocations
from sayso_router.wire import sealing
from tests.simulation import checkers, scenario
from tests.simulation.machine import EVERYTHING
from tests.simulation.timeline import SECOND

WHILE = 15 * SECOND


def reads_any_area(patch):
    patch(LinkStoreView, "_may_read", lambda self, area, expires, now: area is not None)


def writes_any_area(patch):
    patch(LinkStoreView, "subscription", lambda self: (["*"], None))
    patch(LinkStoreView, "_may_write", lambda self, emission: None)


def forgets_what_a_quota_put_off(patch):
    patch(LinkStoreView, "_postpone", lambda *arguments: None)


def prunes_retractions(patch):
    def prune_too(self, now):
        self._journal.prune(self._db.column("SELECT id FROM journal WHERE kind = 'retraction'"))

    patch(Erasures, "destroy_hidden", prune_too)


def believes_only_its_own(patch):
    take_in = Updater._take_in

    def own(self, new, *arguments, **options):
        return take_in(self, [each for each in new if each.here], *arguments, **options)

    patch(Updater, "_take_in", own)


def spares_late_arrivals(patch):
    patch(Revocations, "judge", lambda self, arrivals: [])


def rotates_without_heads(patch):
    revoke = rekey.revoke
    patch(rekey, "revoke", lambda *arguments: revoke(*arguments[:-1], []))


def serves_hidden_bodies(patch):
    patch(sync, "VISIBLE_BODY", "body")


def obeys_only_its_own_erasures(patch):
    apply = Erasures.apply

    def own(self, targets, now):
        apply(self, [each.id for each in self._journal.entries_for(targets) if each.here], now)

    patch(Erasures, "apply", own)


def signs_for_mail_and_drops_it(patch):
    patch(Mailboxes, "deliver", lambda self, mail, text: None)


def never_retries(patch):
    patch(Custody, "retry_later", lambda self, parcel, now: False)
    patch(Mailer, "requeue", lambda self: None)


def forgets_acknowledgements(patch):
    patch(Mailboxes, "forget_old", lambda self, now: self._db.run("DELETE FROM acknowledged"))


def lists_the_newest_first(patch):
    inbox = Mailboxes.inbox
    patch(Mailboxes, "inbox", lambda *given: inbox(*given)[::-1])


def leaves_the_text_beside_the_seal(patch):
    seal = sealing.seal
    patch(sealing, "seal", lambda *arguments: {**seal(*arguments), "text": arguments[-1]})


FAULTS = [
    (checkers.confinement, reads_any_area),
    (checkers.confinement, writes_any_area),
    (checkers.convergence, forgets_what_a_quota_put_off),
    (checkers.durability, prunes_retractions),
    (checkers.agreement, believes_only_its_own),
    (checkers.standing, spares_late_arrivals),
    (checkers.standing, rotates_without_heads),
    (checkers.erasure, serves_hidden_bodies),
    (checkers.erasure, obeys_only_its_own_erasures),
    (checkers.delivery, signs_for_mail_and_drops_it),
    (checkers.delivery, never_retries),
    (checkers.exactly_once, forgets_acknowledgements),
    (checkers.order, lists_the_newest_first),
    (checkers.secrecy, leaves_the_text_beside_the_seal),
]


def eventful_day(world):
    """Gives each fault its chance, in less time than a search through seeds would take."""
    play = scenario.Scenario(world, 3)
    hub, ann, bob = world.machines
    if bob.name in ann.links:
        world.unlink(ann, bob)
    for leaf in (ann, bob):
        world.set_link(leaf, hub, EVERYTHING)
    world.set_link(hub, ann, Areas(("*",), ("general", "ops.*")))
    world.set_link(hub, bob, Areas(("general",), ("*",)))
    play.storm.act("lose_laptop", ann)
    play.replace_lost()
    world.run(WHILE)

    world.claim(ann, "a", "not for the hub", area="hr")
    world.claim(ann, "b", "not for bob", area="ops.db")
    bob.node.retract(world.claim(bob, "c", "withdrawn").hex())
    world.rotate(bob)
    world.send(bob, ann)
    world.send(bob, ann)
    world.run(WHILE)
    world.read(ann)

    ann.stop()
    secret = world.claim(bob, "d", "a secret")
    world.run(WHILE)
    world.erase(bob, secret)
    hub.back_up()
    world.send(bob, ann)
    world.run(4 * SECOND)
    hub.roll_back()
    world.run(WHILE)

    hub.node.quota(author_per_hour=1)
    world.claim(bob, "e", "put off")
    world.run(WHILE)
    play.finish()
    return world.record


def test_no_checker_complains_of_a_sound_node(world):
    assert checkers.check(eventful_day(world)) == []


@pytest.mark.parametrize(("checker", "fault"), FAULTS)
def test_a_checker_catches_its_fault(checker, fault, world, monkeypatch):
    monkeypatch.setattr(scenario, "_MOST_ROUNDS", 5)
    fault(monkeypatch.setattr)
    assert list(checker(eventful_day(world)))


def test_every_checker_has_a_fault_to_catch():
    assert {checker for checker, _ in FAULTS} == set(checkers.CHECKERS)
