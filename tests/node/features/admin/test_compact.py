import json
import random
import sys

import pytest

from sayso import SaysoError
from sayso_router.wire.emission import Heading
from tests.support import context_of, router_of, run


def fill(node, count, **expiry):
    router, chance = router_of(node), random.Random(0)
    with router.db.writing():
        for _ in range(count):
            heading = Heading("org.example.bulk", "tester", area="general", **expiry)
            router.emit(heading, {"text": chance.randbytes(4000).hex()})


@pytest.mark.parametrize("is_hub", [False, True])
def test_it_gives_back_the_space_of_what_has_expired(make_node, clock, cli, is_hub):
    node = make_node("home", clock)
    node.claim("api", "port", 443)
    if is_hub:
        context_of(node).become_hub()
    kept = node.status().emissions
    fill(node, 600, expires=clock.now + 1000)
    clock.advance(86_400)
    done = node.compact()
    assert done.before > 5_000_000 > 500_000 > done.after
    assert (node.home / "sayso.db").stat().st_size == done.after
    assert (node.status().emissions, node.verify().invalid) == (kept, 0)
    assert cli.json(node.home, "compact").keys() == {"before", "after", "backup"}
    assert "Compacted" in cli(node.home, "compact").out
    with pytest.raises(SaysoError, match="operator"):
        node.acting_as("bot", role="agent").compact()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it limits the size of files")
def test_without_room_it_says_so_and_loses_nothing(make_node):
    import resource

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    node = make_node("home")
    node.claim("api", "port", 443)
    fill(node, 300)
    node.compact()
    before = node.digest(), node.verify()
    failed = json.loads(
        run(node.home, "--json", "compact", status=1, preexec_fn=little_room).stdout
    )
    assert "Nothing is lost: free up to" in failed["error"]
    assert (node.digest(), node.verify()) == before
