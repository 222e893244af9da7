"""Every link into the repository leads somewhere, from the manual and from the code's messages."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
SOURCES = ("lambdas", "stacks", "tools", "examples", "benchmarks")
CODE_BLOCK = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)


def prose_of(page):
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub spells them."""
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def links_of(page):
    return re.findall(r"\]\((?!https?://)([^)]+)\)", prose_of(page))


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_links_only_to_what_exists(page):
    assert [link for link in links_of(page) if not leads_somewhere(link, page)] == []


def test_the_code_names_only_pages_and_sections_that_exist():
    links = {
        link
        for top in SOURCES
        for source in ROOT.glob(f"{top}/**/*.py")
        for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", source.read_text(encoding="utf-8"))
    }
    assert links
    assert [link for link in links if not leads_somewhere(link, ROOT / "README.md")] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links_of(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - linked == set()
