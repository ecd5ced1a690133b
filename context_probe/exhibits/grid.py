"""Training condition × test condition: is the context needed, or does its absence merely look unfamiliar?"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure as Canvas

from context_probe.exhibits.corpus_runs import TRAINING_CONDITION_KEYS, CorpusRuns, Model, trained_under
from imsl.report.changes import INTACT, Change, ConditionPredictions
from imsl.report.exhibit import CONDITION, Cell, Column, Exhibit, Figure, Linked, Rank, Summary, Table
from imsl.report.figures import heatmap, wrapped
from imsl.report.gains import GAIN_COLUMNS, baselines_of, corrected_together, gain_caption, gain_cells
from imsl.report.wording import condition_clause, condition_title, points_with_interval, with_condition

USUAL = (INTACT, "remove", "shuffle")

Grid = Mapping[str, Model]  # by training condition


def exhibit(runs: CorpusRuns) -> Exhibit | None:
    grids = _grids(runs)
    if not grids:
        return None
    tested = list(dict.fromkeys(condition for grid in grids.values() for condition in grid))
    rows = [(name, trained, model) for name, grid in grids.items() for trained, model in grid.items() if model.variant]
    body: Iterable[Sequence[Cell | Linked]] = (
        (name, trained, model.seeds, *(model.accuracy_cell(condition) for condition in tested), _flags(model, tested))
        for name, trained, model in rows
    )
    models = [model for grid in grids.values() for model in grid.values()]
    accuracies = (Column(name, "Tested under", "highest", baselines_of(models), True) for name in tested)
    columns: list[str | Column] = ["System", Column("Trained under", names_conditions=True), "Seeds", *accuracies]
    caption = "Accuracy in percent: mean ± standard deviation over seeds."
    table = Table.of(caption, [*columns, "Flags"], body, blocks=(name for name, _, _ in rows))
    size = 1.8 + 1.0 * len(tested), sum(0.9 + 0.5 * len(grid) for grid in grids.values())
    figure = Figure("Accuracy in percent, by training and test condition.", partial(_draw, grids, tested), size)
    return runs.exhibit(models, [table, _contrasts(grids)], [figure], summary=_summary(runs, grids, figure))


def _summary(runs: CorpusRuns, grids: Mapping[str, Grid], figure: Figure) -> Summary | None:
    """Of the first model that was trained both on intact input and under a condition."""
    for name, grid in grids.items():
        for condition, model in grid.items():
            usual, own = grid[INTACT].answers.change(condition), model.answers.accuracy(condition)
            if usual and (need := Change.between(usual.before, own)):
                question = f"Can a model learn {runs.data_name} when {condition_clause(condition)}?"
                answer = (
                    f"Trained and tested that way, {name} gets {need.after.mean:.1%} right, against "
                    f"{need.before.mean:.1%} on intact input: {points_with_interval(need.gain)}. "
                    f"Trained on intact input and tested that way, it gets {usual.after.mean:.1%}."
                )
                return Summary(question, answer, (), figure, model.answers.baselines, rank=Rank.SECONDARY)
    return None


def _grids(runs: CorpusRuns) -> dict[str, Grid]:
    """Models that were trained alike but for the condition, where one of them had perturbed data."""
    grids: dict[str, Grid] = {}
    variants = {model: model.variant for model in runs.all_models if model.variant}
    for model, variant in variants.items():
        if trained_under(variant) != INTACT and not any(model in grid.values() for grid in grids.values()):
            found = {trained_under(v): m for m, v in variants.items() if v.matches(variant, TRAINING_CONDITION_KEYS)}
            missing = Model("", "missing", ConditionPredictions({}), model.system, None)
            name = found.get(INTACT, model).label
            plain = name.replace(f", trained {with_condition(trained_under(variant))}", "")
            name = name if plain in (*grids, *(other.label for other in variants)) else plain
            grids[name] = dict.fromkeys(USUAL, missing) | found
    return grids


def _flags(model: Model, tested: Sequence[str]) -> str:
    return "; ".join(f"{condition_title(name)}: {flag}" for name in tested for flag in model.answers.flags(name))


def _contrasts(grids: Mapping[str, Grid]) -> Table:
    rows, changes = [], []
    for name, grid in grids.items():
        for condition, model in grid.items():
            if condition == INTACT or not model.variant:
                continue
            for question, tested in (("familiarity", condition), ("need", INTACT)):
                rows.append((name, condition, question, f"trained intact, tested {_under(tested)}"))
                changes.append(Change.between(grid[INTACT].answers.accuracy(tested), model.answers.accuracy(condition)))
    caption = (
        "The gain of a model that is trained and tested under one condition. A familiarity gain that is clearly above "
        "zero is accuracy that the usual model loses only because the input is new to it, and one clearly below zero "
        "means that training under the condition harms. A need gain that is clearly below zero is accuracy that such "
        "training does not win back, so the task needs what was taken away. Any other does not show that it does. "
        + gain_caption()
    )
    gains = map(gain_cells, changes, corrected_together(changes))  # unlinked: the explorer shows one model at a time
    body = ((*row, *gain) for row, gain in zip(rows, gains, strict=True))
    return Table.of(caption, ["System", CONDITION, "Question", "Over", *GAIN_COLUMNS], body, "gains")


def _under(condition: str) -> str:
    return "intact" if condition == INTACT else with_condition(condition)


def _draw(grids: Mapping[str, Grid], tested: Sequence[str], canvas: Canvas) -> None:
    for axes, (name, grid) in zip(canvas.subplots(len(grids), squeeze=False)[:, 0], grids.items(), strict=True):
        models = list(grid.values())
        samples = [[model.answers.accuracy(condition) for condition in tested] for model in models]
        means = np.array([[100 * sample.mean if sample else np.nan for sample in row] for row in samples])
        absent = ["not evaluated" if model.answers.predictions else model.seeds for model in models]
        texts = [[absent[y] if np.isnan(mean) else f"{mean:.2f}" for mean in row] for y, row in enumerate(means)]
        heatmap(axes, means, texts, least_span=10)
        axes.set_xticks(range(len(tested)), map(condition_title, tested))
        axes.set_yticks(range(len(grid)), map(condition_title, grid))
        axes.set(xlabel="Tested under", ylabel="Trained under", title=wrapped(name))
