"""Every relative link in the manual leads to a file, and to a heading that it has."""

import re

from tests.looks.reference import DOCS

_CODE_BLOCK = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)


def prose(page):
    return _CODE_BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub spells them."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_resolves():
    links = [
        (page, link)
        for page in (DOCS.parent / "README.md", *DOCS.glob("*.md"))
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))
    ]
    assert links
    assert [f"{page.name}: {link}" for page, link in links if not resolves(page, link)] == []
