"""The second pass: rows are scored and written a chunk at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from imsl.core.build import Config
from imsl.core.inference import cut_message
from imsl.core.runs import winner
from imsl.core.tabular.columns import Record
from imsl.core.tabular.writing import write_table
from imsl.entry.models import load
from imsl.entry.predicting.questions import Answer, Questions, open_input
from imsl.entry.predicting.survey import LABEL_LIST, Survey

CHUNK = 2048  # candidates


def write_predictions(config: Config, survey: Survey, output: Path) -> list[str]:
    """Returns what the user should know about the result."""
    options = {key: config[key] for key in ("device", "precision", "trust_code", "knowledge_path")}
    model = load(config["model"], **options)
    questions, reader, table = open_input(config, model.config)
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
    notes = [cut_message(counts["cut"], counts["inputs"], model.config)] if counts["cut"] else []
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
    best = winner(answer.scores)
    return {
        **{f"score_{place}": score for place, score in enumerate(answer.scores, 1)},
        "prediction": None if best is None else best + survey.first_label,
        "predicted_text": None if best is None else questions.candidates(record)[best],
        "truncated": bool(answer.truncated),
    }
