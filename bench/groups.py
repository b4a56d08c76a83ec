"""What a removal costs as a group grows, and a sealed cold sync beside a clear one.

A removal includes the new list and the new key for every member. A member's keys come ahead of the
history, and a newcomer's after it.

The sealed sync misses its target because sealing adds about 33 µs to an emission's 150: 15 to
decrypt it, 11 to store it again with its opened copy, and 7 to carry a body that is half as long
again. A worker process could decrypt, but would have to be given the keys and be believed.
"""

import random
import statistics
import time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bench import ours
from bench.command import judge, started
from bench.load import AUTHORS, Author, Load, make_load
from bench.nodes import new_node, served
from sayso import Node
from sayso.features.links import joining
from sayso_router.wire import bodies, groups, names, packets, sealed_bodies
from sayso_router.wire.control import Card
from sayso_router.wire.emission import SEALED, Emission, Heading
from sayso_router.wire.keys import sodium
from sayso_router.wire.sealed_bodies import Inner, Place
from sayso_router.wire.tickets import Invitation

GROUP = "acme"
_REMOVALS = 5


class Member(Author):
    """Asks to be admitted, and then seals all that it claims."""

    def __init__(self, number: int, keeper: Node) -> None:
        super().__init__(number)
        invitation = Invitation.read(keeper.group_invite(GROUP, endpoints=["hub:1"]).ticket or "")
        self._area, node = invitation.area, self.signer.node
        card = Card(1, f"m{number}", sodium().crypto_scalarmult_base(random.randbytes(32)), False)
        proof = groups.request_proof(invitation.key, self._area, node)
        asking = [
            self.sign(Heading("card", "m", area=names.NETWORK_AREA), card.content(), alone=True),
            self.sign(
                Heading(groups.REQUEST, "m", area=self._area),
                groups.Request(1, invitation.hash, proof).content(),
            ),
        ]
        packet = keeper.home.with_suffix(".packet")
        packet.write_bytes(packets.header(2) + b"".join(packets.write_item(e.item) for e in asking))
        keeper.unpack(packet)
        sealing = keeper._context.router.sealing(GROUP)
        self._epoch = (sealing and sealing.epoch) or b""

    def say(self, kind: str, actor: str, content: dict[str, Any]) -> Emission:
        salt, slot = random.randbytes(bodies.SALT_BYTES), self.slot
        place = Place(self.signer.node, actor, self._area, slot.stream, slot.seq)
        sealed = sealed_bodies.seal(
            self._epoch, place, Inner(GROUP, kind, bodies.write(salt, content))
        )
        return self.sign(Heading(SEALED, actor, area=self._area), sealed, salt=salt)


class Removal(NamedTuple):
    """Seconds for the keeper to make it and for a member to take it in, and the bytes sent."""

    keeper: float
    member: float
    size: float


def carry(source: Node, target: Node, after: int) -> tuple[float, int]:
    """Delivers what is past a position. Returns the seconds that it took, and its bytes."""
    router, packet = source._context.router, source.home.with_suffix(".packet")
    shared = [e.pos for e in router.journal.after(after) if not names.is_local(e.area or "local")]
    items = router.sync_queries.items_at(shared)
    packet.write_bytes(packets.header(len(items)) + b"".join(map(packets.write_item, items)))
    began = time.perf_counter()
    target.unpack(packet)
    return time.perf_counter() - began, sum(each.size for each in items)


def admit(keeper: Node, node: Node) -> None:
    """The node syncs nothing, so that the history and its keys are still to come."""
    invitation = Invitation.read(keeper.group_invite(GROUP, endpoints=["hub:1"]).ticket or "")
    joining.request(node._context, invitation, review=False)
    carry(node, keeper, 0)


def removal(folder: Path, size: int) -> Removal:
    """The median of a few removals, around this many members."""
    with new_node(folder / f"keeper-{size}") as keeper, new_node(folder / f"m-{size}") as member:
        keeper.group_create(GROUP)
        admit(keeper, member)
        others = [Member(number, keeper) for number in range(size - 2 + _REMOVALS // 2)]
        carry(keeper, member, 0)
        runs = []
        for leaver in others[:_REMOVALS]:
            before, began = keeper._context.router.journal.tip().pos, time.perf_counter()
            keeper.group_remove(GROUP, leaver.id)
            runs.append((time.perf_counter() - began, *carry(keeper, member, before)))
        [state] = member.groups().groups
        if state.reason or len(state.leavers) != _REMOVALS:
            raise SystemExit(f"the member did not follow: {state}")
    return Removal(*map(statistics.median, zip(*runs, strict=True)))


class Rates(NamedTuple):
    """Emissions a second. A member gets the keys ahead of the history, and a newcomer after it."""

    clear: float
    member: float
    newcomer: float


def enrol(home: Path, keeper: Node) -> Path:
    """Has a new node admitted, and leaves all that the hub holds for it still to be fetched."""
    with new_node(home) as node:
        invitation = Invitation.read(keeper.group_invite(GROUP).ticket or "")
        joining.show_secret(node._context, invitation, new_keeper=False)
        joining.request(node._context, invitation, review=False)
        carry(node, keeper, 0)
    keeper.sync()
    return home


def sealed_cold_sync(home: Path, load: Load) -> float:
    with Node(home, role="operator") as node:
        return ours.timed_sync(node, load)


def cold_syncs(folder: Path, emissions: int, rounds: int) -> list[Rates]:
    """The same claims in the clear and sealed, each from a served hub. They take turns."""
    (folder / "sealed").mkdir()
    clear = make_load(folder, emissions)
    with (
        ours.source_of(folder / "source", clear) as source,
        new_node(folder / "hub") as hub,
        new_node(folder / "keeper") as keeper,
        served(hub, "--router-only"),
    ):
        keeper.group_create(GROUP, hub=hub.invite(group=GROUP).ticket)
        authors = [Member(number, keeper) for number in range(AUTHORS)]
        members = [enrol(folder / f"member-{turn}", keeper) for turn in range(rounds)]
        (sealed := make_load(folder / "sealed", emissions, signers=authors)).put_into(hub)
        rates = []
        for turn, member in enumerate(members):
            runs = [
                partial(ours.cold_sync, folder / f"clear-{turn}", source, clear),
                partial(sealed_cold_sync, member, sealed),
                partial(sealed_cold_sync, enrol(folder / f"new-{turn}", keeper), sealed),
            ]
            taken = {(turn + n) % 3: runs[(turn + n) % 3]() for n in range(3)}
            rates.append(Rates(taken[0], taken[1], taken[2]))
    return rates


def main() -> None:
    with started(__doc__, members=200, emissions=20_000, rounds=9) as (folder, options):
        sizes = [options.members // 4, options.members // 2, options.members, 2 * options.members]
        costs = [removal(folder, size) for size in sizes]
        for size, (keeper, member, sent) in zip(sizes, costs, strict=True):
            times = f"keeper {1000 * keeper:.1f} ms, member {1000 * member:.1f} ms"
            print(f"A removal among {size}: {times}, {sent:,.0f} bytes")
        for name, small, large in zip(Removal._fields, costs[0], costs[2], strict=True):
            judge(f"Four times the members, {name}", large / small, most=4.4)
        rates = cold_syncs(folder, options.emissions, options.rounds)
        for each in rates:
            print(
                "Cold sync, a second:",
                ", ".join(f"{n} {r:,.0f}" for n, r in each._asdict().items()),
            )
        judge(
            "A member over clear", statistics.median(r.member / r.clear for r in rates), least=0.85
        )
        judge(
            "A newcomer over clear",
            statistics.median(r.newcomer / r.clear for r in rates),
            least=0.85,
        )


if __name__ == "__main__":
    main()
