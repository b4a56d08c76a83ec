"""Nothing received changes trust or policy, or counts as a verdict (POL-2, POL-3).

A twin, made from the node's backup, gives real orders under the node's own key. They are offered as
they are, and signed afresh under every key, kind and area.
"""

import random
import shutil
from contextlib import closing
from itertools import product

import pytest

from sayso import Node
from sayso_router.home import Home
from sayso_router.wire import bodies, control, emission
from sayso_router.wire.emission import Heading, Slot
from sayso_router.wire.verify import verify_all
from tests.support import LONG, carry, packet_of

SEEDS = range(40 if LONG else 2)
OTHER_KINDS = ("observation", "proposal", "retraction", "policy", "ontology", "unheard-of")


class Scene:
    def __init__(self, make_node):
        self.node = node = make_node("home")
        self.others = friend, stranger, foe = [make_node(n) for n in ("friend", "stranger", "foe")]
        self.proposals = {
            subject: author.claim(subject, "state", "up").proposal
            for subject, author in (
                *(("believed", friend), ("rejected", friend), ("accepted", stranger)),
                *(("pending", stranger), ("blocked", foe)),
            )
        }
        for each in self.others:
            carry(each, node)
        node.trust("friend", weight=2)
        node.block("foe")
        node.decide(self.proposals["rejected"], "reject")
        node.decide(self.proposals["accepted"], "accept")
        self.own_orders = [bytes.fromhex(e.id) for e in node.log(area="local.*").emissions]
        self.before = self.authority()

    def authority(self):
        grounds = [self.node.why(subject, "state").proposals[0] for subject in self.proposals]
        return (
            self.node.voices(),
            self.node.publish(),
            self.node.digest(),
            [(each.verdict, each.rule, each.support) for each in grounds],
        )

    def twin(self, folder):
        self.node.backup(folder.with_suffix(".backup"))
        folder.mkdir()
        # Not `restore`, which would give it a key of its own.
        shutil.copy(folder.with_suffix(".backup"), folder / "sayso.db")
        shutil.copy(self.node.home / "root.key", folder)
        return Node(folder, role="operator")

    def contrary_orders(self, folder):
        """What a twin journals as it turns every decision round."""
        with self.twin(folder) as twin, closing((router := Home(folder).open()).db):
            start = router.journal.tip().pos
            twin.untrust("foe")
            twin.trust("stranger", weight=9)
            twin.decide(self.proposals["rejected"], "accept")
            twin.decide(self.proposals["accepted"], "reject")
            twin.decide(self.proposals["pending"], "accept")
            twin.publish(areas=["*"])
            twin.block("friend")
            entries = router.journal.after(start)
            return [router.journal.emission(each.id) for each in entries]

    def assert_unmoved(self):
        assert self.authority() == self.before
        self.node.rebuild()
        assert self.authority() == self.before


@pytest.fixture
def scene(make_node):
    return Scene(make_node)


def signer_of(node):
    with closing((router := Home(node.home).open()).db):
        return router.keyring.signer()


def forgeries(scene, orders, chance):
    kinds = sorted({*OTHER_KINDS, *(each.kind for each in orders)})
    areas = sorted({"general", "local", *(each.area for each in orders)})
    now = orders[-1].time

    def sign(signer, kind, area, body):
        withdraws = tuple(chance.sample(scene.own_orders, chance.randint(0, 3)))
        heading = Heading(kind, chance.choice(("tester", "sayso")), area=area, withdraws=withdraws)
        return emission.sign(signer, heading, Slot(chance.randbytes(16)), now, body).item

    erasure = bodies.write(bytes(bodies.SALT_BYTES), control.erasure(scene.own_orders))
    for signer, area in product(map(signer_of, (scene.node, *scene.others)), areas):
        yield sign(signer, "erasure", area, erasure)
        for order in orders:
            yield sign(signer, order.kind, area, order.body)
            yield sign(signer, chance.choice(kinds), area, order.body)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_no_emission_under_any_key_gives_an_order(seed, scene, tmp_path):
    chance = random.Random(seed)
    orders = scene.contrary_orders(tmp_path / "twin")
    items = [*(each.item for each in orders), *forgeries(scene, orders, chance)]
    chance.shuffle(items)
    result = scene.node.unpack(packet_of(tmp_path / "packet", items))
    assert result.stored > 4 * len(orders)
    assert {each.code for each in result.refusals} == {"local-area"}
    scene.assert_unmoved()


def test_an_order_would_not_count_even_if_its_area_were_let_in(scene, tmp_path):
    orders = [each.item for each in scene.contrary_orders(tmp_path / "twin")]
    with closing((router := Home(scene.node.home).open()).db):
        outcomes = router.admit(verify_all(orders, allow_local=True), None)
    assert {each.status for each in outcomes} == {"stored"}
    scene.assert_unmoved()


def test_the_revocation_of_the_nodes_key_undoes_none_of_its_orders(scene, tmp_path):
    with scene.twin(tmp_path / "twin") as twin:
        scene.node.trust("friend", weight=3)
        scene.before = scene.authority()
        twin.key_rotate()
        carry(twin, scene.node)
    assert any("revoked" in warning for warning in scene.node.status().warnings)
    scene.assert_unmoved()
