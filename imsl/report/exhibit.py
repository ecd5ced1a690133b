"""What a study hands to the report: tables, figures and verdicts, in no particular file format."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from matplotlib.figure import Figure as Canvas

from imsl.report.claims import Verdict
from imsl.report.estimates import Estimate
from imsl.report.statistics import Sample

SPREAD = "Percent: mean ± standard deviation over seeds."


@dataclass(frozen=True)
class Spread:
    """A mean and its standard deviation over seeds, in percent.

    Args:
        mean: Over the seeds.
        deviation: None for one seed.

    >>> from imsl.report.tables import cell_text
    >>> cell_text(Spread(81.234, 0.5))
    '81.23 ± 0.50'
    """

    mean: float
    deviation: float | None

    @classmethod
    def of(cls, sample: Sample | None) -> "Spread | None":
        if sample is None:
            return None
        return cls(100 * sample.mean, None if sample.deviation is None else 100 * sample.deviation)


@dataclass(frozen=True)
class Interval:
    """A difference and its 95% interval, in points.

    Args:
        value: The difference.
        low: The lower end.
        high: The upper end.

    >>> from imsl.report.tables import cell_text
    >>> cell_text(Interval(1, -0.5, 2.5))
    '+1.00 [-0.50, +2.50]'
    """

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, difference: Estimate) -> "Interval":
        low, high = difference.interval()
        return cls(100 * difference.value, 100 * low, 100 * high)


@dataclass(frozen=True)
class PValue:
    """A cell that holds a p-value.

    Args:
        value: From 0 to 1.

    >>> from imsl.report.tables import cell_text
    >>> cell_text(PValue(0.0002))
    '< 0.001'
    """

    value: float


Cell = str | int | float | Spread | Interval | PValue | None


@dataclass(frozen=True)
class Column:
    """Neighbouring columns of one `group` share a heading.

    Args:
        title: The column's own.
        group: The shared heading.

    >>> Column("measured", "Accuracy").full_title
    'Accuracy, measured'
    """

    title: str
    group: str = ""

    @property
    def full_title(self) -> str:
        return f"{self.group}, {self.title}" if self.group else self.title


def grouped(groups: Iterable[str], *titles: str) -> list[str | Column]:
    """The same columns under each of the headings."""
    return [Column(title, group) for group in groups for title in titles]


@dataclass(frozen=True)
class Table:
    """The first column names the rows. Files are named after the exhibit, then `name` if there is one.

    Args:
        caption: What the cells are.
        columns: From left to right.
        rows: A cell for each column.
        name: Tells it from the exhibit's other tables.

    >>> from imsl.report.tables import plain_values
    >>> plain_values(Table("Seeds.", (Column("System"), Column("Seeds")), (("IMSL", 5),)))
    (['System', 'Seeds'], [['IMSL', 5]])
    """

    caption: str
    columns: tuple[Column, ...]
    rows: tuple[tuple[Cell, ...], ...]
    name: str = ""

    @classmethod
    def of(cls, caption: str, titles: Iterable[str | Column], rows: Iterable[tuple[Cell, ...]], name: str = "") -> Self:
        """A column without a group may be given by its title."""
        return cls(caption, tuple(Column(c) if isinstance(c, str) else c for c in titles), tuple(rows), name)


@dataclass(frozen=True)
class Figure:
    """`draw` fills an empty canvas of `size` inches. Files are named as for tables.

    Args:
        caption: What it shows.
        draw: Is given a Matplotlib figure.
        size: Width and height.
        name: Tells it from the exhibit's other figures.

    >>> figure = Figure("A line.", lambda canvas: canvas.subplots().plot([0, 1]), name="line")
    >>> Exhibit("mine", "Mine", "No runs.", figures=(figure,)).stem(figure)
    'mine-line'
    """

    caption: str
    draw: Callable[[Canvas], None]
    size: tuple[float, float] = (6.5, 3.6)
    name: str = ""


class NextStep(NamedTuple):
    advice: str
    command: str


@dataclass(frozen=True)
class Exhibit:
    """One section of a report.

    Args:
        name: The start of its files' names.
        title: Its heading.
        setting: The scale, backbone and data. It goes into every file, as a file may be passed on alone.
        tables: In their order.
        figures: In their order.
        verdicts: From `imsl.report.claims.judge`.
        notes: What a reader must know.
        explorer: From `imsl.report.explorer.explore`. Only the page shows it.
        answers: Questions, each with the sentence that answers it. The exhibit opens with them, and then its figures.
        next_step: What it ends with.

    >>> table = Table("Seeds.", (Column("System"), Column("Seeds")), (("IMSL", 5),))
    >>> Exhibit("mine", "Mine", "Scale: demo.", (table,)).stem(table)
    'mine'
    """

    name: str
    title: str
    setting: str
    tables: tuple[Table, ...] = ()
    figures: tuple[Figure, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    notes: tuple[str, ...] = ()
    explorer: str | None = None
    answers: tuple[tuple[str, str], ...] = ()
    next_step: NextStep | None = None

    def stem(self, part: Table | Figure) -> str:
        return f"{self.name}-{part.name}" if part.name else self.name

    @property
    def departures(self) -> tuple[str, ...]:
        """From the paper, of all the runs behind the verdicts."""
        return tuple(dict.fromkeys(sentence for verdict in self.verdicts for sentence in verdict.claim.departures))

    @property
    def verdict_table(self) -> Table:
        tested = ("Comparison", "Difference", "Tested against", "Holm p", "Detectable", "Covers seeds")
        columns = ("Claim", "Verdict", *tested, "Stated size", "Size", "Departures from the paper")
        return Table.of("Verdicts. Differences are in points.", columns, map(_verdict_row, self.verdicts), "verdicts")

    @property
    def all_tables(self) -> tuple[Table, ...]:
        """The tables, with the verdicts as one more."""
        return (*self.tables, self.verdict_table) if self.verdicts else self.tables


def _verdict_row(verdict: Verdict) -> tuple[Cell, ...]:
    claim = verdict.claim
    tested: tuple[Cell, ...] = (verdict.evidence, *[None] * 5)
    if verdict.deciding is not None and verdict.p_value is not None:
        difference, detectable = verdict.deciding.difference, verdict.detectable and 100 * verdict.detectable
        figures = (Interval.of(difference), verdict.null, PValue(verdict.p_value), detectable)
        tested = (verdict.deciding.description, *figures, "yes" if difference.covers_seeds else "no")
    about_size = 100 * claim.size or None, verdict.size
    return (claim.statement, verdict.headline, *tested, *about_size, " ".join(claim.departures) or None)
