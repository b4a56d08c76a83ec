"""Checks of the store, the keys and the clock."""

from collections.abc import Iterator

from sayso.common.quoting import plural, short
from sayso.interfaces.doctor import Check
from sayso.projection.search import Search
from sayso_router import rekey
from sayso_router.errors import SaysoError
from sayso_router.home import Home
from sayso_router.router import Router
from sayso_router.wire import names
from sayso_router.wire.emission import SKEW_MS
from sayso_router.wire.keys import verify_grant

RESTORE = "stop any server, then `sayso restore FILE --force`; peers supply what happened since"

_ROTATE = "run `sayso key rotate`"
_SET_CLOCK = "set it, best by turning on network time"
# A clock that has been put right stops being reported after this.
_RECENT_MS = 86_400_000


def store(router: Router) -> Iterator[Check]:
    db = router.db
    # The index goes first, since a rebuild mends it, and `damage` may report it too.
    with db.writing(for_reading=True):
        Search(db).check()
    if damage := db.damage():
        yield Check("store", "failed", f"it is damaged: {damage[0].text.splitlines()[-1]}", RESTORE)
        return
    router.settings.check()
    emissions = plural(router.journal.count(), "emission")
    if db.is_read_only:
        remedy = (
            "in an agent's sandbox, write with Sayso's MCP tools; elsewhere, check its owner, mode"
            " and file system"
        )
        yield Check("store", "warning", f"sound, with {emissions}, but read-only from here", remedy)
    else:
        yield Check("store", "ok", f"sound and writable, with {emissions}")
    if forks := router.streams.count_forks():
        text = f"it holds {plural(forks, 'fork')}, as after a rollback or a stolen key"
        remedy = "if it restored no backup, it should revoke that key"
        yield Check("store", "warning", text, f"`sayso verify` names the signer; {remedy}")


def keys(home: Home, router: Router) -> Iterator[Check]:
    node, key, generation, signature = router.keyring.signer()
    if not verify_grant(node, key.public, generation, signature):
        yield Check("keys", "failed", "the root has not signed the signing key", _ROTATE)
    elif router.is_revoked():
        yield Check("keys", "failed", "the signing key has been revoked", _ROTATE)
    elif router.has_clone():
        remedy = f"stop the other; if it is not yours, {_ROTATE}"
        yield Check("keys", "failed", "another copy of this node seems to be running", remedy)
    else:
        yield Check("keys", "ok", f"signing key {short(key.public)} is in good standing")
    yield _root(home, node)


def _root(home: Home, node: bytes) -> Check:
    if not home.root_file.exists():
        return Check("keys", "ok", "the root key is kept off this machine")
    remedy = "put back a good copy; without one, this node can never rotate its keys"
    try:
        root = rekey.read_root(home.root_file)
    except SaysoError:
        return Check("keys", "failed", f"{home.root_file} cannot be read as a root key", remedy)
    if root.public != node:
        other = names.short_node_text(root.public)
        return Check("keys", "failed", f"{home.root_file} is the root of node {other}", remedy)
    return Check("keys", "ok", "the root key is here; `sayso key export-root FILE` moves it off")


def clock(router: Router) -> Iterator[Check]:
    """No time server is asked. The evidence is when emissions were dated and when they came."""
    now = router.now()
    latest = router.journal.last_received() or now
    if latest > now + SKEW_MS:
        text = f"the journal was written {_span(latest - now)} from now, so the clock has gone back"
        yield Check("clock", "failed", text, _SET_CLOCK)
        return
    # Only each node's newest emission is compared: an older one may just have been slow to come.
    newest = router.journal.newest_of_each_peer(now - _RECENT_MS)
    ahead = [(e.node, lead) for e in newest if (lead := e.time - e.received) > SKEW_MS]
    for node, lead in ahead:
        name = router.directory.name(node)
        text = f"{name}'s clock is {_span(lead)} ahead of this one, so its claims are deferred"
        yield Check("clock", "warning", text, f"find which is wrong, and {_SET_CLOCK}")
    if not ahead:
        yield Check("clock", "ok", "it has not gone back, and no other node's is ahead of it")


def _span(milliseconds: int) -> str:
    minutes = round(milliseconds / 60_000)
    if minutes < 120:
        return plural(minutes, "minute")
    return plural(minutes // 60, "hour") if minutes < 2880 else plural(minutes // 1440, "day")
