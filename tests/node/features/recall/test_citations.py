"""Notes tied to code, in real repositories."""

import json
import os
from hashlib import sha256

import pytest

from sayso import Node, SaysoError
from sayso.core.claim_writer import emit_claim
from sayso.core.drafts import Draft, make_draft, make_statement
from sayso.rules import citations
from tests.node.features.pulse.standins import git, repository
from tests.node.interfaces.http.client import served
from tests.spec import vectors
from tests.support import carry, context_of, files_holding

CODE = "import tax\n\ndef total(cart):\n    return sum(cart) * tax.RATE\n\nprint('done')\n"
SECRET = b"outside\n"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    folder = repository(tmp_path / "shop")
    (folder / "src/a.py").write_text(CODE)
    git(folder, "commit", "-qam", "total")
    monkeypatch.chdir(folder)
    return folder


def changed(node):
    [belief] = node.recall("totals").beliefs
    return belief.changed


@pytest.mark.parametrize(
    ("now", "lines_changed", "file_changed"),
    [
        (CODE, False, False),
        ("\ufeff" + CODE.replace("\n", " \r\n"), False, False),
        ("# moved\n" * 50 + CODE, False, True),
        (CODE.replace("done", "over"), False, True),
        (CODE.replace("RATE", "VAT"), True, True),
        (CODE.replace("cart):\n", "cart):\n    pass\n"), True, True),
        ("", True, True),
    ],
)
@pytest.mark.parametrize("lines", ["", ":3-4"])
def test_a_note_is_marked_once_its_source_changes(
    node, repo, lines, now, lines_changed, file_changed
):
    node.note("Totals include tax", cite=[f"src/a.py{lines}", "README.md"])
    (repo / "src/a.py").write_bytes(now.encode())
    is_changed = lines_changed if lines else file_changed
    assert changed(node) == ["src/a.py"] * is_changed
    assert ('(source CHANGED: "src/a.py")' in node.recall("totals").text) == is_changed


def test_a_source_that_has_gone_is_marked_until_it_is_back_or_cited_afresh(node, repo, cli):
    cli(node.home, "note", "Totals include tax", "--cite", "src/a.py:3")
    (repo / "src/a.py").rename(repo / "src/cart.py")
    assert '(source GONE: "src/a.py")' in cli(node.home, "recall", "totals").out
    node.note("Totals include tax")
    assert cli.json(node.home, "recall", "totals")["beliefs"][0]["changed"] == ["src/a.py"]
    node.note("Totals include tax", cite=["src/cart.py:3"])
    [belief] = node.recall("totals").beliefs
    assert (belief.changed, belief.cites) == ([], ["src/cart.py:3-3"])


def test_a_twin_of_a_changed_line_does_not_pass_for_it(node, repo):
    code = "def a():\n    return True\n\ndef b():\n    return True\n"
    (repo / "src/a.py").write_text(code)
    node.note("Totals include tax", cite=["src/a.py:2"])
    (repo / "src/a.py").write_text("# moved\n" + code)
    assert changed(node) == []
    (repo / "src/a.py").write_text(code.replace("True", "False", 1))
    assert changed(node) == ["src/a.py"]


def test_a_store_with_challenges_citations_and_vectors_is_sound(node, repo, model, tmp_path):
    old = node.acting_as("ann", role="agent").note("Totals exclude tax")
    writer = node.acting_as("bob", role="agent")
    assert writer.note("Totals include tax", replaces=old.proposal, cite=["README.md"]).challenged
    assert node.verify().faults == []
    node.backup(tmp_path / "backup")
    with Node.restore(tmp_path / "backup", tmp_path / "restored", role="operator") as restored:
        assert restored.recall("totals").text == node.recall("totals").text


def test_neither_the_text_nor_the_folder_is_recorded(node, repo, monkeypatch):
    monkeypatch.chdir(repo / "src")
    said = node.note("Totals include tax", cite=["a.py#L3-L4"])
    content = node.log(id=said.observation).emissions[0].content
    [cited] = content["cites"]
    text = "".join(CODE.splitlines(keepends=True)[2:4]).encode()
    assert (cited["path"], cited["hash"]) == ("src/a.py", sha256(text).hexdigest())
    assert "shop" not in json.dumps(content)
    assert files_holding(node.home, "tax.RATE") == []


def test_a_teammates_clone_agrees_and_another_repository_says_nothing(
    node, make_node, repo, tmp_path, monkeypatch
):
    node.note("Totals include tax", cite=["src/a.py:3-4"])
    carry(node, mate := make_node("mate"))
    mate.trust(node.id)
    git(tmp_path, "clone", "-q", "-c", "core.autocrlf=true", repo, clone := tmp_path / "clone")
    git(repo, "worktree", "add", "-q", tmp_path / "worktree")
    for tree in (clone, tmp_path / "worktree"):
        monkeypatch.chdir(tree / "src")
        assert changed(mate) == []
        (tree / "src/a.py").unlink()
        assert changed(mate) == ["src/a.py"]
    for elsewhere in (repository(tmp_path / "other"), tmp_path):
        monkeypatch.chdir(elsewhere)
        assert changed(mate) == []


def test_only_a_believed_claims_citation_counts(town, home, repo):
    home.note("Totals include tax")
    odd = town.stranger("odd")
    said = odd.note("Totals include tax", cite=["src/a.py"])
    town.hear(odd)
    (repo / "src/a.py").unlink()
    assert changed(home) == []
    home.decide(said.proposal, "accept")
    assert changed(home) == ["src/a.py"]


@pytest.mark.parametrize(
    ("path", "is_marked"),
    [
        *(
            (each, False)
            for each in ("../secret", "src/../../secret", "{outside}", ".git/copy", "a\0b")
        ),
        *(
            (each, True)
            for each in ("link", "up/secret", "inner/copy", "pipe", "src", "loop", "x" * 400)
        ),
    ],
)
def test_a_peers_citation_reads_nothing_outside_the_tree(
    town, home, repo, monkeypatch, path, is_marked
):
    """The hash is that of the file outside, so a node that read it would find no change."""
    for each in (outside := repo.parent / "secret", repo / ".git/copy"):
        each.write_bytes(SECRET)
    for name, target in (("link", outside), ("up", ".."), ("inner", ".git"), ("loop", "loop")):
        (repo / name).symlink_to(target)
    os.mkfifo(repo / "pipe")
    lab = town.peer("lab")
    honest = lab.note("Something else", cite=["README.md"])
    [cited] = lab.log(id=honest.observation).emissions[0].content["cites"]
    cited |= {"path": path.format(outside=outside), "size": 8, "hash": sha256(SECRET).hexdigest()}
    drafted = make_draft(make_statement("notes", "note", "Totals include tax", many=True))
    with context_of(lab).projection.writing():
        emit_claim(
            context_of(lab),
            Draft(drafted.statement, drafted.content | {"cites": [cited]}),
            "general",
        )
    town.hear(lab)
    [belief] = home.recall("totals").beliefs
    assert (belief.cites, belief.changed) == ([path] * is_marked, [path] * is_marked)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("nowhere.py", "there is no file"),
        ("src/a.py:x", "there is no file"),
        ("src/a.py:0", "its lines are 1 to 6"),
        ("src/a.py:4-3", "its lines are 1 to 6"),
        ("src/a.py:5-7", "its lines are 1 to 6"),
        ("src", "only an ordinary file"),
        ("big", "up to 8 MiB"),
        (".git/HEAD", "is in .git"),
        ("../loose.txt", "not inside a git repository"),
        ("", "cite a file as"),
    ],
)
def test_what_cannot_be_cited_is_refused(node, repo, given, cause):
    (repo.parent / "loose.txt").write_text("text")
    with (repo / "big").open("wb") as file:
        file.truncate(9 * 2**20)
    with pytest.raises(SaysoError, match=cause):
        node.note("Totals include tax", cite=[given])
    assert node.beliefs().total == 0


def test_a_remote_caller_cannot_have_a_file_hashed(node, repo):
    with served(node) as nobody:
        client = nobody.holding(node.token_create("ember").token)
        assert client.post("note", text="Totals", cite=["src/a.py"]).status == 400
        assert client.post("note", text="Totals").status == 200


@vectors.each(vectors.load("notes")["citations"])
def test_the_check_agrees_with_the_spec(case):
    citation, lines = (
        citations.Citation.read(case["citation"]),
        citations.lines_of(bytes.fromhex(case["file"])),
    )
    assert citation.is_unchanged_in(lines) == case["unchanged"]


def test_plain_paths_are_the_specs():
    paths = vectors.load("notes")["paths"]
    assert [
        each for each in (*paths["plain"], *paths["not_plain"]) if citations.is_plain_path(each)
    ] == paths["plain"]


def test_changed_citations_are_listed_from_anywhere_until_the_note_is_accepted(
    node, repo, monkeypatch, tmp_path
):
    def listed():
        return [
            (each.repository, each.changed, each.gone) for each in node.changed_citations().notes
        ]

    note = node.note("The totals include tax", cite=["src/a.py:3-4"]).proposal
    monkeypatch.chdir(tmp_path)
    assert listed() == []
    (repo / "src/a.py").write_text("pass\n")
    assert listed() == [("shop", ["src/a.py"], [])]
    node.decide(note, "accept")
    assert listed() == []
    (repo / "src/a.py").unlink()
    os.utime(repo / "src", (2**32, 2**32))  # Plainly later than the verdict.
    assert listed() == [("shop", [], ["src/a.py"])]
    repo.rename(tmp_path / "elsewhere")
    assert (listed(), node.changed_citations().unchecked) == ([], 1)
