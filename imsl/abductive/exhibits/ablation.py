"""Head × loss with everything else held fixed, which the paper's explanation of its gains needs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from matplotlib.figure import Figure as Canvas

from imsl.abductive.exhibits import systems
from imsl.abductive.exhibits.measures import (
    DEV_ACCURACY,
    DEV_AUC,
    DEV_CENTRED_AUC,
    TEST_ACCURACY,
    Measure,
    describe,
    held_out,
)
from imsl.abductive.exhibits.systems import IMSL, System, SystemRow, display
from imsl.report.claims import Verdict
from imsl.report.exhibit import SPREAD, Column, Exhibit, Figure, Table
from imsl.report.figures import COLOURS, GREY, MARKERS, wrapped
from imsl.report.variants import Setting, Variant, caveats

EXPECTED = tuple(
    replace(IMSL, head=head).with_loss(loss)
    for head in ("bilstm", "linear", "set_attention")
    for loss in (systems.FOCAL, systems.CROSS_ENTROPY, "list_net")
)
MEASURES = (DEV_ACCURACY, DEV_AUC, DEV_CENTRED_AUC, TEST_ACCURACY)


def select(setting: Setting) -> list[Variant]:
    """IMSL's recipe with any head and loss."""
    found = [(variant, System.of(variant)) for variant in systems.at_main_fraction(setting.variants)]
    return [
        variant for variant, system in found if system.name == IMSL.name and system == system.with_loss(system.loss)
    ]


def informative(variants: Sequence[Variant]) -> bool:
    return len({System.of(variant).loss for variant in variants}) > 1


def exhibit(setting: Setting, variants: Sequence[Variant], verdicts: Mapping[str, Verdict]) -> Exhibit:
    rows = systems.rows([*EXPECTED, *systems.present(variants)], variants)
    first = Column("Head + loss")
    body = tuple((_label(row), row.seeds, *(measure.spread(row.variant) for measure in MEASURES)) for row in rows)
    tables = [Table(SPREAD, (first, Column("Seeds"), *(Column(measure.title) for measure in MEASURES)), body)]

    measures = (held_out(variants), DEV_AUC, DEV_CENTRED_AUC)
    changes = tuple(
        (_label(row), *(measure.interval(row.variant, whole) for measure in measures))
        for row in rows
        if row.variant and row.system != IMSL and (whole := systems.counterpart(row.variant, IMSL, variants))
    )
    if changes:
        caption = "The change from IMSL (BiLSTM + joint softmax focal), in points, with its paired 95% interval."
        tables.append(Table(caption, (first, *(Column(measure.title) for measure in measures)), changes, "changes"))

    drawn = [row for row in rows if DEV_ACCURACY.sample(row.variant)]
    caption = "Each head with each loss. The large mark is the mean, and the ticks are single seeds."
    lines = sum(len(wrapped(_label(row)).splitlines()) for row in drawn)
    figure = Figure(caption, partial(_draw, drawn, measures), (6.5, 0.85 + 0.24 * lines))
    return Exhibit(
        "ablation",
        "Ablation: head × loss",
        describe(setting, variants),
        tuple(tables),
        (figure,) if drawn else (),
        (verdicts["loss"], verdicts["bilstm"]),
        tuple(caveats(variants)),
    )


def _label(row: SystemRow) -> str:
    return row.named(f"{display(row.system.head)} + {display(row.system.loss)}")


def _draw(rows: Sequence[SystemRow], measures: Sequence[Measure], canvas: Canvas) -> None:
    heads = list(dict.fromkeys(row.system.head for row in rows))
    losses = list(dict.fromkeys(row.system.loss for row in rows))
    panels = canvas.subplots(1, len(measures), sharey=True)
    for axes, measure in zip(panels, measures, strict=True):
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
