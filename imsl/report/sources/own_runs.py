"""The answers in our own run folders."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from imsl.data.doubts import DOUBT, doubts_of, flags_of
from imsl.data.metrics import accuracy, flips
from imsl.data.open_questions import KEEPS_ANSWER, OPEN_METRICS
from imsl.data.runs import Prediction, winner
from imsl.report.caveats import caveats
from imsl.report.comparison import Contender, answer_name, ensemble, right_names, short_name
from imsl.report.mistakes import phrase_of
from imsl.report.sources.sheets import AnswerSheet, Scoring, SeenExample, numbered_options, object_rows

# A language model's predictions have KIND_scores, which give the metric KIND_accuracy.
SCORE_KINDS = ("plain", "character", "normalised", "pmi")
PATH_VALUE = re.compile(r"[\w.]+=[^=]*/([^/=,)]+)/?(?=[,)])")  # such as predictor.folder=/logs/first


def sheet_of(system: Contender) -> AnswerSheet:
    """The labelled examples of a variant, with a row for each of its seeds."""
    variant = system.variant
    sample = variant.sample(system.file, accuracy)  # which makes sure that the seeds have the same examples
    assert sample is not None, "only labelled examples are compared"
    seeds = sample.seeds
    ids = [prediction.id for prediction in system.by_seed[seeds[0]] if prediction.label is not None]
    rows = []
    for seed in seeds:
        by_id = {prediction.id: prediction for prediction in system.by_seed[seed]}
        rows.append([by_id[id] for id in ids])

    folds = variant.config.get("data.folds")
    notes = [note for note in caveats([variant]) if not note.startswith(DOUBT)]
    return AnswerSheet(
        name=_shortened(system.label),
        source=str(variant.finished[0].path),
        examples=_examples(system, rows[0]),
        scorings=_scorings(rows, system.classes),
        seeds=seeds,
        seeds_text=system.seeds,
        traits={"label": system.label},
        facts={"Data": variant.record["data"]["label"], "Split": system.split, "Folds": str(folds or "")},
        backbone=short_name(variant.backbone) if variant.backbone else "",
        doubts=doubts_of(variant.finished, shown=system.file),
        flags=flags_of(variant.predictions(system.file).values()),
        notes=notes,
        stored_figures=_stored_figures(system),
        condition_file=system.file if "." in system.file else "",
    )


def ensemble_sheet(system: Contender, sheet: AnswerSheet) -> AnswerSheet:
    """The row for the ensemble of the seeds of `system`, whose own row is `sheet`."""
    by_id = {prediction.id: prediction for prediction in ensemble(system.by_seed)}
    row = [by_id[example.id] for example in sheet.examples]
    return replace(
        sheet,
        scorings={"accuracy": _accuracy([row], system.classes)},
        seeds=(0,),
        seeds_text=f"{len(sheet.seeds)} as one",
        notes=["An ensemble averages its seeds' probabilities. It is one model, so its interval covers no seeds."],
        stored_figures={},
        is_ensemble=True,
    )


def _shortened(label: str) -> str:
    """`Replay (first)` for `Replay (predictor.folder=/logs/first)`. A predictor's other keys lose their section."""
    return PATH_VALUE.sub(r"\1", label).replace("(predictor.", "(").replace(", predictor.", ", ")


def _examples(system: Contender, predictions: Sequence[Prediction]) -> list[SeenExample]:
    variant = system.variant
    classes = tuple(system.classes)
    task = variant.config.get("data.task") or ""
    where = str(variant.finished[0].path)
    fields = variant.fields
    if variant.config.get("data.name") == "harness":
        # Its context need not be the column of that name in the task's documents, so the two must not be compared.
        fields = [f"{name} of the prompt" for name in fields]

    # A condition changes the texts, so they are taken from the intact predictions if there are any.
    intact = next(iter(variant.predictions(system.split).values()), ())
    intact_by_id = {prediction.id: prediction for prediction in intact}

    examples = []
    for prediction in predictions:
        details = intact_by_id.get(prediction.id, prediction).details
        texts = tuple(map(sys.intern, details.get("texts", ())))
        example = SeenExample(
            id=sys.intern(prediction.id),
            where=where,
            task=task,
            right=tuple(map(sys.intern, right_names(prediction, classes))),
            options=classes or numbered_options(len(prediction.scores)),
            has_classes=bool(classes),
            is_open=not prediction.scores,
            texts=dict(zip(fields, texts, strict=False)),
            candidates=texts[len(fields) :],
            columns=_plain_fields(prediction),
            cluster=sys.intern(prediction.cluster),
        )
        examples.append(example)
    return examples


def _plain_fields(prediction: Prediction) -> dict[str, str]:
    """Those of its further fields that hold one value, and its marked phrase."""
    fields = {}
    phrase = phrase_of(prediction)
    if phrase:
        fields["phrase"] = phrase
    for name, value in prediction.details.items():
        if isinstance(value, str | int):
            fields[sys.intern(name)] = sys.intern(str(value))
    return fields


def _scorings(rows: Sequence[Sequence[Prediction]], classes: Sequence[str]) -> dict[str, Scoring]:
    stored = rows[0][0].details
    if "exact_match" in stored:
        return _of_open_answers(rows)
    scorings = {"accuracy": _accuracy(rows, classes)}
    for kind in SCORE_KINDS:
        if f"{kind}_scores" in stored:
            places = [[winner(prediction.details[f"{kind}_scores"]) for prediction in row] for row in rows]
            scorings[f"{kind}_accuracy"] = _scoring(rows, places, classes)
    if "swapped_scores" in stored:
        scorings["flip_rate"] = Scoring(np.stack([flips(row) for row in rows]), higher_is_better=False)
    return scorings


def _of_open_answers(rows: Sequence[Sequence[Prediction]]) -> dict[str, Scoring]:
    answers = object_rows([[prediction.details["answer"] or None for prediction in row] for row in rows])
    scorings = {}
    for name in filter(rows[0][0].details.__contains__, OPEN_METRICS):
        values = [[prediction.details[name] for prediction in row] for row in rows]
        scorings[name] = Scoring(np.array(values, dtype=float), answers, higher_is_better=name != KEEPS_ANSWER)
    return scorings


def _accuracy(rows: Sequence[Sequence[Prediction]], classes: Sequence[str]) -> Scoring:
    places = [[prediction.prediction for prediction in row] for row in rows]
    scoring = _scoring(rows, places, classes)
    if classes or "reply" in rows[0][0].details:  # an AUC needs a real score for each candidate
        return scoring
    return replace(scoring, predictions=object_rows([list(map(_only_scores, row)) for row in rows]))


def _only_scores(prediction: Prediction) -> Prediction:
    """What an AUC needs. The other fields of many systems' predictions would fill the memory."""
    details = {"answers": prediction.answers} if "answers" in prediction.details else {}
    return Prediction("", prediction.scores, prediction.prediction, prediction.label, details)


def _scoring(
    rows: Sequence[Sequence[Prediction]], places: Sequence[Sequence[int | None]], classes: Sequence[str]
) -> Scoring:
    """The accuracy of choosing the candidates or classes at those places."""
    values = []
    answers = []
    for row, own_places in zip(rows, places, strict=True):
        values.append([place in prediction.answers for prediction, place in zip(row, own_places, strict=True)])
        names = {place: answer_name(place, classes) for place in set(own_places) if place is not None}
        answers.append([None if place is None else names[place] for place in own_places])
    return Scoring(np.array(values, dtype=float), object_rows(answers))


def _stored_figures(system: Contender) -> Mapping[str, Sequence[float]]:
    """Those of metrics.json that are about the compared predictions."""
    figures: dict[str, list[float]] = {}
    for run in system.variant.finished:
        for key, value in run.metrics.items():
            file, _, name = key.partition("/")
            if file == system.file:
                figures.setdefault(name, []).append(value)
    return figures
