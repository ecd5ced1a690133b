"""Excel workbooks."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

from imsl.data.rows import CellError, Row
from imsl.data.tables.columns import Layout
from imsl.data.tables.grids import HEADER_WITHIN, Cells, Lines, filled_cells, named_rows, numbered_row
from imsl.data.tables.headers import TopLine, choose_header, refuse_header
from imsl.errors import InputError

LARGEST_WORKBOOK = 1_000_000_000  # bytes, unpacked

_ROW = re.compile(rb'[<:]row r="(\d{1,7})"')


def read_workbook(path: Path, layout: Layout, sheet: str | None, notes: list[str]) -> Iterator[Row]:
    """The one sheet that has the columns, or the one that `sheet` names."""
    with closing(_open_workbook(path, values=False)) as book:
        top = _top_of_sheets(path, book, sheet)
        _require_one_sheet(path, [line for line in top if not layout.missing(layout.with_inner(line.names))])
        header = choose_header(str(path), top, layout, notes)
        yield from named_rows(header.names, islice(_sheet_lines(path, book, header.part), header.number, None))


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
            yield numbered_row(where, cells[: len(filled_cells(cells))], width)


def _top_of_sheets(path: Path, book: Any, sheet: str | None) -> list[TopLine]:
    """The first rows of every sheet, or of the one that `sheet` names."""
    titles = [page.title for page in book.worksheets]
    if sheet is not None and str(sheet) not in titles:
        raise InputError(f"data.sheet: {path} has no sheet {sheet}. It has: {', '.join(titles)}.")
    lines = []
    for title in titles if sheet is None else [str(sheet)]:
        for number, cells in enumerate(islice(_sheet_rows(path, book, title), HEADER_WITHIN), 1):
            lines.append(TopLine(title, number, filled_cells([cell.value for cell in cells])))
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
