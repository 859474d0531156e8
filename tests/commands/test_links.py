"""The links of the README and the manual lead somewhere, and every image is shown."""

import re
from urllib.parse import urlsplit

import pytest

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)}


def links_of(page):
    """The file and the anchor of each link within the project."""
    without_code = re.sub(r"`[^`]*`", "", prose_of(page))
    links = map(urlsplit, re.findall(r"\]\(([^)\s]+)\)", without_code))
    return [((page.parent / (link.path or page.name)).resolve(), link.fragment)
            for link in links if not link.scheme]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [f"{target.name}#{anchor}" for target, anchor in links_of(page)
              if not target.exists() or anchor and anchor not in anchors_of(target)]
    assert broken == []


def test_every_page_and_image_is_linked_to():
    targets = {target for page in PAGES for target, _ in links_of(page) if target != page}
    assert {*ROOT.glob("docs/*.md"), *ROOT.glob("docs/images/*")} - targets == set()
