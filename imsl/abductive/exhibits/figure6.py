"""Figure 6: the scores of the two hypotheses, with and without the interaction layer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from imsl.abductive.exhibits import measures, systems
from imsl.abductive.exhibits.measures import DEV_ACCURACY, DEV_AUC, DEV_CENTRED_AUC, DEV_FLIPS, Parts
from imsl.abductive.exhibits.ranking import ranking
from imsl.abductive.exhibits.systems import IMSL, WITHOUT_BILSTM, PaperSystem, SystemRow
from imsl.data.metrics import auc, centred_auc
from imsl.report.exhibit import SPREAD, Figure, Table
from imsl.report.figures import COLOURS, GREY, wrapped
from imsl.report.variants import Setting, Variant

TITLE, CLAIMS = "Figure 6: the interaction layer", ("bilstm",)
MEASURES = (DEV_ACCURACY, DEV_AUC, DEV_CENTRED_AUC)
PANELS_PER_ROW = 3
TITLE_COLUMNS = 22


def select(setting: Setting) -> list[Variant]:
    """IMSL with any head."""
    return [v for v in systems.at_main_fraction(setting.variants) if replace(PaperSystem.of(v), head=IMSL.head) == IMSL]


def informative(variants: Sequence[Variant]) -> bool:
    return {IMSL, WITHOUT_BILSTM} <= set(systems.present(variants))


def parts(variants: Sequence[Variant]) -> Parts:
    rows = systems.rows([WITHOUT_BILSTM, IMSL, *systems.present(variants)], variants)
    caption = f"{SPREAD} {measures.MEANINGS}"
    tables = [measures.systems_table(caption, "Head", rows, _head, (*MEASURES, DEV_FLIPS))]
    if gains := measures.gains(rows, _head, WITHOUT_BILSTM, MEASURES):
        caption = "The gain over the linear head, in points, with its paired 95% interval."
        tables.append(Table.of(caption, ["Head", *(measure.title for measure in MEASURES)], gains, "gains"))

    drawn = {_head(row): row.variant for row in rows if row.variant and DEV_AUC.sample(row.variant)}
    title_lines = max((len(wrapped(label, TITLE_COLUMNS).splitlines()) for label in drawn), default=0)
    row_height = (3.4 if len(drawn) < PANELS_PER_ROW else 2.25) + 0.16 * title_lines
    height = row_height * math.ceil(len(drawn) / PANELS_PER_ROW) + 0.4
    caption = (
        "The scores of each dev example that has two hypotheses, for the lowest seed. An answer is right when its "
        "point lies on its colour's side of the diagonal: blue below, orange above."
    )
    figures = [Figure(caption, partial(_draw, drawn), (6.5, height))] if drawn else []
    summary = ranking("Does it help to let the hypotheses interact, as the BiLSTM head does?", drawn, DEV_ACCURACY)
    return Parts(tables, figures, measures.without_runs(_head(row) for row in rows if not row.variant), summary)


def _head(row: SystemRow) -> str:
    return row.named("linear (no BiLSTM)" if row.system == WITHOUT_BILSTM else systems.display(row.system.head))


def _draw(variants: Mapping[str, Variant], canvas: Canvas) -> None:
    columns = min(len(variants), PANELS_PER_ROW)
    for position, (label, variant) in enumerate(variants.items(), start=1):
        axes = canvas.add_subplot(math.ceil(len(variants) / columns), columns, position)
        seed = min(variant.predictions("dev"))
        labelled = [p for p in variant.predictions("dev")[seed] if p.label is not None]
        pairs = [p for p in labelled if len(p.scores) == 2]
        scores = np.array([p.scores for p in pairs]).reshape(-1, 2)
        colours = [COLOURS[p.label or 0] for p in pairs]
        few = len(pairs) < 300
        axes.scatter(scores[:, 0], scores[:, 1], c=colours, s=16 if few else 5, alpha=0.8 if few else 0.5, linewidths=0)
        limits = min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])
        axes.plot(limits, limits, color=GREY, linewidth=0.7, linestyle="--")
        axes.set(xlim=limits, ylim=limits, aspect="equal", xlabel="Score of hypothesis 1")
        axes.locator_params(nbins=4)
        if (position - 1) % columns == 0:
            axes.set_ylabel("Score of hypothesis 2")
        pooled, centred = (100 * metric(labelled).mean() for metric in (auc, centred_auc))
        axes.set_title(wrapped(label, TITLE_COLUMNS), pad=14)
        areas = f"Seed {seed}: AUC {pooled:.1f}, centred {centred:.1f}"
        axes.text(0.5, 1.02, areas, transform=axes.transAxes, ha="center", va="bottom", color=GREY, fontsize=7.5)
    handles = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in COLOURS[:2]]
    canvas.legend(handles, ["Hypothesis 1 is right", "Hypothesis 2 is right"], loc="outside upper center", ncols=2)
