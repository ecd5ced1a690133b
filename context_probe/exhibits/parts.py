"""Gains on a part of the examples, such as those with a rare idiom."""

from collections.abc import Sequence
from typing import NamedTuple

from context_probe.exhibits.corpus_runs import CorpusRuns, Model
from context_probe.exhibits.removal_claims import correction
from imsl.report.changes import INTACT, Filter
from imsl.report.exhibit import Cell, Linked
from imsl.report.gains import corrected_together, gain_cells

FAMILY = "this table unless a row has all the examples"


class PartGain(NamedTuple):
    model: Model
    condition: str
    where: Filter | None
    subset: str  # the part's name in the explorer


def cells_of(runs: CorpusRuns, gains: Sequence[PartGain]) -> list[tuple[Cell | Linked, ...]]:
    """A part that has all the examples is no new test, and keeps the p that the other tables give."""
    changes, cells = [gain.model.answers.change(gain.condition, where=gain.where) for gain in gains], []
    for (model, condition, _, subset), change, p_value in zip(gains, changes, corrected_together(changes), strict=True):
        if change and (whole := model.answers.change(condition)) and change.pairs == whole.pairs:
            p_value = correction(runs, INTACT).p_values[model.label, condition]
        cells.append(gain_cells(change, p_value, model.filters(condition, subset=subset)))
    return cells
