import codecs
import os
from datetime import UTC, datetime

import pytest

from sayso.common import text_files as text
from tests.node.features.files.importers.reading import read_rows, refusal
from tests.support import held, run

CLEAN = 'subject,predicate,value\nbond,number,007\ncafé,owner,"Zoë, the elder"\n'
MEANT = [("bond", "number", "007"), ("café", "owner", "Zoë, the elder")]


def separated(by):
    return CLEAN.replace(",", by).replace(f'"Zoë{by} the elder"', "Zoë, the elder")


SAVED = {
    "clean": CLEAN,
    "a BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "big-endian UTF-16": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "a sep line": "sep=;\n" + separated(";"),
    "letter case": CLEAN.replace("subject,predicate,value", "Subject, PREDICATE ,vAlUe"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "a title": "Our claims, March,\n\n" + CLEAN,
    "a repeated header": CLEAN.replace("café", "subject,predicate,value\ncafé"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "other order": 'value,subject,predicate\n007,bond,number\n"Zoë, the elder",café,owner\n',
    "all at once": ("Title\n\n" + separated("\t").replace("subject", "SUBJECT"))
    .replace("\n", "\r\n")
    .encode("utf-16"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_sheet_reads_alike_however_it_was_saved(how, save):
    rows = read_rows(save("claims.csv", SAVED[how]))
    assert [(row.subject, row.predicate, row.value) for row in rows] == MEANT


def test_values_stay_text_unless_marked_as_json(node, save):
    sheet = "subject,predicate,value,as_json\na,p,007,\nb,p,1e3,\nc,p,1e3,value\nd,p,TRUE,value\n"
    node.import_file(save("claims.csv", sheet + "e,p,'tis,\n"))
    assert [value for *_, value in held(node)] == ["007", "1e3", 1000, True, "'tis"]


HEADER = "subject,predicate,value,actor,area,also,confidence,valid_from,valid_until,as_json\n"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",p,v", "the subject is missing"),
        ("s,p", "the value is missing"),
        ("s,p,v,a@b", "not a valid actor"),
        ("s,p,v,,Bad Area", "not a valid area"),
        ("s,p,v,,sayso.net", "kept for cards"),
        ("s,p,v,,,perhaps", "true or false"),
        ("s,p,v,,,,4.5", "whole number from 0 to 100"),
        ("s,p,v,,,,101", "whole number from 0 to 100"),
        ("s,p,v,,,,,01/02/2024", "is not a time"),
        ("s,p,v,,,,,45352", "a spreadsheet's count of days"),
        ("s,p,v,,,,,2024-02-01,2024-01-01", "before it starts"),
        ("s,p,v,,,,,,,value", "not JSON"),
        ("s,p,v,,,,,,,,extra", "more cells than headings"),
        ('s,p,"never closed', "quotation mark"),
        ("s" * 513 + ",p,v", "1 to 512 characters"),
        ("s,p," + "v" * 70_000, "shorten the value"),
        ("s,p," + "v" * 200_000, "too long"),
        ("s,p,ghp_" + "a" * 36, "a GitHub token"),
    ],
    ids=lambda given: given[:30],
)
def test_a_bad_row_is_named_by_its_line_and_nothing_is_imported(row, cause, node, save):
    sheet = f'Title\n{HEADER}good,p,"two\nlines"\n\n{row}\nlater,p,v\n'
    message = refusal(node, save("claims.csv", sheet))
    assert "claims.csv, line 6: " in message
    assert cause in message


def test_a_stray_cell_under_padding_is_not_dropped(node, save):
    sheet = save("claims.csv", "subject,predicate,value,\nprice,is,1,50\n")
    assert "line 2: there are more cells" in refusal(node, sheet)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header"),
        ("a,b,c\n1,2,3\n", "no header"),
        ("subject,predicate,value,Value\n", "two columns are called value"),
        (b"PK\x03\x04workbook", "save the sheet as CSV"),
        ("subject,predicate,value\nа,б,привет\n".encode("cp1251"), "line 2: the text is not UTF-8"),
    ],
)
def test_a_file_that_is_no_sheet_of_claims_says_why(content, cause, node, save):
    assert cause in refusal(node, save("claims.csv", content))


def test_a_missing_or_huge_file_is_refused_unread(node, tmp_path):
    path = tmp_path / "claims.csv"
    assert "no such file" in refusal(node, path)
    with path.open("wb") as sparse:
        sparse.truncate(text.MAX_BYTES + 1)
    assert "over 256 MiB" in refusal(node, path)


@pytest.mark.slow
def test_a_time_with_no_zone_is_local_and_that_is_said(node, save):
    sheet = save("claims.csv", "subject,predicate,value,valid_from\ns,p,v,2020-03-01 09:00\n")
    done = run(node.home, "import", sheet, env=os.environ | {"TZ": "JST-9"})
    assert "line 2: times with no zone were read as local time, UTC+0900" in done.stderr
    assert node.why("s", "p").proposals[0].valid_from == datetime(2020, 3, 1, tzinfo=UTC)


def test_a_sheet_with_no_rows_says_so(node, save, caplog):
    assert node.import_file(save("claims.csv", HEADER)).imported == 0
    assert "holds no claims" in caplog.text


def test_a_misspelt_column_is_pointed_out(node, save, caplog):
    node.import_file(save("claims.csv", "subject,predicate,value,acter\ns,p,v,x\n"))
    assert "left out acter" in caplog.text


@pytest.mark.parametrize(
    ("sheet", "said"),
    [
        ("subject,,predicate,value\ns,lost,p,v\n", "left out column 2 (no heading)"),
        (",subject,predicate,value\n0,s,p,v\n", "left out column 1 (no heading)"),
        ("subject,predicate,value,status\ns,p,v,retired\n", "left out status"),
        ("a,p,v\nsubject,predicate,value\ns,p,v\n", "line 1: left out, as it is above the header"),
        ("subject,predicate,value,source\ns,p,v,wiki\ns,p,v,mail\n", "line 3: left out, as it rep"),
        (f"subject,predicate,value,{','.join('abcdefghij')}\ns,p,v\n", "g, h, i, j, unknown"),
        ('{"subject": "s", "predicate": "p", "value": "v", "": "lost"}', 'left out ""'),
    ],
)
def test_no_cell_is_dropped_in_silence(sheet, said, node, save, caplog):
    assert node.import_file(save("claims", sheet)).imported == 1
    assert said in caplog.text


def test_new_details_of_a_row_that_is_claimed_already_are_pointed_out(node, save, caplog):
    node.import_file(save("claims.csv", HEADER + "s,p,v,,,,90\n"))
    assert not caplog.text
    assert node.import_file(save("claims.csv", HEADER + "s,p,v,,,,20\n")).imported == 0
    assert "line 2: left out, as it is claimed already with another" in caplog.text


def with_confidences(save, cells):
    rows = "".join(f"s{number};p;v;{cell}\n" for number, cell in enumerate(cells.split()))
    return save("claims.csv", f"subject;predicate;value;confidence\n{rows}")


@pytest.mark.parametrize(
    ("cells", "meant", "said"),
    [
        ("1.0", [100], ""),
        ("0.85 1 0 .5 0,29 1e-05", [85, 100, 0, 50, 29, 0], ""),
        ("1.00 1 1.0E+00", [100, 100, 100], ""),
        ("1% 100 1 85.0 0.9%", [1, 100, 1, 85, 1], ""),
        ("1", [1], "line 2: a confidence of 1 was read as 1%"),
        ("90 1.0 0.85 85%", [90, 100, 85, 85], "line 4 and 1 more: a confidence up to 1.0 was"),
    ],
)
def test_a_confidence_is_read_on_the_scale_of_its_column(cells, meant, said, save, caplog):
    assert [row.confidence for row in read_rows(with_confidences(save, cells))] == meant
    assert said in caplog.text if said else not caplog.text


@pytest.mark.parametrize("cells", ["0.5 1 90", "85.0 1.0"])
def test_a_one_that_could_be_on_either_scale_is_refused(cells, node, save):
    assert "line 3: this confidence could be 1% or 100%" in refusal(
        node, with_confidences(save, cells)
    )


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_one_percent_in_an_export_stays_one_percent(name, node, tmp_path, caplog):
    node.claim("s", "p", "v", confidence=1)
    node.export(tmp_path / name)
    assert [row.confidence for row in read_rows(tmp_path / name)] == [1]
    assert not caplog.text


@pytest.mark.parametrize(
    "cell",
    [
        *("1701011200", "1701011200000", "1701011200.0", "1701011200000000"),
        *("2023-11-26 15:06:40 UTC", "2023-11-26T07:06:40-08:00", "2023-11-26t15:06:40z"),
    ],
)
def test_one_moment_however_it_is_written(cell, save):
    [row] = read_rows(save("claims.csv", f"{HEADER}s,p,v,,,,,{cell}\n"))
    assert row.valid_from == datetime(2023, 11, 26, 15, 6, 40, tzinfo=UTC)


def test_an_end_date_is_explained_and_one_date_for_both_ends_is_that_day(save, caplog):
    sheet = f"{HEADER}a,p,v,,,,,2026-03-01,2026-03-01\nb,p,v,,,,,,2026-03-01\n"
    rows = read_rows(save("claims.csv", sheet))
    assert [row.valid_until for row in rows] == [datetime(2026, 3, 2), datetime(2026, 3, 1)]
    assert "line 3: a claim ends as its valid_until day begins" in caplog.text
