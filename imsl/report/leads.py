"""The exhibit of a comparison: each system's accuracy, its paired difference from a baseline, and a verdict."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from statistics import fmean, stdev

from matplotlib.figure import Figure as Canvas

from imsl.data.metrics import above_chance
from imsl.report.claims import Claim, Comparison, Verdict, judge
from imsl.report.comparison import System, short_name
from imsl.report.exhibit import SPREAD, Cell, Exhibit, Figure, Interval, PValue, Spread, Table, grouped
from imsl.report.figures import COLOURS, GREY, wrapped
from imsl.report.statistics import Sample, beats_chance, compare, estimate
from imsl.report.variants import caveats

VERDICTS = {"supported": "better", "contradicted": "worse", "undecided": "no clear difference"}


def comparison_exhibit(name: str, systems: Sequence[System], baseline: System, notes: Sequence[str] = ()) -> Exhibit:
    others = [system for system in systems if system is not baseline]
    leads = (Comparison(system.label, compare(system.accuracy, baseline.accuracy)) for system in others)
    verdicts = dict(zip(others, judge([Claim(lead.description, "", (lead,)) for lead in leads]), strict=True))
    constant = 100 * _constant_accuracy(baseline)
    rows = [(*_figures(s), *_lead(verdicts.get(s), s is baseline), _flags(s)) for s in systems]
    rows.append(("The best constant answer", None, Spread(constant, None), *[None] * 6, ""))
    columns = (
        *("System", "Seeds", *grouped(["Accuracy"], "measured", "from", "to")),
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
    size = 6.5, 1.0 + 0.25 * sum(len(wrapped(system.label).splitlines()) for system in systems)
    figure = Figure("Accuracy, with its 95% interval.", partial(_draw, systems, constant), size)
    variants = list(dict.fromkeys(system.variant for system in systems))
    tables = (Table.of(caption, columns, rows), *_other_metrics([s for s in systems if not s.is_ensemble]))
    every_note = (*notes, *_conditions_notes(systems), *caveats(variants))
    return Exhibit(
        name, "Which system is best?" if others else "Accuracy", describe(systems), tables, (figure,), notes=every_note
    )


def describe(systems: Sequence[System]) -> str:
    variants = [system.variant for system in systems]
    facts = {
        "Data": [variant.record["data"]["label"] for variant in variants],
        "Split": [system.file.partition(".")[0] for system in systems],
        "Folds": [str(folds) for variant in variants if (folds := variant.config.get("data.folds"))],
        "Labelled examples": [f"{len(systems[0].accuracy.ids):,}"],
        "Models": [short_name(variant.backbone) for variant in variants if variant.backbone],
    }
    return " ".join(f"{name}: {', '.join(dict.fromkeys(values))}." for name, values in facts.items() if values)


def _figures(system: System) -> tuple[Cell, ...]:
    interval = Interval.of(estimate(system.accuracy))
    return system.label, system.seeds, Spread.of(system.accuracy), interval.low, interval.high


def _lead(verdict: Verdict | None, is_baseline: bool) -> tuple[Cell, ...]:
    if verdict is None or verdict.deciding is None or verdict.p_value is None:
        return None, None, None, "baseline" if is_baseline else None
    detectable = 100 * verdict.detectable if verdict.detectable else None  # two rows that agree give no estimate
    return Interval.of(verdict.deciding.difference), PValue(verdict.p_value), detectable, VERDICTS[verdict.outcome]


def _flags(system: System) -> str:
    lead = Sample.of(system.by_seed, above_chance)
    return "" if lead and beats_chance(lead) else "not shown to beat chance"


def _constant_accuracy(system: System) -> float:
    right = Counter(index for prediction in system.answers.values() for index in prediction.answers)
    return max(right.values()) / len(system.answers)


def _conditions_notes(systems: Sequence[System]) -> list[str]:
    notes = [f"{s.label} is scored on {s.file}." for s in systems if "." in s.file and not s.is_ensemble]
    if any(system.is_ensemble for system in systems):
        notes.append("An ensemble averages its seeds' probabilities. It is one model, so its interval covers no seeds.")
    return notes


def _other_metrics(systems: Sequence[System]) -> list[Table]:
    def values(system: System, name: str) -> Spread | None:
        key = f"{system.file}/{name}"
        found = [100 * run.metrics[key] for run in system.variant.finished if key in run.metrics]
        return Spread(fmean(found), stdev(found) if len(found) > 1 else None) if found else None

    keys = (key.partition("/") for system in systems for key in system.variant.finished[0].metrics)
    names = [*dict.fromkeys(n for file, _, n in keys if n != "accuracy" and file in {s.file for s in systems})]
    rows = ((system.label, *(values(system, name) for name in names)) for system in systems)
    caption = f"The other figures of metrics.json, over all of each run's examples. {SPREAD}"
    return [Table.of(caption, ["System", *names], rows, "metrics")] if names else []


def _draw(systems: Sequence[System], constant: float, canvas: Canvas) -> None:
    axes, places = canvas.subplots(), range(len(systems))
    means = [Interval.of(estimate(system.accuracy)) for system in systems]
    axes.hlines(places, [mean.low for mean in means], [mean.high for mean in means], color=COLOURS[0])
    axes.plot([mean.value for mean in means], places, "o", color=COLOURS[0])
    axes.axvline(constant, color=GREY, linestyle=":", linewidth=1, label="The best constant answer")
    axes.set_yticks(places, [wrapped(system.label) for system in systems])
    axes.set(xlabel="Accuracy (%)", ylim=(len(systems) - 0.4, -0.6))
    axes.grid()
    canvas.legend(loc="outside upper right")
