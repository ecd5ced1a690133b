"""The short form of a table, which goes into one column of a paper. `imsl.report.latex` sets it."""

from collections.abc import Sequence
from typing import NamedTuple


class CompactCell(NamedTuple):
    text: str
    is_bold: bool = False
    small: str = ""  # follows in smaller type, such as an interval
    mark: str = ""  # the letter of a footnote


class CompactTable(NamedTuple):
    """The first column names the rows, and the others hold figures."""

    caption: str
    headings: Sequence[CompactCell]
    rows: Sequence[Sequence[CompactCell]]
    foot: Sequence[Sequence[CompactCell]]  # rows under a rule of their own, such as that of chance
    footnotes: Sequence[CompactCell]
