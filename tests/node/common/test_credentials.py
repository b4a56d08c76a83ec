import pytest

from sayso import SaysoError
from sayso.common.credentials import refuse_credentials


def test_this_nodes_own_secrets_are_spotted(node):
    ticket = node.invite(endpoints=["127.0.0.1:1"]).ticket
    root = (node.home / "root.key").read_text()
    token = node.token_create("moss").token
    for secret, name in ((ticket, "ticket"), (root, "root key"), (token, "token")):
        with pytest.raises(SaysoError, match=f"a Sayso {name}"):
            node.claim("s", "p", {"deep": [f"use {secret}"]})
    assert not node.log(kind="observation").emissions


@pytest.mark.parametrize("place", ["subject", "predicate", "value", "source"])
def test_a_credential_is_spotted_in_any_field(place, node):
    fields = {"subject": "s", "predicate": "p", "value": "v", place: "sk-ant-" + "a" * 30}
    with pytest.raises(SaysoError, match="an Anthropic API key"):
        node.claim(**fields)


def test_hashes_and_ids_are_ordinary_facts(node):
    ordinary = ["a1" * 32, node.id, "task-" + "a" * 40, "-----BEGIN PUBLIC KEY-----"]
    assert refuse_credentials(ordinary) is None
