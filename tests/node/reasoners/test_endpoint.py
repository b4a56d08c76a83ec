import ipaddress
import select
import socket
import ssl
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from sayso.reasoners import OpenAI, ReasonerError
from tests.node.reasoners.mock_api import MockApi, endless


@pytest.fixture
def secure_api(tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=mock"), timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem = tmp_path / "mock.pem"
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    pem.write_bytes(certificate.public_bytes(Encoding.PEM) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    with MockApi(tls) as server:
        yield server


class Tunnel(BaseHTTPRequestHandler):
    """Joins the client to the server's `target`, whatever it asks for."""

    def do_CONNECT(self):
        self.server.requests.append((self.path, self.headers["Proxy-Authorization"]))
        with socket.create_connection(self.server.target) as far:
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            while chunk := (ready := select.select(list(other), [], [])[0][0]).recv(2**16):
                other[ready].sendall(chunk)


def test_a_certificate_has_to_be_trusted(secure_api, question, monkeypatch):
    assert OpenAI("m", url=secure_api.url)(question)["verdict"] == "accept"
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(ReasonerError, match="certificate verify failed"):
        OpenAI("m", url=secure_api.url)(question)
    assert len(secure_api.requests) == 1


def test_dripping_is_cut_off_under_tls_too(secure_api, question):
    secure_api.script = [endless(b"HTTP/1.0 200 OK\r\n\r\n", b" ", 0.02)]
    with pytest.raises(ReasonerError, match="no answer in"):
        OpenAI("m", url=secure_api.url, timeout=timedelta(seconds=0.3))(question)


def test_only_tls_goes_through_a_proxy(api, secure_api, question, monkeypatch):
    with MockApi(handler=Tunnel) as proxy:
        proxy.target = secure_api.server_address
        for name in ("https_proxy", "http_proxy"):
            monkeypatch.setenv(name, proxy.url.replace("//", "//me:p%40ss@"))
        OpenAI("m", url=secure_api.url)(question)
        OpenAI("m", url=api.url)(question)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        OpenAI("m", url=secure_api.url)(question)
    login = f"Basic {b64encode(b'me:p@ss').decode()}"
    assert proxy.requests == [(secure_api.url.removeprefix("https://"), login)]
    assert (len(api.requests), len(secure_api.requests)) == (1, 2)


@pytest.mark.parametrize("port", ["x", "99999"])
def test_a_bad_proxy_is_neither_skipped_nor_repeated(secure_api, question, monkeypatch, port):
    monkeypatch.setenv("https_proxy", f"me:zq@127.0.0.1:{port}")
    with pytest.raises(ReasonerError, match=r"no reply from .*\(ValueError\)") as caught:
        OpenAI("m", url=secure_api.url)(question)
    assert "zq" not in caught.value.text and not secure_api.requests
