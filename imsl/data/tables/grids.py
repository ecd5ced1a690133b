"""What separated text and workbooks share: both are grids of cells, whose lines become rows."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from imsl.data.rows import Row, is_blank
from imsl.errors import InputError

HEADER_WITHIN = 50  # lines

Cells = Sequence[Any]
Lines = Iterator[tuple[str, Cells]]  # each row's place and its cells


def filled_cells(cells: Cells) -> list[str]:
    """The cells as trimmed texts, without the empty ones at the end."""
    names = ["" if is_blank(cell) else str(cell).strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def numbered_row(where: str, cells: Cells, width: int) -> Row:
    """A row of a grid without a header. Its columns are named by number, from 1."""
    padded = [*cells, *[None] * (width - len(cells))]
    return Row(where, {sys.intern(str(number)): cell for number, cell in enumerate(padded, 1)})


def named_rows(header: Sequence[str], records: Iterable[tuple[str, Cells]]) -> Iterator[Row]:
    """The rows below a header, without the empty ones."""
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    for where, cells in records:
        filled = filled_cells(cells)
        if len(filled) > len(names):
            raise InputError(
                f"{where} has {len(filled)} cells, but the header names {len(names)} columns. "
                "Put a text that holds the separator in quotation marks, or give the last column a name."
            )
        if filled and filled != header:  # files that were joined repeat their header
            yield Row(where, dict(zip(names, [*cells, *[None] * (len(names) - len(cells))], strict=False)))
