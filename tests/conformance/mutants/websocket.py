"""Faults in URLs, the upgrade, WebSocket messages and proxies."""

import ssl

from wsproto import events

from sayso_router.errors import Refusal
from sayso_router.net import dialler
from sayso_router.net.obstacles import Obstacle
from tests.conformance.mutants.patching import mutant, returning, setting

TICKETS = "sayso_router.wire.tickets"
STREAM = "sayso_router.net.websocket:WebSocketStream"


@mutant("WS-1", f"{TICKETS}:read_urls")
def minds_a_malformed_url(real, field):
    if isinstance(field, list) and len(real(field)) < len(field):
        raise Refusal("bad-ticket", "a URL is malformed")
    return real(field)


@mutant("WS-2", "sayso_router.net.dialler:connect")
def tries_only_one_url(real, endpoints):
    return real(endpoints[:1])


returning(
    "forgets-the-url", "WS-2", "sayso_router.store.links:LinkTable._set_urls", None, silent=True
)


@mutant("WS-3", "sayso_router.wire.bodies:read")
def checks_the_urls_of_a_card(real, kind, *arguments):
    content = real(kind, *arguments)
    if not isinstance(content.get("urls", []), list):
        raise Refusal("bad-body", "`urls` is malformed")
    return content


@mutant("WS-4", f"{TICKETS}:Endpoint.path")
def drops_the_query(real, endpoint):
    return real(endpoint).partition("?")[0]


returning("takes-any-extension", "WS-4", "wsproto.handshake:client_extensions_handshake", [])
setting("caps-requests-too-low", "WS-5", "sayso_router.net.upgrade:MAX_REQUEST_BYTES", 16_383)
setting(
    "answers-any-request",
    "WS-6",
    "sayso_router.net.upgrade:_UPGRADE_REQUIRED",
    events.RejectConnection(200),
)


@mutant("WS-8", "sayso_router.net.tls:outer_context")
def takes_the_certificate_of_any_host(real):
    context = real()
    context.check_hostname = False
    return context


@mutant("WS-8", "sayso_router.net.tls:outer_context")
def takes_any_outer_certificate(real):
    context = real()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


@mutant("WS-9", f"{STREAM}.send_all")
def sends_each_write_as_one_message(real, stream, data):
    return stream._send(stream._websocket.send(events.BytesMessage(bytes(data))))


setting("caps-messages-too-low", "WS-10", "sayso_router.net.websocket:MAX_MESSAGE_BYTES", 65_535)


@mutant("WS-10", f"{STREAM}._take")
def takes_an_empty_message_for_the_end(real, stream, event):
    real(stream, event)
    stream._has_ended |= isinstance(event, events.BytesMessage) and not event.data


@mutant("WS-11", f"{STREAM}._take")
def passes_over_text(real, stream, event):
    if not isinstance(event, events.TextMessage):
        real(stream, event)


@mutant("WS-11", f"{STREAM}._take")
def measures_fragments_and_not_messages(real, stream, event):
    real(stream, event)
    if isinstance(event, events.BytesMessage) and event.frame_finished:
        stream._message_bytes = 0


@mutant("WS-12", f"{STREAM}._take")
def answers_a_ping_without_its_data(real, stream, event):
    real(stream, events.Ping() if isinstance(event, events.Ping) else event)


@mutant("WS-13", f"{STREAM}._take")
def drops_what_came_with_a_close(real, stream, event):
    real(stream, event)
    if isinstance(event, events.CloseConnection):
        stream._received.clear()


@mutant("WS-14", "sayso_router.net.proxy:proxy_for")
def exempts_loopback(real, target):
    return None if target.host == "127.0.0.1" else real(target)


@mutant("WS-14", "sayso_router.net.proxy:unquote_to_bytes")
def leaves_credentials_encoded(real, text):
    return text.encode()


@mutant("WS-15", "sayso_router.net.dialler:_tunnel")
async def goes_round_a_refusing_proxy(real, proxy, endpoint):
    try:
        return await real(proxy, endpoint)
    except Obstacle:
        return await dialler._open_tcp(endpoint)
