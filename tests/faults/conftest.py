import resource
import sys
from contextlib import ExitStack

import pytest

from tests.faults.rig import Rig
from tests.faults.small_disk import mounted


@pytest.fixture(scope="module")
def capped_server(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the server's memory is read from /proc")
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as stack:
        rig = Rig(tmp_path_factory.mktemp("rig"), stack)
        yield rig
        print(f"\nthe server's peak memory: {rig.peak_memory() >> 20} MB")
        assert rig.node.verify().invalid == 0
        rig.server.stop()


@pytest.fixture
def rig(capped_server):
    """One server takes all the tests of a file, so that a leak adds up."""
    yield capped_server
    capped_server.assert_unharmed()


@pytest.fixture
def small_disk(tmp_path):
    with mounted(tmp_path / "disk", 16 << 20) as disk:
        yield disk
