"""What the guard against signing a credential refuses and lets pass, and where it stands."""

import json
import time

import pytest

from sayso import SaysoError
from sayso.common.credentials import credential_in
from tests.node.common.secrets import HARMLESS, SECRETS, noise, url
from tests.support import files_holding

PASSWORD = noise(20)
SECRET = url(PASSWORD)


@pytest.mark.parametrize(("name", "secret"), SECRETS, ids=[name for name, _ in SECRETS])
def test_a_credential_is_spotted_however_it_is_set_in_text(name, secret):
    for setting in ("{}", "use {}.", 'KEY="{}"', "`{}`", r"one\n{}", "Bearer%20{}&a=1"):
        assert name in credential_in(setting.format(secret))
    assert name in credential_in(" ".join([*HARMLESS, secret]))


@pytest.mark.parametrize("at", range(len(HARMLESS)))
def test_placeholders_and_ordinary_text_pass(at):
    assert credential_in(f"set it to {HARMLESS[at]} first") is None


def test_matching_is_linear():
    def seconds(piece, length):
        text = piece * (length // len(piece))
        start = time.process_time()
        credential_in(text)
        return time.process_time() - start

    pieces = ["://", "://a:", "://a:b", "://a:pass" + "@a", "-.eyJ" + "a" * 20, "?password=$"]
    pieces += ["-----BEGIN ", "sk-ant-a_", "SG.", "hooks.slack.com/a/", "?password=my_", "xoxb-1-"]
    for piece in pieces:
        short, long = (min(seconds(piece, n) for _ in range(3)) for n in (10_000, 100_000))
        assert long < 30 * short + 0.02, piece


def row(**fields):
    return json.dumps({"subject": "s", "predicate": "p", "value": "v"} | fields)


WAYS = {
    "note": lambda node, _: node.note(SECRET),
    "a note's subject": lambda node, _: node.note("text", about=SECRET),
    "claim": lambda node, _: node.claim("s", "p", {SECRET: 1}),
    "method": lambda node, _: node.observe("s", "p", 1, method=SECRET),
    "source": lambda node, _: node.claim("s", "p", 1, source=SECRET),
    "retraction": lambda node, _: node.retract(node.claim("s", "p", 1).proposal, reason=SECRET),
    "resolve": lambda node, _: node.resolve("disputed", "p", SECRET),
    "mail": lambda node, _: node.send("self", SECRET),
    "announcement": lambda node, _: node.announce(SECRET),
    "a hold's note": lambda node, _: node.hold(task="work", note=SECRET),
    "a hold's task": lambda node, _: node.hold(task=SECRET),
    "a session's task": lambda node, _: node.boot(task=SECRET),
    "episode": lambda node, _: node.episode(SECRET, saw=["door is open"]),
    "goal": lambda node, _: node.goal(SECRET),
    "a rule's name": lambda node, _: node.policy_rule(SECRET, predicate="p", verdict="reject"),
    "probe": lambda node, _: node.probe_add(SECRET, "p", port="1"),
    "a row": lambda node, save: node.import_file(save("a.jsonl", row(source=SECRET))),
    "a row's actor": lambda node, save: node.import_file(save("a.jsonl", row(actor=SECRET))),
    "a row's time": lambda node, save: node.import_file(save("a.jsonl", row(valid_from=SECRET))),
    "a row's flag": lambda node, save: node.import_file(save("a.jsonl", row(also=SECRET))),
    "Markdown": lambda node, save: node.import_file(save("a.md", f"# A\n{SECRET}")),
    "a memory's field": lambda node, save: node.import_file(
        save("a.json", json.dumps({"memory": "Tea", "metadata": {"db": SECRET}}))
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_no_way_of_sharing_text_signs_or_repeats_a_credential(way, node, save):
    for actor in ("ann", "bo"):
        node.acting_as(actor).claim("disputed", "p", actor)
    with pytest.raises(SaysoError, match="a password in a URL") as caught:
        WAYS[way](node, save)
    assert PASSWORD not in caught.value.text
    assert files_holding(node.home, PASSWORD) == []
