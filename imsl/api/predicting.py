"""Scoring a file: every row is checked here, and then scored and written in a process that has the model."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from imsl.api.inputs import PredictConfig, open_input
from imsl.api.models import open_model
from imsl.api.survey import LABEL_LIST, Survey, survey
from imsl.config.schema import JobConfig
from imsl.data.outputs import replacing, require_replaceable
from imsl.data.questions import Answer, Questions, best_candidate
from imsl.data.shown_prompts import SCORES
from imsl.data.tables.columns import Layout, Record
from imsl.data.tables.parts import WHOLE
from imsl.data.tables.reader import Reader
from imsl.data.tables.writing import WRITERS, write_table
from imsl.errors import InputError
from imsl.jobs import launch
from imsl.models.saved import SavedModel

CHUNK = 2048  # candidates


def predict_file(request: PredictConfig, ready_made: JobConfig | None = None) -> tuple[Survey, list[str]]:
    """Writes `request.output`. Returns what the input held, and what the user should know about the result.

    `ready_made` is the config of a model that was not trained here, from `imsl.api.ready_made.config_for`.
    """
    output = Path(request.output).expanduser()
    if output.suffix.lower() not in (*WRITERS, LABEL_LIST) or output.is_dir():
        raise InputError(f"output: {output} must be a file that ends in {', '.join(WRITERS)} or {LABEL_LIST}.")
    model = ready_made or open_model(request.model, request.trust_code)
    config = model.config if isinstance(model, SavedModel) else model
    questions, (reader, table) = open_input(request, config)
    if output.exists() and any(output.samefile(file) for file in table.files):
        raise InputError(f"output: {output} is the input. Name another file.")
    if not request.overwrite:
        require_replaceable([output], _holds_predictions(output), ", or set overwrite=true")
    first_label: int | None = request.data.first_label
    if first_label is None and output.suffix.lower() != LABEL_LIST:
        first_label = config.data.to_dict().get("first_label")
        if isinstance(model, SavedModel) and model.first_label == 0:
            first_label = 0
    found = survey(reader.records(table), questions, output, first_label)
    with replacing(output) as draft:
        notes = launch.call(_score_and_write, request, ready_made, found, draft)
    if isinstance(model, SavedModel):
        notes += model.notes()
    notes += reader.notes
    if found.unread:
        notes.append(f"The model did not read these columns: {', '.join(found.unread)}.")
    return found, notes


def _holds_predictions(file: Path) -> bool:
    """By the columns that this verb adds. Nothing tells a list of labels from the gold ones."""
    added = {role: (f"imsl_{role}",) for role in ("prediction", "truncated")}
    reader = Reader(Layout(added, tuple((role,) for role in added)))
    with suppress(InputError):
        return file.is_file() and bool(next(reader.records(reader.tables(file)[WHOLE])))
    return False


def _score_and_write(request: PredictConfig, ready_made: JobConfig | None, survey: Survey, output: Path) -> list[str]:
    from imsl.systems.loaded import LoadedModel

    source = ready_made or open_model(request.model, request.trust_code)
    model = LoadedModel(source, request.device, request.precision, request.knowledge_path)
    questions, (reader, table) = open_input(request, model.config)
    counts: Counter[str] = Counter()

    def answered() -> Iterator[tuple[Record, Answer, dict[str, Any]]]:
        records = tqdm(reader.records(table), total=survey.rows, unit="row", disable=None, leave=False)
        for chunk in _chunks(records, questions, survey):
            for record, answer in zip(chunk, questions.answer(model, chunk), strict=True):
                fields = _fields(record, answer, questions, survey)
                counts.update(inputs=len(answer.scores), cut=answer.truncated, ties=int(fields["prediction"] is None))
                yield record, answer, fields

    is_list = output.suffix.lower() == LABEL_LIST
    if is_list:
        with output.open("w", encoding="utf-8", newline="") as lines:
            lines.writelines(f"{a.scores.index(max(a.scores)) + survey.first_label}\n" for _, a, _ in answered())
    else:
        rows = (
            {**record.row.values, **{survey.added[name]: value for name, value in fields.items()}}
            for record, _, fields in answered()
        )
        write_table(output, [*survey.columns, *survey.added.values()], rows)
    notes = [model.cut_message(counts["cut"], counts["inputs"])] if counts["cut"] else []
    if model.prompt:
        template = json.dumps(model.prompt["template"], ensure_ascii=False)
        notes.append(f"The prompt is {template}, and an option's score is {SCORES[model.prompt['normalise']]}.")
    if counts["ties"]:
        fate = "The list gives the first of the best." if is_list else "Their prediction is empty."
        notes.append(f"In {counts['ties']:,} rows the best scores tie. {fate}")
    return notes


def _chunks(records: Iterable[Record], questions: Questions, survey: Survey) -> Iterator[list[Record]]:
    """A chunk ends only where no story is still waiting for a row."""
    chunk: list[Record] = []
    size = open_until = 0
    for number, record in enumerate(records, 1):
        chunk.append(record)
        size += len(questions.candidates(record))
        if (key := questions.group(record)) is not None:
            open_until = max(open_until, survey.last_rows[key])
        if size >= CHUNK and number >= open_until:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _fields(record: Record, answer: Answer, questions: Questions, survey: Survey) -> dict[str, Any]:
    if not survey.has_options:
        return {"score": answer.scores[0], **answer.fields, "truncated": bool(answer.truncated)}
    candidates = questions.candidates(record)
    best = best_candidate(answer.scores, candidates)
    return {
        **{f"score_{number}": score for number, score in enumerate(answer.scores, 1)},
        "prediction": None if best is None else best + survey.first_label,
        "predicted_text": None if best is None else candidates[best],
        **({"candidates": candidates} if "candidates" in survey.added else {}),
        "truncated": bool(answer.truncated),
    }
