"""A table of predictions that any script can write: id, label and prediction, or id and correct."""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from imsl.data.doubts import FLAGS, PHRASES, UNREADABLE
from imsl.data.rows import DEFAULT_ENCODING, as_text, column_key, is_blank
from imsl.data.tables.columns import ColumnMap, Layout, Record
from imsl.data.tables.parts import WHOLE
from imsl.data.tables.reader import Reader
from imsl.errors import InputError
from imsl.report.sources.sheets import (
    AnswerSheet,
    Scoring,
    SeenExample,
    flat_texts,
    means_of,
    object_rows,
    require_distinct_ids,
    some_of,
)

ROLES = {
    "id": ("example_id", "doc_id", "sample_id", "question_id", "qid", "uid", "idx", "index"),
    "label": ("gold_label", "gold", "true_label", "y_true", "target", "reference"),
    "prediction": ("predicted_label", "predicted", "pred", "y_pred"),
    "correct": ("is_correct",),
    "seed": (),
    "task": (),
    "cluster": (),
}
# Columns of these names hold an example's input. Any other may hold what one system has made of it.
INPUTS = {"context", "question", "passage", "premise", "hypothesis", "sentence", "text", "text2", "input"}
TRUTH = {"true": 1.0, "yes": 1.0, "correct": 1.0, "right": 1.0}
TRUTH |= {"false": 0.0, "no": 0.0, "incorrect": 0.0, "wrong": 0.0}
WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]00?", re.ASCII)  # but not 1,000
FORMS = "A table of predictions has the columns id, label and prediction, or id and correct."


@dataclass(frozen=True)
class TableOptions:
    """How tables are read. conf/compare.yaml says what each key means."""

    metric: str | None = None  # a table may have a column of that name
    columns: ColumnMap = field(default_factory=dict)
    encoding: str = DEFAULT_ENCODING
    sheet: str | None = None


class _AnsweredRow(NamedTuple):
    example: SeenExample
    seed: str
    answer: str | None
    values: Mapping[str, float]  # by metric


def read_table(source: Path | Any, name: str, options: TableOptions) -> AnswerSheet:
    """One system's answers, from a file or a DataFrame."""
    where = str(source) if isinstance(source, Path) else name
    records = _records(source, options)
    # Without labels, nothing shows how its predictions are written.
    has_predictions = {"label", "prediction"} <= records[0].columns.keys()
    rows = [_answered(record, options.metric) for record in records]

    unscored = [row.example.id for row in rows if not row.values]
    rows = [row for row in rows if row.values]
    if not rows:
        raise InputError(f"{where} has no row with a label. {FORMS}")
    by_seed = _by_seed(rows)
    seed_rows = list(by_seed.values())

    answers = None
    if has_predictions:
        answers = object_rows([[row.answer for row in own] for own in seed_rows])
    scorings = {}
    for metric in rows[0].values:
        scorings[metric] = Scoring(np.array([_values(own, metric) for own in seed_rows]), answers)

    doubts = []
    flags = []
    if unscored:
        doubts.append(f"{len(unscored):,} of its rows cannot be scored, and are left out (ids: {some_of(unscored)}).")
    if has_predictions and "correct" not in records[0].columns:
        unreadable = _count_unreadable(rows, where)
        if unreadable:
            doubts.append(f"{unreadable:,} of the {len(rows):,} examples {PHRASES[UNREADABLE]}.")
            flags.append(f"{unreadable:,} of {len(rows):,} {FLAGS[UNREADABLE]}")

    return AnswerSheet(
        name=name,
        source=where,
        examples=[row.example for row in seed_rows[0]],
        scorings=scorings,
        seeds=tuple(by_seed),
        seeds_text=str(len(by_seed)) if len(by_seed) > 1 else "",
        traits={"folder": source.resolve().parent.name, "file": source.name} if isinstance(source, Path) else {},
        doubts=doubts,
        flags=flags,
        stored_figures=means_of(scorings),
    )


def _records(source: Path | Any, options: TableOptions) -> list[Record]:
    roles = dict(ROLES)
    results = ("prediction", "correct")
    if options.metric and options.metric not in roles:
        roles[options.metric] = ()
        layout = Layout(roles, required=(("id",), (*results, options.metric)))
    else:
        layout = Layout(roles, required=(("id",), results))

    try:
        reader = Reader(layout.mapped(options.columns), options.encoding, options.sheet, key="runs")
        records = reader.load(reader.tables(source))[WHOLE]
    except InputError as error:
        # The reader speaks of the keys of a job's data. Here they have no section.
        message = re.sub(r"\bdata\.(?=columns[. ]|encoding=|sheet[=:])", "", str(error))
        raise InputError(f"{message} {FORMS}" if ": no column " in message else message) from error

    first = records[0]
    if not first.columns.keys() & {"label", "correct", options.metric}:
        raise InputError(f"{first.where}: no column label. Name yours like this: columns.label=NAME. {FORMS}")
    return records


def _answered(record: Record, metric: str | None) -> _AnsweredRow:
    """A row without a label or a score has no `values`."""
    label = _answer_text(record, "label")
    answer = _answer_text(record, "prediction")

    values = {}
    if "correct" in record.columns:  # the script's own judgement, which may know more than equality
        if not is_blank(record.value("correct")):
            values["accuracy"] = _share(record, "correct")
    elif label and "prediction" in record.columns:
        values["accuracy"] = float(answer.casefold() == label.casefold())
    if metric and metric in record.columns and not is_blank(record.value(metric)):
        values[metric] = _share(record, metric)

    judged = [record.columns.get(role) for role in ("id", "label", "prediction", "correct")]
    columns = flat_texts({name: value for name, value in record.row.values.items() if name not in judged})
    example = SeenExample(
        id=_without_decimals(record.text("id")),
        where=record.where,
        task=_answer_text(record, "task"),
        right=(label,) if label else (),
        texts={name: text for name, text in columns.items() if column_key(name) in INPUTS},
        columns=columns,
        cluster=_answer_text(record, "cluster"),
    )
    return _AnsweredRow(example, _answer_text(record, "seed"), answer or None, values)


def _answer_text(record: Record, role: str) -> str:
    if role not in record.columns:
        return ""
    return _without_decimals(as_text(record.value(role), record.where, record.columns[role]))


def _without_decimals(text: str) -> str:
    """pandas writes 1 as 1.0 in any column that has a gap, so both are read as 1."""
    whole_number = WHOLE_NUMBER.fullmatch(text)
    return sys.intern(whole_number[1]) if whole_number else text


def _share(record: Record, role: str) -> float:
    text = record.text(role)
    try:
        value = float(TRUTH.get(text.casefold(), text.replace(",", ".")))
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise InputError(
            f"{record.where}: {record.columns[role]} is {text[:40]!r}. It must be true, false or a number from 0 to 1."
        )
    return value


def _values(rows: Sequence[_AnsweredRow], metric: str) -> list[float]:
    for row in rows:
        if metric not in row.values:
            raise InputError(f"{row.example.where} has no value for {metric}. Fill it in or delete the row.")
    return [row.values[metric] for row in rows]


def _by_seed(rows: list[_AnsweredRow]) -> dict[int, list[_AnsweredRow]]:
    """Each seed's rows, with the examples in one order. A column `seed` counts only where it explains repeated ids."""
    if len({(row.example.task, row.example.id) for row in rows}) == len(rows):
        return {0: rows}

    by_seed = defaultdict(list)
    for row in rows:
        if row.seed and not row.seed.isdecimal():
            raise InputError(f"{row.example.where}: the seed {row.seed[:40]!r} is no whole number.")
        by_seed[int(row.seed or 0)].append(row)
    for own in by_seed.values():
        remedy = "Keep one row for each id, or tell several runs apart by a column named seed."
        require_distinct_ids((row.example for row in own), remedy)

    first_seed = min(by_seed)
    return {seed: _in_order_of(by_seed[first_seed], by_seed[seed], first_seed, seed) for seed in sorted(by_seed)}


def _in_order_of(
    first: Sequence[_AnsweredRow], rows: Sequence[_AnsweredRow], first_seed: int, seed: int
) -> list[_AnsweredRow]:
    """One seed's `rows` in the order of the first seed's, which must be about the same examples."""
    expected = {(row.example.task, row.example.id): row for row in first}
    found = {(row.example.task, row.example.id): row for row in rows}
    unpaired = [row.example for key, row in (expected | found).items() if key not in expected or key not in found]
    if unpaired:
        raise InputError(
            f"{unpaired[0].where}: only one of the seeds {first_seed} and {seed} has the id "
            f"{some_of(example.id for example in unpaired)}. Give every seed the same examples."
        )
    for key, row in expected.items():
        ours, theirs = row.example, found[key].example
        if ours.right != theirs.right or ours.texts != theirs.texts:
            raise InputError(f"{theirs.where}: the id {ours.id} has another label or text than at {ours.where}.")
    return [found[key] for key in expected]


def _count_unreadable(rows: Sequence[_AnsweredRow], where: str) -> int:
    """How many predictions are empty or, if the labels are classes, name none of them."""
    labels = {label.casefold() for row in rows for label in row.example.right}
    if not labels:
        return 0
    are_classes = len(labels) <= math.sqrt(len(rows))  # free answers have about as many labels as rows
    answered = [row.answer for row in rows if row.answer]
    readable = [answer for answer in answered if not are_classes or answer.casefold() in labels]
    if answered and not readable:
        raise InputError(
            f"{where}: no prediction is one of the labels. The labels are {some_of(sorted(labels))}, and the "
            f"predictions are {some_of(dict.fromkeys(answered))}. Write both in the same way."
        )
    return len(rows) - len(readable)
