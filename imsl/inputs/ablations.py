"""The examples of the second job of an attribution: those that a run has answered, with sentences left out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from imsl.conditions.ablation import draw_omissions, sentences_of, without
from imsl.conditions.fields import sides_of
from imsl.config.schema import JobConfig
from imsl.data.doubts import CUT
from imsl.data.examples import Example
from imsl.data.runs import Run
from imsl.errors import InputError
from imsl.inputs.job_data import JobData

ABLATED = "ablated"  # the predictions are in SPLIT.ablated.jsonl
# Why an answer has no attribution. Each follows "N of the examples".
WAS_CUT = "were cut to the model's length, so that leaving out one sentence would bring another into view"
NO_ANSWER_GIVEN = "got no answer, or a tie"
TOO_SHORT = "have no sentence of context that could be left out"


def with_ablations(data: JobData, config: JobConfig) -> JobData:
    """The data with the ablations of its one split in place of that split.

    An ablation's prediction says which example it is `of`, and which sentences are `omitted`. The first of each
    example omits none, and lists its `sentences`.
    """
    ((split, examples),) = data.evaluation.items()
    run = Run.open(str(config.attribution.run))
    answers = {prediction.id: prediction for prediction in run.predictions(split)}

    ablations: list[Example] = []
    details: dict[str, dict[str, Any]] = {}
    left_out = defaultdict(list)  # by the reason
    for example in examples:
        asked = example.for_probability_of(answers[example.id])
        sentences = sentences_of(example, _sides(example, data.context.field, bool(config.context.field)))
        if answers[example.id].details.get(CUT) or asked is None or not sentences:
            reason = TOO_SHORT if not sentences else NO_ANSWER_GIVEN if asked is None else WAS_CUT
            left_out[reason].append(example.origin or example.id)
            continue

        omissions = draw_omissions(len(sentences), config.attribution.draws, f"{config.seed}\n{example.id}")
        for number, omitted in enumerate(omissions):
            id = f"{example.id}#{number}"
            ablations.append(replace(without(asked, [sentences[index] for index in omitted]), id=id))
            details[id] = {"of": example.id, "omitted": omitted}
        details[f"{example.id}#0"]["sentences"] = sentences

    notes = []
    for reason, places in left_out.items():
        notes.append(f"{len(places):,} of the {len(examples):,} examples {reason}, such as {places[0]}.")
    if not ablations:
        raise InputError(" ".join(["No answer can be attributed.", *notes]))

    name = f"{split}.{ABLATED}"
    return replace(
        data,
        summary=replace(data.summary, counts={name: len(ablations)}, notes=notes),
        evaluation={name: ablations},
        intact={},
        other_inputs={**data.other_inputs, "answers": run.record["files"][f"predictions/{split}.jsonl"]},
        own_details=details,
    )


def _sides(example: Example, field: str | None, is_typed: bool) -> Sequence[int]:
    """The indices of the fields whose sentences are weighed. `field` is the data's context, if that is a field."""
    if field is None:
        return [example.idiom_side] if example.fields else []
    sides = sides_of(field, example.field_names, field)
    # Every answer rests on its question, which would only crowd out the passage.
    return [side for side in sides if is_typed or example.field_names[side] != "question"]
