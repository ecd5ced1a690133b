"""Table 3: every system beside its published figures, and IMSL's lead over each."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace

from imsl.abductive.exhibits import systems
from imsl.abductive.exhibits.measures import (
    DEV_AUC,
    NAMED_MEASURES,
    Measure,
    Parts,
    reported_accuracy,
    without_runs,
)
from imsl.abductive.exhibits.ranking import alike_sentences, ranking
from imsl.abductive.exhibits.systems import BERT, GPT, IMSL, L2R2, MAJORITY, MHKA, ROBERTA, PaperSystem, SystemRow
from imsl.data.files import read_published
from imsl.report.dots import dot_plot
from imsl.report.exhibit import BACKBONE, SPREAD, Cell, Column, Interval, Linked, PValue, Table, grouped
from imsl.report.statistics import compare, holm, mcnemar_by_seed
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
    return [v for v in systems.at_main_fraction(setting.variants) if (s := PaperSystem.of(v)) == s.with_loss(s.loss)]


def informative(variants: Sequence[Variant]) -> bool:
    return len({variant.config["system"] for variant in variants}) > 1


def parts(variants: Sequence[Variant]) -> Parts:
    every, published = systems.rows([*EXPECTED, *systems.present(variants)], variants), _published()
    rows = [row for row in every if row.variant or row.system in PUBLISHED_NAMES]  # the others would be empty
    measure = reported_accuracy(variants)
    drawn = [row for row in rows if measure.sample(row.variant)]
    quoted = {system: published[name].get(measure) for system, name in PUBLISHED_NAMES.items()}
    dots = {row.label: [measure.sample(row.variant), quoted.get(row.system)] for row in drawn}
    caption = f"{measure.title} of each system, with its 95% interval, beside the paper's figure."
    figure = dot_plot(caption, dots, measure.baselines(variants), ("Measured", "Paper (full-size, all of ART)"), "")
    summary = ranking("Which system is the most accurate?", {r.label: r.variant for r in drawn}, measure, figure)
    ours = [row for row in drawn if row.system == IMSL]
    if summary and len(ours) == 1 and (sample := measure.sample(ours[0].variant)):
        is_best = all(sample.mean >= other.mean for row in drawn if (other := measure.sample(row.variant)))
        summary = summary if is_best else replace(summary, answer=f"{summary.answer} IMSL gets {sample.mean:.1%}.")
    notes = without_runs(row.label for row in every if row not in rows)
    notes += alike_sentences({row.label: row.variant for row in drawn}, measure)
    return Parts([_results(rows, published), *_leads(drawn, measure)], [figure] if drawn else [], notes, summary)


def _published() -> Published:
    rows = read_published("imsl_table3.csv")
    return {row["system"]: {m: float(row[key]) for key, m in NAMED_MEASURES.items() if row[key]} for row in rows}


def _results(rows: Sequence[SystemRow], published: Published) -> Table:
    def figures(variant: Variant | None, name: str) -> list[Cell | Linked]:
        quoted = published.get(name, {})
        return [cell for measure in NAMED_MEASURES.values() for cell in (measure.cell(variant), quoted.get(measure))]

    body: list[tuple[Cell | Linked, ...]] = [("Human", "quoted", *figures(None, "Human"), None)]
    for row in rows:
        body.append((row.label, row.seeds, *figures(row.variant, PUBLISHED_NAMES.get(row.system, "")), row.backbone))
    variants, columns = [row.variant for row in rows], []
    for measure in NAMED_MEASURES.values():
        columns += [measure.column(variants, "measured", measure.title), Column("paper", measure.title)]
    caption = f"{SPREAD} The paper's figures (Li et al. 2021) are for full-size models on all of ART."
    return Table.of(caption, ("System", "Seeds", *columns, BACKBONE), body)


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
