"""Figure 5: accuracy by the share of the training stories."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle

from matplotlib.figure import Figure as Canvas

from imsl.abductive.exhibits import systems
from imsl.abductive.exhibits.measures import DEV_ACCURACY, TEST_ACCURACY, Parts, held_out, percent, without_runs
from imsl.abductive.exhibits.ranking import ranking
from imsl.abductive.exhibits.systems import IMSL, L2R2, MHKA, ROBERTA
from imsl.report.exhibit import SPREAD, Figure, Table
from imsl.report.figures import COLOURS, MARKERS, draw_baselines
from imsl.report.variants import Setting, Variant, distinguish

TITLE, CLAIMS = "Figure 5: little training data", ("one_percent", "low_resource")
EXPECTED = (IMSL, ROBERTA, L2R2, MHKA)
MEASURES = (DEV_ACCURACY, TEST_ACCURACY)
SHARE = "data.fraction"

Curves = Mapping[str, Mapping[float, Variant]]


def select(setting: Setting) -> list[Variant]:
    """The paper's four systems, and any other that was run on several shares."""
    found = {system: systems.matching(system, setting.variants) for system in systems.present(setting.variants)}
    return [variant for system, own in found.items() if informative(own) or system in EXPECTED for variant in own]


def informative(variants: Sequence[Variant]) -> bool:
    return len({variant.fraction for variant in variants}) > 1


def parts(variants: Sequence[Variant]) -> Parts:
    curves = _curves(variants)
    shares = sorted({*systems.LOW_FRACTIONS, 1.0, *(variant.fraction for variant in variants)})
    cells = {(share, label): curve.get(share) for share in shares for label, curve in curves.items()}
    found = {f"{percent(share)}: {label}": variant for (share, label), variant in cells.items() if variant}
    body = (
        (label, v.count("train_stories") or None, v.seeds_text, *(m.cell(v) for m in MEASURES), v.backbone)
        for label, v in found.items()
    )
    titles = ("Share and system", "Stories", "Seeds", DEV_ACCURACY.column(variants), TEST_ACCURACY.column(variants))
    table = Table.of(SPREAD, [*titles, "Backbone"], body, blocks=(variant.fraction for variant in found.values()))
    caption = "Accuracy by the share of the training stories. Bars are one standard deviation over seeds."
    figure = Figure(caption, partial(_draw, curves, shares), (6.5, 3.3))
    least = min(variant.fraction for variant in variants)
    question = f"Which system is the most accurate with only {percent(least)} of the training stories?"
    summary = ranking(question, {label: cells[least, label] for label in curves}, held_out(variants), figure)
    notes = without_runs(f"{label} at {percent(share)}" for (share, label), variant in cells.items() if not variant)
    return Parts([table], [figure] if any(v.finished for v in variants) else [], notes, summary)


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
