"""Checks of the store and the keys."""

from collections.abc import Iterator

from sayso.common.quoting import plural, short
from sayso.interfaces.doctor import Check
from sayso.projection.search import check_index
from sayso_router import audit, rekey
from sayso_router.errors import SaysoError
from sayso_router.home import Home
from sayso_router.router import Router
from sayso_router.store.failures import REBUILD
from sayso_router.store.sqlite import file_of
from sayso_router.wire import names
from sayso_router.wire.keys import verify_grant

# A store of this size takes under a second to check in full.
_MOST_BYTES_READ = 32 * 1024 * 1024
_ROTATE = "run `sayso key rotate`"


def store(router: Router) -> Iterator[Check]:
    db = router.db
    with db.writing(for_reading=True):
        pass  # It fails if another process keeps the store locked.
    audit.check_records(router)
    is_small = db.is_shared or db.size() <= _MOST_BYTES_READ
    if is_small and not db.is_shared:
        check_index(file_of(db))
        if damage := audit.damage_in(db):
            cause = damage[0].text.splitlines()[-1]
            yield Check("store", "failed", f"it is damaged: {cause}", REBUILD)
            return
    emissions = plural(router.journal.count(), "emission")
    state = "sound" if is_small and not db.is_shared else "readable"
    if not is_small:
        text = "it is large, so only the start of each table was read: `sayso verify` reads it all"
        yield Check("store", "skipped", text)
    if db.is_read_only:
        remedy = (
            "in an agent's sandbox, write with Sayso's MCP tools; elsewhere, check its owner, mode,"
            " file system and free space"
        )
        yield Check(
            "store", "warning", f"{state}, with {emissions}, but read-only from here", remedy
        )
    else:
        yield Check("store", "ok", f"{state} and writable, with {emissions}")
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
