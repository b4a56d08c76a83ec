"""The root key's file, and what needs the root key: new signing keys, and revoking old ones."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sayso_router import files
from sayso_router.errors import SaysoError
from sayso_router.router import NODE_ACTOR, Router
from sayso_router.store.settings import SCRUB_DUE
from sayso_router.wire import control, keys, names
from sayso_router.wire.emission import Emission, Heading
from sayso_router.wire.keys import KeyPair

_ROOT_LABEL = "sayso/1 root"
_ROOT_PREFIX = "sayso-root-"
_MAX_ROOT_FILE = 4096


def write_root(path: Path, root: KeyPair) -> None:
    with files.replacing(path) as draft:
        draft.write_text(
            f"# The root key of Sayso node {names.node_text(root.public)}.\n"
            "# Whoever has this file is that node. Keep it safe, and off the machine.\n"
            f"{_ROOT_PREFIX}{names.checked_text(_ROOT_LABEL, root.seed)}\n"
        )


def read_root(path: Path) -> KeyPair:
    with files.explained("read", path), path.open("rb") as file:
        data = file.read(_MAX_ROOT_FILE)
    # Dropping all but ASCII reads the file whatever encoding an editor saved it in.
    lines = bytes(byte for byte in data if 0 < byte < 0x80).decode().lower().splitlines()
    text = "".join("".join(line.split()) for line in lines if not line.lstrip().startswith("#"))
    seed = names.read_checked_text(_ROOT_LABEL, text.removeprefix(_ROOT_PREFIX))
    if seed is None or len(seed) != 32:
        raise SaysoError(
            "bad-root",
            f"{path} is not a root key, or is mistyped: `sayso key export-root` writes one",
        )
    return KeyPair(seed)


def next_generation(known: int, now: int) -> int:
    """At least the time in seconds, as a restored node may not know the latest one (ID-3)."""
    return max(known + 1, now // 1000)


def renew(router: Router, root: KeyPair) -> None:
    """Switches to new signing and sealing keys."""
    if root.public != router.node:
        raise SaysoError(
            "wrong-root",
            f"that root key is for node {names.short_node_text(root.public)}, not this one",
        )
    held = router.directory.card(router.node)
    known = max(router.keyring.signer().generation, held.generation if held else 0)
    signer = keys.grant(root, KeyPair(router.random(32)), next_generation(known, router.now()))
    router.keyring.install(signer, router.random(32), router.now())
    router.settings.set("card_contests", None)
    router.settings.set("signed_elsewhere", None)
    router.settings.set(SCRUB_DUE, True)
    if router.db.has_groups:  # It seals its epochs to the new key, before others are asked to.
        router.groups.settle(*router.groups.table.followed())


def rotate(router: Router, root: KeyPair) -> int:
    """Renews the keys and revokes the old one, whose emissions keep their standing (REV-9).

    Returns how many of the emissions kept were not written here.
    """
    with router.db.writing():
        old = router.keyring.signer().key.public
        foreign, heads = 0, set(router.keyring.heads())
        possible_ends = router.groups.possible_ends() if router.db.has_groups else set()

        def keep(emission: Emission, standing: bool, here: bool) -> bool:
            nonlocal foreign
            foreign += standing and not here
            if (standing or here) and emission.id in possible_ends:
                heads.add(emission.id)
            return standing or here

        heads.update(heads_under(router, router.node, old, keep))
        heads.update(_last_seen_by_others(router, old))
        # An equal number adds to a revocation made elsewhere, where a higher one would undo it.
        number = router.revocations.highest_number(router.node, old) or 1
        renew(router, root)
        revoke(router, root, old, number, heads)
        router.refresh_card()
    return foreign


def _last_seen_by_others(router: Router, key: bytes) -> Iterator[bytes]:
    """The last emission of each stream that reached a node which will never get the rest.

    These must be heads too, or that node could not trace what it has back from any head. Such
    nodes are peers that were unlinked or given other areas, and whoever has the latest packet.
    A group's hub may be one too, as this node may have been removed and not have heard.
    """
    lasting = (link for link in router.links.all() if not router.links.groups_of(link.peer))
    present = {(link.peer, link.areas.read) for link in lasting}
    ends = {
        (read, pos)
        for peer, read, pos in router.links.acknowledged_positions()
        if (peer, read) not in present
    }
    for read, pos in {*ends, (("*",), router.settings.get("packed", 0))}:
        for head, area in router.streams.ends_at(router.node, key, pos):
            if names.carries(read, area):
                yield head


def heads_under(
    router: Router, node: bytes, key: bytes, keep: Callable[[Emission, bool, bool], bool]
) -> list[bytes]:
    """The heads that a revocation must list to keep the emissions that `keep` picks.

    `keep` is given each emission, whether it has standing, and whether it was written here.
    """
    heads = []
    ancestors: set[tuple[bytes, int, bytes | None]] = set()
    for each, standing, here in router.streams.under_key(node, key):
        if each.kind == "card" or (each.area and names.is_local(each.area)):
            continue
        slot = (each.stream, each.seq, each.id)
        if keep(each, standing, here):
            # A leaver is sent its removal alone, and a hub may hold back what follows (GRP-31).
            stands_alone = each.expires is not None or each.kind == "group-removal"  # REV-10
            if slot not in ancestors or stands_alone:
                heads.append(each.id)
            ancestors.add((each.stream, each.seq - 1, each.prev))
        ancestors.discard(slot)
    return heads


def revoke(router: Router, root: KeyPair, key: bytes, number: int, heads: Iterable[bytes]) -> None:
    with router.db.writing():
        for part in control.revocation(root, key, number, router.random(16), heads):
            router.emit(Heading("revocation", NODE_ACTOR, area=names.NETWORK_AREA), part.content())
        if router.db.has_groups:
            router.groups.settle()
