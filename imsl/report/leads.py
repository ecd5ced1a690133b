"""The main exhibit of a comparison: each system's figure, its paired difference from a baseline, and a verdict."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, stdev

from imsl.report.dots import dot_plot
from imsl.report.exhibit import (
    SPREAD,
    Cell,
    Column,
    Exhibit,
    Figure,
    Interval,
    Linked,
    PValue,
    Rank,
    Spread,
    Summary,
    Table,
    grouped,
)
from imsl.report.explorer import to_list
from imsl.report.metric_names import metric_meanings, metric_title
from imsl.report.paired.contest import Contest, Entrant
from imsl.report.paired.disagreements import Disagreements, name_of_mistakes
from imsl.report.paired.measures import our_name
from imsl.report.paired.pairs import BETTER, ON_VERDICTS, UNCLEAR, WORSE
from imsl.report.paired.paper_table import paper_table
from imsl.report.wording import chance_points, counted, highest, listed, percent_with_interval

Point = tuple[str, str]  # of a summary: a heading and a sentence


def comparison_exhibit(name: str, contest: Contest) -> Exhibit:
    """With one system, it has only that system's figure."""
    metric = contest.metric
    dots = {entrant.name: [entrant.sample] for entrant in contest.entrants}
    figure = dot_plot(f"{metric.title}, with its 95% interval.", dots, contest.baselines, name="", measure=metric.title)
    disagreements = Disagreements(contest)
    return Exhibit(
        name,
        "All systems" if contest.leads else metric.title,
        contest.setting,
        (_main_table(contest), *_other_metrics(contest), *_who_is_right(disagreements)),
        (figure,),
        notes=contest.notes,
        explorer=disagreements.explorer(),
        summary=_summary(contest, figure),
    )


def _main_table(contest: Contest) -> Table:
    metric = contest.metric
    measured = Column("measured", metric.title, "highest" if metric.higher_is_better else "lowest", contest.baselines)
    columns = ["System", "Seeds", measured, *grouped([metric.title], "from", "to")]
    caption = f"{metric.title} in percent (mean ± standard deviation over seeds), with its 95% interval."
    caption = f"{caption} {metric_meanings([metric.name])}".strip()
    if contest.leads:
        columns += grouped(["Against the baseline"], "difference", "Holm p", "detectable", "verdict")
        caption += (
            " A difference is in points, paired by example, with its 95% interval. "
            f"Holm's p is corrected over {'all pairs' if contest.all_pairs else 'this table'}. {ON_VERDICTS} "
            "Detectable is the smallest difference that these examples and seeds would show four times in five."
        )
    columns.append("Flags")

    rows = []
    for entrant in contest.entrants:
        rows.append([*_own_cells(entrant), *_lead_cells(entrant, contest), "; ".join(entrant.flags)])
    return replace(Table.of(caption, columns, rows), compact=paper_table(contest))


def _own_cells(entrant: Entrant) -> list[Cell | Linked]:
    interval = Interval.of(entrant.figure)
    figure = to_list(Spread.of(entrant.sample), name_of_mistakes(entrant))
    return [entrant.name, entrant.sheet.seeds_text or None, figure, interval.low, interval.high]


def _lead_cells(entrant: Entrant, contest: Contest) -> list[Cell]:
    if not contest.leads:
        return []
    if entrant is contest.baseline:
        return [None, None, None, "baseline"]
    lead = contest.leads[entrant.name]
    return [lead.points, PValue(lead.holm_p), lead.detectable, lead.verdict]


def _other_metrics(contest: Contest) -> list[Table]:
    """A table of the figures that the sources report beside the compared one, if there are any."""
    names: dict[str, str] = {}  # by our name for each
    figures = {}
    for entrant in contest.entrants:
        stored = entrant.sheet.stored_figures
        for name in stored:
            names.setdefault(our_name(name), name)
        if not entrant.sheet.is_ensemble:
            figures[entrant.name] = {our_name(name): _spread(values) for name, values in stored.items()}
    names.pop(our_name(contest.metric.name), None)
    if not names:
        return []

    rows = [[system, *map(own.get, names)] for system, own in figures.items()]
    caption = f"The other figures of each system, over all of its own examples. {SPREAD} {metric_meanings(names)}"
    return [Table.of(caption.strip(), ["System", *map(metric_title, names.values())], rows, "metrics")]


def _who_is_right(disagreements: Disagreements) -> list[Table]:
    """A table of how each system does on the examples where the systems differ, if there are any."""
    positions = disagreements.positions
    if not positions:
        return []
    metric = disagreements.contest.metric
    examples = f"the {counted(len(positions), 'example')} on which the systems differ"

    rows: list[list[Cell]] = []
    for entrant in disagreements.systems:
        mean = float(entrant.scoring.values[:, positions].mean())
        count = mean * len(positions)
        if len(entrant.sample.seeds) == 1:
            count = round(count)
        rows.append([entrant.name, count, 100 * mean] if metric.counts_right_answers else [entrant.name, 100 * mean])

    if metric.counts_right_answers:
        caption = f"How many of {examples} each gets right."
        columns = ["System", "Right", "Percent"]
    else:
        caption = f"{metric.title} in percent, on {examples}."
        columns = ["System", metric.title]
    if any(len(entrant.sample.seeds) > 1 for entrant in disagreements.systems):
        caption += " Several seeds count by their mean."
    return [Table.of(caption, columns, rows, "right")]


def _spread(values: Sequence[float]) -> Spread:
    return Spread(100 * fmean(values), 100 * stdev(values) if len(values) > 1 else None)


def _summary(contest: Contest, figure: Figure) -> Summary:
    metric = contest.metric
    best = contest.best_first[0]
    data = contest.baseline.sheet.facts.get("Data") or "these examples"
    against_chance = chance_points({entrant.name: entrant.chance_test for entrant in contest.entrants})

    if not contest.leads:
        if metric.is_accuracy:
            question = f"How accurate is {best.name} on {data}?"
            answer = f"It gets {percent_with_interval(best.figure)} right."
        else:
            question = f"What {metric.noun} does {best.name} get on {data}?"
            answer = f"It gets {percent_with_interval(best.figure)}."
        return Summary(question, answer, tuple(against_chance), figure, contest.baselines, rank=Rank.SECONDARY)

    if metric.is_accuracy:
        question = f"Which system is the most accurate on {data}?"
    else:
        question = f"Which system has the best {metric.noun} on {data}?"
    points = [*_clear_leads(contest), *against_chance, *_unnamed_models(contest), *_chosen_names(contest)]
    return Summary(question, _answer(contest), tuple(points), figure, contest.baselines)


def _answer(contest: Contest) -> str:
    best, baseline = contest.best_first[0], contest.baseline
    tied = [entrant.name for entrant in contest.entrants if abs(entrant.sample.mean - best.sample.mean) < 1e-9]
    sentences = [highest(contest.metric.noun, tied, best.figure, contest.metric.higher_is_better)]
    if tied == [baseline.name]:
        sentences.append("It is the baseline.")
    else:
        sentences.append(f"The baseline is {baseline.name}, with {baseline.sample.mean:.1%}.")
    if all(lead.verdict == UNCLEAR for lead in contest.leads.values()):
        sentences.append("No system differs clearly from it.")
    return " ".join(sentences)


def _clear_leads(contest: Contest) -> list[Point]:
    points = []
    for verdict in (BETTER, WORSE):
        leads = [lead for lead in contest.leads.values() if lead.verdict == verdict]
        names = [f"{lead.system} ({lead.points.value:+.1f} points)" for lead in leads]
        if names:
            points.append((f"Clearly {verdict} than the baseline:", f"{listed(names)}."))
    return points


def _unnamed_models(contest: Contest) -> list[Point]:
    """Or a difference between two pretrained models would be taken for one between two methods."""
    sheets = [sheet for sheet in contest.matching.sheets if sheet.backbone and not sheet.is_ensemble]
    unnamed = [f"{sheet.name} has {sheet.backbone}" for sheet in sheets if sheet.backbone not in sheet.name]
    if not unnamed or len({sheet.backbone for sheet in sheets}) == 1:
        return []
    return [("The rows start from different models:", f"{listed(unnamed)}.")]


def _chosen_names(contest: Contest) -> list[Point]:
    """Names that are given in the wrong order would go into a paper unseen."""
    sheets = [sheet for sheet in contest.matching.sheets if not sheet.is_ensemble]
    renamed = [f"{sheet.name} is {sheet.usual_name}" for sheet in sheets if sheet.name != sheet.usual_name]
    return [("Names:", f"{'; '.join(renamed)}.")] if renamed else []
