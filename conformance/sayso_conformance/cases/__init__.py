"""Every case, in the order of the spec's chapters."""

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
    group_epochs,
    group_hub,
    group_joining,
    group_keeper,
    group_limits,
    group_members,
    group_sealing,
    handshake,
    identity,
    kills,
    limits,
    links,
    load,
    mail,
    mail_limits,
    neighbours,
    notes,
    packets,
    policy,
    pulse,
    revocation,
    routes,
    sync,
    team,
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
    *(encoding, identity, admission, emissions, packets),
    *(transport, handshake, links, sync, cursor, load, revocation, erasure),
    *(websocket_dialling, websocket_messages, websocket_proxies),
    *(cards, routes, mail),
    *(claims, trust, policy, fold, notes),
    *(versions, vectors),
    *(limits, mail_limits, time_passing, neighbours),
    *(pulse, team),
    *(group_joining, group_members, group_sealing, group_epochs, group_keeper, group_hub),
    group_limits,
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
