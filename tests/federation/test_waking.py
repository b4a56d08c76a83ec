"""What a running node wakes its links for. A hub has hundreds, so each waking counts."""

from sayso_router.news import News
from sayso_router.wire.emission import Heading
from tests.support import context_of, router_of


def test_a_waiting_parcel_is_news_only_when_its_turn_changes(make_node):
    node = make_node("hub")
    router, news = router_of(node), News(router_of(node), context_of(node).mailer).refresh
    heading = Heading("org.example.note", "scout", to=bytes(32), expires=2**50)
    parcel = router.emit(heading, {})

    def is_news(change, *arguments):
        before = news()
        with router.db.writing():
            change(*arguments)
        return news() is not before

    assert is_news(router.custody.take, parcel, router.now())
    assert not is_news(router.links.note_acknowledged, bytes(32), ["*"], 1)
    assert not is_news(router.custody.retry_now, router.now())
    assert is_news(router.custody.refused_for_now, parcel.id, router.now())
    assert is_news(router.custody.retry_now, router.now())
    assert is_news(router.custody.renew, parcel.id, 1)
