"""A table as the page shows it: without its empty columns, and with what its styles need to make it fit."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from imsl.report.layout import TableLayout

LONGEST_UNWRAPPED = 28  # in characters
_WITH_MARGIN = re.compile(r"([-+]?[\d.]+%?) (\[[-+\d., ]+\]†?|± [\d.]+†?)")


class PageColumn(NamedTuple):
    """A column that the page shows.

    Args:
        place: Its index among all the table's columns.
        title: In the table's head.
        label: Over each of its cells, where the table is shown as a block for each row.
        styles: The CSS classes of its cells.
    """

    place: int
    title: str
    label: str
    styles: str


@dataclass(frozen=True)
class PageTable(TableLayout):
    @cached_property
    def columns(self) -> list[PageColumn]:
        columns = []
        for x, (group, title) in enumerate(zip(self.groups, self.titles, strict=True)):
            if x == 0 or not self._is_empty(x):
                label = f"{group}: {title}" if group else title
                columns.append(PageColumn(x, title, label, self._styles(x)))
        return columns

    @property
    def extent(self) -> str:
        """What a download of the table holds. Some tables show only the first rows of a longer list."""
        count = len(self.table.rows)
        return "this row" if count == 1 else f"these {count:,} rows"

    @staticmethod
    def figure_and_margin(text: str) -> tuple[str, str]:
        """A cell's figure, and the interval or deviation that may go on a second line. Other texts have none."""
        match = _WITH_MARGIN.fullmatch(text)
        return (match[1], match[2]) if match else (text, "")

    def _is_empty(self, x: int) -> bool:
        rows = self.table.rows
        return bool(rows) and all(row[x] in (None, "") for row in rows)

    def _styles(self, x: int) -> str:
        applies = {
            "text": self.is_text[x] or x in self.names,
            "name": x in self.names,
            "wrapped": self.lengths[x] > LONGEST_UNWRAPPED,
            "long": self.has_sentences(x),
        }
        return " ".join(style for style in applies if applies[style])
