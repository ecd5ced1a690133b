"""A user's stories: a row for each story, or a row for each hypothesis."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from pydantic import Field

from imsl.abductive.stories import StoryDealer, ready_to_score, story
from imsl.config.types import Amount, Flag, HeldOutShare, Whole, checked
from imsl.data.cases import Cases, case_of, raw_rows_of
from imsl.data.corpus import Corpus
from imsl.data.examples import Example
from imsl.data.forms import STORIES
from imsl.data.lots import DivisionRule
from imsl.data.rows import DEFAULT_ENCODING, column_key
from imsl.data.splits import in_parts
from imsl.data.splitter import Folds, Splitter
from imsl.data.tables.candidates import candidates_of, check_count, marked_grades
from imsl.data.tables.columns import ColumnMap, Layout, Record
from imsl.data.tables.labels import (
    LABEL_COLUMNS,
    BinaryLabels,
    LabelledChoice,
    chosen_index,
    first_label_of,
    first_number,
    labels_by_split,
    require_labels,
)
from imsl.data.tables.parts import SplitMap
from imsl.data.tables.reader import Reader, Source, column_note, name_of
from imsl.data.tables.roles import GROUP
from imsl.errors import InputError
from imsl.readers.copies import without_copies

__all__ = ["read_stories"]

STORY_COLUMNS = Layout(
    usual={
        "story_id": ("id",),
        "obs1": ("observation_1", "o1", "first_observation"),
        "obs2": ("observation_2", "o2", "second_observation"),
        "hypothesis": ("hyp", "candidate"),
        "hypotheses": ("hyps", "candidates", "choices", "options"),
        GROUP: (),
        "label": LABEL_COLUMNS,
    },
    required=(("obs1",), ("obs2",), ("hyp1", "hyp2", "hypothesis", "hypotheses")),
    series=("hyp", "hypothesis", "h", "candidate", "choice", "option"),
    list_role="hypotheses",
)


@checked("data")
def read_stories(
    path: Source | None = None,
    columns: ColumnMap | None = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    first_label: int | None = None,
    positive_label: Any = None,
    split: bool = True,
    dev_share: Annotated[Amount, Field(ge=0.001, le=0.45)] = 0.1,
    test_share: Annotated[Amount, Field(le=0.45)] = 0.1,
    split_seed: Whole = 0,
    validation_share: HeldOutShare = 0.0,
    division: DivisionRule = "by_lot",
    folds: Folds | None = None,
    fold: Whole | None = None,
    header: Flag = True,
    splits: SplitMap | None = None,
    revision: str | None = None,
) -> Corpus:
    """One table is divided by story; a folder keeps its splits. Without `split`, every row is in `dev`.

    Args:
        path: A file, a folder of splits, a hub id, a `Dataset`, a DataFrame or a list of dicts.
        columns: Your column's name for each role, where it is not a usual one. See docs/reference/data.md.
        encoding: Of a text file.
        sheet: Of a workbook that has several.
        first_label: Whether labels count from 0 or 1, if they do not show it.
        positive_label: The label that means yes, if it is none of the usual words.
        split: Whether to divide the rows for training.
        dev_share: The share of the stories that is held out, if there is no dev file.
        test_share: The same for test.
        split_seed: Decides which stories are held out.
        validation_share: The share of the training stories that chooses recipes and checkpoints.
        division: `by_lot`, under which an edit moves only the rows that it touches, or `by_size`, for exact sizes.
        folds: The number of folds of a cross-validation.
        fold: The one that is held out, from 0.
        header: Whether a CSV or Excel file has column names. If not, its columns are named by number, from 1.
        splits: Which parts of a folder or hub data set are `train`, `dev` and `test`, if not those of these names.
        revision: The branch, tag or commit of a hub data set.

    >>> from imsl.abductive.user_stories import read_stories
    >>> rows = [{"obs1": "Clouds came.", "obs2": "Al got wet.", "hyp1": "It rained.", "hyp2": "He hid.", "label": "A"}]
    >>> read_stories(rows, split=False).evaluation["dev"][0].label
    0
    """
    splitter = Splitter(
        dealer=StoryDealer(division, split_seed),
        split=split,
        dev_share=dev_share,
        test_share=test_share,
        validation_share=validation_share,
        folds=folds,
        fold=fold,
        undivided_name="dev",  # the split that ART's tables report
    )
    name = name_of(path, "stories")
    reader = Reader(STORY_COLUMNS.mapped(columns), encoding, sheet, header=header, splits=splits, revision=revision)
    records = reader.load(reader.tables(path))
    training = splitter.training_table(records)
    tables, notes = stories_from(records, first_label, positive_label, [training] if training else [])
    has_own_labels = is_long(next(iter(records.values()))[0])
    first = 1 if has_own_labels else first_label_of(records, tables)

    if not split:
        tables = {"dev": [row for rows in tables.values() for row in rows]}
    divided = splitter.divide(name, tables)
    notes += reader.notes + divided.notes
    digest = splitter.digest(tables) if folds else ""
    corpus = Corpus(name=name, splits=ready_to_score(divided.splits), notes=notes, digest=digest, first_label=first)

    # Where each hypothesis has a label of its own, copies with different labels are votes.
    return without_copies(corpus, fmean if has_own_labels else max)


@raw_rows_of(read_stories)
def _raw_rows(data: Mapping[str, Any]) -> Cases:
    reader = Reader.of(STORY_COLUMNS, data)
    records = reader.load(reader.tables(data["path"]))
    tables, notes = stories_from(records, data["first_label"], data["positive_label"])
    splits = {}
    for split, rows in records.items():
        # A story that takes several rows is found by the first.
        places: dict[object, str] = {}
        for number, record in enumerate(rows):
            places.setdefault(story_key(record) if is_long(record) else number, Path(record.where).name)
        splits[split] = [case_of([row], place) for row, place in zip(tables[split], places.values(), strict=True)]
    return Cases(name_of(data["path"], "stories"), "real", STORIES.case_parts, splits, notes + reader.notes)


def is_long(record: Record) -> bool:
    """Does the row hold only one of its story's hypotheses?"""
    return not (record.candidate_roles or "hypotheses" in record.columns or record.has_distractors)


def story_key(record: Record) -> tuple[str, str, str]:
    """What the rows of one story share. A column named just `id` numbers the rows, as likely as not."""
    is_plain_id = column_key(record.columns.get("story_id", "")) == "id" and "story_id" not in record.layout.chosen
    story_id = "" if is_plain_id and is_long(record) else record.optional("story_id")
    return story_id, record.text("obs1"), record.text("obs2")


def stories_from(
    records: Mapping[str, Sequence[Record]],
    first_label: int | None = None,
    positive_label: Any = None,
    training: Sequence[str] = (),
) -> tuple[dict[str, list[Example]], list[str]]:
    """Each split's stories in the order of their first rows, and notes. The `training` splits need some labels."""
    all_records = [record for rows in records.values() for record in rows]
    first = all_records[0]
    binary_labels = BinaryLabels(positive_label, graded=True)
    labels = labels_by_split(records, binary_labels if is_long(first) else None)
    for split in sorted(records.keys() & training):
        rows = zip(records[split], labels[split], strict=True)
        require_labels(records[split], (bool(label or marked_grades(record)) for record, label in rows))
    for record in all_records:
        if is_long(record) != is_long(first):
            raise InputError(f"{record.where}: the hypotheses stand in other columns than in {first.where}.")

    if is_long(first):
        tables, notes = _from_rows_of_hypotheses(records, labels, binary_labels)
    else:
        tables, notes = _from_rows_of_stories(records, labels, first_label)
    return tables, notes + column_note(all_records)


def _from_rows_of_stories(
    records: Mapping[str, Sequence[Record]], labels: Mapping[str, Sequence[str]], first_label: int | None
) -> tuple[dict[str, list[Example]], list[str]]:
    """Each row holds all its hypotheses, and a label that picks one."""
    questions = []
    for split, rows in records.items():
        for record, label in zip(rows, labels[split], strict=True):
            questions.append(LabelledChoice(record, candidates_of(record), label))
    first_number_of_labels, notes = first_number(questions, first_label)

    stories = []
    for question in questions:
        index = chosen_index(question, first_number_of_labels)
        record = question.record
        example = story(*story_key(record), question.candidates, index, marked_grades(record))
        stories.append(_in_group_of(record, replace(example, origin=Path(record.where).name)))
    return in_parts(stories, records), notes


def _from_rows_of_hypotheses(
    records: Mapping[str, Sequence[Record]], labels: Mapping[str, Sequence[str]], binary_labels: BinaryLabels
) -> tuple[dict[str, list[Example]], list[str]]:
    """Each row holds one hypothesis, and a label that says whether it is right."""
    tables = {split: _joined(rows, labels[split], binary_labels) for split, rows in records.items()}
    notes = binary_labels.notes(chain(*labels.values()), "correct")
    alone = [row for row in chain(*tables.values()) if len(row.candidates) == 1]
    if alone:
        notes.append(
            f"{len(alone):,} stories have only one hypothesis, such as {alone[0].texts[0][:60]!r}. "
            "The rows of a story must agree in story_id, obs1 and obs2."
        )
    return tables, notes


def _joined(records: Sequence[Record], labels: Sequence[str], binary_labels: BinaryLabels) -> list[Example]:
    """A story for the rows that share their id and observations."""
    graded_rows: dict[tuple[str, str, str], list[tuple[Record, float | None]]] = defaultdict(list)
    for record, label in zip(records, labels, strict=True):
        rows = graded_rows[story_key(record)]
        rows.append((record, binary_labels(record, label)))
        check_count(record.where, len(rows))

    stories = []
    for key, rows in graded_rows.items():
        grades = tuple(grade for _, grade in rows if grade is not None)
        blank = [record for record, grade in rows if grade is None]
        if grades and blank:
            raise InputError(f"{blank[0].where}: no label, though other rows of this story have one. Fill it in.")
        hypotheses = [record.text("hypothesis") for record, _ in rows]
        first_record, _ = rows[0]
        stories.append(_in_group_of(first_record, story(*key, hypotheses, grades=grades or None)))
    return stories


def _in_group_of(record: Record, example: Example) -> Example:
    return replace(example, group=record.group) if record.group else example
