"""A link that is up to date is served from the news, which lets no more pass than the store."""

import pytest

from sayso_router import rekey
from sayso_router.link_host import LinkHost
from sayso_router.news import News
from sayso_router.store.links import Areas, put_off_by
from sayso_router.wire import frames
from sayso_router.wire.emission import Heading
from sayso_router.wire.frames import frame
from sayso_router.wire.verify import verify_all
from tests.router.link.drive import Script, ack, emit, types
from tools.loopback import split


class Served(Script):
    """A connection of a server's, which tries each step without the store first."""

    def quickly(self, *said):
        data = b"".join(map(frames.write, said))
        answer = self.connection.step_without_store(data, self._clock.now, frames.MAX_BYTES)
        return None if answer is None else split(answer)


@pytest.fixture
def news(alice):
    return News(alice.router, alice.post)


@pytest.fixture
def link(alice, bob, news, monkeypatch):
    monkeypatch.setattr("tools.loopback.LinkHost", lambda *given: LinkHost(*given, **served(given)))

    def served(given):
        return {"news": news} if given[0] is alice.router else {}

    script = Served.caught_up(alice, bob)
    news.refresh()
    assert script.say() == [] and script.quickly() == []
    return script


def change(node, work, *arguments):
    with node.router.db.writing():
        return work(*arguments)


def test_a_push_its_ack_and_a_ping_ask_the_store_nothing(alice, bob, news, link, monkeypatch):
    written = emit(alice, 2)
    news.refresh()
    with monkeypatch.context() as patch:
        patch.setattr(alice.router.db, "borrowed", None)
        [sent] = link.quickly()
        assert sent["items"] == [list(each.item) for each in written]
        assert link.quickly(ack(sent)) == []
        assert types(link.quickly(frame("ping", token=1))) == ["pong"]
    change(alice, alice.router.links.note_positions, news.take_positions())
    assert alice.router.links.get(bob.id).acknowledged == alice.router.journal.tip().pos


def test_what_the_link_may_not_read_stays_out(alice, news, link, clock):
    emit(alice, area="local.secrets")
    emit(alice, expires=clock.now - 3_600_000)
    news.refresh()
    assert link.quickly() == []


@pytest.mark.parametrize("code", ["link-changed", "not-linked", "revoked"])
@pytest.mark.parametrize("is_news_late", [False, True])
def test_nothing_stored_after_a_change_of_the_link_passes(
    alice, bob, news, link, code, is_news_late
):
    links = alice.router.links
    if code == "revoked":
        change(
            bob, rekey.rotate, bob.router, rekey.read_root(bob.router.db.path.with_name("root.key"))
        )
        [row] = bob.router.journal.latest(kind="revocation")
        alice.router.admit(verify_all([bob.router.journal.emission(row.id).item]), None)
    else:
        areas = Areas(("other",), ("*",)) if code == "link-changed" else None
        change(alice, links.put, bob.id, areas, 0)
    emit(alice)
    if is_news_late:
        assert link.quickly() == []
    news.refresh()
    assert link.quickly() is None and link.failure() == code


def test_a_request_is_checked_against_the_store_however_late_the_news(alice, bob, link):
    [written] = emit(alice)
    change(alice, alice.router.links.remove, bob.id)
    assert link.quickly(frame("want", ids=[written.id])) is None
    assert link.failure() == "not-linked"


def test_an_erased_body_is_not_sent_from_memory(alice, news, link):
    [written] = emit(alice)
    news.refresh()
    change(alice, alice.router.erasures.erase_here, [written.id], 0)
    assert written.id not in news.refresh().items and link.quickly() is None
    assert link.say()[0]["items"] == [[written.envelope, None]]


def test_a_refusal_for_now_is_noted_in_the_store(alice, bob, news, link):
    [written] = emit(alice)
    news.refresh()
    [sent] = link.quickly()
    refusal = frame("ack", number=sent["number"], results=[["refused", "over-quota", ""]])
    assert link.quickly(refusal) is None and link.say() == []
    assert alice.router.links.postponed(put_off_by(bob.id), 9) == [written.id]
    assert link.quickly() is None


def test_a_body_that_goes_missing_is_asked_for(alice, make_node, news, link):
    [theirs] = emit(make_node("carol"))
    alice.router.admit(verify_all([theirs.item._replace(body=None)]), None)
    news.refresh()
    assert link.quickly() is None
    assert frame("want", ids=[theirs.id]) in link.say()


def test_a_parcel_takes_only_its_hop_back_to_the_store(alice, bob, make_node, news, link, clock):
    def hold_one_for(node):
        parcel = alice.router.emit(Heading("org.example.note", "a", to=node.id, expires=2**50), {})
        change(alice, alice.router.custody.take, parcel, clock.now)
        news.refresh()

    alice.post.online[bob.id] = 1
    hold_one_for(make_node("carol"))
    assert link.quickly() == []
    hold_one_for(bob)
    assert link.quickly() is None and types(link.say()) == ["carry"]


def test_a_link_sleeps_through_what_it_may_not_read_and_never_needs_the_store(alice, news, link):
    woken = 0
    for _ in range(100):
        emit(alice, 3, area="local.other")
        areas = news.refresh().new_areas
        if areas is None or link.connection.may_send_from(areas):
            woken += 1
            assert link.quickly() == []
    assert woken == 2
    [written] = emit(alice)
    assert link.connection.may_send_from(news.refresh().new_areas)
    assert link.quickly()[0]["items"] == [list(written.item)]


def test_a_link_that_missed_more_news_than_is_kept_reads_the_store(alice, news, link):
    [first] = emit(alice)
    for _ in range(4):
        news.refresh()
        emit(alice, 60, area="local.other")
    news.refresh()
    assert link.quickly() is None
    assert link.say()[0]["items"] == [list(first.item)]
