"""The dot plot of accuracies with which most reports open. It is narrow enough for a phone or a paper's column."""

from collections.abc import Mapping, Sequence
from functools import partial

from matplotlib.figure import Figure as Canvas

from imsl.report.baselines import Baselines
from imsl.report.exhibit import Figure, Interval
from imsl.report.figures import COLOURS, MARKERS, draw_baselines, wrapped
from imsl.report.statistics import Sample, estimate

WIDTH, LABEL_COLUMNS = 4.2, 26
MOST_ROWS = 16
Dot = Sample | Interval | float | None  # a plain number is a quoted figure in percent, which gets an open mark


def dot_plot(
    caption: str,
    rows: Mapping[str, Sequence[Dot]],
    baselines: Baselines | None,
    series: Sequence[str] = ("",),
    name: str = "summary",
    measure: str = "Accuracy",
) -> Figure:
    """Each row has a dot for each of the `series`. Intervals are computed only if the figure is drawn."""

    def height(label: str) -> float:
        dot = rows[label][0]
        if isinstance(dot, Sample):
            return 100 * dot.mean
        return dot.value if isinstance(dot, Interval) else 0.0

    labels = list(rows)
    best = sorted(labels[1:], key=height, reverse=True)[: MOST_ROWS - 1]
    kept = {*labels[:1], *best}  # the first is often a baseline
    if len(kept) < len(rows):
        caption += f" Of {len(rows)} rows, it has the first and the best {len(kept) - 1}."
    shown = [(wrapped(label, LABEL_COLUMNS), dots) for label, dots in rows.items() if label in kept]
    lines = max((len(label.splitlines()) for label, _ in shown), default=1)
    row_height = max(0.08 + 0.135 * lines, 0.3 if len(shown) < 10 else 0.22, 0.14 * len(series))
    size = WIDTH, 0.95 + 0.17 * max(0, len(series) - 1) + row_height * len(shown)
    return Figure(caption, partial(_draw, shown, baselines, series, measure), size, name)


def _draw(
    rows: Sequence[tuple[str, Sequence[Dot]]],
    baselines: Baselines | None,
    series: Sequence[str],
    measure: str,
    canvas: Canvas,
) -> None:
    axes = canvas.subplots()
    for index, name in enumerate(series):
        column = (own[index] for _, own in rows)
        dots = list(enumerate(Interval.of(estimate(dot)) if isinstance(dot, Sample) else dot for dot in column))
        colour, shift = COLOURS[index], min(0.3, 0.7 / len(series)) * (index - (len(series) - 1) / 2)
        if measured := {y + shift: dot for y, dot in dots if isinstance(dot, Interval)}:
            lows, highs = [dot.low for dot in measured.values()], [dot.high for dot in measured.values()]
            axes.hlines(list(measured), lows, highs, color=colour, linewidth=1)
            axes.plot([d.value for d in measured.values()], list(measured), MARKERS[index], color=colour, label=name)
        if quoted := {y + shift: dot for y, dot in dots if isinstance(dot, float)}:
            axes.plot(list(quoted.values()), list(quoted), "D", color=colour, markerfacecolor="none", label=name)
    draw_baselines(axes, baselines)
    axes.set_yticks(range(len(rows)), [label for label, _ in rows])
    axes.set(xlabel=f"{measure} (%)", ylim=(len(rows) - 0.4, -0.6))
    axes.grid()
    if baselines or any(series):
        canvas.legend(loc="outside upper center", ncols=2)
