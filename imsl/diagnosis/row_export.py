"""Writing some of a split's examples as a file like the one that they were read from."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from imsl.config.schema import DataConfig
from imsl.config.targets import import_target
from imsl.data.corpus import Corpus
from imsl.data.examples import Example
from imsl.data.forms import QUESTIONS, STORIES
from imsl.data.open_questions import OpenQuestion
from imsl.data.tables.reader import Reader
from imsl.data.tables.sources import TableSource
from imsl.data.tables.writing import without_formula, write_rows
from imsl.readers.open_questions import QuestionReader
from imsl.readers.squad import is_nested, nested_subset

# For each ending that a table may have, the nearest that can be written. Any other source becomes JSON Lines.
WRITTEN_AS = {".csv": ".csv", ".tsv": ".tsv", ".tab": ".tsv", ".txt": ".tsv", ".parquet": ".parquet"}
WRITTEN_AS |= {".xlsx": ".xlsx", ".xlsm": ".xlsx", ".json": ".json"}


class RowFile(NamedTuple):
    ending: str
    write: Callable[[Path], object]


def row_file(data: DataConfig, corpus: Corpus, split: str, examples: Sequence[Example]) -> RowFile:
    """The user's own rows of those examples, with all their columns, or else the examples as JSON Lines."""
    places = {example.origin for example in examples}
    is_users_table = data.target == corpus.form.reader and all(places)
    if not is_users_table:
        return RowFile(".jsonl", partial(write_rows, rows=[_as_row(example, corpus) for example in examples]))

    reader_class = QuestionReader if corpus.form is QUESTIONS else Reader
    reader = reader_class.of(import_target(corpus.form.layout), data.to_dict())
    tables = reader.tables(data.path)
    # A split that has no table of its own was held out of the training rows, or is the only table under another name.
    table = tables.get(split) or tables.get("train") or next(iter(tables.values()))
    if corpus.form is QUESTIONS and len(table.files) == 1 and is_nested(table.files[0]):
        (file,) = table.files
        wanted = {str(file.parent / place) for place in places}
        return RowFile(".json", partial(_write_json, nested_subset(file, reader.encoding, wanted)))

    rows = _own_rows(reader, table, places)
    ending = WRITTEN_AS.get(table.files[0].suffix.lower(), ".jsonl") if table.files else ".jsonl"
    if ending in (".csv", ".tsv") and any(map(_has_formula, rows)):
        # CSV could keep such a text from being run only by changing it, and the benchmark with it.
        ending = ".jsonl" if reader.header else ".xlsx"
    if ending == ".json":
        return RowFile(ending, partial(_write_json, rows))
    return RowFile(ending, partial(write_rows, rows=rows, has_header=reader.header))


def _has_formula(row: Mapping[str, Any]) -> bool:
    """Whether a spreadsheet would take any of its cells for one, as it would "-ing"."""
    return any(isinstance(cell, str) and without_formula(cell) != cell for cell in row.values())


def _own_rows(reader: Reader, table: TableSource, places: set[str]) -> list[Mapping[str, Any]]:
    """As the table has them. Labels that stand in a file of their own become a column."""
    as_written = {row.where: row.values for row in table.rows() if Path(row.where).name in places}
    (records,) = reader.load({"rows": table}).values()
    rows: list[Mapping[str, Any]] = []
    for record in records:
        if record.where in as_written:
            has_label_file = record.columns.get("label", "").lower().endswith("-labels.lst")
            rows.append({**as_written[record.where], **({"label": record.value("label")} if has_label_file else {})})
    return rows


def _as_row(example: Example, corpus: Corpus) -> dict[str, Any]:
    """With the columns that the reader of its form takes."""
    row: dict[str, Any] = {"id": example.id, **example.fields}
    if isinstance(example, OpenQuestion):
        return row | {"answers": example.accepted}
    if example.candidates:
        marks = [int(index in example.answers) for index in range(len(example.candidates))]
        return row | {"hypotheses" if corpus.form is STORIES else "candidates": example.candidates, "label": marks}
    if example.phrase:
        row["idiom"] = example.phrase
    return row | {"label": example.label if corpus.form.is_yes_or_no else corpus.label_names[example.label or 0]}


def _write_json(content: Any, file: Path) -> None:
    file.write_text(json.dumps(content, ensure_ascii=False, indent=1), encoding="utf-8", errors="backslashreplace")
