"""Scoring a file: every row is checked here, and then scored and written in a process that has the model."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

from tqdm import tqdm

from imsl.api.models import form_of_model, load, open_model
from imsl.api.survey import LABEL_LIST, Survey, survey
from imsl.config.targets import import_target
from imsl.config.types import Flag, Section
from imsl.data.forms import NARRATIVES, PAIRS
from imsl.data.outputs import replacing, require_replaceable
from imsl.data.questions import Answer, Questions, best_candidate
from imsl.data.rows import DEFAULT_ENCODING
from imsl.data.tables.columns import Layout, Record
from imsl.data.tables.parts import SPLIT_NAMES, WHOLE
from imsl.data.tables.reader import Reader, first_fit
from imsl.data.tables.roles import GROUP
from imsl.data.tables.sources import TableSource
from imsl.data.tables.writing import WRITERS, write_table
from imsl.errors import InputError
from imsl.jobs import launch
from imsl.models.saved import SavedModel

CHUNK = 2048  # candidates
ONLY_IN_TRAINING = ("label", "cluster", GROUP)  # roles whose columns a new file need not have


class InputConfig(Section):
    encoding: str = DEFAULT_ENCODING
    sheet: str | None = None
    header: Flag = True
    revision: str | None = None
    first_label: Literal[0, 1] | None = None
    language: str | None = None
    columns: dict[str, Any]


class PredictConfig(Section):
    """conf/predict.yaml says what each key means."""

    model: str
    input: str
    output: str
    input_split: str | None
    device: str
    precision: str
    trust_code: bool
    knowledge_path: str | None
    overwrite: bool = False
    data: InputConfig


def predict_file(request: PredictConfig) -> tuple[Survey, list[str]]:
    """Writes `request.output`. Returns what the input held, and what the user should know about the result."""
    output = Path(request.output).expanduser()
    if output.suffix.lower() not in (*WRITERS, LABEL_LIST) or output.is_dir():
        raise InputError(f"output: {output} must be a file that ends in {', '.join(WRITERS)} or {LABEL_LIST}.")
    saved, (questions, reader, table) = _open_input(request)
    if output.exists() and any(output.samefile(file) for file in table.files):
        raise InputError(f"output: {output} is the input. Name another file.")
    if not request.overwrite:
        require_replaceable([output], _holds_predictions(output), ", or set overwrite=true")
    first_label: int | None = request.data.first_label
    if first_label is None and output.suffix.lower() != LABEL_LIST:
        first_label = saved.config.data.to_dict().get("first_label")
    found = survey(reader.records(table), questions, output, first_label)
    with replacing(output) as draft:
        notes = launch.call(_score_and_write, request, found, draft)
    notes += saved.notes() + reader.notes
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


def _open_input(request: PredictConfig) -> tuple[SavedModel, tuple[Questions, Reader, TableSource]]:
    """The model, and the first reading that fits. A column mapped in training needs no mapping."""
    saved = open_model(request.model, request.trust_code)
    data = request.data
    trained = saved.config.data.to_dict()
    given = {role: name for role, name in data.columns.items() if name is not None}
    mapped = trained.get("columns") or {}
    remembered = {role: name for role, name in mapped.items() if role not in ONLY_IN_TRAINING}

    def read(questions: Questions, columns: dict[str, Any]) -> tuple[Questions, Reader, TableSource]:
        reader = Reader(
            questions.layout.mapped(columns),
            data.encoding,
            data.sheet,
            key="input",
            header=data.header,
            splits=_only(request.input_split),
            revision=data.revision,
            split_key="input_split",
        )
        table = _one_of(reader.tables(request.input), request.input_split)
        reader = reader.fitted_to([table])
        reader.layout.check_chosen(table.name, list(next(reader.records(table)).row.values))
        return questions, reader, table

    def read_either(questions: Questions) -> tuple[Questions, Reader, TableSource]:
        if mapped.get("label"):
            # Beside a column of wrong answers, the label's column holds one of the candidates.
            with suppress(InputError):
                _, reader, table = opened = read(questions, remembered | {"label": mapped["label"]} | given)
                if next(reader.records(table)).has_distractors:
                    return opened
        with suppress(InputError):
            return read(questions, remembered | given)
        return read(questions, given)

    # A model that says no or yes takes pairs and narratives alike. Any other takes the form that it was trained on.
    own_form = form_of_model(saved.config)
    language = data.language or trained.get("language", "en")
    readings = {}
    for form in (PAIRS, NARRATIVES) if own_form.is_yes_or_no else (own_form,):
        questions = import_target(form.questions)(saved.config, language)
        readings[form.name] = partial(read_either, questions)
    return saved, first_fit(readings)


def _only(part: str | None) -> dict[str, Any]:
    """The `splits` of a reader that reads only that split or part, so that nothing about the others can stop it."""
    if part in (None, WHOLE):
        return {}
    none_of_them: dict[str, Any] = {split: [] for split in SPLIT_NAMES}
    return none_of_them | ({part: None} if part in SPLIT_NAMES else {"test": part})


def _one_of(tables: dict[str, TableSource], split: str | None) -> TableSource:
    is_other_split = split in SPLIT_NAMES and split not in tables
    if len(tables) > 1 or is_other_split:
        raise InputError(f"input holds {', '.join(tables)}. Choose one, such as input_split={list(tables)[-1]}.")
    return next(iter(tables.values()))


def _score_and_write(request: PredictConfig, survey: Survey, output: Path) -> list[str]:
    model = load(request.model, **request.model_dump(include={"device", "precision", "trust_code", "knowledge_path"}))
    _, (questions, reader, table) = _open_input(request)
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
