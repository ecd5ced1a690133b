"""The general exhibit of a probe: any models under any conditions, with their examples to explore."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from imsl.data.runs import Prediction
from imsl.report.changes import INTACT, Filter
from imsl.report.dots import dot_plot
from imsl.report.exhibit import CONDITION, Cell, Column, Exhibit, Linked, Rank, Spread, Summary, Table, grouped
from imsl.report.explorer import Naming, explore
from imsl.report.gains import (
    GAIN_COLUMNS,
    Correction,
    Probed,
    baselines_of,
    corrected,
    gain_caption,
    gain_cells,
    gains_summary,
)
from imsl.report.variants import Variant
from imsl.report.wording import condition_clause, listed

MOST_CLASSES = 8  # a table has no room for more; the explorer takes any number
# A summary is about the first of these that was run, since each takes the whole context away.
WITHOUT_CONTEXT = ("remove", "remove_context", "remove_both", "remove_premise", "remove_text", "partial")

FLAG_NOTES = {
    "one class only": "The model gave every example the same answer, so its accuracy only reflects the class sizes.",
    "only ties": "The model's scores tied on every example. A tie counts as wrong.",
    "left out": "These examples could not be perturbed, as when a span is not found. They count in no gain.",
    "little removed": "Warning: much of the context is still there, so accuracy that survives says nothing of "
    "whether the model reads it. The marked words cover most of these texts. Name a short phrase in each row.",
}


def probed_name(variant: Variant) -> str | None:
    """The name of the run folder or export that was probed, if it was one."""
    weights = variant.config.get("model_path")
    if not weights:
        return None
    return Path(variant.config["model"]).name or weights  # `model=.` has no name


def flag_note(flag: str) -> str:
    return f"Flag “{flag}”: {FLAG_NOTES[flag]}"


def flag_notes(tables: Iterable[Table]) -> list[str]:
    """What the flags in the last column of `tables` mean."""
    flags = " ".join(str(row[-1]) for table in tables if table.columns[-1].title == "Flags" for row in table.rows)
    return [flag_note(flag) for flag in FLAG_NOTES if flag in flags]


def conditions_table(models: Sequence[Probed], correction: Correction | None = None) -> Table:
    correction = correction or Correction(corrected(models))
    body = []
    conditions = []
    for model in models:
        for condition in model.answers.predictions or [None]:  # a model without results still gets a row
            body.append(_condition_row(model, condition, correction))
            conditions.append(condition)

    accuracy = Column.of_accuracy("Accuracy", "", baselines_of(models))
    columns = ("Model", CONDITION, "Seeds", "Examples", "Removed", accuracy, *GAIN_COLUMNS, "Flips", "Flags")
    caption = (
        "Accuracy in percent (mean ± standard deviation over seeds), and its gain over the intact input. "
        f"{gain_caption(correction.family)} "
        "Removed is the percent of the words taken away, and Flips that of the answers that changed."
    )
    return Table.of(caption, columns, body, blocks=conditions)


def _condition_row(model: Probed, condition: str | None, correction: Correction) -> list[Cell | Linked]:
    answers = model.answers
    name = condition or INTACT
    filters = model.filters(name)
    return [
        model.label,
        condition,
        model.seeds,
        len(answers.examples(name)) or None,
        _in_percent(answers.removed(name)),
        model.accuracy_cell(name),
        *gain_cells(answers.change(name), correction.p_values.get((model.label, name)), filters),
        Linked(_in_percent(answers.flips(name)), {**filters, "answers": "flipped"}),
        "; ".join(answers.flags(name)),
    ]


def _in_percent(share: float | None) -> float | None:
    return None if share is None else 100 * share


def conditions_exhibit(
    name: str,
    title: str,
    setting: str,
    models: Sequence[Probed],
    naming: Naming,
    notes: Sequence[str] = (),
    data: str = "these examples",
    rank: Rank = Rank.MAIN,
    subsets: Mapping[str, Filter] | None = None,
    correction: Correction | None = None,
) -> Exhibit:
    """`data` is what its question calls the examples, and `subsets` are offered by its explorer."""
    correction = correction or Correction(corrected(models))
    tables = (conditions_table(models, correction), *_class_tables(models, naming))
    usual = [model for model in models if model.is_trained_intact]  # the others are baselines that lack the context
    run = dict.fromkeys(condition for model in usual for condition in model.answers.predictions)
    conditions = list(dict.fromkeys([*(condition for condition in WITHOUT_CONTEXT if condition in run), *run]))
    return Exhibit(
        name,
        title,
        setting,
        tables,
        notes=(*flag_notes(tables), *notes),
        explorer=explore([(model.label, model.answers) for model in models], naming, subsets),
        summary=gains_summary(data, usual, conditions, correction.p_values, rank=rank)
        or _without_gains(data, usual or models, conditions),
    )


def _without_gains(data: str, models: Sequence[Probed], conditions: Sequence[str]) -> Summary:
    """The summary for runs that lack labels or conditions, or that did not finish."""
    # Without labels, it can still say how many answers a condition changes.
    for condition in conditions:
        clauses = []
        for model in models:
            share = model.answers.flips(condition)
            if share is not None:
                clauses.append(f"{share:.1%} of the answers of {model.label}")
        if clauses:
            question = f"Do the answers on {data} change when {condition_clause(condition)}?"
            answer = f"It changes {listed(clauses)}. With no labelled example to count, there is no accuracy."
            return Summary(question, answer, rank=Rank.SECONDARY)

    question = f"How accurate are the models on {data}?"
    samples = {}
    for model in models:
        sample = model.answers.accuracy(INTACT)
        if sample:
            samples[model.label] = sample
    if not samples:
        answer = "There is no result, as no run has finished with examples that can be scored."
        return Summary(question, answer, rank=Rank.SECONDARY)

    answer = listed([f"{label} gets {sample.mean:.1%} right" for label, sample in samples.items()])
    baselines = baselines_of(models)
    dots = {label: [sample] for label, sample in samples.items()}
    figure = dot_plot("Accuracy on intact input, with its 95% interval.", dots, baselines)
    return Summary(question, f"{answer}, on intact input.", (), figure, baselines, rank=Rank.SECONDARY)


def _class_tables(models: Sequence[Probed], naming: Naming) -> list[Table]:
    classes = sorted({naming.class_of(p) for model in models for p in model.answers.examples() if p.label is not None})
    if not 1 < len(classes) <= MOST_CLASSES:
        return []

    def is_of(name: str, prediction: Prediction) -> bool:
        return naming.class_of(prediction) == name

    def cell(model: Probed, condition: str, name: str) -> Linked:
        accuracy = Spread.of(model.answers.accuracy(condition, partial(is_of, name)))
        return Linked(accuracy, {**model.filters(condition), "class": name})

    body: Iterable[Sequence[Cell | Linked]] = (
        (model.label, condition, *(cell(model, condition, name) for name in classes))
        for model in models
        for condition in model.answers.predictions
    )
    columns = ("Model", CONDITION, *grouped(["Accuracy"], *classes))
    examples = max((model.answers.examples() for model in models), key=len)
    caption = f"Accuracy in each class, in percent. {_on_constant_answer(examples, naming)}".strip()
    return [Table.of(caption, columns, body, "classes")]


def _on_constant_answer(examples: Sequence[Prediction], naming: Naming) -> str:
    """A sentence on what the best constant answer gets in each class. Several classes may share one label."""
    labelled = [example for example in examples if example.label is not None and example.scores]
    if not labelled:  # open questions have no list of answers to choose one from
        return ""
    times_right = Counter(answer for example in labelled for answer in example.answers if answer is not None)
    constant = max(sorted(times_right), key=times_right.__getitem__)

    right_by_class = defaultdict(list)
    for example in labelled:
        right_by_class[naming.class_of(example)].append(constant in example.answers)
    classes_by_percent = defaultdict(list)
    for name, right in sorted(right_by_class.items()):
        classes_by_percent[round(100 * fmean(right))].append(name)

    parts = [f"{percent} in {listed(names)}" for percent, names in sorted(classes_by_percent.items(), reverse=True)]
    return f"The best constant answer, “{naming.answer(constant)}”, gets {', and '.join(parts)}."
