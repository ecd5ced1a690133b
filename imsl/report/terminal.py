"""Exhibits in the terminal. A table that is too wide is printed in parts, so that no number is cut or wrapped."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from imsl.report.exhibit import Exhibit, Table
from imsl.report.tables import cell_text, printable, text_columns

COLOURS = {"supported": "green", "contradicted": "red", "undecided": "yellow", "withheld": "dim", "not tested": "dim"}
GAP = 2


def show(exhibit: Exhibit, console: Console) -> None:
    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style))

    console.print()
    say(exhibit.title, "bold")
    say(exhibit.setting)
    for question, answer in exhibit.answers:
        console.print()
        console.print(Text.assemble((f"{printable(question)} ", "bold"), printable(answer)))
    for table in () if exhibit.answers else exhibit.tables:  # the evidence for answers is left to the page
        console.print()
        say(table.caption, "italic")
        for grid in _grids(table, console.width):
            console.print()
            console.print(grid)
    if exhibit.notes:
        console.print()
    for note in exhibit.notes:
        say(f"Note: {note}", "dim")
    for verdict in exhibit.verdicts:
        console.print()
        headline = (verdict.headline.capitalize() + ": ", f"bold {COLOURS[verdict.outcome]}")
        console.print(Text.assemble(headline, printable(verdict.claim.statement)))
        console.print(Padding.indent(Text(printable(verdict.evidence)), 2))
    if exhibit.departures:
        console.print()
        say("The runs behind these verdicts depart from the paper:", "bold")
    for sentence in exhibit.departures:
        console.print(Padding.indent(Text(printable(sentence)), 2))
    if exhibit.next_step:
        console.print()
        say(f"Next: {exhibit.next_step.advice}", "bold")
        console.print(Text(f"  {printable(exhibit.next_step.command)}"), soft_wrap=True)


def _grids(table: Table, width: int) -> Iterator[Grid]:
    is_text = text_columns(table)
    texts = [[cell_text(cell) for cell in row] for row in table.rows]
    titles = [column.title for column in table.columns]
    groups = [column.group for column in table.columns]
    starts = [index == 0 or groups[index - 1] != group for index, group in enumerate(groups)]
    widths = [
        max(map(cell_len, [title, groups[index] if starts[index] else "", *(row[index] for row in texts)]))
        for index, title in enumerate(titles)
    ]
    widths = [min(natural, (width - GAP) // 2) if is_text[i] else natural for i, natural in enumerate(widths)]

    for part in _parts(groups, widths, width):
        if texts and len(part) > 1 and not any(row[index] for row in texts for index in part[1:]):
            continue  # such as the flags, where there are none
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for index in part:
            # A heading stands over the first column of its group, and again where a part goes on with it.
            heading = f"{groups[index]}\n" if groups[index] and (starts[index] or index - 1 not in part) else ""
            justify: JustifyMethod = "left" if is_text[index] else "right"
            grid.add_column(Text(heading + titles[index]), justify=justify, overflow="fold", width=widths[index])
        for row in texts:
            grid.add_row(*(Text(row[index]) for index in part))
        yield grid


def _parts(groups: Sequence[str], widths: Sequence[int], width: int) -> list[list[int]]:
    """The columns of each part. All start with the row names, and a group stays together if it can."""

    def fits(columns: list[int]) -> bool:
        return sum(widths[index] + GAP for index in columns) - GAP <= width

    parts = [[0]]
    for _, members in groupby(range(1, len(widths)), key=lambda index: groups[index] or index):
        group = list(members)
        for together in [group] if fits([0, *group]) else [[index] for index in group]:
            if len(parts[-1]) > 1 and not fits(parts[-1] + together):
                parts.append([0])
            parts[-1] += together
    return parts
