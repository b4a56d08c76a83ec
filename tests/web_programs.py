"""A real nginx and a real forward proxy, on loopback."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from cryptography.hazmat.primitives import serialization

from sayso_conformance.harness.authority import Authority
from tests.docs.pages import ROOT, blocks, text_of
from tests.support import free_port, until

_NGINX = """
daemon off;
master_process off;
pid {folder}/nginx.pid;
events {{}}
http {{
    access_log {folder}/access.log;
    {temporary}
    {site}
}}
"""


def recipe(page="hub.md", language="nginx"):
    """The first block in this language on a page of the manual."""
    return next(it.text for it in blocks(text_of(ROOT / "docs" / page)) if it.language == language)


def replaced(text, changes):
    for old, new in changes.items():
        assert old in text, f"the recipe no longer has {old!r}"
        text = text.replace(old, new)
    return text


class Nginx:
    """`roots` is for SSL_CERT_FILE. `changes` are further replacements in the recipe."""

    def __init__(self, folder, stack, upstream, changes=None, *, host="127.0.0.1", days=30):
        folder.mkdir()
        authority, pem = Authority(), serialization.Encoding.PEM
        key, certificate = authority.issue(host, days)
        self.roots = folder / "roots.pem"
        self.roots.write_bytes(authority.pem)
        (folder / "site.pem").write_bytes(certificate.public_bytes(pem))
        (folder / "site.key").write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        self.url = f"wss://{self.address}/sayso"
        here = {
            "listen 443": f"listen {self.address}",
            "/etc/ssl/hub.pem": str(folder / "site.pem"),
            "/etc/ssl/private/hub.key": str(folder / "site.key"),
            "127.0.0.1:7452": upstream,
        }
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
        site = replaced(replaced(recipe(), changes or {}), here)
        configuration = folder / "nginx.conf"
        configuration.write_text(_NGINX.format(folder=folder, temporary=temporary, site=site))
        command = [_program("nginx"), "-e", "stderr", "-p", folder, "-c", configuration]
        stack.enter_context(_running(command, port, folder / "log"))


class Tinyproxy:
    """`settings` are lines of its configuration."""

    def __init__(self, folder, stack, *settings):
        folder.mkdir()
        port, self._log = free_port(), folder / "requests.log"
        self.address = f"127.0.0.1:{port}"
        usual = [f"Port {port}", "Listen 127.0.0.1", f'LogFile "{self._log}"', "LogLevel Connect"]
        (configuration := folder / "proxy.conf").write_text("\n".join([*usual, *settings, ""]))
        command = [_program("tinyproxy"), "-d", "-c", configuration]
        stack.enter_context(_running(command, port, folder / "log"))

    def tunnels_to(self, address):
        return self._log.read_text().count(f"CONNECT {address} ")


def _program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    return found or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"there is no {name}")


@contextmanager
def _running(command, port, log):
    def is_up():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            until(is_up, f"{command[0]} to listen")
            yield
        finally:
            process.kill()
