"""Text whose cells are separated by commas, tabs, semicolons or bars."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from imsl.data.rows import Row, text_lines
from imsl.data.tables.columns import Layout
from imsl.data.tables.grids import HEADER_WITHIN, Cells, Lines, filled_cells, named_rows, numbered_row
from imsl.data.tables.headers import TopLine, choose_header, refuse_header
from imsl.errors import InputError

SEPARATORS = ",\t;|"


def read_separated(path: Path, layout: Layout, encoding: str, notes: list[str]) -> Iterator[Row]:
    """The separator is the one that makes a line the header. Whatever stands above that line is a title."""
    header = choose_header(str(path), _top_of_text(path, encoding), layout, notes)
    lines = _separated_lines(path, encoding, header.part, header.number, len(header.names))
    return named_rows(header.names, islice(lines, 1, None))


def read_separated_without_header(path: Path, layout: Layout, encoding: str) -> Iterator[Row]:
    """Every line is a row, and its columns are named by number. All rows must have the same number of cells."""
    top = _top_of_text(path, encoding)
    if not any(line.names for line in top):
        raise InputError(f"{path} is empty.")
    separator, width = _evenest_separator(path, encoding)
    refuse_header(str(path), [line for line in top if line.part == separator], layout)

    for where, cells in _separated_lines(path, encoding, separator, 1, width):
        filled = len(filled_cells(cells))
        if filled and not filled <= width <= len(cells):
            raise InputError(
                f"{where} has {len(cells)} cells, and most rows have {width}. Without a header, all need the same "
                "number. Delete a title, and put a text that holds the separator in quotation marks."
            )
        yield numbered_row(where, cells[:width], width)


def _evenest_separator(path: Path, encoding: str) -> tuple[str, int]:
    """The separator that gives the most of the first rows one number of cells, and that number."""
    top = list(islice(_lines(path, encoding), HEADER_WITHIN))
    widths = {}
    merits = {}
    for separator in SEPARATORS:
        counts: Counter[int] = Counter()
        with suppress(csv.Error):
            for cells in csv.reader(top, delimiter=separator, skipinitialspace=True):
                counts[len(cells)] += bool(filled_cells(cells))
        if counts:
            widths[separator], rows = counts.most_common(1)[0]
            # Texts hold commas, and hardly ever a tab. So a tab wins a tie, and else the separator that gives more.
            merits[separator] = widths[separator] > 1, rows / max(1, counts.total()), separator == "\t"
    best = max(merits, key=lambda separator: (*merits[separator], widths[separator]), default=",")
    return best, widths.get(best, 1)


def _top_of_text(path: Path, encoding: str) -> list[TopLine]:
    """Each of the first lines, as each separator divides it."""
    top = list(islice(_lines(path, encoding), HEADER_WITHIN))
    lines = []
    for index in range(len(top)):
        for separator in SEPARATORS:
            lines.append(TopLine(separator, index + 1, filled_cells(_first_record(top[index:], separator))))
    return lines


def _separated_lines(path: Path, encoding: str, separator: str, first_line: int, width: int) -> Lines:
    """The rows from the line with the number `first_line` on, in a table that is `width` columns wide."""

    def records(quoting: Any) -> Lines:
        lines = islice(_lines(path, encoding), first_line - 1, None)
        reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
        line = first_line
        try:
            for cells in reader:
                yield f"{path}, line {line}", cells
                line = first_line + reader.line_num
        except csv.Error as error:
            raise _BadQuoting(
                f"{path}, line {line}: a cell is longer than the limit of {csv.field_size_limit():,} characters, "
                "or a quotation mark is never closed."
                if "limit" in str(error)
                else f"{path}, line {line}: a quotation mark is out of place ({error}). "
                'A cell that starts with " must end with one, and each " inside it is written "".'
            ) from error

    # Scripts write tab-separated text without quoting, and spreadsheets with it.
    is_quoted = separator != "\t" or _quotes_are_sound(records, width)
    return records(csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE)


def _quotes_are_sound(records: Callable[[int], Iterable[tuple[str, Cells]]], width: int) -> bool:
    """Whether the quotation marks of a table that is `width` columns wide are CSV's quoting, and not just text.

    `records` reads the table under one of the `csv` module's ways of quoting.
    """
    try:
        cells_over_several_lines = 0
        for _, cells in records(csv.QUOTE_MINIMAL):
            cells_over_several_lines += sum("\n" in cell for cell in cells)
        if not cells_over_several_lines:
            return True

        # If each line is a whole row as it stands, then stray quotation marks would only swallow rows.
        lines = (cells for _, cells in records(csv.QUOTE_NONE) if cells)
        are_whole_rows = all(len(cells) >= width and not any(cells[width:]) for cells in lines)
        return not are_whole_rows
    except _BadQuoting:  # such as a quotation that is never closed
        return False


class _BadQuoting(InputError):
    pass


def _lines(path: Path, encoding: str) -> Iterator[str]:
    """Without spaces after a closing quotation mark, which the parser would refuse."""
    for line in text_lines(path, encoding):
        bare = line.rstrip("\n").rstrip(" ")
        is_closed = (len(bare) - len(bare.rstrip('"'))) % 2
        yield f"{bare}\n" if is_closed else line


def _first_record(lines: Sequence[str], separator: str) -> Cells:
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return ()
