"""The codes in the router's source are those of codes.md."""

import ast
from pathlib import Path

import sayso_router
from sayso_router.wire.emission import Outcome
from tests.spec.chapters import table
from tests.spec.vectors import load

ITEM_CODES = {row[0]: row[1] == "yes" for row in table("codes", "Refusing an item")}
CONNECTION_CODES = {row[0] for row in table("codes", "Failing a connection")}

# These answer the node's own user, and never reach a peer.
LOCAL_REFUSALS = {
    *("bad-card", "bad-endpoint", "bad-group", "bad-node"),
    *("bad-pattern", "bad-ticket", "bad-value"),
}
LOCAL_FAILURES = {"bad-websocket", "disconnected", "idle-timeout", "unreachable"}
NEED_STATE = {
    *("forbidden-area", "wrong-lane", "superseded", "revoked"),
    *("hop-limit", "no-transit", "no-route", "over-quota"),
}


def literal_codes(error):
    """The first argument of each call of this class, where that is a literal."""
    return {
        call.args[0].value
        for path in Path(sayso_router.__file__).parent.rglob("*.py")
        for call in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(call, ast.Call)
        and getattr(call.func, "id", None) == error
        and call.args
        and isinstance(call.args[0], ast.Constant)
    }


def test_refusals():
    assert literal_codes("Refusal") - LOCAL_REFUSALS == ITEM_CODES.keys()


def test_failures():
    assert literal_codes("LinkFailure") - LOCAL_FAILURES == CONNECTION_CODES


def test_temporary_codes():
    assert {code: Outcome("refused", code).temporary for code in ITEM_CODES} == ITEM_CODES
    assert not Outcome("refused", "org.example.unknown").temporary


def test_every_code_that_needs_no_state_has_a_vector():
    cases = load("emissions")["invalid"] + load("packets")["unreadable"]
    assert {case["code"] for case in cases} == ITEM_CODES.keys() - NEED_STATE
