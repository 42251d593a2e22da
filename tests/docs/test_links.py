"""The manual's links lead somewhere."""

import re

import pytest
from docs.manual import PAGES, ROOT, Page


def anchors(page):
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in page.headings]


@pytest.mark.parametrize("page", [*PAGES.values(), Page(ROOT / "benchmarks/README.md")], ids=str)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.text):
        target = page.path.parent / name if name else page.path
        assert target.exists(), name
        assert not anchor or anchor in anchors(Page(target)), f"{name}#{anchor}"


def test_the_readme_links_to_every_page():
    linked = re.findall(r"\]\(docs/([^)#]*)", PAGES["README.md"].text)
    assert PAGES.keys() - set(linked) == {"README.md"}
