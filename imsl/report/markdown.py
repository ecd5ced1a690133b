"""Tables and reports as Markdown, in which users' text stays text."""

import re

from imsl.report.exhibit import Exhibit, Table
from imsl.report.layout import Shown, TableLayout
from imsl.report.outline import Outline
from imsl.report.tables import printable
from imsl.report.templating import render


def text(source: str) -> str:
    return re.sub(r"([\\`*_|<>&$~]|(?<=\])[(\[:]|^[#+-](?= ))", r"\\\1", printable(source))


def table_file(table: Table, exhibit: Exhibit) -> str:
    return f"{text(f'{exhibit.title}. {TableLayout(table).caption} {exhibit.small_print}')}\n\n{_grid(table)}"


def report_file(outline: Outline) -> str:
    return render("report.md", outline=outline, text=text, printable=printable, TableLayout=TableLayout, grid=_grid)


def _grid(table: Table) -> str:
    def cell(shown: Shown) -> str:
        return f"**{text(shown.text)}**" if shown.is_best else text(shown.text)

    layout = TableLayout(table)
    header = [text(", ".join(filter(None, pair))) for pair in zip(layout.groups, layout.titles, strict=True)]
    rule = [":--" if is_text else "--:" for is_text in layout.is_text]
    rows = [header, rule, *(list(map(cell, row)) for row in (*layout.body, *layout.foot))]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
