"""Table 3: every system beside its published figures, and IMSL's lead over each."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from matplotlib.figure import Figure as Canvas

from imsl.abductive.exhibits import systems
from imsl.abductive.exhibits.measures import (
    DEV_AUC,
    NAMED_MEASURES,
    Measure,
    Parts,
    held_out,
)
from imsl.abductive.exhibits.systems import BERT, GPT, IMSL, L2R2, MAJORITY, MHKA, ROBERTA, System, SystemRow
from imsl.data.files import read_published
from imsl.report.exhibit import SPREAD, Cell, Column, Figure, Interval, PValue, Table, grouped
from imsl.report.figures import COLOURS, GREY, wrapped
from imsl.report.statistics import compare, estimate, holm, mcnemar_by_seed
from imsl.report.variants import Setting, Variant

TITLE, CLAIMS = "Table 3: all systems", ("l2r2", "mhka", "roberta", "roberta_auc")
RANKING_LOSSES = ("list_net", "list_mle", "approx_ndcg", "rank_net", "hinge", "lambda_rank")
EXPECTED = (
    *(MAJORITY, GPT, BERT, ROBERTA),
    *(L2R2.with_loss(loss) for loss in RANKING_LOSSES),
    *(MHKA, IMSL, replace(IMSL, head="set_attention")),
)
PUBLISHED_NAMES = {system: name.upper() for name, system in systems.USUAL.items()}
PUBLISHED_NAMES |= {MAJORITY: "Majority", BERT: "BERT-L", ROBERTA: "RoBERTa-L"}

Published = Mapping[str, Mapping[Measure, float]]


def select(setting: Setting) -> list[Variant]:
    """All but the other cells of the γ × α grid, which Figure 7 shows."""
    return [v for v in systems.at_main_fraction(setting.variants) if (s := System.of(v)) == s.with_loss(s.loss)]


def informative(variants: Sequence[Variant]) -> bool:
    return len({variant.config["system"] for variant in variants}) > 1


def parts(variants: Sequence[Variant]) -> Parts:
    rows, published = systems.rows([*EXPECTED, *systems.present(variants)], variants), _published()
    measure = held_out(variants)
    drawn = [row for row in rows if measure.sample(row.variant)]
    caption = f"{measure.title} of each system, with its 95% interval, beside the published figure."
    lines = sum(len(wrapped(row.label).splitlines()) for row in drawn)
    figure = Figure(caption, partial(_draw, drawn, measure, published), (6.5, 1.0 + 0.23 * lines))
    return [_results(rows, published), *_leads(drawn, measure)], [figure] if drawn else [], []


def _published() -> Published:
    rows = read_published("imsl_table3.csv")
    return {row["system"]: {m: float(row[key]) for key, m in NAMED_MEASURES.items() if row[key]} for row in rows}


def _results(rows: Sequence[SystemRow], published: Published) -> Table:
    def figures(variant: Variant | None, name: str) -> list[Cell]:
        quoted = published.get(name, {})
        return [cell for measure in NAMED_MEASURES.values() for cell in (measure.spread(variant), quoted.get(measure))]

    body: list[tuple[Cell, ...]] = [("Human", "quoted", *figures(None, "Human"), None)]
    for row in rows:
        body.append((row.label, row.seeds, *figures(row.variant, PUBLISHED_NAMES.get(row.system, "")), row.backbone))
    columns = grouped((measure.title for measure in NAMED_MEASURES.values()), "measured", "paper")
    caption = f"{SPREAD} The paper's figures (Li et al. 2021) are for full-size models on all of ART."
    return Table.of(caption, ("System", "Seeds", *columns, "Backbone"), body)


def _leads(rows: Sequence[SystemRow], measure: Measure) -> list[Table]:
    candidates = {row.variant: row for row in rows if row.system == IMSL and row.variant}
    if not candidates or len(rows) < 2:
        return []
    ours = max(candidates, key=systems.preference)
    our_sample = measure.sample(ours)
    rivals = [(row, sample) for row in rows if row.variant is not ours and (sample := measure.sample(row.variant))]
    assert our_sample is not None  # `rows` are those that have the measure
    leads = [compare(our_sample, sample) for _, sample in rivals]
    body: list[tuple[Cell, ...]] = []
    for (row, sample), lead, p_value in zip(rivals, leads, holm([lead.p_value() for lead in leads]), strict=True):
        by_seed = mcnemar_by_seed(our_sample, sample).values()
        mcnemar = PValue(statistics.median(by_seed)) if by_seed else None
        auc_lead = DEV_AUC.interval(ours, row.variant)
        body.append((row.label, Interval.of(lead), PValue(p_value), mcnemar, auc_lead))
    columns = grouped([measure.title], "lead", "Holm p", "McNemar p")
    caption = (
        f"The lead of {candidates[ours].label} over each system, in points, with its paired 95% interval. "
        "Holm's correction is over this table; McNemar's p is the median over seeds, uncorrected."
    )
    return [Table.of(caption, ("System", *columns, Column("lead", DEV_AUC.title)), body, "leads")]


def _draw(rows: Sequence[SystemRow], measure: Measure, published: Published, canvas: Canvas) -> None:
    axes = canvas.subplots()
    means = [Interval.of(estimate(sample)) for row in rows if (sample := measure.sample(row.variant))]
    positions = range(len(rows))
    axes.hlines(positions, [max(0, m.low) for m in means], [min(100, m.high) for m in means], color=COLOURS[0])
    axes.plot([mean.value for mean in means], positions, "o", color=COLOURS[0], label="Measured")
    quoted = [published.get(PUBLISHED_NAMES.get(row.system, ""), {}).get(measure, float("nan")) for row in rows]
    axes.plot(quoted, positions, "D", color=COLOURS[1], markerfacecolor="none", label="Paper (full-size, all of ART)")
    if human := published["Human"].get(measure):
        axes.axvline(human, color=GREY, linestyle=":", linewidth=1, label="Human (quoted)")
    axes.set_yticks(positions, [wrapped(row.label) for row in rows])
    axes.set(xlabel=f"{measure.title} (%)", ylim=(len(rows) - 0.4, -0.6))
    axes.grid()
    canvas.legend(loc="outside upper right", ncols=3)
