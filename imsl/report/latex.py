"""A table as LaTeX that a two-column paper can print without shrinking it.

A narrow table takes one column and a wider one the page. One that is wider or longer still is set in parts.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from pylatexenc.latexencode import unicode_to_latex

from imsl.report.compact import CompactCell, CompactTable
from imsl.report.exhibit import Exhibit, Table
from imsl.report.layout import Shown, TableLayout
from imsl.report.tables import printable
from imsl.report.templating import render

# In points, for the ACL's style: Times, of which \footnotesize is 9 points.
COLUMN, PAGE, GAP = 219, 455, 8
WIDEST_TEXT, WIDEST_SENTENCE = 130, 220  # wider cells are wrapped
GLYPHS = {r"[ .,:;|\[\]()/'ijlt]": 2.6, r"[A-Z%mw]": 6.6, r"[±+=<−]": 5.2, r".": 4.5}  # the first that matches counts
MOST_LINES = 46  # in one float, which leaves a page room for the caption
COMPACT_GAP = 7  # between the columns of a compact table, with a point to spare
NARROWEST_NAME = 50  # in a compact table
SMALLER = 8 / 9  # \scriptsize, as a share of \footnotesize
HEAD_LINES = 4  # that the headings and the rules of a part take


def text(source: str) -> str:
    return unicode_to_latex(printable(source), unknown_char_warning=False)


@dataclass(frozen=True)
class Part:
    """One `tabular`: some of the columns, and some of the rows."""

    layout: TableLayout
    columns: Sequence[int]
    body: Sequence[Sequence[Shown]]

    @property
    def foot(self) -> Sequence[Sequence[Shown]]:
        return self.layout.foot_under(self.columns)

    @property
    def height(self) -> int:
        return HEAD_LINES + sum(_lines(self.layout, row, self.columns) for row in (*self.body, *self.foot))

    @cached_property
    def headings(self) -> list[tuple[str, int]]:
        return self.layout.headings(self.columns)

    @property
    def header(self) -> str:
        return self.line(list(map(Shown, self.layout.titles)))

    def line(self, row: Sequence[Shown]) -> str:
        return _line([self._cell(row[x], x) for x in self.columns])

    def _cell(self, shown: Shown, x: int) -> str:
        if not self.layout.is_text[x]:
            source = _figure(shown.text)
            return rf"\textbf{{{source}}}" if shown.is_best else source
        return _within(_widest(self.layout, x), shown.text)


def table_file(table: Table, exhibit: Exhibit) -> str:
    if table.compact:
        return _compact_file(table.compact, exhibit.small_print, exhibit.stem(table))
    layout = TableLayout(_with_asides_in_caption(table, exhibit.small_print))
    widths = _widths(layout)
    parts = layout.parts(widths, GAP, PAGE - GAP)
    is_narrow = len(parts) == 1 and sum(widths[x] + GAP for x in parts[0]) <= COLUMN
    floats: list[list[Part]] = []
    for part in (part for columns in parts for part in _short_parts(layout, columns)):
        if not floats or sum(other.height for other in floats[-1]) + part.height > MOST_LINES:
            floats.append([])
        floats[-1].append(part)
    # LaTeX numbers the table itself, so a paper's own number must not pass for that.
    title = re.sub(r"^(Table|Figure) (\d+): (.)", lambda match: match[3].upper(), exhibit.title).rstrip(".")
    return render(
        "table.tex",
        floats=floats,
        environment="table" if is_narrow else "table*",
        title=text(title),
        caption=text(f"{title}{'.' * (not title.endswith('?'))} {layout.caption} {exhibit.small_print}"),
        label=exhibit.stem(table),
        text=text,
    )


def _with_asides_in_caption(table: Table, small_print: str) -> Table:
    """A column that mostly repeats one name can push a table into a second float. So it is said in a sentence."""
    for x, column in enumerate(table.columns):
        if column.is_aside:
            sentence = _aside(column.title, [(str(row[0]), str(row[x])) for row in table.rows if row[x]])
            caption = table.caption if sentence in small_print else f"{table.caption} {sentence}"
            emptied = tuple((*row[:x], "", *row[x + 1 :]) for row in table.rows)  # which the layout leaves out
            table = replace(table, caption=caption, rows=emptied)
    return table


def _aside(title: str, cells: Sequence[tuple[str, str]]) -> str:
    """Such as "Backbone: a, but b for GPT." `cells` are the names of the rows, each with its text."""
    if not cells:
        return ""
    ((usual, _),) = Counter(value for _, value in cells).most_common(1)
    exceptions = "; ".join(f"{value} for {name}" for name, value in cells if value != usual)
    return f"{title}: {usual}, but {exceptions}." if exceptions else f"{title}: {usual}."


def _compact_file(table: CompactTable, small_print: str, label: str) -> str:
    """The names get the part of the column that the figures leave, and are wrapped if they need more."""
    every_row = [table.headings, *table.rows, *table.foot]
    figure_columns = range(1, len(table.headings))
    taken = 0.0
    for x in figure_columns:
        taken += COMPACT_GAP + max(_compact_width(row[x]) for row in every_row)
    room = max(NARROWEST_NAME, int(COLUMN - taken))

    # A figure without a spread over seeds leaves room for one, so that the decimal points line up.
    spread = next((row[1].small for row in table.rows if row[1].small), "")

    def line(row: Sequence[CompactCell]) -> str:
        name = _within(room, row[0].text, after=_superscript(row[0].mark))
        figure, *others = map(_compact_figure, row[1:])
        if spread and not row[1].small and row is not table.headings:
            figure += rf"\hphantom{{{_small(spread)}}}"
        return _line([name, figure, *others])

    return render(
        "compact_table.tex",
        figures=len(figure_columns),
        header=line(table.headings),
        blocks=[list(map(line, table.rows)), list(map(line, table.foot))],
        footnotes=[_superscript(note.mark) + text(note.text) for note in table.footnotes],
        caption=text(f"{table.caption} {small_print}"),
        label=label,
    )


def _compact_width(cell: CompactCell) -> float:
    return _width(cell.text) + SMALLER * _width(f"{cell.mark} {cell.small}".rstrip())


def _compact_figure(cell: CompactCell) -> str:
    source = _figure(cell.text)
    if cell.is_bold:
        source = rf"\textbf{{{source}}}"
    return source + _superscript(cell.mark) + _small(cell.small)


def _small(source: str) -> str:
    return rf"\,{{\scriptsize {_figure(source)}}}" if source else ""


def _superscript(mark: str) -> str:
    return rf"\textsuperscript{{{mark}}}" if mark else ""


def _figure(source: str) -> str:
    """With true minus signs."""
    return text(re.sub(r"(?<![^\s[])-(?=\d)", "−", source))


def _within(width: int, source: str, after: str = "") -> str:
    """A text that is wrapped if it is wider than `width` points. `after` is LaTeX that follows its last word."""
    if _width(source) <= width:
        return text(source) + after
    breakable = re.sub(r"\S{24,}", _breakable, text(source))
    return rf"\parbox[t]{{{width}pt}}{{\raggedright {breakable}{after}\strut}}"


def _line(cells: Sequence[str]) -> str:
    # After a line break, LaTeX would take a leading [ or * for an argument of the break.
    guard = "{}" if cells[0].startswith(("[", "*")) else ""
    return guard + " & ".join(cells) + r" \\"


def _breakable(word: re.Match[str]) -> str:
    """Such as a path or a model's name, which may be wider than its column."""
    return re.sub(r"(/|\\_|=)", r"\1\\allowbreak{}", word[0])


@lru_cache(maxsize=4096)
def _width(source: str) -> float:
    return sum(next((size for glyph, size in GLYPHS.items() if re.match(glyph, c)), 0) for c in source)


def _widest(layout: TableLayout, x: int) -> int:
    return WIDEST_SENTENCE if layout.has_sentences(x) and x not in layout.names else WIDEST_TEXT


def _widths(layout: TableLayout) -> list[float]:
    """A heading that is wider than its columns widens the last of them."""
    widths = []
    for x, title in enumerate(layout.titles):
        natural = max(map(_width, [title, *(row[x].text for row in (*layout.body, *layout.foot))]))
        widths.append(min(natural, _widest(layout, x)) if layout.is_text[x] else natural)
    end = 0
    for heading, count in layout.headings(range(len(widths))):
        end += count
        widths[end - 1] += max(0.0, _width(heading) - sum(widths[end - count : end]) - GAP * (count - 1))
    return widths


def _lines(layout: TableLayout, row: Sequence[Shown], columns: Sequence[int]) -> int:
    return max([1, *(math.ceil(_width(row[x].text) / _widest(layout, x)) for x in columns if layout.is_text[x])])


def _short_parts(layout: TableLayout, columns: Sequence[int]) -> Iterator[Part]:
    rows: list[Sequence[Shown]] = []
    for row in layout.body:
        if rows and Part(layout, columns, [*rows, row]).height > MOST_LINES:
            yield Part(layout, columns, rows)
            rows = []
        rows.append(row)
    yield Part(layout, columns, rows)
