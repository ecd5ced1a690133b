"""The terms of `templates/glossary.yaml`, and their explanations."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

import yaml


@dataclass(frozen=True)
class Entry:
    """`templates/glossary.yaml` says what each field means."""

    term: str
    meaning: str
    pattern: str
    in_names: bool = False


class Term(NamedTuple):
    """A word that a page uses, and its explanation."""

    name: str
    meaning: str

    @property
    def anchor(self) -> str:
        return "term-" + re.sub(r"[^a-zA-Z0-9_]+", "-", self.name)


@cache
def entries(kind: Literal["terms", "conditions"]) -> list[Entry]:
    content = yaml.safe_load((files("imsl.report") / "templates/glossary.yaml").read_text(encoding="utf-8"))
    return [Entry(term, **fields) for term, fields in content[kind].items()]


def condition_term(name: str) -> Term | None:
    """The explanation of a built-in condition, by the name that a page shows. Any other name has none."""
    of_context = name.removesuffix("_random")
    for entry in entries("conditions"):
        match = re.fullmatch(entry.pattern, of_context)
        if match:
            meaning = match.expand(entry.meaning)
            if of_context != name:
                meaning += " The marked phrase is also replaced by random letters."
            return Term(name, meaning)
    return None
