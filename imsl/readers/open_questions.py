"""A user's questions about passages, which are answered in words: a table, or SQuAD's nested JSON."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from imsl.config.types import Flag, HeldOutShare, Whole, checked
from imsl.data.answer_matching import is_exact_match
from imsl.data.cases import Cases, case_of, raw_rows_of
from imsl.data.clustering import with_clusters
from imsl.data.corpus import Corpus
from imsl.data.dealers import Dealer
from imsl.data.examples import Example, with_unique_ids
from imsl.data.files import fingerprint
from imsl.data.forms import QUESTIONS
from imsl.data.open_questions import OpenQuestion, OtherPassage
from imsl.data.phrases.words import whole_occurrences
from imsl.data.rows import DEFAULT_ENCODING, Row, as_text
from imsl.data.splits import in_parts
from imsl.data.splitter import Splitter
from imsl.data.tables.cells import structure_of
from imsl.data.tables.columns import ColumnMap, Layout, Record
from imsl.data.tables.parts import SplitMap
from imsl.data.tables.reader import Reader, Source, column_note, name_of
from imsl.data.text_keys import text_key
from imsl.errors import InputError
from imsl.readers.squad import is_nested, nested_rows

__all__ = ["read_questions"]

QUESTION_COLUMNS = Layout(
    usual={
        "id": ("question_id", "qid"),
        "context": ("passage", "paragraph", "contexts", "passages", "retrieved_contexts", "document", "story", "text"),
        "question": ("query", "user_input"),
        "answer": ("answer_text", "gold_answer", "ground_truth", "reference", "gold", "target", "label"),
        "answers": ("accepted_answers", "gold_answers", "golden_answers", "possible_answers"),
        "other_context": ("other_passage",),
        "other_answer": ("other_answers",),
        "cluster": (),
    },
    required=(("context",), ("question",)),
)
OPEN_CONDITIONS = ("remove_context", "swap_context", "substitute")
# The keys under which a mapping holds texts: those of SQuAD, and those of TriviaQA.
TEXT_KEYS = ("text", "value", "aliases")
# NumPy prints a list without its commas, and pandas prints a mapping of such lists with the word array.
_LIST_FROM_NUMPY = re.compile(r"""\[(['"]).*['"]\]|\{.*\barray\(.*\}""", re.DOTALL)


class QuestionReader(Reader):
    """Reads SQuAD's nested JSON as well as any table."""

    def file(self, path: Path) -> Iterator[Row]:
        return nested_rows(path, self.encoding) if is_nested(path) else super().file(path)


@checked("data")
def read_questions(
    path: Source | None = None,
    columns: ColumnMap | None = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    split: bool = False,
    test_share: Annotated[HeldOutShare, Field(ge=0.001)] = 0.1,
    split_seed: Whole = 0,
    header: Flag = True,
    splits: SplitMap | None = None,
    revision: str | None = None,
) -> Corpus:
    """Questions with a passage and accepted answers. One table is scored whole, and a folder keeps its splits.

    Args:
        path: A table, SQuAD's nested JSON, a folder of splits, a hub id, a `Dataset`, a DataFrame or a list of dicts.
        columns: Your column, or list of columns, for each role, if not a usual one. See docs/reference/data.md.
        encoding: Of a text file.
        sheet: Of a workbook that has several.
        split: Whether to divide one table by passage, so that a prompt's solved examples can be drawn from the rest.
        test_share: The share that is then scored.
        split_seed: Decides which rows those are.
        header: Whether a CSV or Excel file has column names. If not, its columns are named by number, from 1.
        splits: Which parts of a folder or hub data set are `train`, `dev` and `test`, if not those of these names.
        revision: The branch, tag or commit of a hub data set.

    >>> from imsl.readers.open_questions import read_questions
    >>> rows = [{"context": "Ice melts at 0 °C.", "question": "What melts?", "answer": "ice"}]
    >>> read_questions(rows).evaluation["test"][0].accepted
    ('ice',)
    """
    splitter = Splitter(dealer=Dealer("by_lot", split_seed), split=split, test_share=test_share)
    name = name_of(path, "questions")
    layout = QUESTION_COLUMNS.mapped(columns)
    reader = QuestionReader(layout, encoding, sheet, header=header, splits=splits, revision=revision)
    tables, notes = _questions_from(reader.load(reader.tables(path)))

    splitter.refuse_idle_keys(tables)
    divided = splitter.divide(name, tables)
    notes += reader.notes + divided.notes
    return Corpus(
        name=name, splits=divided.splits, notes=notes, conditions=OPEN_CONDITIONS, digest=splitter.digest(tables)
    )


@raw_rows_of(read_questions)
def _raw_rows(data: Mapping[str, Any]) -> Cases:
    reader = QuestionReader.of(QUESTION_COLUMNS, data)
    tables, notes = _questions_from(reader.load(reader.tables(data["path"])))
    splits = {split: [case_of([example]) for example in examples] for split, examples in tables.items()}
    return Cases(name_of(data["path"], "questions"), "real", QUESTIONS.case_parts, splits, notes + reader.notes)


def _questions_from(records: Mapping[str, Sequence[Record]]) -> tuple[dict[str, list[Example]], list[str]]:
    """The examples of each table, and notes on how they were read."""
    all_records = list(chain(*records.values()))
    # A single row may lack the column, as a question without an answer does in JSON Lines.
    if not any(record.columns.keys() & {"answer", "answers"} for record in all_records):
        first = all_records[0]
        raise InputError(
            f"{first.where}: no column answer or answers. Its columns: {', '.join(first.row.values)}.\n"
            "Name yours like this: data.columns.answer=NAME."
        )
    examples, notes = with_clusters(with_unique_ids(map(_question_of, all_records)), text_key)
    return in_parts(examples, records), notes + column_note(all_records)


def _question_of(record: Record) -> OpenQuestion:
    passage = _passage(record, "context")
    question = record.text("question")
    accepted = _answers(record, "answer", "answers")

    other = OtherPassage(_passage(record, "other_context"), _answers(record, "other_answer"))
    if any(other) and not all(other):
        raise InputError(f"{record.where}: other_context and other_answer go together. Fill in both, or neither.")
    if any(is_exact_match(answer, accepted) for answer in other.accepted):
        raise InputError(f"{record.where}: other_answer is the row's own answer. Give another, or leave both empty.")
    return OpenQuestion(
        id=record.optional("id") or fingerprint([passage, question]),
        fields={"passage": passage, "question": question},
        accepted=accepted,
        is_in_passage=any(whole_occurrences(answer, passage) for answer in accepted),
        other=other if all(other) else None,
        cluster=record.optional("cluster"),
        origin=Path(record.where).name,
    )


def _passage(record: Record, role: str) -> str:
    """Several passages, as a retriever gives them, become the paragraphs of one."""
    joined = "\n\n".join(_texts(record, role))
    return as_text(joined, record.where, record.columns.get(role, role))


def _answers(record: Record, *roles: str) -> tuple[str, ...]:
    answers = []
    for role in roles:
        answers += _texts(record, role)
    return tuple(dict.fromkeys(answers))


def _texts(record: Record, role: str) -> list[str]:
    """All those in the role's columns that are not empty."""
    if role not in record.columns:
        return []
    texts = []
    for column in record.layout.chosen.get(role, ())[1:]:
        texts += _texts_in(record.row.get(column), record.where, column)
    return _texts_in(record.value(role), record.where, record.columns[role]) + texts


def _texts_in(cell: Any, where: str, column: str) -> list[str]:
    """A cell holds one text, a list, or a mapping with one of the `TEXT_KEYS`."""
    inner = structure_of(cell)
    if inner is None:
        return _plain_text(cell, where, column)

    if isinstance(inner, Mapping):
        if inner.keys().isdisjoint(TEXT_KEYS):
            raise InputError(
                f"{where}: {column} holds the keys {', '.join(map(str, inner))}, and none is named text. "
                f"Name the right one in data.columns, such as {column}.{next(iter(inner), 'KEY')}."
            )
        inner = [inner[key] for key in TEXT_KEYS if key in inner]
    texts = []
    for item in inner:
        texts += _plain_text(item, where, column) if isinstance(item, str) else _texts_in(item, where, column)
    return texts


def _plain_text(cell: Any, where: str, column: str) -> list[str]:
    """The cell's one text, or nothing if it is empty."""
    if isinstance(cell, float) and cell.is_integer():  # as pandas stores 12 in a column that has empty cells
        cell = int(cell)
    text = as_text(cell, where, column)
    if _LIST_FROM_NUMPY.fullmatch(text):
        raise InputError(
            f'{where}: {column} must be a text, or a list such as ["One text.", "Another."]. '
            "A CSV file from `datasets` or NumPy has lost its lists' commas: save the data as JSON Lines."
        )
    return [text] if text else []
