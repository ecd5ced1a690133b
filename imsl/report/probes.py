"""The general exhibit of a probe: any models under any conditions, with their examples to explore."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from imsl.data.runs import Prediction
from imsl.report.changes import INTACT, Change, ConditionPredictions
from imsl.report.exhibit import Cell, Exhibit, Interval, PValue, Spread, Table, grouped
from imsl.report.explorer import Naming, explore
from imsl.report.statistics import holm
from imsl.report.variants import Variant

MOST_CLASSES = 8  # a table has no room for more; the explorer takes any number

GAIN_COLUMNS = ("Pairs", *grouped(["Gain"], "measured", "Holm p", "z-test p"))
GAIN_CAPTION = (
    "A gain is in points, with its 95% interval, over the labelled examples that both conditions have (Pairs). "
    "The interval and Holm's p, corrected over this table, are paired and clustered. The z-test is neither."
)
FLAG_NOTES = {
    "one class only": "The model gave every example the same answer, so its accuracy only reflects the class sizes.",
    "only ties": "The model's scores tied on every example. A tie counts as wrong.",
    "left out": "These examples could not be perturbed, as when a span is not found. They count in no gain.",
    "little removed": "Warning: much of the context is still there, so accuracy that survives says nothing of "
    "whether the model reads it. The marked words cover most of these texts. Name a short phrase in each row.",
}


@dataclass(frozen=True)
class Probed:
    """A model's name in tables, the state of its seeds, and its answers."""

    label: str
    seeds: str
    answers: ConditionPredictions


def probed_name(variant: Variant) -> str | None:
    """The name of the run folder or export that was probed, if it was one."""
    if not (weights := variant.config.get("model_path")):
        return None
    return Path(variant.config["model"]).name or weights  # `model=.` has no name


def gain_cells(changes: Sequence[Change | None]) -> list[tuple[Cell, ...]]:
    """The cells under `GAIN_COLUMNS` for each change."""
    corrected = iter(holm([change.gain.p_value() for change in changes if change]))
    return [
        (change.pairs, Interval.of(change.gain), PValue(next(corrected)), PValue(change.z_test))
        if change
        else (None,) * len(GAIN_COLUMNS)
        for change in changes
    ]


def flag_notes(tables: Iterable[Table]) -> list[str]:
    """What the flags in the last column of `tables` mean."""
    flags = " ".join(str(row[-1]) for table in tables if table.columns[-1].title == "Flags" for row in table.rows)
    return [f"{flag.capitalize()}: {meaning}" for flag, meaning in FLAG_NOTES.items() if flag in flags]


def conditions_table(models: Sequence[Probed], name: str = "") -> Table:
    rows = [(model, condition) for model in models for condition in model.answers.predictions or [None]]
    gains = gain_cells([model.answers.change(condition or INTACT) for model, condition in rows])
    body: list[tuple[Cell, ...]] = []
    for (model, condition), gain in zip(rows, gains, strict=True):
        answers, key = model.answers, condition or INTACT
        flips, removed = (
            None if share is None else 100 * share for share in (answers.flips(key), answers.removed(key))
        )
        start = (model.label, condition, model.seeds, len(answers.examples(key)) or None, removed)
        end = (flips, "; ".join(answers.flags(key)))
        body.append((*start, Spread.of(answers.accuracy(key)), *gain, *end))
    columns = ("Model", "Condition", "Seeds", "Examples", "Removed", "Accuracy", *GAIN_COLUMNS, "Flips", "Flags")
    caption = (
        "Accuracy in percent (mean ± standard deviation over seeds), and its gain over the intact input (none). "
        f"{GAIN_CAPTION} Removed is the percent of the words taken away, and Flips that of the answers that changed."
    )
    return Table.of(caption, columns, body, name)


def conditions_exhibit(
    name: str, title: str, setting: str, models: Sequence[Probed], naming: Naming, notes: Sequence[str] = ()
) -> Exhibit:
    tables = (conditions_table(models), *_class_tables(models, naming))
    explorer = explore([(model.label, model.answers) for model in models], naming)
    return Exhibit(name, title, setting, tables, notes=(*flag_notes(tables), *notes), explorer=explorer)


def _class_tables(models: Sequence[Probed], naming: Naming) -> list[Table]:
    classes = sorted({naming.class_of(p) for model in models for p in model.answers.examples() if p.label is not None})
    if not 1 < len(classes) <= MOST_CLASSES:
        return []

    def is_of(name: str, prediction: Prediction) -> bool:
        return naming.class_of(prediction) == name

    body = tuple(
        (model.label, condition, *(Spread.of(model.answers.accuracy(condition, partial(is_of, c))) for c in classes))
        for model in models
        for condition in model.answers.predictions
    )
    columns = ("Model", "Condition", *grouped(["Accuracy"], *classes))
    return [Table.of("Accuracy in each class, in percent.", columns, body, "classes")]
