import csv
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from markdown_it import MarkdownIt

from sayso import SaysoError
from tests.support import carry, held, import_rows

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "＝1", "a;=1", 'a;"=1', "a\n=1"]
MARKUP = ["<b>x</b>", "![a](b)", "# h", "*a* _b_ `c`", "&amp;", "a\n\n## b", "https://example.org"]
AWKWARD = [
    "007",
    "1.10",
    "true",
    " x ",
    "'tis",
    '"',
    "a,b",
    "a\r\nb",
    "\0\x1b[2J",
    "\u2028",
    "日本",
]
TEXTS = [*FORMULAS, *MARKUP, *AWKWARD]
VALUES = [*TEXTS, "", 7, "7", -1.5, True, None, [1, "a;=1"], {"a": {"=": None}}, "x" * 60_000]


@pytest.fixture
def odd(node):
    """Every awkward text as subject, predicate and value."""
    import_rows(node, [(f"value {n}", "p", value) for n, value in enumerate(VALUES)])
    import_rows(node, [(text, text, "v") for text in TEXTS])
    node.acting_as("=actor").claim("s", "p", "v", area="-area", method="=m", source="@s")
    node.trust("self", each_actor=True)
    return node


@pytest.mark.parametrize("name", ["beliefs.csv", "beliefs.jsonl"])
def test_an_export_reads_back_without_loss(name, odd, make_node, tmp_path, caplog):
    odd.claim("ages", "p", "v", valid_from=datetime.min.replace(tzinfo=UTC))
    odd.claim("lease", "holder", "moss", ttl=timedelta(hours=1), source="wiki", confidence=60)
    for value in ("a", "b"):
        odd.claim("tags", "are", value, also=True)
        odd.acting_as(value).claim("dispute", "p", value)
    result = odd.export(tmp_path / name)
    assert (result.exported, result.contested) == (len(held(odd)), 1)
    copy = make_node("copy")
    copy.import_file(tmp_path / name)
    assert copy.digest() == odd.digest()
    assert not caplog.text
    [lease], [copied] = (each.why("lease", "holder").proposals for each in (odd, copy))
    assert copied.valid_until == lease.valid_until
    assert (copied.evidence[0].source, copied.evidence[0].confidence) == ("wiki", 60)
    assert [each.many for each in copy.beliefs("tags").beliefs] == [True, True]


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_whatever_the_spreadsheets_separator(separator, odd, tmp_path):
    odd.export(tmp_path / "beliefs.csv")
    with (tmp_path / "beliefs.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert len(cells) > len(VALUES)
    assert {cell for cell in cells if re.match(r"\s*[=+\-@＝]", cell)} <= {"-1.5"}


def test_text_stays_text_in_markdown(odd, tmp_path):
    odd.export(tmp_path / "beliefs.md")
    text = (tmp_path / "beliefs.md").read_text()
    page = MarkdownIt().enable(["table", "strikethrough"]).render(text)
    assert set(re.findall(r"<(\w+)", page)) == {"h1", "h2", "ul", "li", "strong", "br"}
    assert page.count("<li>") == page.count("<strong>") == len(held(odd))
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert text.replace("\n", "").isprintable()


def test_only_beliefs_go_with_their_dissent_beside_them(node, make_node, tmp_path):
    other, stranger = make_node("other"), make_node("stranger")
    node.claim("db", "port", 1, area="ops")
    node.claim("db", "port", 4, area="dev")
    node.retract(node.claim("gone", "p", 1, area="ops").proposal)
    other.claim("db", "port", 2, area="ops")
    stranger.claim("db", "port", 3, area="ops")
    carry(other, node)
    carry(stranger, node)
    node.trust("other", weight=2)
    assert node.export(tmp_path / "out", format="jsonl", area="op*").pending == 1
    row = json.loads((tmp_path / "out").read_text())
    assert (row["value"], row["voices"], row["weight"], row["dissent"]) == (2, ["other"], 2, [1])


def test_a_merged_subject_goes_under_one_name_with_its_source(node, tmp_path):
    node.claim("postgres", "port", 1, source="conf")
    node.claim("db", "owner", "ops", source="wiki")
    node.ontology_same_as("db", "postgres")
    node.export(tmp_path / "out.jsonl", subject="postgres")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [row["source"] for row in rows] == ["wiki", "conf"]
    assert len({row["subject"] for row in rows}) == 1


def test_a_file_that_cannot_be_written_is_refused(node, tmp_path):
    for path, chosen, cause in [
        (tmp_path / "beliefs.xlsx", None, "give --format"),
        (tmp_path / "absent" / "beliefs.csv", None, "no such file"),
        (node.home / "sayso.db", "csv", "the node's own files"),
    ]:
        with pytest.raises(SaysoError, match=cause):
            node.export(path, format=chosen)
