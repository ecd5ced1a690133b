"""A table's cells as text, and the table as CSV, in which text stays text."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import asdict, astuple

from imsl.data.tables.writing import without_formula
from imsl.report.exhibit import Cell, Interval, Percent, PValue, Spread, Table
from imsl.report.wording import describe_p

WITH_ENDS = ("", " (low)", " (high)")
PARTS: dict[type, tuple[str, ...]] = {Spread: ("", " (sd)"), Interval: WITH_ENDS, Percent: WITH_ENDS}


def cell_text(cell: Cell) -> str:
    match cell:
        case None:
            return "–"
        case Spread(mean, deviation):
            return f"{mean:.2f}" if deviation is None else f"{mean:.2f} ± {deviation:.2f}"
        case Percent(value, low, high):
            return f"{value:.1f} [{low:.1f}, {high:.1f}]"
        case Interval(value, low, high):
            return f"{value:+z.2f} [{low:+z.2f}, {high:+z.2f}]"
        case PValue(value):
            return describe_p(value)
        case float():
            return f"{cell:z.2f}"
    return printable(str(cell))


def printable(text: str) -> str:
    """One line, without the control characters that a terminal would obey."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()


def plain_values(table: Table) -> tuple[list[str], list[list[str | int | float | None]]]:
    """Header and rows with one value to a cell: a spread or an interval gets a column for each of its numbers."""
    header: list[str] = []
    rows: list[list[str | int | float | None]] = [[] for _ in table.rows]
    for index, column in enumerate(table.columns):
        cells = [row[index] for row in table.rows]
        parts = max((PARTS.get(type(cell), ("",)) for cell in cells), key=len, default=("",))
        header += [column.full_title + part for part in parts]
        for row, cell in zip(rows, cells, strict=True):
            values = astuple(cell) if isinstance(cell, Spread | Interval | PValue) else (cell,)
            row += [float(f"{value:.6g}") if isinstance(value, float) else value for value in values]
            row += [None] * (len(parts) - len(values))
    return header, rows


def to_csv(table: Table, setting: str) -> str:
    """What holds for all rows comes in the last columns: the baselines, and the setting."""
    (header, rows), text = plain_values(table), io.StringIO()
    shared: dict[str, object] = {
        f"{column.full_title} ({name})": float(f"{value:.6g}")
        for column in table.columns
        for name, value in (asdict(column.baselines) if column.baselines else {}).items()
    }
    shared["Setting"] = setting
    lines: list[Sequence[object]] = [[*header, *shared], *([*row, *shared.values()] for row in rows)]
    csv.writer(text).writerows(map(without_formula, row) for row in lines)
    return text.getvalue()
