"""A table as text, Markdown, LaTeX and CSV. Text in a cell stays text in each of them."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import astuple
from itertools import groupby

from pylatexenc.latexencode import unicode_to_latex

from imsl.data.tables.writing import without_formula
from imsl.report.claims import describe_p
from imsl.report.exhibit import Cell, Interval, PValue, Spread, Table

PARTS: dict[type, tuple[str, ...]] = {Spread: ("", " (sd)"), Interval: ("", " (low)", " (high)")}


def cell_text(cell: Cell) -> str:
    match cell:
        case None:
            return "–"
        case Spread(mean, deviation):
            return f"{mean:.2f}" if deviation is None else f"{mean:.2f} ± {deviation:.2f}"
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


def text_columns(table: Table) -> list[bool]:
    """Which columns hold text, and so align left."""
    return [any(isinstance(row[index], str) for row in table.rows) for index in range(len(table.columns))]


def column_groups(table: Table) -> list[tuple[str, int]]:
    """Each run of columns under one heading, as (heading, count); nothing if the table has no headings."""
    groups = [(group, len(list(members))) for group, members in groupby(c.group for c in table.columns)]
    return groups if any(group for group, _ in groups) else []


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_|<>&$~]|(?<=\])[(\[:]|^[#+-](?= ))", r"\\\1", printable(text))


def to_markdown(table: Table, setting: str = "") -> str:
    header = [markdown_text(column.full_title) for column in table.columns]
    rule = [":--" if is_text else "--:" for is_text in text_columns(table)]
    body = [[markdown_text(cell_text(cell)) for cell in row] for row in table.rows]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])
    return f"{markdown_text(f'{table.caption} {setting}')}\n\n{lines}"


def latex_text(text: str) -> str:
    return unicode_to_latex(printable(text), unknown_char_warning=False)


def latex_row(cells: Sequence[Cell]) -> str:
    texts = [latex_text(cell_text(c) if isinstance(c, str) else cell_text(c).replace("-", "−")) for c in cells]
    # After a line break, LaTeX would take a leading [ or * for an argument of the break.
    return ("{}" if texts[0].startswith(("[", "*")) else "") + " & ".join(texts) + r" \\"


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
    header, rows = plain_values(table)
    text = io.StringIO()
    lines: list[Sequence[object]] = [[*header, "Setting"], *([*row, setting] for row in rows)]
    csv.writer(text).writerows(map(without_formula, row) for row in lines)
    return text.getvalue()
