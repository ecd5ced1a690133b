"""A table as a reader sees it in any format: the cells' texts, their marks, the baselines, and parts that fit."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple

from imsl.report.baselines import CHANCE, CONSTANT
from imsl.report.exhibit import Cell, Column, Filters, Spread, Table
from imsl.report.tables import cell_text, printable
from imsl.report.wording import condition_title

BELOW = "†"
LONGEST_NAME = 60  # in characters. A longer text is taken for a sentence


class Shown(NamedTuple):
    text: str
    is_best: bool = False
    link: Filters | None = None


@dataclass(frozen=True)
class TableLayout:
    table: Table

    @cached_property
    def titles(self) -> list[str]:
        return [_text(column.title, column) for column in self.table.columns]

    @cached_property
    def groups(self) -> list[str]:
        return [printable(column.group) for column in self.table.columns]

    @cached_property
    def is_text(self) -> list[bool]:
        """Which columns hold text, and so align left."""
        return [any(isinstance(row[x], str) for row in self.table.rows) for x in range(len(self.titles))]

    @cached_property
    def lengths(self) -> list[int]:
        """Of each column's longest cell."""
        return [max((len(row[x].text) for row in self.body), default=0) for x in range(len(self.titles))]

    def has_sentences(self, x: int) -> bool:
        return self.lengths[x] > LONGEST_NAME

    @cached_property
    def names(self) -> list[int]:
        """The first columns, which tell the rows apart."""
        are_repeated = len({row[0] for row in self.table.rows}) < len(self.table.rows)
        return [0, 1] if are_repeated and self.is_text[1:2] == [True] and not self.has_sentences(1) else [0]

    @cached_property
    def body(self) -> list[list[Shown]]:
        """The cells by row `y` and column `x`, with their marks and links."""
        best_rows = [self._best_rows(x) for x in range(len(self.titles))]
        body = []
        for y, row in enumerate(self.table.rows):
            shown = []
            for x, (cell, column) in enumerate(zip(row, self.table.columns, strict=True)):
                text = _text(cell, column)
                if (y, x) in self.below:
                    text += BELOW
                shown.append(Shown(text, is_best=y in best_rows[x], link=self.table.links.get((y, x))))
            body.append(shown)
        return body

    @cached_property
    def below(self) -> set[tuple[int, int]]:
        """The places of the accuracies that the constant answer beats."""
        places = set()
        for y, row in enumerate(self.table.rows):
            for x, column in enumerate(self.table.columns):
                baselines = self.table.own_baselines.get((y, x), column.baselines)
                value = _number(row[x])
                if baselines and value is not None and baselines.exceeds(value):
                    places.add((y, x))
        return places

    @cached_property
    def foot(self) -> list[list[Shown]]:
        """A row for chance and one for the constant answer, if any column has such baselines."""
        of_columns = [column.baselines for column in self.table.columns[1:]]
        if not any(of_columns):
            return []
        rows = []
        for name in (CHANCE, CONSTANT):
            texts = [cell_text(baselines.by_name[name]) if baselines else "" for baselines in of_columns]
            rows.append([Shown(text) for text in (name, *texts)])
        return rows

    @cached_property
    def caption(self) -> str:
        """The table's caption, and what its marks mean."""
        sentences = [self.table.caption]
        if any(cell.is_best for cell in chain(*self.body)):
            among = " among comparable rows" if self.table.blocks else ""
            sentences.append(f"The best measured value{among} is in bold.")
        if self.below:
            sentences.append(f"{BELOW} marks an accuracy below that of the best constant answer.")
        return " ".join(sentences)

    def foot_under(self, columns: Sequence[int]) -> list[list[Shown]]:
        return self.foot if any(self.table.columns[x].baselines for x in columns) else []

    def headings(self, columns: Sequence[int]) -> list[tuple[str, int]]:
        """Each run of those columns under one heading, as (heading, count). Nothing if none has a heading."""
        runs = [(group, len(list(members))) for group, members in groupby(self.groups[x] for x in columns)]
        return runs if any(group for group, _ in runs) else []

    def parts(self, widths: Sequence[float], gap: float, room: float) -> list[list[int]]:
        """The columns of each part that fits `room`. All start with the names, and a group stays together if it can.

        If there must be several, columns without any value are left out.
        """

        def fits(columns: list[int]) -> bool:
            return sum(widths[x] + gap for x in columns) - gap <= room

        rows = self.table.rows
        shown = []
        for x in range(len(self.names), len(widths)):
            if not rows or any(row[x] != "" for row in rows):
                shown.append(x)
        if fits([*self.names, *shown]):
            return [[*self.names, *shown]]

        with_values = [x for x in shown if self._has_values(x)]
        parts = [list(self.names)]
        for _, members in groupby(with_values, key=lambda x: self.groups[x] or x):
            group = list(members)
            pieces = [group] if fits([*self.names, *group]) else [[x] for x in group]
            for piece in pieces:
                is_started = parts[-1] != self.names
                if is_started and not fits(parts[-1] + piece):
                    parts.append(list(self.names))
                parts[-1] += piece
        return parts

    def _has_values(self, x: int) -> bool:
        return any(row[x] is not None for row in self.table.rows)

    def _best_rows(self, x: int) -> list[int]:
        """The rows with the best figure of column `x`, as it is printed, in each block of comparable rows."""
        best = self.table.columns[x].best
        if not best:
            return []
        blocks: dict[Hashable, dict[int, float]] = defaultdict(dict)
        for y, row in enumerate(self.table.rows):
            value = _number(row[x])
            if value is not None:
                block = self.table.blocks[y] if self.table.blocks else None
                blocks[block][y] = round(value, 2)

        rows = []
        for value_by_row in blocks.values():
            values = set(value_by_row.values())
            if len(values) > 1:  # where all are equal, none is the best
                top = max(values) if best == "highest" else min(values)
                rows += [y for y, value in value_by_row.items() if value == top]
        return rows


def _number(cell: Cell) -> float | None:
    """The measured figure in a cell, if it has one."""
    if isinstance(cell, Spread):
        return cell.mean
    return cell if isinstance(cell, float) else None


def _text(cell: Cell, column: Column) -> str:
    return cell_text(condition_title(cell) if column.names_conditions and isinstance(cell, str) else cell)
