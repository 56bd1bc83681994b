"""The pages name only files, headings and commands of ./dev that exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    str(page.relative_to(ROOT))
    for pattern in ("README.md", "CONTRIBUTING.md", "bench/*.md", "docs/*.md")
    for page in ROOT.glob(pattern)
)
CODE = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


def prose(page):
    return CODE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_names_only_what_exists(name):
    page = ROOT / name
    stale = []
    for link in re.findall(r"\]\((?!https?:)([^) ]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            stale.append(link)
    for path in re.findall(r"`((?:src|tests|bench|science|docs)/[\w/.-]+)`", prose(page)):
        if "NAME" not in path and not (ROOT / path).exists():
            stale.append(path)
    commands = re.findall(r"^  ([a-z-]+)[ )|]", (ROOT / "dev").read_text(), re.MULTILINE)
    used = re.findall(r"\./dev ([a-z-]+)", page.read_text(encoding="utf-8"))
    assert stale + [f"./dev {word}" for word in used if word not in commands] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [name for name in PAGES if name.startswith("docs/") and f"({name})" not in readme] == []
