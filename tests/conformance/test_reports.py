import json
import shlex
from html.parser import HTMLParser
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from sayso_conformance.harness.display import contrast
from sayso_conformance.spec import requirements
from sayso_conformance.wire.emission import Emission
from tests.conformance import formats
from tests.conformance.running import fake, report, suite, suite_apart

FAILING, PASSING = "admission.forged-signatures", "admission.forged-grants"
BOTH = ["--adapter", fake("hostile"), "--case", FAILING, "--case", PASSING, "--jobs", 1]
BOTH += ["--timeout", 60]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One case passes, and one fails with text that is out to break the reports."""
    folder = tmp_path_factory.mktemp("reports")
    done = suite_apart("run", *BOTH, "--junit", folder / "junit", "--html", folder / "page")
    assert done.returncode == 1
    junit, page = ((folder / it).read_text(encoding="utf-8") for it in ("junit", "page"))
    return SimpleNamespace(terminal=done.stdout, junit=junit, page=page)


def test_a_failure_shows_the_sentence_both_outcomes_and_the_transcript(run):
    assert requirements()["EM-8"].text in run.terminal
    assert 'expected   "bad-signature"' in run.terminal
    assert 'actual     "</samp>' in run.terminal
    assert "operator     → unpack" in run.terminal
    assert "<observation " in run.terminal
    assert "1 passed, 1 failed, 0 skipped" in run.terminal


def test_the_rerun_command_reruns_just_that_case(run):
    (line,) = (it for it in run.terminal.splitlines() if it.startswith("  rerun"))
    _, program, *arguments = shlex.split(line)
    status, result = report(*arguments)
    assert (program, status) == ("sayso-conformance", 1)
    (case,) = result["cases"]
    assert (case["name"], case["failed_requirements"]) == (FAILING, ["EM-8"])
    assert case["transcript"] and case["stderr"]
    formats.check(case, formats.FAILURE)


def test_no_report_passes_on_a_control_character(run):
    for text in vars(run).values():
        assert "alert(1)" in text
        assert text.replace("\n", "").isprintable()


def test_junit_is_xml_with_the_failure_in_it(run):
    root = ElementTree.fromstring(run.junit)
    assert (root.tag, root.get("tests"), root.get("failures")) == ("testsuites", "2", "1")
    for element in (root, *root):
        assert element.attrib.keys() >= {"name", "tests", "failures", "skipped", "time"}
    (failed,) = root.findall("testsuite[@name='format']/testcase[failure]")
    assert f"{failed.get('classname')}.{failed.get('name')}" == FAILING
    assert requirements()["EM-8"].text in failed.find("failure").text


def test_the_page_stands_alone_and_shows_the_nodes_text_as_text(run):
    tags, links, texts = [], [], []

    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)
            links.extend(value for name, value in attributes if name in ("href", "src"))

        def handle_data(self, data):
            texts.append(data)

    Page().feed(run.page)
    assert not {"script", "link", "img", "iframe"} & {*tags}
    assert links and {*links} == {f"#{FAILING}", f"#{PASSING}", "#requirements"}
    assert any("<script>alert(1)</script>" in text for text in texts)


@pytest.mark.parametrize(
    ("expected", "actual", "shown"),
    [
        ([1, 2], [1, 3], ("[1, 2]", "[1, 3]")),
        ([*[0] * 20, 1], [*[0] * 20, True], ("at [20]: 1", "at [20]: true")),
        (
            {"text": "x" * 241},
            {"text": "x" * 240 + "y"},
            ('at [text][240:]: "x"', 'at [text][240:]: "y"'),
        ),
        (bytes(17), bytes(16) + b"\1", ("at byte 16 of 17: h'00'", "at byte 16 of 17: h'01'")),
        ([*[0] * 20, 2.0**53, 1], [*[0] * 20, 2**53, 2], ("at [21]: 1", "at [21]: 2")),
        (bytes(90), bytes(91), ("at byte 90 of 90: the end", "at byte 90 of 91: h'00'")),
        (
            {"items": [[b"", bytes(80)]]},
            {"items": [[b"", bytes(70) + b"\1" * 20]]},
            (
                "at [items][0][1] byte 70 of 80: h'0000000000000000\u2026'",
                "at [items][0][1] byte 70 of 90: h'0101010101010101\u2026'",
            ),
        ),
        (
            Emission(b"envelope", b"salt and content"),
            Emission(b"envelope", b"salt and no content"),
            (
                "at [body] byte 9 of 16: h'636f6e74656e74'",
                "at [body] byte 9 of 19: h'6e6f20636f6e7465\u2026'",
            ),
        ),
    ],
)
def test_a_difference_is_shown_even_where_long_values_are_cut(expected, actual, shown):
    assert contrast(expected, actual) == shown


def listing(tmp_path, text):
    (tmp_path / "expected").write_text(text, encoding="utf-8")
    return ["--expected-failures", tmp_path / "expected"]


def test_a_listed_failure_does_not_fail_the_run(tmp_path):
    listed = listing(tmp_path, f"\ufeff# known\r\n\r\n{FAILING}  # why\r\n")
    status, result = report("run", *BOTH, *listed, "--junit", tmp_path / "junit")
    counts = [result[it] for it in ("passed", "failed", "expected_failures")]
    assert (status, counts) == (0, [1, 0, 1])
    assert {it["status"] for it in result["cases"]} == {"passed", "expected-failure"}
    (skipped,) = ElementTree.parse(tmp_path / "junit").iter("skipped")
    assert skipped.get("type") == "expected-failure"


def test_a_listed_case_that_passes_fails_the_run(tmp_path):
    status, result = report("run", *BOTH, *listing(tmp_path, f"{FAILING}\n{PASSING}\n"))
    (stale,) = (it for it in result["cases"] if it["status"] == "failed")
    assert (status, stale["name"], stale["failed_requirements"]) == (1, PASSING, [])


def test_a_listed_name_has_to_be_a_case(tmp_path):
    done = suite("run", *BOTH, *listing(tmp_path, "admission.*\n"))
    assert (done.returncode, "no such case" in done.stderr) == (2, True)


def test_listing_a_case_does_not_excuse_a_dead_adapter(tmp_path):
    chosen = ["--adapter", fake("exits"), "--case", FAILING]
    status, result = report("run", *chosen, *listing(tmp_path, FAILING))
    assert (status, result["failed"]) == (1, 1)


def test_a_partial_node_skips_the_profiles_that_it_lacks():
    chosen = ["--requirement", "EM-4", "--jobs", 1]
    status, result = report("run", "--adapter", fake("format_only"), *chosen)
    statuses = {it["profile"]: it["status"] for it in result["cases"]}
    assert (status, statuses) == (0, {"format": "passed", "link": "skipped", "routing": "skipped"})


@pytest.mark.parametrize(
    ("choice", "failed"), [("--case=cards.*", False), ("--profile=routing", True)]
)
def test_a_run_of_only_what_the_node_lacks_is_no_success(choice, failed):
    done = suite("run", "--adapter", fake("profiles", "format"), choice, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["passed"], bool(result["failed"])) == (1, 0, failed)
