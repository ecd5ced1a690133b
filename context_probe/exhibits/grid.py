"""Training condition × test condition: is the context needed, or does its absence merely look unfamiliar?"""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure as Canvas

from context_probe.exhibits.corpus_runs import TRAINING_CONDITION_KEYS, CorpusRuns, Model, trained_under
from imsl.report.changes import INTACT, Change, ConditionPredictions
from imsl.report.exhibit import Exhibit, Figure, Spread, Table, grouped
from imsl.report.figures import heatmap, wrapped
from imsl.report.probes import GAIN_CAPTION, GAIN_COLUMNS, gain_cells

USUAL = (INTACT, "remove", "shuffle")

Grid = Mapping[str, Model]  # by training condition


def exhibit(runs: CorpusRuns) -> Exhibit | None:
    grids = _grids(runs)
    if not grids:
        return None
    tested = list(dict.fromkeys(condition for grid in grids.values() for condition in grid))
    body = tuple(
        (name, trained, model.seeds, *(Spread.of(model.answers.accuracy(c)) for c in tested), _flags(model, tested))
        for name, grid in grids.items()
        for trained, model in grid.items()
    )
    columns = ("System", "Trained under", "Seeds", *grouped(["Tested under"], *tested), "Flags")
    table = Table.of("Accuracy in percent: mean ± standard deviation over seeds.", columns, body)
    size = 1.8 + 1.0 * len(tested), sum(0.9 + 0.5 * len(grid) for grid in grids.values())
    figure = Figure("Accuracy in percent, by training and test condition.", partial(_draw, grids, tested), size)
    models = [model for grid in grids.values() for model in grid.values()]
    return runs.exhibit(models, [table, _contrasts(grids)], [figure])


def _grids(runs: CorpusRuns) -> dict[str, Grid]:
    """Models that were trained alike but for the condition, where one of them had perturbed data."""
    grids: dict[str, Grid] = {}
    variants = {model: model.variant for model in runs.all_models if model.variant}
    for model, variant in variants.items():
        if trained_under(variant) != INTACT and not any(model in grid.values() for grid in grids.values()):
            found = {trained_under(v): m for m, v in variants.items() if v.matches(variant, TRAINING_CONDITION_KEYS)}
            missing = Model("", "missing", ConditionPredictions({}), model.system, None)
            name = found.get(INTACT, model).label
            plain = name.replace(f", trained under {trained_under(variant)}", "")
            name = name if plain in (*grids, *(other.label for other in variants)) else plain
            grids[name] = dict.fromkeys(USUAL, missing) | found
    return grids


def _flags(model: Model, tested: Sequence[str]) -> str:
    return "; ".join(f"{condition}: {flag}" for condition in tested for flag in model.answers.flags(condition))


def _contrasts(grids: Mapping[str, Grid]) -> Table:
    rows, changes = [], []
    for name, grid in grids.items():
        for condition in (condition for condition in grid if condition != INTACT):
            matched = grid[condition].answers.accuracy(condition)
            for question, tested in (("familiarity", condition), ("need", INTACT)):
                rows.append((name, condition, question, f"trained under {INTACT}, tested under {tested}"))
                changes.append(Change.between(grid[INTACT].answers.accuracy(tested), matched))
    caption = (
        "The gain of a model trained and tested under one condition. A familiarity gain above zero is accuracy that "
        "the usual model loses only because the input is new to it. A need gain below zero is accuracy that "
        f"training under the condition does not win back. {GAIN_CAPTION}"
    )
    body = tuple((*row, *gain) for row, gain in zip(rows, gain_cells(changes), strict=True))
    return Table.of(caption, ["System", "Condition", "Question", "Over", *GAIN_COLUMNS], body, "gains")


def _draw(grids: Mapping[str, Grid], tested: Sequence[str], canvas: Canvas) -> None:
    for axes, (name, grid) in zip(canvas.subplots(len(grids), squeeze=False)[:, 0], grids.items(), strict=True):
        models = list(grid.values())
        samples = [[model.answers.accuracy(condition) for condition in tested] for model in models]
        means = np.array([[100 * sample.mean if sample else np.nan for sample in row] for row in samples])
        absent = ["not evaluated" if model.answers.predictions else model.seeds for model in models]
        texts = [[absent[y] if np.isnan(mean) else f"{mean:.2f}" for mean in row] for y, row in enumerate(means)]
        heatmap(axes, means, texts, least_span=10)
        axes.set_xticks(range(len(tested)), tested)
        axes.set_yticks(range(len(grid)), list(grid))
        axes.set(xlabel="Tested under", ylabel="Trained under", title=wrapped(name))
