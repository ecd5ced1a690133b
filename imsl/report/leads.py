"""The exhibit of a comparison: each system's accuracy, its paired difference from a baseline, and a verdict."""

from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

from imsl.data.doubts import flags_of
from imsl.report.baselines import Baselines
from imsl.report.caveats import caveats
from imsl.report.claims import Claim, Comparison, Verdict, judge
from imsl.report.comparison import Contender, short_name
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
from imsl.report.mistakes import comparison_explorer, name_of_mistakes
from imsl.report.statistics import compare, estimate
from imsl.report.wording import chance_points, highest, listed, percent_with_interval

VERDICTS = {"supported": "better", "contradicted": "worse", "undecided": "no clear difference"}


def comparison_exhibit(
    name: str, systems: Sequence[Contender], baseline: Contender, notes: Sequence[str] = ()
) -> Exhibit:
    others = [system for system in systems if system is not baseline]
    leads = (Comparison(system.label, compare(system.accuracy, baseline.accuracy)) for system in others)
    verdicts = dict(zip(others, judge([Claim(lead.description, "", (lead,)) for lead in leads]), strict=True))
    baselines = Baselines.of(baseline.answers.values())
    rows = [(*_figures(s), *_lead(verdicts.get(s), s is baseline), _doubts_and_flags(s)) for s in systems]
    measured = Column.of_accuracy("measured", "Accuracy", baselines)
    columns = (
        *("System", "Seeds", measured, *grouped(["Accuracy"], "from", "to")),
        *(*grouped(["Against the baseline"], "difference", "Holm p", "detectable", "verdict"), "Flags"),
    )
    caption = (
        "Accuracy in percent (mean ± standard deviation over seeds), with its 95% interval. A difference is in points, "
        "paired by example, with its 95% interval. Holm's p is corrected over this table. Detectable is the smallest "
        "difference that these examples and seeds would show four times in five."
    )
    if not others:
        columns, rows = (*columns[:5], columns[-1]), [(*row[:5], row[-1]) for row in rows]
        caption = caption.partition(" A difference")[0]
    dots = {system.label: [system.accuracy] for system in systems}
    figure = dot_plot("Accuracy, with its 95% interval.", dots, baselines, name="")
    variants = list(dict.fromkeys(system.variant for system in systems))
    tables = (Table.of(caption, columns, rows), *_other_metrics([s for s in systems if not s.is_ensemble]))
    every_note = (*notes, *_conditions_notes(systems), *caveats(variants))
    return Exhibit(
        name,
        "All systems" if others else "Accuracy",
        describe(systems),
        tables,
        (figure,),
        notes=every_note,
        explorer=comparison_explorer(systems),
        summary=_summary(baseline, verdicts, figure, baselines),
    )


def _summary(
    baseline: Contender, verdicts: Mapping[Contender, Verdict], figure: Figure, baselines: Baselines | None
) -> Summary:
    data, best = baseline.variant.record["data"]["label"], max([baseline, *verdicts], key=lambda s: s.accuracy.mean)
    accuracy = estimate(best.accuracy)
    points = chance_points({system.label: system.chance_test for system in (baseline, *verdicts)})
    if not verdicts:
        question, answer = (
            f"How accurate is {best.label} on {data}?",
            f"It gets {percent_with_interval(accuracy)} right.",
        )
        return Summary(question, answer, tuple(points), figure, baselines, rank=Rank.SECONDARY)

    def with_outcome(outcome: str) -> list[str]:
        found = (system for system, verdict in verdicts.items() if verdict.outcome == outcome)
        return [f"{s.label} ({100 * (s.accuracy.mean - baseline.accuracy.mean):+.1f} points)" for s in found]

    clear = {"better": with_outcome("supported"), "worse": with_outcome("contradicted")}
    points[:0] = [(f"Clearly {word} than the baseline:", f"{listed(names)}.") for word, names in clear.items() if names]
    points += _unnamed_models([baseline, *verdicts])
    tied = [s.label for s in (baseline, *verdicts) if abs(s.accuracy.mean - best.accuracy.mean) < 1e-9]
    answer = highest("accuracy", tied, accuracy)
    if tied == [baseline.label]:
        answer += " It is the baseline."
    else:
        answer += f" The baseline is {baseline.label}, with {baseline.accuracy.mean:.1%}."
    answer += "" if any(clear.values()) else " No system differs clearly from it."
    return Summary(f"Which system is the most accurate on {data}?", answer, tuple(points), figure, baselines)


def _unnamed_models(systems: Sequence[Contender]) -> list[tuple[str, str]]:
    """Or a difference between two pretrained models would be taken for one between two methods."""
    models = {s.label: short_name(s.variant.backbone) for s in systems if s.variant.backbone and not s.is_ensemble}
    unnamed = [f"{label} has {model}" for label, model in models.items() if model not in label]
    is_mixed = unnamed and len(set(models.values())) > 1
    return [("The rows start from different models:", f"{listed(unnamed)}.")] if is_mixed else []


def describe(systems: Sequence[Contender]) -> str:
    variants = [system.variant for system in systems]
    facts = {
        "Data": [variant.record["data"]["label"] for variant in variants],
        "Split": [system.file.partition(".")[0] for system in systems],
        "Folds": [str(folds) for variant in variants if (folds := variant.config.get("data.folds"))],
        "Labelled examples": [f"{len(systems[0].accuracy.ids):,}"],
        "Models": [short_name(variant.backbone) for variant in variants if variant.backbone],
    }
    return " ".join(f"{name}: {', '.join(dict.fromkeys(values))}." for name, values in facts.items() if values)


def _figures(system: Contender) -> tuple[Cell | Linked, ...]:
    interval, accuracy = Interval.of(estimate(system.accuracy)), Spread.of(system.accuracy)
    return system.label, system.seeds, to_list(accuracy, name_of_mistakes(system)), interval.low, interval.high


def _lead(verdict: Verdict | None, is_baseline: bool) -> tuple[Cell, ...]:
    if verdict is None or verdict.deciding is None or verdict.p_value is None:
        return None, None, None, "baseline" if is_baseline else None
    detectable = verdict.detectable and 100 * verdict.detectable
    return Interval.of(verdict.deciding.difference), PValue(verdict.p_value), detectable, VERDICTS[verdict.outcome]


def _flags(system: Contender) -> str:
    test = system.chance_test
    return "" if test is None or test.beats_chance else test.standing.value


def _doubts_and_flags(system: Contender) -> str:
    doubts = flags_of(system.variant.predictions(system.file).values())
    return "; ".join(filter(None, [*doubts, _flags(system)]))


def _conditions_notes(systems: Sequence[Contender]) -> list[str]:
    notes = [f"{s.label} is scored on {s.file}." for s in systems if "." in s.file and not s.is_ensemble]
    if any(system.is_ensemble for system in systems):
        notes.append("An ensemble averages its seeds' probabilities. It is one model, so its interval covers no seeds.")
    return notes


def _other_metrics(systems: Sequence[Contender]) -> list[Table]:
    def values(system: Contender, name: str) -> Spread | None:
        key = f"{system.file}/{name}"
        found = [100 * run.metrics[key] for run in system.variant.finished if key in run.metrics]
        return Spread(fmean(found), stdev(found) if len(found) > 1 else None) if found else None

    keys = (key.partition("/") for system in systems for key in system.variant.finished[0].metrics)
    names = [*dict.fromkeys(n for file, _, n in keys if n != "accuracy" and file in {s.file for s in systems})]
    rows = ((system.label, *(values(system, name) for name in names)) for system in systems)
    caption = f"The other figures of metrics.json, over all of each run's examples. {SPREAD}"
    return [Table.of(caption, ["System", *names], rows, "metrics")] if names else []
