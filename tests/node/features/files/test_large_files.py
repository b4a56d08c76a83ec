"""Imports and exports that are too big for memory, or for one transaction."""

import itertools
import json
import os
import resource
import signal
import subprocess
import sys
import threading
import tracemalloc

import pytest

from sayso import Node, SaysoError
from sayso.common import text_files
from sayso.features.files import exporting, import_writer
from sayso.features.files.importers import json_lines
from tests.node.features.files.importers.reading import read_rows, refusal
from tests.node.features.files.syncing import HEADER, sections
from tests.support import LONG, command, held, router_of, run


@pytest.fixture
def short_steps(monkeypatch):
    monkeypatch.setattr(import_writer, "STEP_ROWS", 20, raising=False)
    monkeypatch.setattr(import_writer, "STEP_CHARACTERS", 50_000, raising=False)


@pytest.fixture
def short_reads(monkeypatch):
    monkeypatch.setattr(text_files, "_CHUNK_BYTES", 5, raising=False)
    monkeypatch.setattr(json_lines, "_CHUNK_CHARACTERS", 1, raising=False)


def sheet(count, value="v", start=0):
    return HEADER + "".join(f"s{n},p,{value}\n" for n in range(start, count))


def objects(count, value):
    return [{"subject": f"s{n}", "predicate": "p", "value": value} for n in range(count)]


def peak_bytes(act, *arguments, **options):
    tracemalloc.start()
    try:
        act(*arguments, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


SHAPES = {
    "many small rows": ("a.csv", 150, sheet),
    "large rows": ("a.csv", 15, lambda count: sheet(count, "v" * 9000)),
    "notes on one subject": (
        *("a.jsonl", 15),
        lambda count: "\n".join(json.dumps({"memory": f"{n} {'v' * 9000}"}) for n in range(count)),
    ),
    "an array on one line": ("a.json", 15, lambda count: json.dumps(objects(count, "v" * 9000))),
}


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_memory_does_not_grow_with_the_file(shape, make_node, save, short_steps, monkeypatch):
    monkeypatch.setattr(text_files, "_CHUNK_BYTES", 4096, raising=False)
    monkeypatch.setattr(json_lines, "_CHUNK_CHARACTERS", 4096, raising=False)
    monkeypatch.setattr(exporting, "_BELIEFS_AT_ONCE", 4, raising=False)
    name, count, text = SHAPES[shape]
    make_node("warm").import_file(save(name, text(2)))
    peaks = []
    for rows in (count, 4 * count):
        node, path = make_node(f"of{rows}"), save(name, text(rows))
        first, again = (peak_bytes(node.import_file, path, sync=True) for _ in range(2))
        peaks.append((first, again, peak_bytes(node.export, path.with_name("out.csv"))))
        assert node.digest().believed == rows
    assert all(large < 1.5 * small + 100_000 for small, large in zip(*peaks, strict=True)), peaks


def within(mebibytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes * 2**20,) * 2)


@pytest.mark.slow
@pytest.mark.skipif(not LONG or sys.platform != "linux", reason="for `make long`, on Linux")
def test_201_megabytes_go_in_and_out_within_768_mebibytes(node, tmp_path):
    path, value = tmp_path / "big.csv", "lorem ipsum dolor sit amet " * 1862
    with path.open("w") as file:
        file.writelines([HEADER, *(f"s{n},p,{n} {value}\n" for n in range(4000))])
    assert path.stat().st_size > 201_000_000
    for verb, file in (("import", path), ("export", tmp_path / "out.jsonl")):
        done = subprocess.run(
            command(node.home, verb, file), capture_output=True, text=True, preexec_fn=within(768)
        )
        assert "ported 4,000 " in done.stdout, done.stderr


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_one_object_that_memory_cannot_hold_is_refused(node, save):
    path = save("a.json", '{"results": [' + "[[]]," * 3_000_000 + "[]]}")
    done = run(node.home, "import", path, status=1, preexec_fn=within(300))
    assert "too little memory" in done.stderr and "Nothing was imported" in done.stderr


@pytest.mark.parametrize("last", ["s,p", "s,p," + "v" * 65_300], ids=["no value", "too large"])
def test_a_mistake_in_the_last_row_is_found_before_the_first_step(last, node, save, short_steps):
    assert "line 102: " in refusal(node, save("a.csv", sheet(100) + last))


def test_a_row_with_no_room_for_withdrawals_still_replaces(node, save):
    node.import_file(save("a.csv", HEADER + "".join(f"s,p,{n}\n" for n in range(50))))
    assert node.import_file(save("a.csv", f"{HEADER}s,p,{'v' * 64_500}")).replaced == 50
    assert held(node) == [("s", "p", "v" * 64_500)]


def test_rows_that_bear_on_each_other_do_so_across_steps(node, save, short_steps):
    path = save("a.csv", f"{HEADER}a,p,1,,1\n{sheet(100)}a,p,2,,0.5\n")
    assert (node.import_file(path).replaced, held(node, "a")) == (0, [("a", "p", None)])
    assert {each.evidence[0].confidence for each in node.why("a", "p").proposals} == {100, 50}


def test_another_writer_gets_in_between_two_steps(node, save, short_steps):
    with Node(node.home, actor="other") as other:
        writer = threading.Thread(target=other.claim, args=("between", "p", "v"))
        path = save("a.csv", sheet(400))
        node.import_file(path, progress=lambda done, _: done == 1 and writer.start())
        writer.join()
    actors = [each.actor for each in router_of(node).journal.after(0) if each.kind == "proposal"]
    assert "other" in actors[:-1]


@pytest.mark.parametrize("steps", [1, 3, 5])
def test_an_interrupted_sync_is_finished_by_the_next(steps, make_node, save, short_steps):
    node, whole = make_node("stopped"), make_node("whole")
    for each in (node, whole):
        each.import_file(save("a.csv", sheet(300, "old")))
    path, commits = save("a.csv", sheet(330, "new", start=260)), itertools.count(1)

    def interrupt():
        if next(commits) == steps:
            raise KeyboardInterrupt

    router_of(node).db.on_commit = interrupt
    with pytest.raises(KeyboardInterrupt):
        node.import_file(path, sync=True)
    whole.import_file(path, sync=True)
    assert node.digest() != whole.digest()
    node.import_file(path, sync=True)
    assert node.digest() == whole.digest()
    assert len(node.log(kind="proposal", all=True).emissions) == 370
    assert node.import_file(save("a.csv", ""), sync=True).retracted == 70


@pytest.mark.slow
def test_a_killed_import_is_finished_by_the_next(node, save):
    path = save("a.csv", sheet(1100))
    script = (
        "import os, sys, sayso\n"
        "kill = lambda done, _: done == 1050 and os.kill(os.getpid(), 9)\n"
        "sayso.Node(sys.argv[1], actor='tester').import_file(sys.argv[2], progress=kill)"
    )
    killed = subprocess.run([sys.executable, "-c", script, node.home, path])
    assert killed.returncode == -signal.SIGKILL
    result = node.import_file(path)
    assert (result.unchanged, result.imported, node.digest().believed) == (1001, 99, 1100)


def test_a_full_disk_says_whether_anything_was_written(node, save, short_steps):
    path, db = save("a.csv", sheet(60, "v" * 9000)), router_of(node).db

    def allow(pages):
        with db.writing():
            db.value(f"PRAGMA max_page_count = {db.value('PRAGMA page_count') + pages}")

    node.digest()
    allow(5)
    assert "Part" not in refusal(node, path)
    allow(200)
    with pytest.raises(SaysoError, match=r"is full.*the same command will finish it"):
        node.import_file(path)
    allow(10**6)
    assert 0 < node.import_file(path).imported < 60
    assert len(node.log(kind="proposal", all=True).emissions) == 60


def log_of(node):
    settings = router_of(node).settings
    return {each: settings.get(each) for each in settings.names() if each.startswith("import")}


def test_the_log_does_not_grow_with_copies_or_edits_and_ends_empty(node, save):
    sizes = []
    for day in range(80):
        node.import_file(save(f"{day:02}/a.md", sections(*"abc")))
        node.import_file(save("a.csv", sheet(1, day)))
        sizes.append(len(json.dumps(log_of(node))))
    assert sizes[-1] <= sizes[39] + 100
    for name in ["a.csv", *(f"{day:02}/a.md" for day in range(80))]:
        node.import_file(save(name, ""), sync=True)
    assert (held(node), log_of(node)) == ([], {})


def test_one_more_row_rewrites_little_of_the_log(node, save):
    node.import_file(save("a.csv", sheet(200)))
    before = log_of(node)
    node.import_file(save("a.csv", sheet(201)), sync=True)
    changed = [value for name, value in log_of(node).items() if before.get(name) != value]
    assert len(json.dumps(changed)) < len(json.dumps(before)) / 10


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_no_read_ends_in_a_bad_place(encoding, save, short_reads):
    values = ["é" + "x" * n + '\\"\U0001f600' for n in range(40)] + [-1.5e-7, True, None, [{}]]
    records = [{"subject": "é", "predicate": "p", "value": each} for each in values]
    lines = [json.dumps(each).replace("\\u00e9", "é") for each in records]
    rows = read_rows(save("a.json", ("[\r\n" + ",\r\n".join(lines) + "]\r\n").encode(encoding)))
    assert [row.value for row in rows] == values
    assert rows[-1].place.endswith(f"line {len(values) + 1}")


@pytest.mark.parametrize(
    ("end", "cause"),
    [
        (b"", "line 4: this is not JSON"),
        (b'{"value": "cut', "line 4: this is not JSON"),
        (b"]\n[]", "line 5: this is not JSON"),
        (b"\xd0\xb0\xd0", "line 4: the text is not UTF-8"),
    ],
)
def test_a_file_that_ends_badly_is_refused(end, cause, node, save, short_reads):
    start = "[" + "".join(f"{json.dumps(each)},\n" for each in objects(3, "v"))
    assert cause in refusal(node, save("a.json", start.encode() + end))


def test_a_pipe_is_read_once(node):
    reader, writer = os.pipe()
    with os.fdopen(writer, "wb") as pipe:
        pipe.write(sheet(1, "café").encode("cp1252"))
    with os.fdopen(reader):
        node.import_file(f"/dev/fd/{reader}")
    assert held(node) == [("s0", "p", "café")]
