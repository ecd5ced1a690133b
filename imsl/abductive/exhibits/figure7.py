"""Figure 7: accuracy over the focal loss's γ and α."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Rectangle

from imsl.abductive.exhibits import systems
from imsl.abductive.exhibits.measures import (
    DEV_ACCURACY,
    DEV_AUC,
    TEST_ACCURACY,
    Measure,
    Parts,
    systems_table,
    without_runs,
)
from imsl.abductive.exhibits.ranking import ranking
from imsl.abductive.exhibits.systems import GRID, IMSL, PaperSystem, SystemRow
from imsl.report.exhibit import SPREAD, Figure
from imsl.report.figures import COLOURS, colour_bar, heatmap
from imsl.report.tables import cell_text
from imsl.report.variants import LEFT_OUT, Setting, Variant

TITLE, CLAIMS = "Figure 7: γ and α", ("focal",)
MEASURES = (DEV_ACCURACY, DEV_AUC, TEST_ACCURACY)


def select(setting: Setting) -> list[Variant]:
    """IMSL with any γ and α."""
    return [v for v in systems.at_main_fraction(setting.variants) if (s := PaperSystem.of(v)).with_loss(s.loss) == IMSL]


def informative(variants: Sequence[Variant]) -> bool:
    return len(systems.present(variants)) > 1


def _has_idle_alpha(variant: Variant) -> bool:
    """Whether it has an α of its own but was trained on pairs alone, where α cancels out. A stored run may."""
    config = variant.config
    on_pairs = config.get("stories.max_rows") == 1 or config.get("stories.unit") == "row"
    return on_pairs and config["data.name"] == "art" and PaperSystem.of(variant).alpha != IMSL.alpha


def parts(every_variant: Sequence[Variant]) -> Parts:
    variants = [variant for variant in every_variant if not _has_idle_alpha(variant)] or every_variant
    cells = sorted({*GRID, *systems.present(variants)}, key=lambda system: (system.gamma, system.alpha))
    rows = systems.rows(cells, variants)
    # One picture holds one recipe and backbone: those with the most cells.
    grids = [[v for v in variants if systems.comparable(variant, v)] for variant in variants]
    grid = max(grids, key=lambda members: (sum(bool(v.finished) for v in members), len(members)))
    drawn = [row for row in rows if row.variant in grid]
    top = max(map(systems.dev_accuracy, grid))
    best = [row for row in drawn if row.variant and top >= 0 and math.isclose(systems.dev_accuracy(row.variant), top)]

    table = systems_table(SPREAD, "Setting of the loss", rows, _label, MEASURES)
    figures, notes = [], []
    if len(variants) < len(every_variant):
        notes.append(
            f"{LEFT_OUT}the runs with another α than {IMSL.alpha:g}. They were trained on pairs of hypotheses, where α "
            "cancels out, so they differ by rounding alone."
        )
    if best:
        caption = "Accuracy in percent: mean ± standard deviation over seeds."
        if len(best) == 1:
            caption += " The frame marks the best cell on dev."
            scored = sum(systems.dev_accuracy(variant) >= 0 for variant in grid)
            if scored > 1:
                bias = f"Being the best of {scored}, its dev figure is biased upward."
                notes.append(f"Best on dev: {_label(best[0])}. {bias}")
        else:
            notes.append(f"No cell is best on dev: {len(best)} tie ({'; '.join(map(_label, best))}).")
        framed = best[0].system if len(best) == 1 else None
        figures.append(Figure(caption, partial(_draw, drawn, cells, framed), (6.5, 2.9)))
        if len(drawn) < len(variants):
            notes.append("Runs that differ from those drawn in more than γ and α are in the table only.")
    notes += without_runs(_label(row) for row in rows if not row.variant)
    question = "Which γ and α of the focal loss are the most accurate?"
    summary = ranking(question, {_label(row): row.variant for row in drawn}, DEV_ACCURACY, next(iter(figures), None))
    return Parts([table], figures, notes, summary)


def _label(row: SystemRow) -> str:
    return row.named(f"γ={row.system.gamma:g}, α={row.system.alpha:g}")


def _cell(variant: Variant | None, measure: Measure) -> str:
    if spread := measure.spread(variant):
        return cell_text(spread).replace(" ±", "\n±")
    return variant.seeds_text if variant and not variant.finished else "missing"


def _draw(rows: Sequence[SystemRow], cells: Sequence[PaperSystem], best: PaperSystem | None, canvas: Canvas) -> None:
    gammas, alphas = sorted({cell.gamma or 0 for cell in cells}), sorted({cell.alpha or 0 for cell in cells})
    variants = {row.system: row.variant for row in rows}
    grid = [[variants.get(replace(IMSL, gamma=gamma, alpha=alpha)) for alpha in alphas] for gamma in gammas]
    measures = [m for m in (DEV_ACCURACY, TEST_ACCURACY) if any(map(m.sample, variants.values()))]
    for axes, measure in zip(canvas.subplots(1, len(measures), squeeze=False)[0], measures, strict=True):
        spreads = [[measure.spread(variant) for variant in line] for line in grid]
        means = np.array([[spread.mean if spread else np.nan for spread in line] for line in spreads])
        image = heatmap(axes, means, [[_cell(variant, measure) for variant in line] for line in grid], least_span=4)
        if best:
            corner = alphas.index(best.alpha or 0) - 0.5, gammas.index(best.gamma or 0) - 0.5
            axes.add_patch(Rectangle(corner, 1, 1, fill=False, edgecolor=COLOURS[1], linewidth=2, clip_on=False))
        axes.set_xticks(range(len(alphas)), [f"{alpha:g}" for alpha in alphas])
        axes.set_yticks(range(len(gammas)), [f"{gamma:g}" for gamma in gammas])
        axes.set(xlabel="Balance α", ylabel="Focus γ", title=f"{measure.title} (%)")
        colour_bar(canvas, image, axes)
