"""What a study hands to the report: tables, figures and verdicts, in no particular file format."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Literal, NamedTuple, Self

from matplotlib.figure import Figure as Canvas

from imsl.data.doubts import DOUBT
from imsl.report.baselines import Baselines
from imsl.report.claims import Verdict
from imsl.report.compact import CompactTable
from imsl.report.estimates import Estimate
from imsl.report.statistics import Sample
from imsl.report.variants import STAND_IN

__all__ = ["Exhibit", "Summary"]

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
    def of(cls, difference: Estimate) -> Self:
        low, high = difference.interval()
        return cls(100 * difference.value, 100 * low, 100 * high)


@dataclass(frozen=True)
class Percent(Interval):
    """A share and its 95% interval, in percent. Unlike a difference, it is shown without a sign."""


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
Filters = Mapping[str, str]  # of the explorer, as they stand in its URL


@dataclass(frozen=True)
class Linked:
    """For `Table.of`: a cell that links to the examples behind it."""

    cell: Cell
    filters: Filters
    baselines: Baselines | None = None  # of those examples, in place of its column's


@dataclass(frozen=True)
class Column:
    """Neighbouring columns of one `group` share a heading.

    Args:
        title: The column's own.
        group: The shared heading.
        best: Which value is marked as the best, if any.
        baselines: For a column of accuracies. They stand at its foot, and an accuracy below them is marked.
        names_conditions: Whether its title or its cells are names of conditions. `none` is then shown as "intact".
        is_aside: Whether most of its cells repeat one text. LaTeX then gives it in the caption, to save room.

    >>> Column("measured", "Accuracy").full_title
    'Accuracy, measured'
    """

    title: str
    group: str = ""
    best: Literal["highest", "lowest"] | None = None
    baselines: Baselines | None = None
    names_conditions: bool = False
    is_aside: bool = False

    @classmethod
    def of_accuracy(cls, title: str, group: str, baselines: Baselines | None) -> Self:
        return cls(title, group, "highest", baselines)

    @property
    def full_title(self) -> str:
        return f"{self.group}, {self.title}" if self.group else self.title


CONDITION = Column("Condition", names_conditions=True)
BACKBONE = Column("Backbone", is_aside=True)
DEPARTURE = "Departure from the paper: "  # the start of a note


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
        blocks: A value for each row. Only rows with equal values compete for the mark of the best. By default, all do.
        links: By row and column, the explorer's filters that show the examples behind a cell.
        own_baselines: By row and column, those of a cell whose examples are not all of its column's.
        quotes_data: Whether it shows texts or words of the examples. It then goes to W&B only if the user asks.
        compact: A short form for one column of a paper, which its LaTeX file has in its place.

    >>> from imsl.report.tables import plain_values
    >>> plain_values(Table("Seeds.", (Column("System"), Column("Seeds")), (("IMSL", 5),)))
    (['System', 'Seeds'], [['IMSL', 5]])
    """

    caption: str
    columns: tuple[Column, ...]
    rows: tuple[tuple[Cell, ...], ...]
    name: str = ""
    blocks: tuple[Hashable, ...] = ()
    links: Mapping[tuple[int, int], Filters] = field(default_factory=dict, compare=False)
    own_baselines: Mapping[tuple[int, int], Baselines] = field(default_factory=dict, compare=False)
    quotes_data: bool = False
    compact: CompactTable | None = None

    @classmethod
    def of(
        cls,
        caption: str,
        titles: Iterable[str | Column],
        rows: Iterable[Sequence[Cell | Linked]],
        name: str = "",
        blocks: Iterable[Hashable] = (),
    ) -> Self:
        """A plain column may be given by its title, and a cell with its link."""
        columns, rows = tuple(Column(c) if isinstance(c, str) else c for c in titles), list(rows)
        cells = tuple(tuple(c.cell if isinstance(c, Linked) else c for c in row) for row in rows)
        linked = {(y, x): c for y, row in enumerate(rows) for x, c in enumerate(row) if isinstance(c, Linked)}
        links = {place: c.filters for place, c in linked.items() if c.cell is not None}
        own_baselines = {place: c.baselines for place, c in linked.items() if c.baselines}
        return cls(caption, columns, cells, name, tuple(blocks), links, own_baselines)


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


class Rank(IntEnum):
    """A report opens with the first summary of the lowest rank, and then gives the other answers of that rank."""

    MAIN = 0
    SECONDARY = 1
    DETAIL = 2
    UNANSWERED = 3


@dataclass(frozen=True)
class Summary:
    """An exhibit's answer, for a reader who knows neither the runs nor the paper.

    Args:
        question: What the exhibit asks.
        answer: A few plain sentences, which must also stand alone.
        points: Further findings, each as a heading and a sentence.
        figure: The one that shows the answer. It may be one of the exhibit's own.
        baselines: Of the accuracies that the answer gives.
        background: A sentence on what the task is.
        rank: How fit it is to open a report.

    >>> from imsl.report.exhibit import Summary
    >>> Summary("Does it work?", "Yes: it gets 90% right.").rank.name
    'MAIN'
    """

    question: str
    answer: str
    points: tuple[tuple[str, str], ...] = ()
    figure: Figure | None = None
    baselines: Baselines | None = None
    background: str = ""
    rank: Rank = Rank.MAIN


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
        explorer: From `imsl.report.explorer.explore` or `list_rows`. Only the page shows it.
        summary: What it opens with. An exhibit without one is neither folded on the page nor cut short in a terminal.
        is_open: Whether the page shows it unfolded although it has a summary.
        shared_explorer: A name for the examples behind it. Its tables link to the explorer of any exhibit that has
            the same name, and by default to its own.
        next_step: What it ends with.
        is_printed: Whether a terminal shows it too.
        opens_explorer: Whether the page shows its explorer unfolded.
        files: Further files by name, each with a function that writes it to the path that it is given. They are
            written beside the page, which holds them too. Where a sentence names one, the name downloads it.

    >>> from imsl.report.exhibit import Column, Exhibit, Table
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
    summary: Summary | None = None
    is_open: bool = field(default=False, kw_only=True)
    shared_explorer: str = ""
    next_step: NextStep | None = None
    is_printed: bool = True
    opens_explorer: bool = False
    files: Mapping[str, Callable[[Path], object]] = field(default_factory=dict, compare=False)

    def stem(self, part: Table | Figure) -> str:
        return f"{self.name}-{part.name}" if part.name else self.name

    @property
    def doubts(self) -> tuple[str, ...]:
        """The notes that must go wherever its figures go."""
        return tuple(dict.fromkeys(note for note in self.notes if note.startswith(DOUBT)))

    @property
    def small_print(self) -> str:
        """What every file says about its figures: the setting, and any doubts."""
        return " ".join((self.setting, *self.doubts))

    @property
    def departures(self) -> tuple[str, ...]:
        """From the paper, of all the runs behind the verdicts."""
        return tuple(dict.fromkeys(sentence for verdict in self.verdicts for sentence in verdict.claim.departures))

    @property
    def all_notes(self) -> tuple[str, ...]:
        """The notes other than its doubts, and those departures that they do not give as stand-ins."""
        notes = (note for note in self.notes if note not in self.doubts)
        others = (sentence for sentence in self.departures if STAND_IN + sentence not in self.notes)
        return tuple(dict.fromkeys([*notes, *(DEPARTURE + sentence for sentence in others)]))

    @property
    def verdict_table(self) -> Table:
        tested = ("Comparison", "Difference", "Holm p", "Detectable", "Covers seeds")
        columns = ("Claim", "Verdict", *tested, "Stated size", "Size", "Departures from the paper")
        caption = (
            "Verdicts on claims. A difference is in points, with its 95% interval. "
            "The verdict goes by Holm's p, which is corrected over the claims and so is stricter than that interval."
        )
        if any(verdict.size for verdict in self.verdicts):
            caption += " The finding on a stated size goes by intervals that are corrected too, and so may be wider."
        return Table.of(caption, columns, map(_verdict_row, self.verdicts), "verdicts")

    @property
    def all_tables(self) -> tuple[Table, ...]:
        """The tables, with the verdicts as one more."""
        return (*self.tables, self.verdict_table) if self.verdicts else self.tables


def _verdict_row(verdict: Verdict) -> tuple[Cell, ...]:
    claim = verdict.claim
    tested: tuple[Cell, ...] = (verdict.evidence, *[None] * 4)
    if verdict.deciding is not None and verdict.p_value is not None:
        difference, detectable = verdict.deciding.difference, verdict.detectable and 100 * verdict.detectable
        figures = (Interval.of(difference), PValue(verdict.p_value), detectable)
        tested = (verdict.deciding.description, *figures, "yes" if difference.covers_seeds else "no")
    about_size = 100 * claim.size or None, verdict.size
    return (claim.statement, verdict.headline, *tested, *about_size, " ".join(claim.departures) or None)
