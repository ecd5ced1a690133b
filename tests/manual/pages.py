"""The pages of the manual, and the blocks of code on them."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
GUIDES = [ROOT / "README.md", *sorted(page for page in ROOT.glob("docs/*.md") if page.name != "upgrading.md")]
REFERENCE = sorted(ROOT.glob("docs/reference/*.md"))
FENCED = re.compile(r"^(?:`(?P<file>\S+)`\n\n)?```(?P<language>\w*)\n(?P<code>.*?)^```", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    file: str | None  # the name that stands above it, under which the reader is to save it
    language: str
    code: str

    @property
    def is_marked(self):
        """Whether it says that it cannot run on just any machine."""
        return self.code.startswith(("# Needs a GPU", "# Needs a service"))

    @property
    def commands(self):
        """Each as its list of words."""
        lines = re.split(r"\n| && ", self.code.replace("\\\n", " "))
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def blocks_of(page):
    return [Block(**match.groupdict()) for match in FENCED.finditer(page.read_text(encoding="utf-8"))]
