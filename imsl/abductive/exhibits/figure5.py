"""Figure 5: accuracy by the share of the training stories."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle

from matplotlib.figure import Figure as Canvas

from imsl.abductive.exhibits import systems
from imsl.abductive.exhibits.measures import (
    DEV_ACCURACY,
    TEST_ACCURACY,
    Parts,
    percent,
    reported_accuracy,
    without_runs,
)
from imsl.abductive.exhibits.ranking import ranking
from imsl.abductive.exhibits.systems import IMSL, L2R2, MHKA, ROBERTA
from imsl.report.exhibit import BACKBONE, SPREAD, Column, Figure, Table
from imsl.report.figures import COLOURS, MARKERS, draw_baselines
from imsl.report.variants import Setting, Variant, distinguish

TITLE = "Figure 5: little training data"
CLAIMS = ("one_percent", "low_resource")
EXPECTED = (IMSL, ROBERTA, L2R2, MHKA)
SHARE = "data.fraction"

Curves = Mapping[str, Mapping[float, Variant]]


def select(setting: Setting) -> list[Variant]:
    """The paper's four systems, and any other that was run on several shares."""
    selected = []
    for system in systems.present(setting.variants):
        variants = systems.matching(system, setting.variants)
        if system in EXPECTED or informative(variants):
            selected += variants
    return selected


def informative(variants: Sequence[Variant]) -> bool:
    return len({variant.fraction for variant in variants}) > 1


def parts(variants: Sequence[Variant]) -> Parts:
    """The table and the plot of accuracy by share, and a ranking of the systems at the smallest share."""
    curves = _curves(variants)
    fractions = [variant.fraction for variant in variants]
    shares = sorted({*systems.LOW_FRACTIONS, 1.0, *fractions})

    by_row_name = {}
    missing = []
    for share in shares:
        for system_name, curve in curves.items():
            if share in curve:
                by_row_name[f"{percent(share)}: {system_name}"] = curve[share]
            else:
                missing.append(f"{system_name} at {percent(share)}")

    caption = "Accuracy by the share of the training stories. Bars are one standard deviation over seeds."
    figure = Figure(caption, partial(_draw, curves, shares), (6.5, 3.3))
    has_results = any(variant.finished for variant in variants)

    least = min(fractions)
    amount = f"only {percent(least)}" if least < 1 else "all"
    question = f"Which system is the most accurate with {amount} of the training stories?"
    at_least_share = {system_name: curve.get(least) for system_name, curve in curves.items()}
    return Parts(
        tables=[_table(by_row_name, variants)],
        figures=[figure] if has_results else [],
        notes=without_runs(missing),
        summary=ranking(question, at_least_share, reported_accuracy(variants), figure),
    )


def _table(by_row_name: Mapping[str, Variant], variants: Sequence[Variant]) -> Table:
    accuracies = DEV_ACCURACY.column(variants), TEST_ACCURACY.column(variants)
    columns: list[str | Column] = ["Share and system", "Stories", "Seeds", *accuracies, BACKBONE]
    rows = []
    for name, variant in by_row_name.items():
        stories = variant.count("train_stories") or None
        cells = DEV_ACCURACY.cell(variant), TEST_ACCURACY.cell(variant)
        rows.append((name, stories, variant.seeds_text, *cells, variant.backbone))
    # Only rows of the same share compete for the best figure, which is set in bold.
    shares = [variant.fraction for variant in by_row_name.values()]
    return Table.of(SPREAD, columns, rows, blocks=shares)


def _curves(variants: Sequence[Variant]) -> Curves:
    """A curve joins variants that differ in the share alone."""
    curves: dict[str, Mapping[float, Variant]] = {}
    for system in dict.fromkeys([*EXPECTED, *systems.present(variants)]):
        grouped: dict[Variant, dict[float, Variant]] = {}  # by each curve's first variant
        for variant in systems.matching(system, variants):
            with_room = (first for first, curve in grouped.items() if variant.fraction not in curve)
            first = next((first for first in with_room if first.matches(variant, (SHARE,))), variant)
            grouped.setdefault(first, {})[variant.fraction] = variant
        details = distinguish(list(grouped), ignored=[SHARE])
        named = dict(zip((systems.SystemRow(system, None, d).label for d in details), grouped.values(), strict=True))
        curves |= dict(sorted(named.items())) or {system.label: {}}
    return curves


def _draw(curves: Curves, shares: Sequence[float], canvas: Canvas) -> None:
    variants = [variant for curve in curves.values() for variant in curve.values()]
    measures = [DEV_ACCURACY, TEST_ACCURACY] if any(map(TEST_ACCURACY.sample, variants)) else [DEV_ACCURACY]
    panels = canvas.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    for axes, measure in zip(panels, measures, strict=True):
        for index, (label, colour, marker) in enumerate(zip(curves, cycle(COLOURS), cycle(MARKERS))):
            spreads = [measure.spread(curves[label].get(share)) for share in shares]
            offset = 1.045 ** (index - (len(curves) - 1) / 2)  # keeps the bars apart
            means = [spread.mean if spread else float("nan") for spread in spreads]
            bars = [(spread and spread.deviation) or 0.0 for spread in spreads]
            style = {"color": colour, "marker": marker, "label": label if any(spreads) else f"{label} (no results)"}
            axes.errorbar([share * offset for share in shares], means, bars, elinewidth=0.8, **style)
        draw_baselines(axes, measure.baselines(variants), is_vertical=False)
        axes.set(xscale="log", xlabel="Training stories used", title=measure.title)
        axes.set_xticks(shares, map(percent, shares))
        axes.minorticks_off()
        axes.grid()
    panels[0].set_ylabel("Accuracy (%)")
    handles, labels = panels[0].get_legend_handles_labels()
    per_row = max(1, min(3, 90 // (max(map(len, labels)) + 7)))
    canvas.legend(handles, labels, loc="outside upper center", ncols=per_row)
