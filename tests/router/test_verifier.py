"""Worker processes make big batches quicker, and can never change a verdict."""

import sys
import threading
from unittest.mock import Mock

import psutil
import pytest

from sayso_router import verifier
from sayso_router.errors import Refusal
from sayso_router.verifier import Verifier
from sayso_router.wire import bodies, emission, keys
from sayso_router.wire.emission import Heading, Item, Slot
from tests.support import until
from tools.vectors.cast import ALICE

SIGNER = keys.grant(keys.KeyPair(ALICE.root_seed), keys.KeyPair(ALICE.key_seed), 1)
BODY = bodies.write(bytes(bodies.SALT_BYTES), {})
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux has workers"),
]
FORGED = (1, 255, 256, 599)
REFUSED = {7: "truncated", **dict.fromkeys(FORGED, "bad-signature")}


@pytest.fixture(scope="module")
def batch():
    heading = Heading("note", "scout", area="ops")
    items = [emission.sign(SIGNER, heading, Slot(bytes(16)), n, BODY).item for n in range(600)]
    for at in FORGED:
        items[at] = Item(items[at].envelope[:-20] + bytes(20), BODY)
    items[7] = Item(b"", None)
    return items


@pytest.fixture
def workers(monkeypatch):
    """A pool of one, whatever the machine. It lists the processes that the pool has started."""
    monkeypatch.setattr(verifier, "_worker_count", lambda: 1)
    pool, others = verifier.WorkerPool(), set(psutil.Process().children())
    monkeypatch.setattr(verifier, "_pool", lambda pid: pool)

    def running():
        return [each for each in psutil.Process().children() if each not in others]

    yield running
    for each in running():
        each.kill()


@pytest.fixture
def checked_here(monkeypatch):
    envelopes, real = [], emission.is_signed
    monkeypatch.setattr(emission, "is_signed", lambda each: envelopes.append(each) or real(each))
    return envelopes


@pytest.fixture
def edit_worker(monkeypatch, tmp_path):
    """Makes workers run a copy of their program, with one piece of its text replaced."""

    def edit(old, new):
        program = verifier._WORKER_FILE.read_text()
        assert old in program
        (tmp_path / "worker.py").write_text(program.replace(old, new))
        monkeypatch.setattr(verifier, "_WORKER_FILE", tmp_path / "worker.py")

    return edit


def refused(results):
    return {at: each.code for at, each in enumerate(results) if isinstance(each, Refusal)}


def checked_ahead(batch):
    """A verifier for which a worker has been through the batch."""
    ahead = Verifier()
    ahead.expect(batch)
    until(lambda: all(each.done() for each in ahead._pending.values()))
    return ahead


def test_only_what_a_worker_did_not_vouch_for_is_checked_again(batch, workers, checked_here):
    assert refused(checked_ahead(batch).verify(batch)) == REFUSED
    assert set(checked_here) == {batch[at].envelope for at in FORGED}


def test_a_worker_vouches_for_no_body_and_no_other_envelope(batch, workers):
    changed = [batch[0]._replace(body=b"other"), Item(batch[2].envelope[:-1] + b"\xff", BODY)]
    assert refused(checked_ahead(batch).verify(changed)) == {0: "body-mismatch", 1: "bad-signature"}


@pytest.mark.parametrize("fate", ["kill", "suspend"])
def test_a_worker_that_dies_or_hangs_loses_nothing(batch, workers, monkeypatch, fate):
    monkeypatch.setattr(verifier, "_RESULT_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(verifier, "_IDLE_SECONDS", 60)
    checked_ahead(batch)
    [worker] = workers()
    getattr(worker, fate)()
    assert refused(Verifier().verify(batch)) == REFUSED


def test_a_worker_that_cannot_start_is_not_missed(batch, workers, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    for _ in range(8):  # More chunks than can wait.
        assert refused(Verifier().verify(batch)) == REFUSED


def test_what_a_worker_prints_vouches_for_nothing(batch, workers, checked_here, edit_worker):
    edit_worker("    main()", "    print('!' * 999, flush=True); main()")
    assert refused(checked_ahead(batch).verify(batch)) == REFUSED
    assert len(checked_here) == len(FORGED)


def test_an_answer_that_is_out_of_step_vouches_for_nothing(batch, workers, edit_worker):
    edit_worker('b"!"', 'b"!" * 33')
    assert refused(checked_ahead(batch).verify(batch)) == REFUSED


def test_a_worker_imports_nothing_from_the_working_folder(
    batch, workers, checked_here, monkeypatch, tmp_path
):
    # The worker imports the first before it has our import path, and the others after.
    for module in ("socket", "sayso_router", "nacl"):
        (tmp_path / f"{module}.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(sys, "path", ["", ".", *sys.path])
    assert refused(checked_ahead(batch).verify(batch)) == REFUSED
    assert len(checked_here) == len(FORGED)


def test_a_program_that_can_start_no_thread_verifies_alone(batch, workers, monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", Mock(side_effect=RuntimeError))
    assert refused(Verifier().verify(batch)) == REFUSED


def test_an_idle_worker_ends_and_the_next_batch_starts_another(batch, workers, monkeypatch):
    monkeypatch.setattr(verifier, "_IDLE_SECONDS", 0.05)
    checked_ahead(batch)
    until(lambda: not workers() and verifier._pool(0).free_slots._value)
    assert refused(checked_ahead(batch).verify(batch)) == REFUSED


def test_a_small_batch_starts_no_worker(batch, workers):
    assert refused(Verifier().verify(batch[:100])) == {1: "bad-signature", 7: "truncated"}
    assert verifier._pool(0).free_slots.acquire(blocking=False)


def test_a_small_batch_goes_to_a_worker_only_as_part_of_many(batch, workers, checked_here):
    small, among_many = batch[300:400], Verifier()
    among_many.announce(len(batch))
    among_many.expect(small)
    until(lambda: all(each.done() for each in among_many._pending.values()))
    assert refused(among_many.verify(small)) == {}
    assert checked_here == []
    among_many.expect(small)
    assert not among_many._pending
