"""Whatever stands in the way of a link is named, and a proxy's password never is."""

import logging
import socket
import threading
from base64 import b64encode

import pytest

from sayso import SaysoError
from tests.support import PATIENCE, free_port, held, until

ANY_PORT = "127.0.0.1:0"


@pytest.fixture
def lab(make_node):
    with (node := make_node("lab")).serving(listen=ANY_PORT, websocket=ANY_PORT):
        yield node


@pytest.fixture
def complaint(lab, make_node):
    """What a node says when it cannot join the lab at this endpoint."""
    desk = make_node("desk")

    def join(endpoint):
        with pytest.raises(SaysoError) as caught:
            desk.join(lab.invite(endpoints=[endpoint]).ticket)
        assert caught.value.text.isprintable()
        return caught.value.text

    return join


@pytest.fixture
def answering(stack):
    """Starts a server that gives one caller this answer, whatever it is asked."""

    def start(answer):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(PATIENCE)

        def serve():
            with listener.accept()[0] as caller:
                caller.recv(4096)
                caller.sendall(answer)

        (thread := threading.Thread(target=serve)).start()
        stack.callback(thread.join)
        return f"127.0.0.1:{listener.getsockname()[1]}"

    return start


def test_a_web_server_that_does_not_pass_the_link_on(lab, nginx, complaint):
    locations = """
    location = /moved { return 301 https://hub.example.org/new; }
    location = /login { return 401; }
    location = /home { default_type text/html; return 200 '<title>Acme &amp; Co</title>'; }
    location = /no-upgrade { proxy_pass http://sayso; }
    location = /sayso"""
    front = nginx(lab.status().websocket, {"location = /sayso": locations})
    for path, words in {
        "nowhere": ["404 Not Found, with an HTML page titled '404 Not Found'", "scheme and path"],
        "moved": ["a redirect to 'https://hub.example.org/new'", "follow no redirect"],
        "login": ["401 Unauthorized", "without a login"],
        "home": ["200 OK, with an HTML page titled 'Acme & Co'"],
        "no-upgrade": ["426 Upgrade Required", "headers Upgrade and Connection"],
    }.items():
        said = complaint(f"wss://{front.address}/{path}")
        assert all(each in said for each in words), said
    assert "plain HTTP request was sent to HTTPS port" in complaint(f"ws://{front.address}/sayso")
    assert "is a web server: if a node is behind it, dial that by a wss://" in complaint(
        front.address
    )
    said = complaint(nginx(f"ws://127.0.0.1:{free_port()}/").url)
    assert "502 Bad Gateway" in said and "`sayso serve --websocket` is running behind it" in said


def test_a_bad_outer_certificate(lab, nginx, complaint):
    url = lab.status().websocket
    first = nginx(url)
    assert "certificate has expired" in complaint(nginx(url, days=-1).url)
    assert "not valid for '127.0.0.1'" in complaint(nginx(url, host="hub.example.org").url)
    said = complaint(first.url)  # By now another root is trusted.
    assert "unable to get local issuer certificate" in said and "SSL_CERT_FILE" in said


def test_the_wrong_kind_of_port(lab, complaint):
    plain, url = lab.status().listening, lab.status().websocket
    assert f"`sayso serve --listen`, dial it as {plain}" in complaint(f"ws://{plain}/")
    assert f"`sayso serve --websocket`, dial {url}" in complaint(url.split("/")[2])
    assert "write the URL with ws://" in complaint(url.replace("ws:", "wss:"))
    assert "certificate is not accepted, self" in complaint(f"wss://{plain}/")
    said = complaint(f"ws://127.0.0.1:{free_port()}/")
    assert "connection refused" in said and "`sayso serve --websocket` is running" in said


@pytest.mark.parametrize("kind", ["listening", "websocket"])
def test_a_proxy_that_refuses_is_not_gone_round(kind, lab, tinyproxy, complaint):
    endpoint = getattr(lab.status(), kind)
    for settings, login, target, words in [
        (["ConnectPort 443"], "", endpoint, ["refused with 403 Forbidden", "only port 443"]),
        (["BasicAuth ann right"], "", endpoint, ["407 Proxy Authentication", "USER:PASSWORD"]),
        (["BasicAuth ann right"], "ann:hunter2@", endpoint, ["refused with 40", "USER:PASSWORD"]),
        ([], "ann:hunter2@", f"127.0.0.1:{free_port()}", ["refused with 50", "the peer is up"]),
    ]:
        proxy = tinyproxy(*settings, login=login)
        said = complaint(target)
        named = [f"the proxy {proxy.address}", "add 127.0.0.1 to NO_PROXY", *words]
        assert all(each in said for each in named) and "hunter2" not in said, said
    assert lab.links().links == []


@pytest.mark.parametrize(
    ("proxy", "words"),
    [
        ("ann:hunter2@{closed}", "no connection to the proxy {closed}, connection refused"),
        ("http://ann:hunter2@{plain}", "the proxy {plain} gave no HTTP answer"),
        (
            "https://ann:hunter2@{plain}",
            "at the proxy {plain}, its TLS certificate is not accepted",
        ),
        ("socks5://ann:hunter2@{closed}", "HTTPS_PROXY is not the URL of an HTTP proxy"),
        ("http://ann:hunter2/@{closed}", "HTTPS_PROXY is not the URL of an HTTP proxy"),
        ("http://127.0.0.1:1#hunter2@{closed}", "HTTPS_PROXY is not the URL of an HTTP proxy"),
        ("http://[hunter2@{closed}", "HTTPS_PROXY is not the URL of an HTTP proxy"),
    ],
)
def test_a_proxy_that_is_none(proxy, words, lab, complaint, monkeypatch):
    places = {"closed": f"127.0.0.1:{free_port()}", "plain": lab.status().listening}
    monkeypatch.setenv("https_proxy", proxy.format(**places))
    said = complaint(places["plain"])
    assert words.format(**places) in said and "NO_PROXY" in said and "hunter2" not in said


def test_what_a_proxy_or_a_web_server_says_stays_text(answering, complaint, monkeypatch):
    login = b64encode(b"ann:hunter2")
    title = b"\x1b[2J\xe2\x80\xae\nBlocked hunter2 %s %s" % (login, b"x" * 2000)
    page = b"HTTP/1.1 502 \x1b[31m\r\nContent-Type: text/html\r\n\r\n<title>%s</title>" % title
    said = complaint(f"ws://{answering(page)}/")
    assert r"titled '\x1b[2J\u202e Blocked" in said and len(said) < 500
    monkeypatch.setenv("HTTPS_PROXY", f"ann:hunter2@{answering(page)}")
    said = complaint(f"127.0.0.1:{free_port()}")
    assert "502 Bad Gateway" in said and "Blocked *** *** x" in said and len(said) < 500


def test_doctor_and_sync_name_the_proxy(lab, make_node, tinyproxy, cli):
    (desk := make_node("desk")).join(lab.invite(endpoints=[lab.status().websocket]).ticket)
    proxy = tinyproxy("ConnectPort 443", login="ann:hunter2@")
    assert f"the proxy {proxy.address} refused with 403" in desk.sync().peers[0].error
    report = cli.json(desk.home, "doctor", status=1)
    [check] = [each for each in report["checks"] if each["check"] == "link lab"]
    assert "403" in check["text"] and "NO_PROXY" in check["remedy"]
    assert "--endpoint URL" in check["remedy"] and "hunter2" not in str(report)


@pytest.mark.parametrize("cutter", ["web server", "proxy"])
def test_an_idle_timeout_is_named_and_outlived(cutter, lab, make_node, nginx, tinyproxy, caplog):
    if cutter == "proxy":
        suspect, endpoint = f"the proxy {tinyproxy('Timeout 1').address}", lab.status().listening
    else:
        endpoint = nginx(lab.status().websocket, {"timeout 120s": "timeout 1s"}).url
        suspect = f"a web server in front of {endpoint}"
    (desk := make_node("desk")).join(lab.invite(endpoints=[endpoint]).ticket)
    desk.trust(lab.id)
    with desk.serving():
        until(lambda: f"as by an idle timeout at {suspect}: " in caplog.text, "the warning")
        lab.claim("db", "port", 5432)
        until(lambda: held(desk, "db"), "a claim that was made after the cut")


def test_a_peer_that_is_stopped_is_not_taken_for_an_idle_timeout(
    make_node, nginx, caplog, monkeypatch
):
    monkeypatch.setattr("sayso_router.net.idle_watch._LEAST_SILENCE_SECONDS", 0)
    caplog.set_level(logging.INFO, "sayso")
    lab, desk = make_node("lab"), make_node("desk")
    with desk.serving():
        with lab.serving(websocket=ANY_PORT) as url:
            desk.join(lab.invite(endpoints=[nginx(url).url]).ticket)
            until(lambda: desk.links().links[0].connected, "the link")
            caplog.clear()
        until(lambda: "502 Bad Gateway" in caplog.text, "the next try")
    assert "idle timeout" not in caplog.text
