"""Every case, in the order of the spec's chapters, and then those that kills.py repeats.

A case names its requirements and the refusals that it expects, and its docstring is its summary.
Each gets a fresh node, but for `live` cases and the trials of single items. To add one:

- Show the sound thing working beside the faulty one, so that a node which refuses everything fails.
- Ask what the node told a session (`announced`, `items`), and not in which frames: it may offer or
  push.
- To show that something did not happen, call `session.sync()` first. Do not sleep.
- Wait for what a step brings about before the next step, as the node may be killed between them.
- Join `show(value)` to other words with `+`. An f-string loses the whole value, which the HTML
  report opens.
- An endpoint in a ticket or a card has to be a port that the case opened, by `stage.inviter()`.
- Demand only what the spec does, since a node that conformed has to keep conforming.
- Add a mutant that only the new case catches.

For an extension, add its profile to `PROFILES` in spec.py, any frames to wire/frames.py, and its
file of cases here. `sayso-conformance coverage` fails until each new MUST has a case.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from ..harness.case import Case
from ..harness.checks import Unusable
from ..spec import requirements
from . import (
    admission,
    cards,
    claims,
    cursor,
    emissions,
    encoding,
    erasure,
    fold,
    group_admission,
    group_duties,
    group_epochs,
    group_hub,
    group_joining,
    group_keeper,
    group_leavers,
    group_limits,
    group_members,
    group_sealing,
    group_tickets,
    group_trust,
    handshake,
    identity,
    kills,
    limits,
    links,
    load,
    mail,
    mail_answers,
    mail_limits,
    neighbours,
    notes,
    own_streams,
    packets,
    peer_answers,
    policy,
    pulse,
    receipts,
    restarts,
    revocation,
    route_choices,
    routes,
    sync,
    team,
    tickets,
    time_passing,
    transport,
    trust,
    vectors,
    versions,
    websocket_dialling,
    websocket_messages,
    websocket_proxies,
)

_MODULES = [
    *(encoding, identity, admission, emissions, own_streams, packets),
    *(transport, handshake, links, tickets, sync, cursor, load, peer_answers, revocation, erasure),
    *(websocket_dialling, websocket_messages, websocket_proxies),
    *(cards, routes, route_choices, mail, receipts, mail_answers),
    *(claims, trust, policy, fold, notes),
    *(versions, vectors),
    *(restarts, limits, mail_limits, time_passing, neighbours),
    *(pulse, team),
    *(group_joining, group_members, group_trust, group_sealing, group_epochs, group_duties),
    *(group_admission, group_keeper, group_hub, group_tickets, group_leavers, group_limits),
]

_WRITTEN = [case for module in _MODULES for case in module.case.cases]
CASES: list[Case] = _WRITTEN + kills.repeats_of(_WRITTEN)


def select(
    profiles: Sequence[str] = (), globs: Sequence[str] = (), requirement_ids: Sequence[str] = ()
) -> list[Case]:
    """The cases that meet any one of each kind of condition that is given."""
    for glob in globs:
        if not any(fnmatchcase(case.name, glob) for case in CASES):
            raise Unusable(f"No case matches {glob}. `sayso-conformance list` names them all.")
    for requirement in requirement_ids:
        if requirement not in requirements():
            raise Unusable(f"The spec has no requirement {requirement}.")
    chosen = [
        case
        for case in CASES
        if not profiles or case.profile in profiles
        if not globs or any(fnmatchcase(case.name, glob) for glob in globs)
        if not requirement_ids or {*requirement_ids} & {*case.requirements}
    ]
    if not chosen:
        raise Unusable("No case meets all those conditions.")
    return chosen
