from contextlib import suppress

from sayso_router.errors import Refusal
from sayso_router.quotas import Limits, RateLimiter, units
from sayso_router.wire import emission
from sayso_router.wire.emission import Item
from tools.vectors.cast import ALICE, TIME

MINUTE, DAY = 60_000, 86_400_000
LIMITS = Limits(link_per_second=10, author_per_hour=60)
SMALL = Item(b"e", None)
NOTE = emission.read(Item(*ALICE.observe()))
CARD = NOTE._replace(kind="card", area="sayso.net")


def allowed(quotas, emissions, now=TIME, peer=b"peer", limits=LIMITS):
    passed = 0
    for each in emissions:
        with suppress(Refusal):
            quotas.charge(peer, each, limits, now, is_known=lambda _: False)
            passed += 1
    return passed


def test_a_unit_is_a_kibibyte_or_part_of_one():
    assert [units(size) for size in (0, 1024, 1025, 65_536)] == [1, 1, 2, 64]


def test_a_link_may_burst_for_a_second_and_then_waits():
    quotas = RateLimiter()
    assert quotas.delay(b"peer", [SMALL] * 10, LIMITS, TIME) == 0
    assert quotas.delay(b"peer", [SMALL] * 5, LIMITS, TIME) == 500
    assert quotas.delay(b"peer", [Item(b"e", bytes(2047))], LIMITS, TIME + 500) == 200
    assert quotas.delay(b"other", [SMALL] * 10, LIMITS, TIME) == 0


def test_an_idle_link_saves_up_no_more_than_its_burst():
    quotas = RateLimiter()
    quotas.delay(b"peer", [SMALL], LIMITS, TIME)
    assert quotas.delay(b"peer", [SMALL] * 20, LIMITS, TIME + DAY) == 1000


def test_an_author_has_an_hours_worth_which_refills_evenly():
    quotas = RateLimiter()
    assert allowed(quotas, [NOTE] * 100) == 60
    assert allowed(quotas, [NOTE] * 100, TIME + 5 * MINUTE, peer=b"other") == 5
    assert allowed(quotas, [NOTE] * 100, TIME + DAY) == 60


def test_a_stolen_key_does_not_use_up_the_owners_quota():
    quotas = RateLimiter()
    allowed(quotas, [NOTE] * 100)
    assert allowed(quotas, [NOTE._replace(key=b"next")]) == 1


def test_an_emission_larger_than_the_whole_quota_passes_once_an_hour():
    quotas, large = RateLimiter(), NOTE._replace(body=bytes(64_000))
    assert [allowed(quotas, [large], TIME + n * 30 * MINUTE) for n in range(3)] == [1, 0, 1]


def test_a_flood_of_cards_leaves_room_for_revocations_and_claims():
    quotas = RateLimiter()
    assert allowed(quotas, [CARD] * 1100) == 1000
    assert allowed(quotas, [CARD._replace(kind="revocation"), NOTE]) == 2


def test_made_up_authors_exhaust_only_their_own_link():
    quotas = RateLimiter()
    assert allowed(quotas, (CARD._replace(node=n.to_bytes(32)) for n in range(21_000))) == 20_000
    assert allowed(quotas, [CARD] * 1000) == 0
    assert allowed(quotas, [CARD], peer=b"other") == 1


def test_a_clock_that_is_set_back_stalls_nothing():
    quotas = RateLimiter()
    quotas.delay(b"peer", [SMALL] * 15, LIMITS, TIME)
    assert quotas.delay(b"peer", [SMALL], LIMITS, TIME - DAY) == 600
    allowed(quotas, [NOTE] * 60)
    assert allowed(quotas, [NOTE], TIME - DAY) == 0
    assert allowed(quotas, [NOTE], TIME - DAY + MINUTE) == 1
