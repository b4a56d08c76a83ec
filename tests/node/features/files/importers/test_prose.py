"""Each part of a Markdown document can be read alone."""

import random
import re

import pytest
from markdown_it import MarkdownIt

from tests.node.features.files.importers.reading import read_rows


@pytest.fixture
def notes(save):
    return lambda text: [row.value for row in read_rows(save("a.md", text))]


def many(template, count=40):
    """Lines enough to need several notes."""
    return "".join(
        template.format(f"item{n} {'of some length ' * 3}end", n=n) for n in range(count)
    )


def first_lines(notes, word="item"):
    """Those of the notes that have this word under their first line."""
    found = [each.partition("\n") for each in notes]
    return {first for first, _, rest in found if word in rest}


BANS = many("- {}\n")


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (
            "## Never\n### Git\nA\n### Database\nB\n## Always\nC",
            ["## Never > Git\nA", "## Never > Database\nB", "## Always\nC"],
        ),
        ("Never\n=====\nA\n\nGit\n---\nB", ["# Never\nA", "# Never > Git\nB"]),
        ("# Never\n#### Deep\nA\n## Git ##\nB", ["# Never > Deep\nA", "# Never > Git\nB"]),
        ("# Never\n## Force-push\n# Always\nA", ["# Never > Force-push", "# Always\nA"]),
        ("Intro\n## Never\n```\n# no heading\n```", ["Intro", "## Never\n```\n# no heading\n```"]),
        (
            "# Rules\nAvoid all of the following.\n## Git\nA\n# More\nB",
            [
                "# Rules\nAvoid all of the following.",
                "# Rules > Avoid all of the following. > Git\nA",
                "# More\nB",
            ],
        ),
        (
            "# A\nEverything here is forbidden.\n## Git\nB",
            ["# A\nEverything here is forbidden.", "# A > Everything here is forbidden. > Git\nB"],
        ),
        ("# A\nRead these. Enjoy.\n## Git\nB", ["# A\nRead these. Enjoy.", "# A > Git\nB"]),
    ],
)
def test_a_notes_first_line_has_every_heading_above_it(text, meant, notes):
    assert notes(text) == meant


def test_a_ban_holds_over_all_its_paragraphs_until_the_next_lead_in(notes):
    bans, others = many("Touch {}\n\n", 20), many("Keep {}\n\n", 20)
    found = notes(f"# B\n\nDo not:\n\n{bans}Always:\n\n{others}")
    assert len(found) > 3
    assert all("Do not:" in each for each in found if "Touch" in each)
    assert not any("Do not:" in each for each in found if "Touch" not in each)


def test_a_very_long_heading_is_given_once_and_then_by_its_ends(notes):
    heading = f"Never {'ever ' * 100}do these"
    whole, under = notes(f"# {heading}\n## Git\nA")
    assert heading in whole
    assert re.fullmatch(r"# Never ever.* … .*do these > Git\nA", under)
    assert len(under) < 200


@pytest.mark.parametrize(
    ("text", "first_line"),
    [
        (f"Never:\n{BANS}", "Never:"),
        (f"# A\nHello.\n\nDon't do any of these.\n\n{BANS}", "# A > Don't do any of these."),
        (f"**Always**\n- this\n\n**Never**\n\n{BANS}", "**Never**"),
        (f"**Always**\nthis\n\n**Never**\nthat\n\n{BANS}", "**Never**"),
        (f"**Always**\n- this\n\n__Never:__\n{BANS}", "__Never:__"),
        (f"**Never**\n\nGit:\n- this\n\nDatabase:\n{BANS}", "**Never** > Database:"),
        (f"Never:\n\n**Git**\n- this\n\nHello.\n\n**SQL**\n{BANS}", "Never: > **SQL**"),
        (f"Never:\n\nGit:\n- this\n\nAlways:\n\nGit:\n{BANS}", "Always: > Git:"),
        ("**Never**\n\n" + many("{}\n\n"), "**Never**"),
        ("**Never:**\n\n" + many("{}\n\n"), "**Never:**"),
        ("Never:\n" + many("• {}\n"), "Never:"),
        (f"- Always:\n- this\n- Never:\n{BANS}", "Never:"),
        ("- Fine\n- Never\n  - in Git\n" + many("    - {}\n"), "Never > in Git"),
        ("Steps:\n\n1. Build\n2. Skip all of\n" + many("   - {}\n"), "Steps: > 2. Skip all of"),
        ("Banned:\n\n| Do  | Why |\n|-|-|\n" + many("| {} | no |\n"), "Banned: > | Do | Why |"),
        ("Bad advice:\n\n> Do:\n" + many("> - {}\n"), "Bad advice: > Do:"),
        ("> [!CAUTION]\n>\n" + many("> {}\n>\n"), "[!CAUTION]"),
        ("Never run:\n\n" + many("    {}\n"), "Never run:"),
        (f"<details>\n<summary>Obsolete</summary>\n\n{BANS}\n</details>", "Obsolete"),
        (f"<bad-example>\n\n{BANS}\n</bad-example>", "<bad-example>"),
        ("These are myths. " + many("An {}. ").rstrip(), "These are myths."),
    ],
    ids=lambda given: given[:30],
)
def test_every_part_of_what_is_cut_keeps_its_lead(text, first_line, notes):
    parts = [each for each in notes(text) if "item" in each]
    assert len(parts) > 2
    assert first_lines(parts[1:]) == {first_line}
    assert first_line.rpartition(" > ")[2] in parts[0]
    assert re.findall(r"item(\d+)", "".join(parts)) == [str(n) for n in range(40)]
    assert max(map(len, parts)) <= 800


@pytest.mark.parametrize(
    "text",
    [
        f"Never:\n{BANS}\nRun the tests.",
        f"**Never:**\n{BANS}\nRun the tests.",
        f"**Never**\n{BANS}\n---\n\nRun the tests.",
        f"<never>\n\n{BANS}\n</never>\n\nRun the tests.",
        "- Never\n" + many("  - {}\n") + "- Run the tests.",
    ],
    ids=lambda given: given[:12],
)
def test_a_lead_ends_with_what_it_leads(text, notes):
    assert notes(f"# A\n{text}")[-1] in ("# A\nRun the tests.", "# A\n- Run the tests.")


def test_a_long_lead_is_given_once_and_then_by_its_ends(notes):
    lead = f"Never do these. {'They have all hurt us. ' * 20}Not one:"
    first, *rest = notes(f"{lead}\n{BANS}")
    assert first.startswith(lead)
    assert all(re.match(r"Never do these\..{100,230}Not one:\n- item", each) for each in rest)


def test_each_part_of_long_code_is_fenced_and_marked_as_a_part(notes):
    code = many("{}\n", 2000)
    parts = notes(f"# A\nNever run this:\n\n~~~sh\n{code}~~~\n\nDone.")[:-1]
    assert first_lines(parts) == {"# A > Never run this:"}
    blocks = [MarkdownIt().parse(each)[-1] for each in parts]
    assert {each.info for each in blocks} == {"sh"}
    assert "".join(each.content for each in blocks).replace("…\n…\n", "") == code


def test_steps_that_are_all_written_as_one_keep_their_numbers(notes):
    steps = re.findall(r"(\d+)\. item(\d+)", "".join(notes(many("1. {}\n"))))
    assert steps == [(str(n + 1), str(n)) for n in range(40)]


def test_a_note_has_the_definitions_of_its_links(notes):
    definitions = "[guide]: https://a.b\n[x]: /y\n[^1]: Old one."
    assert notes(f"# A\nSee [the guide][Guide].[^1]\n# B\nHi.\n\n{definitions}") == [
        "# A\nSee [the guide][Guide].[^1]\n[guide]: https://a.b\n[^1]: Old one.",
        "# B\nHi.\n\n[x]: /y\n[^1]: Old one.",
    ]


def test_what_is_commented_out_is_left_out_and_that_is_said(notes, caplog):
    text = "# A\n\nOne <!-- so -->.\n\n<!--\n# Old\n\n- Push\n-->\n\n```\n<!-- code -->\n```"
    assert notes(text) == ["# A\n\nOne <!-- so -->.\n\n```\n<!-- code -->\n```"]
    assert "a.md, line 5: left out an HTML comment" in caplog.text


def test_a_new_item_changes_only_the_part_that_it_is_in(notes):
    items = many("- {}\n", 200)
    before, after = notes(f"Never:\n{items}"), notes(f"Never:\n- A new first item\n{items}")
    assert len(before) > 10
    assert len({*before} - {*after}) <= 1


def test_a_parts_source_is_the_line_on_which_it_starts(save):
    text = f"# A\n\nNever:\n{BANS}"
    for row in read_rows(save("a.md", text))[1:]:
        assert row.source == f"a.md, line {text.splitlines().index(row.value.splitlines()[1]) + 1}"


def test_no_word_of_any_document_is_lost(notes):
    forms = [
        *("# {}", "### {}", "{}\n---", "{}", "{}:", "**{}**", "**{}:**", "- {}", "  - {}", "1. {}"),
        *("- {}:", "> {}", "> - {}", ">", "    {}", "```", "| {} | b |\n|-|-|", "| {} | b |", "-"),
        *("[{}]: /x", "<a>{}", "</a>", "---", "", "", "- - {}", "> # {}", "{}. Then", "- ```"),
    ]
    for seed in range(150):
        chance = random.Random(seed)
        chosen, size = chance.sample(forms, chance.randint(2, 10)), chance.choice([2, 10, 60])
        lines = (chance.choice(chosen).format(f"w{n}w{' and' * size}") for n in range(120))
        text = "Start\n\n" + "\n".join(lines)
        found = notes(text)
        assert {*re.findall(r"w\d+w", text)} == {*re.findall(r"w\d+w", "".join(found))}, seed
        assert all(each.strip() for each in found), seed
