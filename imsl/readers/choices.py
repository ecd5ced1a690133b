"""A user's multiple-choice questions: any number of candidates, with or without a context."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Any

from pydantic import Field

from imsl.config.types import Flag, HeldOutShare, Whole, checked
from imsl.data.cases import Cases, case_of, raw_rows_of
from imsl.data.clustering import with_clusters
from imsl.data.corpus import Corpus
from imsl.data.dealers import Dealer
from imsl.data.examples import Example, with_unique_ids
from imsl.data.files import fingerprint
from imsl.data.forms import CHOICES
from imsl.data.lots import DivisionRule, key_under
from imsl.data.rows import DEFAULT_ENCODING
from imsl.data.splits import in_parts
from imsl.data.splitter import Folds, Splitter
from imsl.data.tables.candidates import candidates_of, grades_of, label_of, letters_of
from imsl.data.tables.columns import ColumnMap, Layout, Record
from imsl.data.tables.labels import (
    LABEL_COLUMNS,
    LabelledChoice,
    chosen_indices,
    first_label_of,
    labels_by_split,
    require_labels,
)
from imsl.data.tables.parts import SplitMap
from imsl.data.tables.reader import Reader, Source, column_note, name_of
from imsl.data.tables.roles import GROUP
from imsl.data.text_keys import TextKey, text_key
from imsl.readers.copies import without_copies

__all__ = ["read_choices"]

CHOICE_COLUMNS = Layout(
    usual={
        "id": (),
        "context": ("passage", "article", "paragraph", "ctx", "premise", "story", "startphrase", "sentence", "text"),
        "question": ("question_stem", "stem", "query", "goal", "prompt"),
        "candidates": ("choices", "options", "endings", "answers", "hypotheses", "continuations"),
        "cluster": (),
        GROUP: (),
        "label": (*LABEL_COLUMNS, "answer_key", "answer_index", "answer_right_ending"),
    },
    required=(("candidates", "candidate1", "candidate2"),),
    series=("candidate", "choice", "option", "answer", "ending", "sol", "solution", "alternative", "hyp", "hypothesis"),
    list_role="candidates",
    lettered=True,
    first_role="question",
)


@checked("data")
def read_choices(
    path: Source | None = None,
    columns: ColumnMap | None = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    first_label: int | None = None,
    split: bool = True,
    validation_share: HeldOutShare | None = 0.0,
    test_share: Annotated[HeldOutShare, Field(ge=0.001)] = 0.1,
    folds: Folds | None = None,
    fold: Whole | None = None,
    split_seed: Whole = 0,
    division: DivisionRule = "by_lot",
    header: Flag = True,
    splits: SplitMap | None = None,
    revision: str | None = None,
) -> Corpus:
    """Questions with two or more candidates each. One table is divided by context, and a folder keeps its splits.

    Args:
        path: A file, a folder of splits, a hub id, a `Dataset`, a DataFrame or a list of dicts.
        columns: Your column, or list of columns, for each role, if not a usual one. See docs/reference/data.md.
        encoding: Of a text file.
        sheet: Of a workbook that has several.
        first_label: Whether labels count from 0 or 1, if they do not show it.
        split: Whether to divide the rows for training.
        validation_share: The share of the training rows that chooses checkpoints.
        test_share: The share that is held out, if no labelled dev or test file is there.
        folds: The number of folds of a cross-validation.
        fold: The one that is held out, from 0.
        split_seed: Decides which rows are held out.
        division: `by_lot`, under which an edit moves only the rows that it touches, or `by_size`, for exact sizes.
        header: Whether a CSV or Excel file has column names. If not, its columns are named by number, from 1.
        splits: Which parts of a folder or hub data set are `train`, `dev` and `test`, if not those of these names.
        revision: The branch, tag or commit of a hub data set.

    >>> from imsl.readers.choices import read_choices
    >>> rows = [{"question": "What melts?", "choices": ["Rock", "Ice", "Wood"], "answer": "B"}]
    >>> read_choices(rows, split=False).evaluation["test"][0].label
    1
    """
    splitter = Splitter(
        dealer=Dealer(division, split_seed),
        split=split,
        test_share=test_share,
        validation_share=validation_share,
        folds=folds,
        fold=fold,
    )
    name = name_of(path, "choices")
    reader = Reader(CHOICE_COLUMNS.mapped(columns), encoding, sheet, header=header, splits=splits, revision=revision)
    records = reader.load(reader.tables(path))
    tables, notes = _choices_from(records, first_label, key_under(division))

    splitter.refuse_idle_keys(tables)
    training = splitter.training_table(tables)
    if training:
        require_labels(records[training], [example.label is not None for example in tables[training]])
    divided = splitter.divide(name, tables)

    notes += reader.notes + divided.notes
    by_name = dict(sorted(divided.splits.items()))
    first = first_label_of(records, tables)
    corpus = Corpus(name=name, splits=by_name, notes=notes, digest=splitter.digest(tables), first_label=first)
    return without_copies(corpus)


@raw_rows_of(read_choices)
def _raw_rows(data: Mapping[str, Any]) -> Cases:
    reader = Reader.of(CHOICE_COLUMNS, data)
    records = reader.load(reader.tables(data["path"]))
    tables, notes = _choices_from(records, data["first_label"])
    splits = {split: [case_of([example]) for example in examples] for split, examples in tables.items()}
    notes += reader.notes
    return Cases(name_of(data["path"], "choices"), "real", CHOICES.case_parts, splits, notes)


def choice_for_model(record: Record, trained_fields: Sequence[str]) -> Example:
    """A new row as an example without a label. A model that was trained on one text gets a lone text in its place."""
    context, question = _context_and_question(record)
    if len(trained_fields) == 1 and not context:
        context, question = question, ""
    candidates = candidates_of(record, fewest=1)
    return Example(id="", fields={"context": context, "question": question}, candidates=candidates)


def _context_and_question(record: Record) -> tuple[str, str]:
    """A question that stands alone is the candidates' context."""
    if "context" in record.columns:
        return record.optional("context"), record.optional("question")
    return record.optional("question"), ""


def _choices_from(
    records: Mapping[str, Sequence[Record]], first_label: int | None, key: TextKey = text_key
) -> tuple[dict[str, list[Example]], list[str]]:
    """The examples of each table, and notes on how they were read."""
    questions = _questions(records)
    labels, notes = chosen_indices([_by_its_own_letters(question) for question in questions], first_label)
    texts = [_context_and_question(question.record) for question in questions]

    # All rows get the same fields: those that any row fills.
    field_names: tuple[str, ...] = ()
    if any(question for _, question in texts):
        field_names = ("context", "question")
    elif any(context for context, _ in texts):
        field_names = ("context",)
    else:
        notes.append("There is no context: the candidates are all that a model sees. data.columns.context names one.")

    examples = []
    for question, label, (context, asked) in zip(questions, labels, texts, strict=True):
        record = question.record
        # By content and not by row number, so that runs on other divisions of the file can be compared.
        content_id = fingerprint([context, asked, *question.candidates])
        example = Example(
            id=record.optional("id") or content_id,
            fields=dict(zip(field_names, (context, asked), strict=False)),
            candidates=tuple(question.candidates),
            label=label,
            grades=grades_of(record) if label is None else None,  # where each candidate has a score of its own
            cluster=record.optional("cluster"),
            group=record.group,
            origin=Path(record.where).name,
        )
        examples.append(example)

    examples, cluster_notes = with_clusters(with_unique_ids(examples), key)
    notes += cluster_notes + column_note([question.record for question in questions])
    return in_parts(examples, records), notes


def _questions(records: Mapping[str, Sequence[Record]]) -> list[LabelledChoice]:
    """The rows of all tables, each with its candidates and its label as it is written."""
    labels = labels_by_split(records)
    questions = []
    for split, rows in records.items():
        for record, label in zip(rows, labels[split], strict=True):
            questions.append(LabelledChoice(record, candidates_of(record), label))

    has_labels = any(question.label for question in questions)
    are_labels_texts = all(question.label in ("", *question.candidates) for question in questions)
    if has_labels and are_labels_texts:
        # Then a -1 that is among the candidates is an answer, and no mark of a missing one.
        for index, question in enumerate(questions):
            as_written = label_of(question.record)
            if as_written in question.candidates:
                questions[index] = replace(question, label=as_written)
    return questions


def _by_its_own_letters(question: LabelledChoice) -> LabelledChoice:
    """A list that has a letter or number beside each text says itself which candidate a label means."""
    letters = letters_of(question.record)[: len(ascii_uppercase)]
    if question.label not in letters:
        return question
    # Without the candidates' texts, the label cannot be mistaken for one of them.
    no_texts = [""] * len(question.candidates)
    return LabelledChoice(question.record, no_texts, ascii_uppercase[letters.index(question.label)])
