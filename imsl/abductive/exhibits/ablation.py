"""Head × loss with everything else held fixed, which the paper's explanation of its gains needs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from matplotlib.figure import Figure as Canvas

from imsl.abductive.exhibits import measures, systems
from imsl.abductive.exhibits.ranking import ranking
from imsl.abductive.exhibits.systems import IMSL, PaperSystem, SystemRow, display
from imsl.report.exhibit import SPREAD, Figure, Table
from imsl.report.figures import COLOURS, GREY, MARKERS, wrapped
from imsl.report.variants import Setting, Variant

TITLE, CLAIMS = "Ablation: head × loss", ("loss", "bilstm")
EXPECTED = tuple(
    replace(IMSL, head=head).with_loss(loss)
    for head in ("bilstm", "linear", "set_attention")
    for loss in (systems.FOCAL, systems.CROSS_ENTROPY, "list_net")
)
MEASURES = (measures.DEV_ACCURACY, measures.DEV_AUC, measures.DEV_CENTRED_AUC, measures.TEST_ACCURACY)


def select(setting: Setting) -> list[Variant]:
    """IMSL's recipe with any head and loss."""
    found = [(variant, PaperSystem.of(variant)) for variant in systems.at_main_fraction(setting.variants)]
    return [v for v, system in found if system.name == IMSL.name and system == system.with_loss(system.loss)]


def informative(variants: Sequence[Variant]) -> bool:
    return len({PaperSystem.of(variant).loss for variant in variants}) > 1


def parts(variants: Sequence[Variant]) -> measures.Parts:
    rows = systems.rows([*EXPECTED, *systems.present(variants)], variants)
    tables = [measures.systems_table(f"{SPREAD} {measures.ON_AUC}", "Head + loss", rows, _label, MEASURES)]
    shown = (measures.reported_accuracy(variants), measures.DEV_AUC, measures.DEV_CENTRED_AUC)
    if changes := measures.gains(rows, _label, IMSL, shown):
        caption = "The change from IMSL (BiLSTM + joint softmax focal), in points, with its paired 95% interval."
        tables.append(Table.of(caption, ["Head + loss", *(measure.title for measure in shown)], changes, "changes"))

    drawn = [row for row in rows if measures.DEV_ACCURACY.sample(row.variant)]
    caption = "Each head with each loss. The large mark is the mean, and the ticks are single seeds."
    lines = sum(len(wrapped(_label(row)).splitlines()) for row in drawn)
    figure = Figure(caption, partial(_draw, drawn, shown), (6.5, 0.85 + 0.24 * lines))
    notes = measures.without_runs(_label(row) for row in rows if not row.variant)
    labelled = {_label(row): row.variant for row in drawn}
    summary = ranking("Which head and loss are the most accurate?", labelled, measures.DEV_ACCURACY)
    return measures.Parts(tables, [figure] if drawn else [], notes, summary)


def _label(row: SystemRow) -> str:
    return row.named(f"{display(row.system.head)} + {display(row.system.loss)}")


def _draw(rows: Sequence[SystemRow], shown: Sequence[measures.Measure], canvas: Canvas) -> None:
    heads = list(dict.fromkeys(row.system.head for row in rows))
    losses = list(dict.fromkeys(row.system.loss for row in rows))
    panels = canvas.subplots(1, len(shown), sharey=True)
    for axes, measure in zip(panels, shown, strict=True):
        for position, row in enumerate(rows):
            if sample := measure.sample(row.variant):
                colour = COLOURS[heads.index(row.system.head) % len(COLOURS)]
                marker = MARKERS[losses.index(row.system.loss) % len(MARKERS)]
                by_seed = 100 * sample.values.mean(axis=1)
                axes.plot(by_seed, [position] * len(by_seed), "|", color=GREY, markersize=7, markeredgewidth=0.7)
                axes.plot(100 * sample.mean, position, marker, color=colour, markersize=5.5)
        axes.set_xlabel(f"{measure.title} (%)".replace(" ", "\n", 1))
        axes.margins(x=0.12)
        axes.locator_params(axis="x", nbins=4)
        axes.grid()
    panels[0].set_yticks(range(len(rows)), [wrapped(_label(row)) for row in rows])
    panels[0].set_ylim(len(rows) - 0.4, -0.6)
