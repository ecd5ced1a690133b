"""A diagnosis as plain rows, for its CSV file and its DataFrames. Figures are fractions, as in metrics.json."""

from collections.abc import Container
from typing import Any

from imsl.data.doubts import doubts_about
from imsl.diagnosis.evidence import Row
from imsl.diagnosis.page import Diagnosis
from imsl.report.comparison import given_name, named_texts, right_names
from imsl.report.context_use.exhibit import ContextUse
from imsl.report.context_use.models import DiagnosedModel
from imsl.report.context_use.substitution import Substitution
from imsl.report.context_use.tables import inputs_of
from imsl.report.contrast_sets import OnContrast, contrast_split
from imsl.report.estimates import Estimate
from imsl.report.statistics import Sample, estimate


def model_rows(use: ContextUse) -> list[Row]:
    """One for each ready-made model, and one for the bag of words."""
    rows = []
    for model, verdict in use.verdicts.items():
        samples = {given.name: model.sample(given.conditions) for given in inputs_of(model)}
        substitution = Substitution.of(model)
        if substitution:
            samples |= {"follows_context": substitution.follows, "keeps_answer": substitution.keeps}
        row = {"model": model.label, **_of_samples(samples)}
        if verdict:
            row |= {"reads_context": verdict.answer, "finding": verdict.finding}

        on_contrast = OnContrast.of(model.variant.predictions(contrast_split([model.variant])))
        if on_contrast:
            row |= _of_samples({"pair_accuracy": on_contrast.groups}) | {"reads_rightly": on_contrast.answer}
        rows.append(row)
    for baseline in use.baselines:
        rows.append({"model": baseline.name, **_with_interval("partial", baseline.test.accuracy)})
    return rows


def trained_row(diagnosis: Diagnosis) -> Row:
    """`whole` and `partial` are the accuracies of the two models that the diagnosis has trained."""
    whole, partial = diagnosis.accuracies.values()
    needs, reads, rightly = diagnosis.answers
    row = {"model": diagnosis.model_name, **_of_samples({"whole": whole, "partial": partial})}
    return row | {"needs_context": needs.headline, "reads_context": reads.headline, "reads_rightly": rightly.headline}


def example_rows(model: DiagnosedModel, needed: Container[str] | None) -> list[Row]:
    """The model's answers to each example. `needed` has the ids of the rows that need their context, if any do."""
    classes = model.variant.classes
    by_input = {}
    for given in inputs_of(model):
        by_input[given.name] = {prediction.id: prediction for prediction in model.answers.examples(given.conditions[0])}

    rows = []
    for example in model.answers.examples():
        row: Row = {"model": model.label, "id": example.id, "label": " | ".join(right_names(example, classes))}
        row["needs_context"] = None if needed is None or example.label is None else example.id in needed
        row["doubts"] = ", ".join(doubts_about(example))
        for name, by_id in by_input.items():
            prediction = by_id.get(example.id)
            row[f"{name}_answer"] = prediction and given_name(prediction, classes)
            row[f"{name}_correct"] = prediction.correct if prediction and prediction.label is not None else None
        rows.append(row | named_texts(example.details["texts"], model.variant.fields))
    return rows


def _of_samples(samples: dict[str, Sample | None]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, sample in samples.items():
        if sample:
            columns |= _with_interval(name, estimate(sample))
    return columns


def _with_interval(name: str, figure: Estimate) -> dict[str, float]:
    low, high = figure.interval()
    return {name: figure.value, f"{name}_low": low, f"{name}_high": high}
