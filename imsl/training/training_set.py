"""The examples that a model is trained on, once the job's repair has changed them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import inf
from statistics import fmean
from typing import Any

from imsl.conditions.context import PARTIAL, SWAP, ContextChange
from imsl.config.schema import JobConfig
from imsl.data.examples import Example
from imsl.data.probabilities import out_of_fold
from imsl.data.runs import Run
from imsl.errors import InputError
from imsl.inputs.contrast_groups import group_key
from imsl.inputs.job_data import JobData
from imsl.inputs.training_rows import content_key
from imsl.training.repairs import Repair, TrainingExample, TrainingSet


def repair_of(config: JobConfig, data: JobData) -> Repair | None:
    """The job's repair, if it has one and trains."""
    if config.repair is None or config.only_evaluates:
        return None
    kind = config.repair.load()
    if not (isinstance(kind, type) and issubclass(kind, Repair)):
        raise InputError(f"repair: {config.repair.target} is no subclass of imsl.training.repairs.Repair.")
    if data.summary.condition:
        raise InputError(f"A repair needs intact training data. Leave out perturbation={data.summary.condition}.")
    return config.repair.create()


def repaired(repair: Repair | None, config: JobConfig, data: JobData) -> list[TrainingExample]:
    """The job's training examples after the repair, with weights whose mean is 1."""
    examples = [TrainingExample(example, example.answers) for example in data.training]
    if repair is None:
        return examples

    if data.summary.partial_input:
        examples = _with_groups(examples, data)
    # An order that does not depend on the seed, so that all seeds are repaired alike.
    examples.sort(key=lambda example: (content_key(example.example), example.answers))
    if repair.needs_partial_model:
        examples = _with_partial_probabilities(examples, config, data)

    summary = data.summary
    given = TrainingSet(examples, config.seed, summary.classes, summary.default_class, partial(_swapped, data))
    result = list(repair(given))

    weights = [example.weight for example in result]
    if not any(weights) or not all(0 <= weight < inf for weight in weights):
        raise InputError("The repair must leave examples to train on, with weights that are not negative.")
    mean = fmean(weights)
    return [replace(example, weight=example.weight / mean) for example in result]


def as_rows(kept: Sequence[TrainingExample], config: JobConfig, data: JobData) -> list[dict[str, Any]]:
    """The examples that a repair has kept, as the rows of a file that can be trained on again."""
    examples = [example.example for example in kept]
    if examples[0].candidates and config.stories.unit == "story":
        # Back to the rows that the stories were merged from.
        stories = {(example.id, example.texts) for example in examples}
        rows = [row for row in data.training_rows if (row.id, row.texts) in stories]
        examples = sorted(rows, key=lambda row: (row.id, row.all_texts))  # not in the order that the seed drew
    return [_as_row(example, data.summary.classes) for example in examples]


def _as_row(example: Example, classes: Sequence[str]) -> dict[str, Any]:
    row: dict[str, Any] = {"id": example.id}
    for (name, text), spans in zip(example.fields.items(), example.spans, strict=True):
        for start, end in reversed(spans):
            text = f"{text[:start]}[[{text[start:end]}]]{text[end:]}"
        row[name] = text

    label = example.label or 0
    if example.form.is_yes_or_no:
        return row | {"idiom": example.idiom, "label": "yes" if label else "no"}
    if example.cluster:
        row["cluster"] = example.cluster
    if example.candidates:
        return row | {"candidates": example.candidates, "label": example.candidates[label]}
    return row | {"idiom": example.idiom, "label": classes[label]}


def _with_groups(examples: Sequence[TrainingExample], data: JobData) -> list[TrainingExample]:
    partial_inputs = data.changed(ContextChange(PARTIAL), [example.example for example in examples])
    grouped = []
    for example, bare in zip(examples, partial_inputs, strict=True):
        grouped.append(replace(example, group=group_key(example.example, bare, data.text_key)))
    return grouped


def _with_partial_probabilities(
    examples: Sequence[TrainingExample], config: JobConfig, data: JobData
) -> list[TrainingExample]:
    """They are calibrated, since a partial model that is too unsure leaves the shortcut for the main model to learn."""
    classes = data.summary.classes
    by_content = out_of_fold(map(Run.open, config.partial.paths), not classes)
    if not by_content:
        raise InputError("The repair's partial model has not been trained. Start the job with `imsl train`.")

    result = []
    for example in examples:
        size = len(classes or example.example.candidates)
        even_odds = (1 / size,) * size  # for an example whose phrase was not found, and so has no partial input
        result.append(replace(example, partial=by_content.get(content_key(example.example), even_odds)))
    return result


def _swapped(data: JobData, examples: Sequence[TrainingExample]) -> list[TrainingExample]:
    copies = data.changed(ContextChange(SWAP), [example.example for example in examples])
    return [replace(example, example=copy) for example, copy in zip(examples, copies, strict=True) if copy]
