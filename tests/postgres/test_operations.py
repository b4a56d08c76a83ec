"""Every command and HTTP operation, on two copies of one hub: in a file, and in PostgreSQL."""

import io
import json
import re
import shlex
import shutil
import subprocess

import pytest

from sayso.interfaces.cli import main
from sayso.interfaces.cli.catalogue import COMMANDS
from sayso.interfaces.cli.parsing import parse, split_command
from sayso.interfaces.http.served import path_of, served
from tests.node.interfaces.http import client
from tests.postgres.filling import opened

LINES = """
status; log --all; log --kind proposal --area gen* --author tester@ann; log --id {kept}
log --limit 99999999999999999999; log --in-session s; digest; verify; doctor --offline
links; nodes; groups; network map; network custody; network custody --all --offset 1
network forks; network refusals; route cy; inbox; inbox --all; outbox; outbox --all; token list
note text; recall text; similar; beliefs; why a b; flipbook a; import rows.jsonl; export out.jsonl
claim a b c; observe a b c; propose a b c --evidence {kept}; retract {own}; retract --redate
retract --session s; retract --session s --dry-run; pending; decide {kept} accept; resolve a b c
decisions; probe run; outbox --everyone; erase {own} --dry-run
consult --program true; unconsult --all; publish; publish --area general
trust ann; trust ann --dry-run; untrust ann; block ann; voices
ontology show; ontology predicate p --many; ontology subject s --note n; ontology same-as a b
ontology distinct a b; ontology claims --on; policy rule r --verdict reject; policy learn
policy export; policy import policy.yaml; policy schema; project; project share team
boot; who; catchup; hold --task t; release --all; announce text; promote {kept}
announce text --session s --handoff; hold --task t --session s; leave --session s
probe add a b --file x; probe list; probe remove a b
briefing; episode act --saw "a is up"; episodes; mechanisms; goal text; invariant n --keep "a is up"
mechanism "a is up" while "b is up" --evidence {kept}; procedure adopt {kept}; procedures
procedure add n --step "self: do it => a is up" --goal "a is up"
plan propose title --step "self: do it => a is up"; plan answer {kept} consent
plan review {kept} --evidence {kept}; plans
group create other; group invite team; group remove team bob; group approve team bob
group leave team; invite --endpoint 127.0.0.1:1; invite --endpoint 127.0.0.1:1 --group other
join nonsense; sync; link set ann --read a.* --rate 5 --uplink; nick ann Anna; nick bob anna
card --name renamed --no-neighbours; quota --link-per-second 7; grace; grace --period 0s
send anna text; send nobody text; ack {letter}; ack --all; token create x; token revoke nonsense
pack out.packet; unpack out.packet; verify out.packet
erase {own}; erase {kept}; erase {kept} --local; erase {letter}; erase --matching; unlink cy
key revoke --root ../cy/root.key --dry-run; key revoke --root ../bob/root.key --cut {kept}
key revoke --root ../bob/root.key; key rotate; key export-root root.copy --keep; compact
console --print; model remove; model install --from nowhere; init --name again
service install --print -- --router-only; completion bash; help
rebuild; backup out.backup; restore out.backup; setup codex --print
verify; status
"""
# These run until they are stopped, or use no store. Others here test `serve` and `move`.
LEFT_OUT = {"serve", "mcp", "hook", "demo", "service remove", "move"}
# Their codes in a file, and in PostgreSQL.
DIFFERING = {
    "backup": (None, "in-database"),
    "restore": ("node-exists", "in-database"),
    "setup": (None, "hub"),
    "model install": ("hub", "bad-model"),  # A PostgreSQL hub is left out, as if there were none.
    "service install": (None, None),  # One names the database.
}
# What they report is of the moment, or of the place.
VARYING = {"home", "database", "before", "after", "scrubbed", "checks"}


def lines(filled):
    text = LINES.format_map(vars(filled)).replace("\n", ";")
    return [shlex.split(each) for each in text.split(";") if each.strip()]


@pytest.fixture
def hubs(filled, url, cli, monkeypatch, postgres, tmp_path):
    """The home and the database of each."""
    file, moved = filled.folder / "hub", filled.folder / "moved"
    shutil.copytree(file, moved)
    (passwords := tmp_path / "pgpass").write_text(f"*:*:*:*:{postgres.password}\n")
    passwords.chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", str(passwords))
    monkeypatch.setenv("HOME", str(tmp_path))
    url = url.replace(f":{postgres.password}@", "@")
    cli(moved, "move", "--database", url)
    for each in (file, moved):
        (each / "rows.jsonl").write_text('{"subject": "a", "predicate": "b", "value": 1}')
        (each / "policy.yaml").write_text("{}")
        subprocess.run(["git", "init", "--quiet", each], check=True)
    return (file, None), (moved, url)


def shape(value):
    """JSON text tells `true` from 1, as Python does not."""
    if isinstance(value, dict):
        return {name: shape(each) for name, each in value.items() if name != "error"}
    return list(map(shape, value)) if isinstance(value, list) else type(value).__name__


def timeless(result):
    """The two are asked one after the other, so an age in a sentence may have moved on."""
    return re.sub(r"\d+[smhd] ago|just now", "some time ago", json.dumps(result))


def compare(name, results, *, is_unchanged):
    """Until something has been written, the two say the very same."""
    codes = tuple(each.get("code") for each in results)
    assert "internal" not in codes and "database" not in codes, results
    if name in DIFFERING:
        assert codes == DIFFERING[name]
        return
    assert codes[0] == codes[1], (name, results)
    first, second = ({k: v for k, v in each.items() if k not in VARYING} for each in results)
    assert shape(first) == shape(second), name
    if is_unchanged and not codes[0]:
        assert timeless(first) == timeless(second), name


def test_every_command_does_the_same_on_both(filled, hubs, capsys, monkeypatch):
    assert {split_command(each)[0] for each in lines(filled)} == COMMANDS.keys() - LEFT_OUT
    is_unchanged, working = True, set()
    for line in lines(filled):
        name, results = split_command(line)[0], []
        is_unchanged &= name != "note"
        for home, url in hubs:
            monkeypatch.chdir(home)
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"thing 1")))
            where = ["--home", str(home), *(["--database", url] if url else [])]
            main([*where, "--as", "tester", "--json", *line])
            printed = capsys.readouterr().out
            results.append(json.loads(printed) if printed.startswith("{") else {})
        assert results[0].get("code") != "usage", results
        compare(name, results, is_unchanged=is_unchanged)
        working |= set() if "code" in results[1] else {name}
    assert working >= {"status", "log", "erase", "key revoke", "compact", "send", "unpack"}


def mcp(over, method, **parameters):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
    return over.send("POST", "/mcp", json.dumps(request)).json["result"]


def test_every_http_operation_does_the_same_on_both(filled, hubs):
    calls = [
        ("retract session", {"session": "s"}),
        ("retract redate", {}),
        ("timeline", {}),
        ("areas", {}),
        ("suggest", {"field": "subject"}),
        ("changed citations", {}),
        ("erase matching", {"text": "thing 1"}),
        ("erase matching", {"text": "a NUL \0"}),
        ("nick", {"who": "a\0", "name": "b"}),
        ("nick", {"who": "\ud800", "name": "b"}),
    ]
    for line in lines(filled):
        name, rest = split_command(line)
        if path_of(name) in served():
            given = parse(name, rest)[1]
            calls.append((name, {k: v for k, v in given.items() if k != "period"}))
    assert {path_of(name) for name, _ in calls} == served().keys()
    first, second = (opened(*each) for each in hubs)
    with first, second, client.served(first, router_only=True) as a, client.served(second) as b:
        clients = [each.holding(filled.token) for each in (a, b)]
        for name, given in calls:
            answers = [each.post(name.replace(" ", "/"), **given) for each in clients]
            assert answers[0].status == answers[1].status < 500, (name, answers)
            compare(name, [each.json for each in answers], is_unchanged=False)
        for tool in mcp(clients[0], "tools/list")["tools"]:
            name = tool["name"]
            given = next((given for each, given in calls if each.replace(" ", "_") == name), {})
            first, second = (mcp(c, "tools/call", name=name, arguments=given) for c in clients)
            assert first.get("isError") == second.get("isError"), (first, second)
        for each in clients:
            for path in ("/healthz", "/metrics", "/v1/whoami", "/openapi.json"):
                assert each.get(path).status == 200
            with each.events() as events:
                assert next(events).name == "ready"
                each.call("card", name="last")
                assert "card" in client.next_named(events, "journal").data["kinds"]
