import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import jsonschema_rs

from sayso.interfaces.http import exchange
from sayso.interfaces.http.served import path_of, served
from sayso.operations import OPERATIONS
from tests.node.interfaces.http import client

CLAIM = {"subject": "db", "predicate": "port", "value": 5432}


def test_an_operation_answers_as_the_command_line_does(make_node, cli):
    node = make_node("ada")
    with client.served(node) as nobody:
        agent = nobody.holding(node.token_create("ember").token)
        agent.call("claim", **CLAIM, ttl="2h", valid_from="2020-01-01T00:00Z", confidence=90.0)
        assert agent.call("beliefs") == cli.json(node.home, "beliefs")
        explained = agent.call("why", subject="db", predicate="port")
    assert explained == cli.json(node.home, "why", "db", "port")
    assert explained["proposals"][0]["valid_from"] == "2020-01-01T00:00:00.000Z"
    assert explained["proposals"][0]["evidence"][0]["confidence"] == 90


def test_the_token_fixes_the_actor_and_a_header_names_the_session(node, agent):
    assert agent.send("POST", "/v1/claim", json.dumps(CLAIM), {"Sayso-Session": "s1"}).status == 200
    [written] = node.log(kind="proposal").emissions
    assert (written.actor, written.session) == ("ember", "s1")
    assert agent.post("claim", **CLAIM, actor="root").failure == (400, "bad-arguments")
    known = {"node": node.id, "name": "ada", "hub": False, "expires": None}
    assert agent.get("/v1/whoami").json == known | {"actor": "ember", "role": "agent"}


def test_parameters_are_checked_strictly(node, agent):
    for name, wrong in [
        ("subject", 7),
        ("subject", None),
        ("also", "yes"),
        ("also", 1),
        ("confidence", True),
        ("confidence", "9"),
        ("confidence", 1.5),
        ("confidence", 10**30),
        ("ttl", 60),
        ("progress", None),
    ]:
        answer = agent.post("claim", **CLAIM | {name: wrong})
        assert answer.failure == (400, "bad-arguments")
        assert name in answer.json["error"]
    assert "predicate, value" in agent.post("claim", subject="db").json["error"]
    assert agent.post("ack", ids="abcd").failure == (400, "bad-arguments")
    assert agent.post("claim", **CLAIM, ttl="soon").failure == (400, "bad-duration")
    assert agent.post("claim", **CLAIM, valid_from="May").failure == (400, "bad-time")
    assert node.beliefs().total == 0


def test_a_body_has_to_be_sound_json(agent):
    def claiming(value):
        return b'{"subject": "a", "predicate": "b", "value": %s}' % value

    values = [
        b"NaN",
        b"1e999",
        b'"\\ud800"',
        b'"\xff"',
        b'1, "value": 2',
        b"[" * 100_000,
        b"9" * 9000,
    ]
    for body in [b"{", b"subject=a", *map(claiming, values)]:
        assert agent.send("POST", "/v1/claim", body).failure == (400, "bad-json"), body[:60]
    assert agent.send("POST", "/v1/claim", b"[]").failure == (400, "bad-arguments")
    assert agent.send("POST", "/v1/claim", b"\xef\xbb\xbf" + claiming(b"1") + b"\r\n").status == 200
    assert agent.send("POST", "/v1/beliefs").json["total"] == 1


def test_failures_have_fitting_statuses(node, agent, monkeypatch):
    assert agent.post("retract", id="abcdef").failure == (404, "unknown-id")
    assert agent.post("retract", id=node.claim(**CLAIM).proposal).failure == (403, "operator-only")
    assert agent.post("nonsense").failure == (404, "not-found")
    wrong = agent.get("/v1/beliefs")
    assert (wrong.failure, wrong.headers["Allow"]) == ((405, "bad-method"), "POST")
    monkeypatch.setattr(exchange, "as_json", lambda result: 1 / 0)
    assert agent.post("beliefs").failure == (500, "internal")
    monkeypatch.undo()
    assert agent.post("beliefs").status == 200


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(agent):
    stated = {"Content-Length": str(exchange.MAX_BODY_BYTES + 1)}
    assert agent.send("POST", "/v1/claim", None, stated).failure == (413, "too-large")
    with closing(agent.open("POST", "/v1/claim", None, {"Transfer-Encoding": "chunked"})) as post:
        post.send(b"%x\r\n" % (exchange.MAX_BODY_BYTES + 1) + b" " * (exchange.MAX_BODY_BYTES + 1))
        assert post.getresponse().status == 413
    assert agent.send("POST", "/v1/status", b"{}".ljust(exchange.MAX_BODY_BYTES)).status == 200


def test_an_agent_is_refused_every_operation_of_the_operator(agent, operator):
    guarded = [path for path, each in served().items() if each.operation.role == "operator"]
    assert {"/v1/decide", "/v1/trust", "/v1/link/set", "/v1/token/revoke"} <= set(guarded)
    for path in guarded:
        assert agent.send("POST", path).failure == (403, "operator-only"), path
    assert agent.post("grace", period="0s").failure == (403, "operator-only")
    assert operator.call("grace", period="1h") == {"seconds": 3600}


def test_what_reaches_the_machine_is_not_served_even_to_the_operator(operator, tmp_path):
    paths = served()
    withheld = {name for name in OPERATIONS if path_of(name) not in paths}
    assert {"backup", "import", "unpack", "key export-root", "token create"} <= withheld
    assert {"probe add", "consult", "boot", "catchup"} <= withheld
    assert operator.post("hold", path=str(tmp_path)).failure == (400, "bad-arguments")
    assert operator.call("hold", task="mend the build")["collisions"] == []
    described = operator.get("/openapi.json").json["paths"]
    for path in map(path_of, withheld):
        body = json.dumps({"file": str(tmp_path / "copy")})
        assert operator.send("POST", path, body).failure == (403, "not-served")
        assert path not in described
    assert not (tmp_path / "copy").exists()


def test_a_path_is_withheld_even_if_the_table_does_not_mark_it(monkeypatch):
    monkeypatch.setattr(OPERATIONS["backup"], "local_only", False)
    assert "/v1/backup" not in served()


def test_the_description_holds_for_real_results(node, operator):
    document = operator.get("/openapi.json").json
    assert served().keys() < document["paths"].keys()
    claim = document["paths"]["/v1/claim"]["post"]["requestBody"]["content"]["application/json"]
    assert claim["schema"]["required"] == ["subject", "predicate", "value"]
    for schema in document["components"]["schemas"].values():
        schema["additionalProperties"] = False
    given = {"claim": CLAIM, "send": {"who": "self", "text": "hi"}}
    given["why"] = {"subject": "db", "predicate": "port"}
    plain = [path[4:] for path, each in served().items() if not each.signature.schema["required"]]
    checked = set()
    for name in [*given, *plain]:
        answer = operator.post(name, **given.get(name, {}))
        assert answer.status < 500, answer.text
        responses = document["paths"][f"/v1/{name}"]["post"]["responses"]
        content = responses.get(str(answer.status), responses["default"])["content"]
        schema = content["application/json"]["schema"] | {"components": document["components"]}
        jsonschema_rs.validate(schema, answer.json)
        assert not jsonschema_rs.is_valid(schema, {})
        checked |= {name} if answer.status == 200 else set()
    assert {*given, "beliefs", "inbox", "status", "log", "token/list"} <= checked


def test_parallel_calls_lose_nothing(node, agent):
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda n: agent.call("claim", **CLAIM | {"subject": f"s{n}"}), range(40)))
    assert node.beliefs().total == 40
