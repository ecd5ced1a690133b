"""Tables that are grids of cells: separated text and Excel workbooks."""

import csv
import re
import sys
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

from imsl.data.rows import CellError, Row, is_blank, text_lines
from imsl.data.tables.columns import Layout
from imsl.data.tables.headers import TopLine, choose_header, refuse_header
from imsl.errors import InputError

HEADER_WITHIN = 50  # lines
SEPARATORS = ",\t;|"
LARGEST_WORKBOOK = 1_000_000_000  # bytes, unpacked

_ROW = re.compile(rb'[<:]row r="(\d{1,7})"')

Cells = Sequence[Any]
Lines = Iterator[tuple[str, Cells]]  # each row's place and its cells


def read_separated(path: Path, layout: Layout, encoding: str, notes: list[str]) -> Iterator[Row]:
    """The separator is the one that makes a line the header. Whatever stands above that line is a title."""
    header = choose_header(str(path), _top_of_text(path, encoding), layout, notes)
    lines = _separated_lines(path, encoding, header.part, header.number, len(header.names))
    return _rows(header.names, islice(lines, 1, None))


def read_separated_without_header(path: Path, layout: Layout, encoding: str) -> Iterator[Row]:
    """Every line is a row, and its columns are named by number. All rows must have the same number of cells."""
    top = _top_of_text(path, encoding)
    if not any(line.names for line in top):
        raise InputError(f"{path} is empty.")
    separator, width = _evenest_separator(path, encoding)
    refuse_header(str(path), [line for line in top if line.part == separator], layout)

    for where, cells in _separated_lines(path, encoding, separator, 1, width):
        filled = len(_names(cells))
        if filled and not filled <= width <= len(cells):
            raise InputError(
                f"{where} has {len(cells)} cells, and most rows have {width}. Without a header, all need the same "
                "number. Delete a title, and put a text that holds the separator in quotation marks."
            )
        yield _numbered_row(where, cells[:width], width)


def _evenest_separator(path: Path, encoding: str) -> tuple[str, int]:
    """The separator that gives the most of the first rows one number of cells, and that number."""
    top = list(islice(_lines(path, encoding), HEADER_WITHIN))
    widths = {}
    merits = {}
    for separator in SEPARATORS:
        counts: Counter[int] = Counter()
        with suppress(csv.Error):
            for cells in csv.reader(top, delimiter=separator, skipinitialspace=True):
                counts[len(cells)] += bool(_names(cells))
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
            lines.append(TopLine(separator, index + 1, _names(_first_record(top[index:], separator))))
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


def read_workbook(path: Path, layout: Layout, sheet: str | None, notes: list[str]) -> Iterator[Row]:
    """The one sheet that has the columns, or the one that `sheet` names."""
    with closing(_open_workbook(path, values=False)) as book:
        top = _top_of_sheets(path, book, sheet)
        _require_one_sheet(path, [line for line in top if not layout.missing(layout.with_inner(line.names))])
        header = choose_header(str(path), top, layout, notes)
        yield from _rows(header.names, islice(_sheet_lines(path, book, header.part), header.number, None))


def read_workbook_without_header(path: Path, layout: Layout, sheet: str | None) -> Iterator[Row]:
    """The one sheet that is not empty, or the one that `sheet` names. Its columns are named by number."""
    with closing(_open_workbook(path, values=False)) as book:
        top = [line for line in _top_of_sheets(path, book, sheet) if line.names]
        if not top:
            raise InputError(f"{path} is empty.")
        _require_one_sheet(path, top)
        refuse_header(str(path), top, layout)
        width = max(len(line.names) for line in top)
        for where, cells in _sheet_lines(path, book, top[0].part):
            yield _numbered_row(where, cells[: len(_names(cells))], width)


def _top_of_sheets(path: Path, book: Any, sheet: str | None) -> list[TopLine]:
    """The first rows of every sheet, or of the one that `sheet` names."""
    titles = [page.title for page in book.worksheets]
    if sheet is not None and str(sheet) not in titles:
        raise InputError(f"data.sheet: {path} has no sheet {sheet}. It has: {', '.join(titles)}.")
    lines = []
    for title in titles if sheet is None else [str(sheet)]:
        for number, cells in enumerate(islice(_sheet_rows(path, book, title), HEADER_WITHIN), 1):
            lines.append(TopLine(title, number, _names([cell.value for cell in cells])))
    return lines


def _require_one_sheet(path: Path, lines: Sequence[TopLine]) -> None:
    titles = dict.fromkeys(line.part for line in lines)
    if len(titles) > 1:
        raise InputError(f"{path} has a table on each of {', '.join(titles)}. Choose one with data.sheet=NAME.")


def _sheet_lines(path: Path, book: Any, title: str) -> Lines:
    """A sheet's rows, with the result of each formula."""
    with ExitStack() as stack:
        results = None  # a second pass through the file, so it starts only at the first formula
        last = _last_row(path, book[title])
        for line, cells in enumerate(islice(_sheet_rows(path, book, title), last), 1):
            if any(cell.data_type == "f" for cell in cells):
                if results is None:
                    computed = stack.enter_context(closing(_open_workbook(path, values=True)))
                    results = enumerate(_sheet_rows(path, computed, title), 1)
                shown = next(row for number, row in results if number == line)
                # A formula that was never computed is a text that a script wrote, such as "=SUM(A1)".
                pairs = zip(cells, shown, strict=True)
                cells = [a if b.value is None and b.data_type == "n" else b for a, b in pairs]
            yield f"{path}, sheet {title}, row {line}", list(map(_cell_value, cells))


def _open_workbook(path: Path, values: bool) -> Any:
    import openpyxl
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= LARGEST_WORKBOOK:
            # The warnings are about styles and other things that are not read. Nor is the size of a sheet, which
            # openpyxl would parse all of it for if it declares none.
            with warnings.catch_warnings(action="ignore"), patch.object(ReadOnlyWorksheet, "_get_size"):
                return openpyxl.load_workbook(path, read_only=True, data_only=values)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise _damaged(path) from error
    raise InputError(f"{path} unpacks to more than the limit of {LARGEST_WORKBOOK:,} bytes. Save it as CSV.")


def _sheet_rows(path: Path, book: Any, title: str) -> Iterator[Cells]:
    book[title].reset_dimensions()  # the size that a sheet declares can be wrong, and would cut rows off
    try:
        yield from book[title].iter_rows()
    except (zipfile.BadZipFile, LookupError, ValueError, SyntaxError) as error:
        raise _damaged(path) from error


def _last_row(path: Path, sheet: Any) -> int | None:
    """A row below which no cell has a value. Parsing a sheet that is formatted down to its end would take minutes."""
    last, carried = None, b""
    try:
        with zipfile.ZipFile(path) as archive, archive.open(sheet._worksheet_path) as xml:
            while block := xml.read(2**22):
                block, carried = carried + block, block[-2:]
                value = max(map(block.rfind, (b"v>", b"is>", b"f>")))  # the end of a value, an inline text or a formula
                if value >= 0 or last is None:
                    following = _ROW.search(block, max(0, value))
                    last = int(following[1]) if following else None
    except (zipfile.BadZipFile, zlib.error) as error:
        raise _damaged(path) from error
    return last


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is not a whole Excel workbook, or has a password. Save it again as .xlsx or CSV.")


def _cell_value(cell: Any) -> Any:
    if cell.data_type == "e":
        return CellError(cell.value)
    if not isinstance(cell.value, str):
        return cell.value
    # Excel spells control characters like _x000D_.
    return re.sub(r"_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), cell.value).replace("\r\n", "\n")


def _names(cells: Cells) -> list[str]:
    names = ["" if is_blank(cell) else str(cell).strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _numbered_row(where: str, cells: Cells, width: int) -> Row:
    padded = [*cells, *[None] * (width - len(cells))]
    return Row(where, {sys.intern(str(number)): cell for number, cell in enumerate(padded, 1)})


def _rows(header: Sequence[str], records: Iterable[tuple[str, Cells]]) -> Iterator[Row]:
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    for where, cells in records:
        filled = _names(cells)
        if len(filled) > len(names):
            raise InputError(
                f"{where} has {len(filled)} cells, but the header names {len(names)} columns. "
                "Put a text that holds the separator in quotation marks, or give the last column a name."
            )
        if filled and filled != header:  # files that were joined repeat their header
            yield Row(where, dict(zip(names, [*cells, *[None] * (len(names) - len(cells))], strict=False)))
