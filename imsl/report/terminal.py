"""A report in the terminal: its summary, with the table that stands for the figure. The page has the rest."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from imsl.report.exhibit import Exhibit, Table
from imsl.report.layout import TableLayout
from imsl.report.outline import Outline
from imsl.report.tables import printable

COLOURS = {"supported": "green", "contradicted": "red", "undecided": "yellow", "withheld": "dim", "not tested": "dim"}
GAP = 2
FEW_EXHIBITS = 3  # of so few, each gets its summary and its table


def show(exhibits: Sequence[Exhibit], console: Console) -> None:
    """An exhibit that has no summary is printed whole."""
    exhibits = [exhibit for exhibit in exhibits if exhibit.is_printed]
    outline, said = Outline("", exhibits), set[str]()
    for exhibit in outline.sections:
        if not exhibit.summary:
            _show_whole(exhibit, console)
        elif exhibit is outline.lead or len(exhibits) <= FEW_EXHIBITS:
            own = Outline("", [exhibit])
            notes = [
                note for note in (*own.stand_ins, *own.warnings, own.further_warnings) if note and note not in said
            ]
            _show_summary(exhibit, notes, console)
            said.update(notes)
        elif any(exhibit is other for other in outline.answering):
            console.print()
            console.print(_headed(exhibit.summary.question, outline.short_answer(exhibit)))


def _show_summary(exhibit: Exhibit, notes: Sequence[str], console: Console) -> None:
    summary = exhibit.summary
    assert summary
    console.print()
    console.print(_line(summary.question, "bold"))
    console.print(_line(summary.answer))
    for doubt in exhibit.doubts:
        console.print(_line(doubt, "yellow"))
    for heading, sentence in summary.points:
        console.print(Padding(_headed(heading, sentence), (0, 0, 0, 2), expand=False))
    console.print(_line(f"{summary.baselines.sentence if summary.baselines else ''} {exhibit.setting}"))
    _show_details(exhibit.tables[:1], notes, console)
    _show_next_step(exhibit, console)


def _show_whole(exhibit: Exhibit, console: Console) -> None:
    console.print()
    console.print(_line(exhibit.title, "bold"))
    console.print(_line(exhibit.small_print))
    _show_details(exhibit.tables, [f"Note: {note}" for note in exhibit.all_notes], console)
    for verdict in exhibit.verdicts:
        console.print()
        headline = (f" {verdict.headline.capitalize()}.", f"bold {COLOURS[verdict.outcome]}")
        console.print(Text.assemble(printable(verdict.claim.quoted), headline))
        console.print(Padding.indent(_line(verdict.evidence), 2))
    _show_next_step(exhibit, console)


def _show_details(tables: Sequence[Table], notes: Sequence[str], console: Console) -> None:
    for layout in map(TableLayout, tables):
        console.print()
        console.print(_line(layout.caption, "italic"))
        for grid in _grids(layout, console.width):
            console.print()
            console.print(grid)
    if notes:
        console.print()
    for note in notes:
        console.print(_line(note, "dim"))


def _show_next_step(exhibit: Exhibit, console: Console) -> None:
    if exhibit.next_step:
        console.print()
        console.print(_line(f"Next: {exhibit.next_step.advice}", "bold"))
        console.print(Text(f"  {printable(exhibit.next_step.command)}"), soft_wrap=True)


def _line(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _headed(heading: str, text: str) -> Text:
    return Text.assemble((f"{printable(heading)} ", "bold"), printable(text))


def _grids(layout: TableLayout, room: int) -> Iterator[Grid]:
    """A table that is too wide comes in parts, so that no number is cut or wrapped."""
    groups, rows = layout.groups, [*layout.body, *layout.foot]
    starts = [x == 0 or groups[x - 1] != group for x, group in enumerate(groups)]
    widths = [
        max(map(cell_len, [title, groups[x] if starts[x] else "", *(row[x].text for row in rows)]))
        for x, title in enumerate(layout.titles)
    ]
    longest = (room - GAP) // (len(layout.names) + 1)
    widths = [min(natural, longest) if layout.is_text[x] else natural for x, natural in enumerate(widths)]

    for part in layout.parts(widths, GAP, room):
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for x in part:
            # A heading stands over the first column of its group, and again where a part goes on with it.
            heading = f"{groups[x]}\n" if groups[x] and (starts[x] or x - 1 not in part) else ""
            justify: JustifyMethod = "left" if layout.is_text[x] else "right"
            grid.add_column(Text(heading + layout.titles[x]), justify=justify, overflow="fold", width=widths[x])
        for row in (*layout.body, *layout.foot_under(part)):
            grid.add_row(*(Text(row[x].text, "bold" if row[x].is_best else "") for x in part))
        yield grid
