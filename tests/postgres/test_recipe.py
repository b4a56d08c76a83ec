"""The recipe of docs/hub/replicas.md, with a real database and a real nginx in front."""

import shlex
from contextlib import ExitStack
from urllib.request import urlopen

from tests.postgres.looking import ask
from tests.support import free_port, held, until
from tests.web_programs import Nginx, recipe, replaced

PAGE = "hub/replicas.md"


def test_the_recipe_outlives_a_replica(
    url, tmp_path, make_node, cli, serve, serving, monkeypatch, quick_redialling
):
    home, replicas = tmp_path / "hub", []
    here = {f"127.0.0.1:{port}": f"127.0.0.1:{free_port()}" for port in (7452, 7453, 7462, 7463)}
    upstream = replaced(recipe(PAGE), {"127.0.0.1:7453": here["127.0.0.1:7453"]})
    changes = {recipe().partition("server {")[0]: f"{upstream}\n"}
    with ExitStack() as stack:
        front = Nginx(tmp_path / "nginx", stack, here["127.0.0.1:7452"], changes)
        monkeypatch.setenv("SSL_CERT_FILE", str(front.roots))
        script = replaced(recipe(PAGE, "sh"), {**here, "wss://hub.example.org/sayso": front.url})
        _install, export, *commands = map(shlex.split, script.splitlines())
        with monkeypatch.context() as shell:
            shell.setenv(export[1].partition("=")[0], url)
            for _, name, *options in commands:
                if name == "serve":
                    replicas.append(serve(home, *options[:-1]))
                else:
                    ticket = cli(home, name, *options).out
            tickets = ticket, cli(home, "invite").out
        for each in replicas:
            with urlopen(f"{each.ready['http']}/healthz") as answer:
                assert answer.status == 200

        ann, bob = make_node("ann"), make_node("bob")
        for node, ticket in zip((ann, bob), tickets, strict=True):
            node.join(ticket)
            serving(node)
        bob.trust(ann.id)
        sql = "SELECT count(DISTINCT replica) FROM connections"
        until(lambda: ask(url, sql) == [2], "each replica to have a link")
        ann.claim("db", "port", 5432)
        until(lambda: held(bob, "db"), "a claim to cross between replicas")
        replicas[0].kill()
        ann.claim("cache", "port", 6379)
        until(lambda: held(bob, "cache"), "a claim to cross the replica that is left")
