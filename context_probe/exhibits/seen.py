"""Results split by whether an example's sentence, and its idiom, were in the training data."""

from context_probe.exhibits.corpus_runs import CorpusRuns, Model, is_trained
from imsl.report.changes import INTACT, having
from imsl.report.exhibit import Cell, Exhibit, Spread, Table
from imsl.report.probes import GAIN_CAPTION, GAIN_COLUMNS, gain_cells

CONDITIONS = ("remove", "shuffle")


def exhibit(runs: CorpusRuns) -> Exhibit | None:
    models = [model for model in runs.models if not model.variant or is_trained(model.variant)]
    if not any(model.variant for model in models):
        return None
    notes = [
        "Seen means among the examples that the model was trained on. The validation split, and rows outside "
        "data.fraction, are not among them, so a note on the whole training file can count more as seen.",
        "Seen and unseen examples differ in their classes and difficulty too, so a gap is not all due to memory.",
        "An example whose idiom is unknown, or that only some seeds trained on, is in neither group.",
    ]
    return runs.exhibit(models, [_table(models, what) for what in ("sentence", "idiom")], notes=notes)


def _table(models: list[Model], what: str) -> Table:
    rows: list[tuple[tuple[Cell, ...], str]] = []
    changes = []
    for model in models:
        for group, wanted in (("seen", True), ("unseen", False)) if model.answers.predictions else [(None, None)]:
            where = having(f"seen_{what}", wanted)
            intact = model.answers.accuracy(INTACT, where)
            start = (model.label, group, model.seeds, len(intact.ids) if intact else group and 0, Spread.of(intact))
            for condition in CONDITIONS if intact else [None]:
                rows.append(((*start, condition), "; ".join(model.answers.flags(condition or INTACT))))
                changes.append(model.answers.change(condition or INTACT, where=where))
    body = tuple((*start, *gain, flags) for (start, flags), gain in zip(rows, gain_cells(changes), strict=True))
    titles = ("System", what.capitalize(), "Seeds", "Examples", "Intact accuracy", "Condition")
    caption = f"By whether the example's {what} occurs in the training data. Accuracy is in percent. {GAIN_CAPTION}"
    return Table.of(caption, [*titles, *GAIN_COLUMNS, "Flags"], body, what)
