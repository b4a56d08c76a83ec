"""What to tell a person about a connection that failed."""

from sayso_router.errors import FailedByPeer, LinkFailure

# By the peer's error code. The peer's own text is untrusted, and is only ever quoted.
ADVICE = {
    "bad-ticket": "the inviter does not know this ticket: ask for a new one",
    "ticket-used": "the ticket has already been used: ask for a new one",
    "ticket-expired": "the ticket has expired: ask for a new one",
    "group-full": "the hub takes no more members of this group: its operator has to raise the cap",
    "not-linked": "the peer has no link with this node: pair again with a new ticket",
    "revoked": "the peer says that this node's key is revoked: run `sayso key rotate`",
    "unavailable": (
        "the peer cannot use its store just now, and its disk may be full or its database down:"
        " try later"
    ),
    "unsupported-version": "the peer speaks no version that this node does: upgrade one of them",
}


def explain(failure: LinkFailure) -> str:
    if not isinstance(failure, FailedByPeer):
        return failure.text
    return ADVICE.get(failure.code, f"the peer hung up with {failure.code!r}: {failure.text!r}")
