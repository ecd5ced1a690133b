"""Streaming rows into a table of any format. Whatever a text starts with, a spreadsheet shows it as text."""

import csv
import json
import math
import pickle
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from imsl.data.rows import Row
from imsl.errors import InputError

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_PARQUET_GROUP = 4096
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?", re.ASCII)

Rows = Iterable[Mapping[str, Any]]


def write_table(path: Path, names: Sequence[str], rows: Rows) -> None:
    """The format is that of the path's ending. A row may lack some of `names`."""
    WRITERS[path.suffix.lower()](path, names, rows)


def write_rows(path: Path, rows: Sequence[Mapping[str, Any]], has_header: bool = True) -> None:
    """`write_table` with every column that any of the rows has. Only CSV and Excel files can do without a header."""
    names: dict[str, None] = {}
    for row in rows:
        names |= dict.fromkeys(row)
    if has_header:
        write_table(path, list(names), rows)
    else:
        write = _write_workbook if path.suffix.lower() == ".xlsx" else _write_separated
        write(path, list(names), rows, has_header=False)


def check_fits(path: Path, number: int, row: Row) -> None:
    """Refuse what Excel would cut off, so that it can be done before any work."""
    if path.suffix.lower() == ".xlsx" and (
        number >= EXCEL_ROWS
        or len(row.values) > EXCEL_COLUMNS // 2
        or any(len(_excel_text(value)) > EXCEL_CHARACTERS for value in row.values.values())
    ):
        raise InputError(
            f"{row.where} does not fit into {path.name}: Excel holds {EXCEL_ROWS:,} rows, {EXCEL_COLUMNS:,} columns "
            f"and {EXCEL_CHARACTERS:,} characters in a cell. Write .csv or .parquet."
        )


def _json_ready(value: Any) -> Any:
    if hasattr(value, "tolist"):  # an array or a number of NumPy's
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_json_ready, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _json(value: Any) -> str:
    return json.dumps(_json_ready(value), ensure_ascii=False, default=str)


def _text(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    text = _json(value) if isinstance(value, Mapping | list | tuple) else str(value)
    return text.encode(errors="backslashreplace").decode()  # JSON can hold half a character


def without_formula(value: Any) -> str:
    """Separated text has no cell types, so a leading apostrophe is all that stops a formula."""
    text = _text(value)
    looks_like_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    is_number = isinstance(value, int | float) or _NUMBER.fullmatch(text)
    return f"'{text}" if looks_like_formula and not is_number else text


def _write_separated(path: Path, names: Sequence[str], rows: Rows, has_header: bool = True) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        if has_header:
            writer.writerow(map(without_formula, names))
        writer.writerows([without_formula(row.get(name)) for name in names] for row in rows)


def _write_json_lines(path: Path, names: Sequence[str], rows: Rows) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        stream.writelines(_json({name: row[name] for name in names if name in row}) + "\n" for row in rows)


def _excel_text(value: Any) -> str:
    return re.sub("[\x00-\x08\x0b-\x1f\ufffe\uffff]", lambda sign: f"_x{ord(sign[0]):04X}_", _text(value))


def _write_workbook(path: Path, names: Sequence[str], rows: Rows, has_header: bool = True) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def cell(value: Any) -> Any:
        is_exact = isinstance(value, int | float) and abs(value) < 1e15  # Excel keeps 15 digits
        is_local_time = isinstance(value, date | datetime | time) and getattr(value, "tzinfo", None) is None
        if is_exact or is_local_time:
            return value
        if not (text := _excel_text(value)):
            return None
        typed = WriteOnlyCell(sheet, text)
        typed.data_type = "s"
        return typed

    if has_header:
        sheet.append(list(map(cell, names)))
    for row in rows:
        sheet.append([cell(row.get(name)) for name in names])
    _save_without_dates(book, path)


def _save_without_dates(book: Any, path: Path) -> None:
    """So that the same rows give the same bytes. `book.save` would put the time into the workbook and its parts."""
    from openpyxl.writer.excel import ExcelWriter

    book.properties.created = book.properties.modified = datetime(1980, 1, 1)
    with tempfile.TemporaryFile(dir=path.parent) as draft:
        ExcelWriter(book, ZipFile(draft, "w")).save()
        with ZipFile(draft) as dated, ZipFile(path, "w") as undated:
            for part in dated.infolist():
                entry = ZipInfo(part.filename)
                entry.compress_type = ZIP_DEFLATED
                entry.file_size = part.file_size  # by which a very large part gets the format that it needs
                with dated.open(part) as source, undated.open(entry, "w") as target:
                    shutil.copyfileobj(source, target)


def _write_parquet(path: Path, names: Sequence[str], rows: Rows) -> None:
    """A column's type is known only after its last row, so the rows wait in a nameless temporary file."""
    import pyarrow
    import pyarrow.parquet

    types: dict[str, Any] = dict.fromkeys(names, pyarrow.null())
    mixed: set[str] = set()
    remaining, groups = iter(rows), 0
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        while group := list(islice(remaining, _PARQUET_GROUP)):
            columns = {name: [row.get(name) for row in group] for name in names}
            for name in set(names) - mixed:
                try:
                    both = [pyarrow.schema({name: kind}) for kind in (types[name], pyarrow.array(columns[name]).type)]
                    types[name] = pyarrow.unify_schemas(both, promote_options="permissive").field(name).type
                except (pyarrow.ArrowException, OverflowError, UnicodeError):
                    mixed.add(name)
            pickle.dump(columns, spool)
            groups += 1
        spool.seek(0)
        schema = pyarrow.schema(types | dict.fromkeys(mixed, pyarrow.string()))
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            for _ in range(groups):
                columns = pickle.load(spool)
                columns |= {name: [None if v is None else _text(v) for v in columns[name]] for name in mixed}
                writer.write_table(pyarrow.table(columns, schema))


WRITERS: dict[str, Callable[[Path, Sequence[str], Rows], None]] = {
    ".csv": _write_separated,
    ".tsv": _write_separated,
    ".jsonl": _write_json_lines,
}
WRITERS |= {".parquet": _write_parquet, ".xlsx": _write_workbook}
