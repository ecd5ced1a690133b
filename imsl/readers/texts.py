"""A user's texts to classify: one text or two in a row, any number of classes, and perhaps a marked phrase."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from imsl.config.types import Flag, HeldOutShare, Whole, checked
from imsl.data.cases import Cases, case_of, parts_of, raw_rows_of
from imsl.data.clustering import with_clusters
from imsl.data.corpus import Corpus
from imsl.data.dealers import Dealer
from imsl.data.examples import Example, with_unique_ids
from imsl.data.files import fingerprint
from imsl.data.forms import TEXT_FIELDS
from imsl.data.lots import DivisionRule, key_under
from imsl.data.phrases.finding import find_phrase
from imsl.data.rows import DEFAULT_ENCODING
from imsl.data.splits import in_parts
from imsl.data.splitter import Folds, Splitter
from imsl.data.tables.classes import Classes, read_classes
from imsl.data.tables.columns import ColumnMap, Layout, Record
from imsl.data.tables.labels import LABEL_COLUMNS, UNLABELLED, require_labels
from imsl.data.tables.parts import SplitMap
from imsl.data.tables.reader import Reader, Source, column_note, name_of
from imsl.data.tables.roles import GROUP
from imsl.data.text_keys import TextKey, text_key
from imsl.errors import InputError
from imsl.readers.marks import MarkRule, MarkRuleKey, require_language, surest_side, without_marks

__all__ = ["read_texts"]

TEXT_COLUMNS = Layout(
    usual={
        "id": (),
        "text": (
            *("sentence1", "text1", "text_a", "premise", "question1", "passage", "evidence"),
            *("sentence", "review", "tweet", "comment", "utterance", "content", "context"),
        ),
        "text2": ("sentence2", "text_b", "hypothesis", "question2", "claim", "question"),
        "idiom": ("phrase", "expression"),
        "cluster": (),
        GROUP: (),
        "label": (*LABEL_COLUMNS, "class", "category", "sentiment", "usage"),
    },
    required=(("text",),),
)


@checked("data")
def read_texts(
    path: Source | None = None,
    columns: ColumnMap | None = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    label_names: Annotated[list[Any], Field(min_length=2)] | None = None,
    unlabelled: Annotated[list[Any], Field()] | None = None,
    language: str = "en",
    split: bool = True,
    validation_share: HeldOutShare | None = None,
    test_share: Annotated[HeldOutShare, Field(ge=0.001)] = 0.1,
    folds: Folds | None = None,
    fold: Whole | None = None,
    split_seed: Whole = 0,
    division: DivisionRule = "by_lot",
    marks: MarkRuleKey = "words",
    header: Flag = True,
    splits: SplitMap | None = None,
    revision: str | None = None,
) -> Corpus:
    """Texts with their classes. One table is divided by its first text, and a folder keeps its splits.

    Args:
        path: A file, a folder of splits, a hub id, a `Dataset`, a DataFrame or a list of dicts.
        columns: Your column, or list of columns, for each role, if not a usual one. See docs/reference/data.md.
        encoding: Of a text file.
        sheet: Of a workbook that has several.
        label_names: The names of numbered labels, from the lowest.
        unlabelled: The labels that mean that a row has none. By default `-`, `-1`, `NA` and the like, where
            they cannot be classes.
        language: Of the texts, for finding a phrase in its other forms.
        split: Whether to divide the rows for training.
        validation_share: The share of the training rows that chooses checkpoints. By default a labelled dev does, if
            a labelled test is there too, and else a tenth.
        test_share: The share that is held out, if no labelled dev or test file is there.
        folds: The number of folds of a cross-validation.
        fold: The one that is held out, from 0.
        split_seed: Decides which rows are held out.
        division: `by_lot`, under which an edit moves only the rows that it touches, or `by_size`, for exact sizes.
        marks: Where `[[…]]` and `<b>` mark a phrase: around `words`, `anywhere` or `none`.
        header: Whether a CSV or Excel file has column names. If not, its columns are named by number, from 1.
        splits: Which parts of a folder or hub data set are `train`, `dev` and `test`, if not those of these names.
        revision: The branch, tag or commit of a hub data set.

    >>> from imsl.readers.texts import read_texts
    >>> rows = [{"text": "A fine film.", "label": "pos"}, {"text": "A dull one.", "label": "Negative"}]
    >>> read_texts(rows, split=False).label_names
    ('negative', 'positive')
    """
    splitter = Splitter(
        dealer=Dealer(division, split_seed),
        split=split,
        test_share=test_share,
        validation_share=validation_share,
        folds=folds,
        fold=fold,
    )
    name = name_of(path, "texts")
    reader = Reader(TEXT_COLUMNS.mapped(columns), encoding, sheet, header=header, splits=splits, revision=revision)
    records = reader.load(reader.tables(path))
    classes = read_classes(records, label_names, unlabelled)
    tables, notes = _texts_from(records, classes, language, marks, key_under(division))

    splitter.refuse_idle_keys(tables)
    training = splitter.training_table(tables)
    if training:
        require_labels(records[training], [example.label is not None for example in tables[training]])
    divided = splitter.divide(name, tables)

    notes += reader.notes + divided.notes
    if split:
        notes += _unseen_classes(name, divided.splits["train"], classes.names)
    digest = splitter.digest(tables)
    return Corpus(name=name, splits=divided.splits, label_names=classes.names, notes=notes, digest=digest)


@raw_rows_of(read_texts)
def _raw_rows(data: Mapping[str, Any]) -> Cases:
    reader = Reader.of(TEXT_COLUMNS, data)
    records = reader.load(reader.tables(data["path"]))
    classes = read_classes(records, data["label_names"], data["unlabelled"])
    tables, notes = _texts_from(records, classes, data["language"], data.get("marks", "words"))

    splits = {split: [case_of([example]) for example in examples] for split, examples in tables.items()}
    first_example = next(iter(tables.values()))[0]
    notes += reader.notes
    return Cases(name_of(data["path"], "texts"), "real", parts_of(first_example.field_names), splits, notes)


def example_of(record: Record, language: str, marks: MarkRule) -> Example:
    """A row as an example without a label, with the spans of the phrase that it marks or names."""
    fields = {}
    phrases = []
    for role in TEXT_FIELDS:
        if role not in record.columns:
            continue
        fields[role], marked = without_marks(record.text(role), marks)
        phrases.append(marked)
        if not fields[role].strip():
            raise InputError(f"{record.where}: a text holds nothing but tags. Fill it in or delete the row.")

    idiom = record.optional("idiom") or None
    if idiom and not any(phrase.spans for phrase in phrases):
        phrases = [find_phrase(text, idiom, language) for text in fields.values()]
    side = surest_side(phrases)
    return Example(
        id=record.optional("id") or fingerprint(list(fields.values())),
        fields=fields,
        cluster=record.optional("cluster"),
        group=record.group,
        spans=tuple(phrase.spans for phrase in phrases),
        idiom_side=side,
        idiom=idiom,
        span_method=phrases[side].method,
        origin=Path(record.where).name,
    )


def _texts_from(
    records: Mapping[str, Sequence[Record]], classes: Classes, language: str, marks: MarkRule, key: TextKey = text_key
) -> tuple[dict[str, list[Example]], list[str]]:
    """The examples of each table, and notes on how they were read."""
    require_language(language)
    all_records = [record for rows in records.values() for record in rows]
    first = all_records[0]
    has_second_text = "text2" in first.columns

    examples = []
    for split, rows in records.items():
        for record, label in zip(rows, classes.labels[split], strict=True):
            if ("text2" in record.columns) != has_second_text:
                raise InputError(f"{record.where} and {first.where}: one has a second text, and the other has none.")
            subset = UNLABELLED if label is None else classes.names[label]
            examples.append(replace(example_of(record, language, marks), label=label, subset=subset))
    examples, cluster_notes = with_clusters(with_unique_ids(examples), key)

    notes = list(classes.notes)
    if has_second_text:
        notes.append(f"text is the column {first.columns['text']}, and text2 is {first.columns['text2']}.")
    notes += _mark_notes(examples) + cluster_notes + column_note(all_records)
    return in_parts(examples, records), notes


def _mark_notes(examples: Sequence[Example]) -> list[str]:
    marked = [example for example in examples if example.span_method in ("tags", "tags_adjusted")]
    if not marked:
        return []
    return [
        f"{len(marked):,} rows mark a phrase with [[…]] or <b>, such as {marked[0].origin}. "
        "The model does not see the marks. data.marks=none keeps them as text."
    ]


def _unseen_classes(name: str, training: Sequence[Example], classes: Sequence[str]) -> list[str]:
    seen = {example.subset for example in training}
    if len(seen) < 2:
        raise InputError(f"The {len(training):,} rows of {name} that are left to train on have one class. Give more.")
    unseen = [own for own in classes if own not in seen]
    return [f"No training row has the class {', '.join(unseen[:20])}."] if unseen else []
