"""Models' gains under conditions: the tests that all tables share, their cells, and what they add up to."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

from imsl.report.baselines import Baselines
from imsl.report.changes import INTACT, Change, ConditionPredictions, Filter
from imsl.report.dots import dot_plot
from imsl.report.estimates import LEVEL
from imsl.report.exhibit import Cell, Figure, Filters, Interval, Linked, PValue, Rank, Spread, Summary, grouped
from imsl.report.statistics import holm
from imsl.report.wording import (
    chance_clause,
    chance_points,
    condition_clause,
    condition_label,
    condition_title,
    counted,
    despite_interval,
    listed,
    points_with_interval,
)

GAIN_COLUMNS = ("Pairs", *grouped(["Gain"], "measured", "Holm p"))
MOST_POINTS = 4
PValues = Mapping[tuple[str, str], float]  # by a model's label and a condition


@dataclass(frozen=True)
class Probed:
    """A model's name in tables, the state of its seeds, and its answers."""

    label: str
    seeds: str
    answers: ConditionPredictions
    is_trained_intact: bool = field(default=True, kw_only=True)

    def filters(self, condition: str, **others: str) -> Filters:
        """Those with which the explorer shows its examples."""
        return {"model": self.label, "condition": condition, **others}

    def accuracy_cell(self, condition: str, where: Filter | None = None, **filters: str) -> Linked:
        """`filters` give the explorer the examples that pass `where`."""
        baselines = Baselines.of(filter(where, self.answers.examples(condition)))
        return Linked(Spread.of(self.answers.accuracy(condition, where)), self.filters(condition, **filters), baselines)


@dataclass(frozen=True)
class Correction:
    """Holm's p of each gain, which is the same in every table, and the tests that it is corrected over."""

    p_values: PValues
    family: str = "this table"


def baselines_of(models: Sequence[Probed]) -> Baselines | None:
    """Of the first model that has answered. They all have the same examples."""
    return next(filter(None, (model.answers.baselines for model in models)), None)


def gain_caption(family: str = "this table") -> str:
    return (
        "A gain is in points, with its 95% interval, over the labelled examples that both conditions have (Pairs). "
        f"The interval and Holm's p, corrected over {family}, are paired and clustered."
    )


def corrected(models: Sequence[Probed], baseline: str = INTACT, apart_from: Container[tuple[str, str]] = ()) -> PValues:
    """Holm's p over all the gains from one baseline."""
    gains = {
        (model.label, condition): change.gain
        for model in models
        for condition in model.answers.predictions
        if (baseline == INTACT or condition.endswith(f"_{baseline}"))
        and (model.label, condition) not in apart_from
        and (change := model.answers.change(condition, baseline))
    }
    return dict(zip(gains, holm([gain.p_value() for gain in gains.values()]), strict=True))


def corrected_together(changes: Sequence[Change | None]) -> list[float | None]:
    """Holm's p for gains that only one table has."""
    p_values = iter(holm([change.gain.p_value() for change in changes if change]))
    return [next(p_values) if change else None for change in changes]


def gain_cells(
    change: Change | None, p_value: float | None, filters: Filters | None = None
) -> tuple[Cell | Linked, ...]:
    """Those under `GAIN_COLUMNS`. The gain links to the answers that changed."""
    if change is None or p_value is None:
        return (None,) * len(GAIN_COLUMNS)
    gain = Interval.of(change.gain)
    linked = Linked(gain, {**filters, "answers": "flipped"}) if filters else gain
    return change.pairs, linked, PValue(p_value)


def gains_summary(
    data: str,
    models: Sequence[Probed],
    conditions: Sequence[str],
    p_values: PValues,
    baseline: str = INTACT,
    rank: Rank = Rank.SECONDARY,
) -> Summary | None:
    """Of the first of the `conditions` that has a gain. A single model's other conditions are summed up too."""
    changes = {(m, c): change for c in conditions for m in models if (change := m.answers.change(c, baseline))}
    if not changes:
        return None
    main = next(iter(changes))[1]
    tested = [model for model, condition in changes if condition == main]
    if len(tested) == 1:
        own = {condition: change for (model, condition), change in changes.items() if model is tested[0]}
        answer, points, figure = _of_one(tested[0], own, p_values, baseline)
    else:
        answer, points, figure = _of_several({m: changes[m, main] for m in tested}, main, p_values, baseline)
    start = "Does" if baseline == INTACT else f"If {condition_clause(baseline)}, does"
    question = f"{start} accuracy on {data} change when {_clause(main, baseline)}?"
    return Summary(question, answer, tuple(points), figure, tested[0].answers.baselines, rank=rank)


Findings = tuple[str, list[tuple[str, str]], Figure]


def _of_one(model: Probed, changes: Mapping[str, Change], p_values: PValues, baseline: str) -> Findings:
    def finding(condition: str) -> str:
        direction = _direction(changes[condition], p_values[model.label, condition])
        verdict = {-1: "a clear loss", 0: "no clear change", 1: "a clear gain"}[direction]
        verdict += "" if direction else despite_interval(changes[condition].gain)
        return f"{verdict}, {points_with_interval(changes[condition].gain)}."

    main, *others = changes
    before, after = changes[main].before.mean, changes[main].after.mean
    answer = f"{model.label} goes from {before:.1%} to {after:.1%} right. That is {finding(main)}"
    if (test := model.answers.chance_test(baseline)) and not test.beats_chance:
        answer += f" That says little, as it starts from an accuracy that is {chance_clause(test)}."
    points = [(f"When {_clause(condition, baseline)}:", finding(condition)) for condition in others[:MOST_POINTS]]
    rows = {condition_label(name): [model.answers.accuracy(name)] for name in (baseline, *changes)}
    caption = f"The accuracy of {model.label} under each condition, with its 95% interval."
    return answer, points, dot_plot(caption, rows, model.answers.baselines)


def _of_several(changes: Mapping[Probed, Change], condition: str, p_values: PValues, baseline: str) -> Findings:
    directions = {model: _direction(change, p_values[model.label, condition]) for model, change in changes.items()}
    losing, same, gaining = ([model for model in changes if directions[model] == sign] for sign in (-1, 0, 1))
    if losing or gaining:
        counts = {"falls clearly": losing, "rises clearly": gaining, "shows no clear change": same}
        parts = [f"{what} for {len(found)}" for what, found in counts.items() if found]
        answer = f"Among {counted(len(changes), 'model')}, accuracy {listed(parts)}."
    else:
        gains = [100 * change.gain.value for change in changes.values()]
        answer = (
            f"No clear change is shown for any of the {len(changes)} models. The measured changes, from "
            f"{min(gains):+z.1f} to {max(gains):+z.1f} points, could be noise"
            f"{max(despite_interval(change.gain) for change in changes.values())}."
        )
    points = [
        (heading, listed([f"{model.label} ({100 * changes[model].gain.value:+.1f} points)" for model in found]) + ".")
        for heading, found in (("It falls for", losing), ("It rises for", gaining))
        if found
    ]
    points += chance_points({model.label: model.answers.chance_test(baseline) for model in changes})
    rows = {model.label: [change.before, change.after] for model, change in changes.items()}
    caption = f"Accuracy with its 95% interval. Under “{condition}”, {condition_clause(condition)}."
    series = condition_title(baseline), condition
    return answer, points, dot_plot(caption, rows, next(iter(changes)).answers.baselines, series)


def _clause(condition: str, baseline: str) -> str:
    """What the condition changes besides the baseline."""
    return condition_clause(condition.removesuffix(f"_{baseline}"))


def _direction(change: Change, p_value: float) -> int:
    return 0 if p_value >= LEVEL else 1 if change.gain.value > 0 else -1
