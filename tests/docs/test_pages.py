import pytest

from tests.docs.pages import PAGES, blocks, name, text_of
from tests.docs.running import run_steps, steps_of
from tests.docs.usage import complaints


def fenced(language, text, mark=""):
    return f"{mark and f'<!-- {mark} -->'}\n```{language}\n{text}\n```\n"


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if steps_of(text_of(page))], ids=name)
def test_the_commands_shown_do_what_the_page_says(page, tmp_path):
    run_steps(steps_of(text_of(page)), tmp_path)


def test_every_command_and_option_shown_exists():
    found = {name(page): complaints(text_of(page)) for page in PAGES}
    assert {page: each for page, each in found.items() if each} == {}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "block"),
    [
        ("console", "$ echo one\ntwo"),
        ("console", "$ echo one; echo two\ntwo\none"),
        ("console", "$ false"),
        ("console", "$ false | cat"),
        ("console", "$ echo 'sayso: no'\nsayso: no"),
        ("console", "$ exit"),
        ("sh", "false\ntrue"),
        ("python", "assert 1 == 2"),
    ],
)
def test_a_page_that_misleads_fails(language, block, tmp_path):
    steps = steps_of(fenced(language, block))
    with pytest.raises(AssertionError):
        run_steps(steps, tmp_path)


def test_a_block_is_run_unless_its_mark_says_otherwise():
    page = fenced("sh", "a") + fenced("sh", "b", "long: slow") + fenced("sh", "c", "not run: root")
    assert [step.command for step in steps_of(page, long=False)] == ["a"]
    assert [step.command for step in steps_of(page, long=True)] == ["a", "b"]


@pytest.mark.parametrize(
    "page",
    [
        "    sayso sync\n",
        fenced("", "sayso sync"),
        fenced("bash", "sayso sync"),
        fenced("sh", "sayso sync", "not run"),
        fenced("sh", "sayso sync", "skip: slow"),
    ],
)
def test_no_block_escapes_without_a_reason(page):
    with pytest.raises(AssertionError):
        blocks(page)


@pytest.mark.parametrize(
    "line",
    [
        "sayso believe",
        "sayso claim db port",
        "sayso claim db port 1 --ttl soon",
        "sudo -u sayso sayso init --nmae hub",
        "true && SAYSO_HOME=hub sayso sync now > log",
        'sayso join "$(sayso invite --once | head -1)"',
        "sayso-conformance run",
        "sayso-conformance list --case no.such-case",
        "sayso-lab swap --variation none",
        "sayso-lab maze",
        "python -m bench.nothing",
        "pytest tests/nothing.py",
        "make nothing",
    ],
)
def test_a_wrong_command_is_found_though_it_is_not_run(line):
    assert len(complaints(fenced("sh", line, "not run: a reason"))) == 1


@pytest.mark.parametrize("span", ["sayso believe", "sayso sync --all", "trust lab --also", "--nil"])
def test_a_wrong_command_is_found_in_prose(span):
    assert len(complaints(f"Run `{span}`.")) == 1
