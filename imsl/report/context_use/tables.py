"""The tables of a diagnosis of ready-made models."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from imsl.conditions.substitute import Substitute
from imsl.data.doubts import flags_of
from imsl.report.changes import INTACT
from imsl.report.context_use.models import SWAP_PASSAGE, DiagnosedModel
from imsl.report.context_use.shortcut import PartialResult
from imsl.report.context_use.substitution import Substitution, stored
from imsl.report.context_use.verdicts import ContextVerdict
from imsl.report.exhibit import Cell, Column, Linked, Percent, Table, grouped
from imsl.report.statistics import Sample, estimate

WITH_INTERVAL = "in percent, with its 95% interval"


class Input(NamedTuple):
    """What the models were given, for one column."""

    name: str  # in a DataFrame
    title: str
    conditions: Sequence[str]  # the figure is their mean


def inputs_of(model: DiagnosedModel) -> list[Input]:
    """Those that the model was scored on."""
    if model.is_open:
        inputs = [
            Input("whole", "With the passage", [INTACT]),
            Input("partial", "No passage", [model.partial_condition]),
            Input("swapped", "Another passage", [SWAP_PASSAGE]),
            Input("substituted", "Answer substituted", [Substitute.name]),
        ]
    else:
        inputs = [
            Input("whole", "Whole input", [INTACT]),
            Input("partial", "Partial input", [model.partial_condition]),
            Input("swapped", "Swapped context", model.swaps),
            Input("swapped_passage", "Swapped passage", [SWAP_PASSAGE]),
        ]
    return [given for given in inputs if model.sample(given.conditions)]


def all_inputs(models: Sequence[DiagnosedModel]) -> list[Input]:
    """Those of the model that has most."""
    return max(map(inputs_of, models), key=len)


def percent_of(sample: Sample | None) -> Percent | None:
    return Percent.of(estimate(sample)) if sample else None


def main_table(verdicts: Mapping[DiagnosedModel, ContextVerdict | None], baselines: Sequence[PartialResult]) -> Table:
    """Each model's accuracy on each input. The `baselines` have only the partial input."""
    first = next(iter(verdicts))
    inputs = all_inputs(list(verdicts))
    rows: list[list[Cell | Linked]] = []
    for model, verdict in verdicts.items():
        figures = [_linked(model, given, model.sample(given.conditions)) for given in inputs]
        flags = flags_of(model.answers.predictions[INTACT].values())
        rows.append([model.label, *figures, verdict and verdict.answer, "; ".join(flags)])
    for baseline in baselines:
        figure = Percent.of(baseline.test.accuracy)
        rows.append([baseline.name, *(figure if given.name == "partial" else None for given in inputs), None, ""])

    caption = f"{'Exact match' if first.is_open else 'Accuracy'} {WITH_INTERVAL}."
    if first.is_open:
        caption += " Where the answer is substituted, the new one counts as right."
    elif first.partial_input:
        caption += f" The partial input is {first.partial_input} alone. A swap gives each example another's context."
    # Substituted answers are others, so chance on the intact questions does not hold for them.
    columns = [
        Column(given.title, baselines=None if given.name == "substituted" else first.answers.baselines)
        for given in inputs
    ]
    return Table.of(caption, ["Model", *columns, "Reads the context", "Flags"], rows)


def tables_of_open_answers(models: Sequence[DiagnosedModel]) -> list[Table]:
    """What the models do with a substituted answer, and their scores by rules that are milder than exact match."""
    f1 = f"The F1 of the answer's words, {WITH_INTERVAL}."
    contains = f"The share of the answers that have an accepted one among their words, {WITH_INTERVAL}."
    tables = [_substitution_table(models), _metric_table(models, "f1", f1)]
    tables.append(_metric_table(models, "contains_answer", contains))
    return [table for table in tables if table.rows]


def _metric_table(models: Sequence[DiagnosedModel], metric: str, caption: str) -> Table:
    inputs = all_inputs(models)
    rows = []
    for model in models:
        rows.append([model.label, *(percent_of(model.sample(given.conditions, stored(metric))) for given in inputs)])
    return Table.of(caption, ["Model", *(given.title for given in inputs)], rows, metric.replace("_", "-"))


def _substitution_table(models: Sequence[DiagnosedModel]) -> Table:
    rows = []
    for model in models:
        substitution = Substitution.of(model)
        if substitution:
            rows.append([model.label, *_cells_of(substitution), *_cells_of(substitution.in_conflict(model))])
    caption = (
        "How often a model follows a passage that was given another answer, and how often it keeps the old answer, "
        f"{WITH_INTERVAL}. Its memory and the passage conflict only on the questions that it knows without a passage."
    )
    columns = grouped(["All with a substitute", "Known without a passage"], "questions", "follows", "keeps")
    return Table.of(caption, ["Model", *columns], rows, "substitution")


def _cells_of(substitution: Substitution | None) -> list[Cell]:
    if substitution is None:
        return [0, None, None]
    return [substitution.size, percent_of(substitution.follows), percent_of(substitution.keeps)]


def _linked(model: DiagnosedModel, given: Input, sample: Sample | None) -> Linked:
    return Linked(percent_of(sample), {"model": model.label, "condition": given.conditions[0]})
