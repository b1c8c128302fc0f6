"""Every relative link of the manual leads to a file and a heading, and the index leads to every page."""

import re
from collections import Counter
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from support.data import ROOT

INDEX = ROOT / "docs/README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links(page):
    """The file and the anchor of each relative link and picture."""
    inline = (child for token in parse(page) for child in token.children or ())
    addresses = [urlsplit(found) for token in inline if (found := token.attrGet("href") or token.attrGet("src"))]
    return [
        ((page.parent / unquote(address.path)).resolve() if address.path else page, unquote(address.fragment))
        for address in addresses
        if not address.scheme
    ]


def anchors(page):
    """As GitHub names them, with a number after a repeated heading."""
    tokens = parse(page)
    headings = (tokens[at + 1] for at, token in enumerate(tokens) if token.type == "heading_open")
    titles = ("".join(child.content for child in heading.children) for heading in headings)
    names = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{name}-{number}" if number else name for name, count in names.items() for number in range(count)}


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_and_anchors_resolve(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), f"{file.name} has no heading for #{anchor}"


def test_the_index_lists_every_page():
    assert set(MANUAL) - {file for file, _ in links(INDEX)} == {INDEX}
