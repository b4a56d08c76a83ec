"""Checks of the store and the keys."""

from collections.abc import Iterator

from sayso.common.quoting import plural, short
from sayso.interfaces.doctor import Check
from sayso.projection.search import Search
from sayso_router import rekey
from sayso_router.errors import SaysoError
from sayso_router.home import Home
from sayso_router.router import Router
from sayso_router.wire import names
from sayso_router.wire.keys import verify_grant

RESTORE = "stop any server, then `sayso restore FILE --force`; peers supply what happened since"

_ROTATE = "run `sayso key rotate`"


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
