import re

import pytest

from tests.docs.pages import PAGES, ROOT, anchors, links, text_of

DOCS = ROOT / "docs"
CHAPTERS = [
    "agents",
    "quickstart",
    "concepts",
    "groups",
    "hub",
    "writing-a-node",
    "reference",
    "security",
    "performance",
    "architecture",
]
SOURCE = ("bench", "conformance/sayso_conformance", "fuzz", "lab", "node", "router", "tools")


def broken_links(page):
    broken = []
    for link in links(text_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(text_of(target))):
            broken.append(link)
    return broken


def test_links_and_anchors_lead_somewhere():
    beside = ("spec/**/*.md", "lab/results/*.md", "conformance/*/README.md")
    pages = [*PAGES, *(page for pattern in beside for page in ROOT.glob(pattern))]
    assert [(str(page), link) for page in pages for link in broken_links(page)] == []


@pytest.mark.parametrize("link", ["gone.md", "#gone", "page.md#gone", "page.md#The-top"])
def test_a_broken_link_is_found(link, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"# The `top`\n\n[a](#the-top) [b](page.md#the-top) [c]({link})\n")
    assert broken_links(page) == [link]


def test_pages_that_the_source_names_exist():
    # A path in quotes is an example's data.
    named = {
        path
        for folder in SOURCE
        for file in (ROOT / folder).rglob("*.py")
        for path in re.findall(r"(?<=\s)(?:docs|lab)/[\w/-]+\.md", text_of(file))
    }
    assert named
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_the_manual_and_the_way_into_the_spec_stay_short():
    def words(*pages):
        return sum(len(text_of(page).split()) for page in pages)

    assert words(ROOT / "README.md", *DOCS.rglob("*.md")) <= 24_000
    assert words(ROOT / "spec" / "smallest-node.md") <= 2_500


def test_the_index_files_every_page_beneath_its_chapter():
    listed = [link for link in links(text_of(DOCS / "README.md")) if not link.startswith("..")]
    pages = {str(page.relative_to(DOCS)) for page in DOCS.rglob("*.md")} - {"README.md"}
    assert sorted(listed) == sorted(pages)
    assert [link.removesuffix(".md") for link in listed if "/" not in link] == CHAPTERS
    places = [CHAPTERS.index(re.split(r"/|\.md", link)[0]) for link in listed]
    assert places == sorted(places)
