"""Training condition × test condition: is the context needed, or does its absence merely look unfamiliar?"""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure as Canvas

from context_probe.exhibits.study import TRAINING_CONDITION_KEYS, Model, Study, trained_under
from imsl.report.conditions import INTACT, Change, Outcomes
from imsl.report.exhibit import Column, Exhibit, Figure, Spread, Table
from imsl.report.figures import GREY, wrapped
from imsl.report.probes import GAIN_CAPTION, GAIN_COLUMNS, gain_cells

USUAL = (INTACT, "remove", "shuffle")

Grid = Mapping[str, Model]  # by training condition


def build(study: Study) -> Exhibit | None:
    grids = _grids(study)
    if not grids:
        return None
    tested = list(dict.fromkeys(condition for grid in grids.values() for condition in grid))
    body = tuple(
        (name, trained, model.seeds, *(Spread.of(model.outcomes.accuracy(c)) for c in tested), _flags(model, tested))
        for name, grid in grids.items()
        for trained, model in grid.items()
    )
    first = map(Column, ("System", "Trained under", "Seeds"))
    columns = (*first, *(Column(condition, "Tested under") for condition in tested), Column("Flags"))
    table = Table("Accuracy in percent: mean ± standard deviation over seeds.", columns, body)
    size = 1.8 + 1.0 * len(tested), sum(0.9 + 0.5 * len(grid) for grid in grids.values())
    figure = Figure("Accuracy in percent, by training and test condition.", partial(_draw, grids, tested), size)
    models = [model for grid in grids.values() for model in grid.values()]
    return study.exhibit(models, [table, _contrasts(grids)], [figure])


def _grids(study: Study) -> dict[str, Grid]:
    """Models that were trained alike but for the condition, where one of them had perturbed data."""
    grids: dict[str, Grid] = {}
    variants = {model: model.variant for model in study.all_models if model.variant}
    for model, variant in variants.items():
        if trained_under(variant) != INTACT and not any(model in grid.values() for grid in grids.values()):
            found = {trained_under(v): m for m, v in variants.items() if v.matches(variant, TRAINING_CONDITION_KEYS)}
            missing = Model("", "missing", Outcomes({}), model.system, None)
            name = found.get(INTACT, model).label
            plain = name.replace(f", trained under {trained_under(variant)}", "")
            name = name if plain in (*grids, *(other.label for other in variants)) else plain
            grids[name] = dict.fromkeys(USUAL, missing) | found
    return grids


def _flags(model: Model, tested: Sequence[str]) -> str:
    return "; ".join(f"{condition}: {flag}" for condition in tested for flag in model.outcomes.flags(condition))


def _contrasts(grids: Mapping[str, Grid]) -> Table:
    rows, changes = [], []
    for name, grid in grids.items():
        for condition in (condition for condition in grid if condition != INTACT):
            matched = grid[condition].outcomes.accuracy(condition)
            for question, tested in (("familiarity", condition), ("need", INTACT)):
                rows.append((name, condition, question, f"trained under {INTACT}, tested under {tested}"))
                changes.append(Change.between(grid[INTACT].outcomes.accuracy(tested), matched))
    caption = (
        "The gain of a model trained and tested under one condition. A familiarity gain above zero is accuracy that "
        "the usual model loses only because the input is new to it. A need gain below zero is accuracy that "
        f"training under the condition does not win back. {GAIN_CAPTION}"
    )
    body = tuple((*row, *gain) for row, gain in zip(rows, gain_cells(changes), strict=True))
    return Table(caption, (*map(Column, ("System", "Condition", "Question", "Over")), *GAIN_COLUMNS), body, "gains")


def _draw(grids: Mapping[str, Grid], tested: Sequence[str], canvas: Canvas) -> None:
    for axes, (name, grid) in zip(canvas.subplots(len(grids), squeeze=False)[:, 0], grids.items(), strict=True):
        models = list(grid.values())
        samples = [[model.outcomes.accuracy(condition) for condition in tested] for model in models]
        means = np.array([[100 * sample.mean if sample else np.nan for sample in row] for row in samples])
        known = means[~np.isnan(means)].tolist() or [50.0]
        # The colours span at least ten points, or noise would look like a pattern.
        middle, reach = (max(known) + min(known)) / 2, max(5, (max(known) - min(known)) / 2)
        axes.imshow(means, cmap="Blues", vmin=middle - reach, vmax=middle + reach, aspect="auto")
        for (y, x), mean in np.ndenumerate(means):
            if np.isnan(mean):
                text, colour = "not evaluated" if models[y].outcomes.predictions else models[y].seeds, GREY
            else:
                text, colour = f"{mean:.2f}", "white" if mean > middle + 0.3 * reach else "black"
            axes.text(x, y, text, color=colour, ha="center", va="center")
        axes.set_xticks(range(len(tested)), tested)
        axes.set_yticks(range(len(grid)), list(grid))
        axes.set(xlabel="Tested under", ylabel="Trained under", title=wrapped(name))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
