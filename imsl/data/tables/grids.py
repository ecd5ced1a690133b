"""Tables whose header must be found first: separated text and Excel workbooks."""

import csv
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from imsl.data.rows import CellError, Row, is_blank, text_lines
from imsl.data.tables.columns import Layout
from imsl.errors import InputError

HEADER_WITHIN = 50  # lines
SEPARATORS = ",\t;|"
LARGEST_WORKBOOK = 1_000_000_000  # bytes, unpacked

_ROW = re.compile(rb'[<:]row r="(\d{1,7})"')

Cells = Sequence[Any]


class _Header(NamedTuple):
    part: str  # the separator, or the sheet
    line: int  # from 1
    names: list[str]


def read_separated(path: Path, layout: Layout, encoding: str) -> Iterator[Row]:
    """The separator is the one that makes a line the header. Whatever stands above that line is a title."""
    top = list(islice(_lines(path, encoding), HEADER_WITHIN))
    headers = (
        _Header(separator, index + 1, _names(cells))
        for index in range(len(top))
        for separator in SEPARATORS
        if (cells := _first_record(top[index:], separator))
    )
    header = _choose(str(path), headers, layout)

    def records(quoting: Any) -> Iterator[tuple[str, Cells]]:
        lines = islice(_lines(path, encoding), header.line - 1, None)
        reader = csv.reader(lines, delimiter=header.part, quoting=quoting, skipinitialspace=True, strict=True)
        line = header.line
        try:
            for cells in reader:
                yield f"{path}, line {line}", cells
                line = header.line + reader.line_num
        except csv.Error as error:
            raise _BadQuoting(
                f"{path}, line {line}: a cell is longer than the limit of {csv.field_size_limit():,} characters, "
                "or a quotation mark is never closed."
                if "limit" in str(error)
                else f"{path}, line {line}: a quotation mark is out of place ({error}). "
                'A cell that starts with " must end with one, and each " inside it is written "".'
            ) from error

    # Scripts write tab-separated text without quoting, and spreadsheets with it.
    is_quoted = header.part != "\t" or _quotes_are_sound(records, len(header.names))
    return _rows(header.names, islice(records(csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE), 1, None))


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


def read_workbook(path: Path, layout: Layout, sheet: str | None) -> Iterator[Row]:
    """The one sheet that has the columns, or the one that `sheet` names."""
    with closing(_open_workbook(path, values=False)) as book, ExitStack() as stack:
        titles = [page.title for page in book.worksheets]
        if sheet is not None and str(sheet) not in titles:
            raise InputError(f"data.sheet: {path} has no sheet {sheet}. It has: {', '.join(titles)}.")
        headers = [
            _Header(title, line, _names([cell.value for cell in cells]))
            for title in (titles if sheet is None else [str(sheet)])
            for line, cells in enumerate(islice(_sheet_rows(path, book, title), HEADER_WITHIN), 1)
        ]
        fitting = list(dict.fromkeys(header.part for header in headers if not layout.missing(header.names)))
        if len(fitting) > 1:
            raise InputError(f"{path} has a table on each of {', '.join(fitting)}. Choose one with data.sheet=NAME.")
        header = _choose(str(path), headers, layout)

        def records() -> Iterator[tuple[str, Cells]]:
            results = None  # of formulas; a second pass through the file, so it starts only at the first formula
            last = _last_row(path, book[header.part])
            for line, cells in enumerate(islice(_sheet_rows(path, book, header.part), last), 1):
                if any(cell.data_type == "f" for cell in cells):
                    if results is None:
                        computed = stack.enter_context(closing(_open_workbook(path, values=True)))
                        results = enumerate(_sheet_rows(path, computed, header.part), 1)
                    shown = next(row for number, row in results if number == line)
                    # A formula that was never computed is a text that a script wrote, such as "=SUM(A1)".
                    pairs = zip(cells, shown, strict=True)
                    cells = [a if b.value is None and b.data_type == "n" else b for a, b in pairs]
                if line > header.line:
                    yield f"{path}, sheet {header.part}, row {line}", list(map(_cell_value, cells))

        yield from _rows(header.names, records())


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


def _choose(source: str, headers: Iterable[_Header], layout: Layout) -> _Header:
    passed_over = []
    for header in headers:
        if not layout.missing(header.names):
            repeated = [name for name, count in Counter(header.names).items() if name and count > 1]
            if repeated:
                raise InputError(f"{source}: two columns are named {repeated[0]!r}. Rename one.")
            return header
        if header.names:
            passed_over.append(header)
    if not passed_over:
        raise InputError(f"{source} is empty.")
    # Texts have commas too, so a row's width counts only as far as its cells are as short as names.
    likeliest = max(passed_over, key=lambda h: (len(layout.roles(h.names)), _looks_like_names(h.names)))
    raise layout.refusal(source, likeliest.names)


def _looks_like_names(names: Sequence[str]) -> bool:
    return sum(map(bool, names)) > 1 and all(len(name) <= 40 for name in names)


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
