import json
import stat
import time
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from sayso import Node, SaysoError
from sayso.interfaces.http import static
from tests.node.interfaces.http.client import served
from tests.support import files_holding


def test_without_a_token_only_the_open_routes_answer(nobody):
    opened = set()
    for path, methods in nobody.get("/openapi.json").json["paths"].items():
        [(method, entry)] = methods.items()
        if entry.get("security") == []:
            opened.add(path)
            continue
        answer = nobody.send(method.upper(), path)
        assert answer.failure == (401, "unauthorized"), path
        assert answer.headers["WWW-Authenticate"] == "Bearer"
    assert opened == {"/healthz", "/v1/sign-in"}
    assert nobody.get("/healthz").json == {"status": "ok"}
    assert nobody.holding("guess\xe9").post("status").failure == (401, "unauthorized")


@pytest.mark.slow
def test_a_token_is_kept_only_as_a_hash_that_opens_nothing(node, agent):
    assert files_holding(node.home, agent.token.removeprefix("sayso_token_")) == []
    [kept] = (node.home / "tokens").iterdir()
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600
    assert agent.holding(kept.stem).post("status").status == 401
    kept.write_text("{")
    assert agent.post("status").status == 401


def test_tokens_are_listed_revoked_and_expire(node, nobody, clock):
    first, second, third = (node.token_create(each) for each in "abc")
    brief = node.token_create("d", ttl=timedelta(minutes=1))

    def working():
        made = (first, second, third, brief)
        found = {
            each.actor for each in made if nobody.holding(each.token).post("status").status == 200
        }
        assert found == {each.actor for each in node.token_list().tokens}
        return "".join(sorted(found))

    assert working() == "abcd"
    node.token_revoke(first.id[:8])
    node.token_revoke(second.token)
    assert working() == "cd"
    for unknown in ("", first.id):
        with pytest.raises(SaysoError, match="no such token"):
            node.token_revoke(unknown)
    clock.advance(60)
    assert working() == "c"
    nobody.holding(third.token).call("sign-out")
    assert working() == ""


def test_a_restore_revives_no_token_and_lends_none_to_another_node(make_node, tmp_path):
    ada, bob = make_node("ada"), make_node("bob")
    revoked, _ = ada.token_create("revoked"), ada.token_create("kept")
    ada.backup(tmp_path / "ada.backup")
    bob.backup(tmp_path / "bob.backup")
    ada.token_revoke(revoked.id)
    ada.close()
    for name, actors in (("ada", ["kept"]), ("bob", [])):
        with Node.restore(tmp_path / f"{name}.backup", ada.home, force=True) as restored:
            assert [each.actor for each in restored.token_list().tokens] == actors


def test_token_commands(make_node, cli):
    home = make_node("ada").home
    assert "token create" in cli(home, "token", "list").out
    assert "operator role" in cli(home, "--role", "agent", "token", "create", "x", status=1).err
    secret = cli(home, "token", "create", "ember", "--ttl", "1h").out.strip()
    [listed] = cli.json(home, "token", "list")["tokens"]
    assert (listed["actor"], listed["role"]) == ("ember", "agent")
    assert secret not in json.dumps(listed) + cli(home, "token", "list").out
    assert listed["id"] in cli(home, "token", "revoke", secret).out


def test_host_and_origin_are_checked(agent):
    port = agent.address.rpartition(":")[2]
    for host in (f"localhost:{port}", f"[::1]:{port}", "Ada.Example"):
        assert agent.get("/v1/whoami", {"Host": host}).status == 200
    for host in (f"other.example:{port}", "127.0.0.1.example", "localhost@other.example", ""):
        for path in ("/v1/whoami", "/healthz", "/"):
            assert agent.get(path, {"Host": host}).failure == (421, "foreign-host")
    assert agent.get("/v1/whoami", {"Origin": agent.url}).status == 200
    proxied = {"Host": "ada.example", "Origin": "https://ada.example"}
    assert agent.get("/v1/whoami", proxied).status == 200
    for origin in ("http://other.example", "null", "http://127.0.0.1:1", f"{agent.url}.example"):
        assert agent.get("/v1/whoami", {"Origin": origin}).failure == (403, "foreign-origin")


def test_static_files_are_open_and_under_a_strict_policy(node, tmp_path, monkeypatch):
    folder = tmp_path / "static"
    (folder / "views").mkdir(parents=True)
    for name in ("static/index.html", "static/views/a.js", "outside.html"):
        (tmp_path / name).write_text(name)
    monkeypatch.setattr(static, "_STATIC", folder)
    with served(node) as nobody:
        page, script, outside = map(nobody.get, ("/", "/views/a.js", "/../outside.html"))
    assert (page.text, outside.status) == ("static/index.html", 404)
    assert script.headers.get_content_type() == "text/javascript"
    for answer in (page, outside):
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy


def test_the_console_signs_in_once_with_the_callers_role(make_node, cli, monkeypatch):
    node, opened = make_node("ada"), []
    monkeypatch.setattr(webbrowser, "open", lambda url: opened.append(url) or True)
    with served(node) as nobody:
        for role in ("agent", "operator"):
            link = cli.json(node.home, "--as", "kim", "--role", role, "console", "--print")
            url, code = link["url"].split("/#code=")
            assert (url, opened) == (nobody.url, [])
            assert nobody.holding(code).post("status").status == 401
            with ThreadPoolExecutor(8) as pool:
                tries = list(pool.map(lambda c: nobody.post("sign-in", code=c), [code] * 8))
            assert sorted(each.status for each in tries) == [200] + [401] * 7
            token = min(tries, key=lambda each: each.status).json["token"]
            bearer = nobody.holding(token).get("/v1/whoami").json
            assert (bearer["actor"], bearer["role"]) == ("kim", role) and bearer["expires"]
            assert nobody.post("sign-in", code=token).status == 401
        assert cli(node.home, "console").out.splitlines()[0] == opened[0]


def test_a_code_expires(node, nobody, clock, cli):
    clock.now = int(time.time() * 1000)
    code = cli.json(node.home, "console", "--print")["url"].partition("=")[2]
    clock.advance(600)
    assert nobody.post("sign-in", code=code).failure == (401, "unauthorized")


def test_the_console_says_how_to_get_a_server(make_node, cli):
    node = make_node("ada")
    with served(node):
        pass
    assert (
        "not running: start it with `sayso serve --http" in cli(node.home, "console", status=1).err
    )
    with node.serving():
        assert "without HTTP" in cli(node.home, "console", status=1).err
