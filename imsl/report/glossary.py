"""Which terms each part of a page uses, so that each term is explained where it first occurs."""

import re
from collections.abc import Iterator, Sequence

from imsl.report.exhibit import Table
from imsl.report.layout import TableLayout
from imsl.report.prose import Prose, whole
from imsl.report.terms import Term, condition_term, entries

# The cells of other columns are figures, or the user's texts.
COLUMNS_OF_NAMES = ("System", "Model", "Training", "Baseline", "Head")
_NAMED_CONDITION = re.compile(r"\b[Uu]nder “?(\w+)")


class Glossary:
    """Is given the parts of one page in the order in which they are read, and returns the new terms of each."""

    def __init__(self, prose: Prose) -> None:
        self._prose = prose
        self._explained: set[Term] = set()
        self._explained_before_section: set[Term] = set()
        self._used_in_section: dict[Term, None] = {}

    def new_in(self, texts: Sequence[str], names: Sequence[str] = (), conditions: Sequence[str] = ()) -> list[Term]:
        """The terms that have not been explained yet.

        Args:
            texts: Sentences and titles. The user's names in them count for nothing.
            names: Of systems, in which only a few terms can occur.
            conditions: Their names.
        """
        text = self._prose.without_names_of_data("\n".join(texts))
        with_names = "\n".join([text, *names])
        used = list(_terms_in(self._prose.without_names_of_systems(text), with_names))
        for name in [*_NAMED_CONDITION.findall(with_names), *conditions]:
            used += filter(None, [condition_term(name)])

        self._used_in_section |= dict.fromkeys(used)
        new = [term for term in dict.fromkeys(used) if term not in self._explained]
        self._explained.update(new)
        return new

    def new_in_table(self, table: Table) -> list[Term]:
        layout = TableLayout(table)
        texts = [layout.caption]
        names = []
        conditions = []
        for x, column in enumerate(table.columns):
            cells = [row[x].text for row in layout.body]
            if not table.quotes_data:  # where it does, its titles may be those of the user's file
                texts += [column.group, layout.titles[x]]
            if column.names_conditions:
                conditions += [layout.titles[x], *cells]
            elif column.title in COLUMNS_OF_NAMES:
                names += cells
        return self.new_in(texts, names, conditions)

    def start_section(self, texts: Sequence[str]) -> list[Term]:
        """`new_in`, for the first sentences of a section."""
        self._explained_before_section = set(self._explained)
        self._used_in_section = {}
        return self.new_in(texts)

    @property
    def from_earlier_sections(self) -> list[Term]:
        """The terms of this section whose explanations stand before it, where the reader may not have unfolded them."""
        return [term for term in self._used_in_section if term in self._explained_before_section]


def _terms_in(own_words: str, with_names: str) -> Iterator[Term]:
    for entry in entries("terms"):
        if re.search(whole(entry.pattern), with_names if entry.in_names else own_words):
            yield Term(entry.term, entry.meaning)
