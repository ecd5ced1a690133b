"""What the manual says of the code is still there."""

import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))
def test_the_files_and_functions_that_a_page_names_exist(page):
    pattern = r"`((?:imsl|context_probe|conf|tests)/[\w/.]*)(?::([\w.]+))?`"
    for path, name in re.findall(pattern, page.read_text(encoding="utf-8")):
        assert (ROOT / path).exists()
        if name:
            resolve_name(f"{path.removesuffix('.py').replace('/', '.')}:{name}")


def test_the_readme_s_links_lead_to_files():
    targets = re.findall(r'\]\(([^)#]+)|src="([^"]+)"', (ROOT / "README.md").read_text(encoding="utf-8"))
    assert targets and [name for name in map("".join, targets) if not (ROOT / name).is_file()] == []


def test_the_pages_that_the_code_names_exist():
    folders = ("imsl", "context_probe", "benchmarks", "conf", "experiments")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*") if file.suffix in (".py", ".yaml")]
    named = {name for file in files for name in re.findall(r"docs/[\w/-]+\.md", file.read_text(encoding="utf-8"))}
    assert named and [name for name in sorted(named) if not (ROOT / name).is_file()] == []
