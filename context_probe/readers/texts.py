"""A user's texts to classify: one text or two in a row, any number of classes, and perhaps a marked phrase."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from context_probe.corpus import Corpus
from context_probe.readers.marks import MarkRule, MarkRuleKey, without_marks
from context_probe.readers.user_examples import doubt, require_language
from context_probe.records import FIELD_NAMES, IdiomPair, case_of
from context_probe.spans.phrases import find_phrase
from imsl.config.types import HeldOutShare, Whole, checked
from imsl.data.cases import Cases, raw_rows_of
from imsl.data.division import Division, Folds, clusters_of, headline_of
from imsl.data.files import fingerprint
from imsl.data.lots import DivisionRule, key_under
from imsl.data.rows import DEFAULT_ENCODING
from imsl.data.splits import unique_ids
from imsl.data.tables.classes import Classes, read_classes
from imsl.data.tables.columns import ColumnMap, Layout, Record
from imsl.data.tables.labels import LABEL_COLUMNS, require_labels
from imsl.data.tables.reader import Reader, Source, column_note, file_note, name_of
from imsl.data.text_keys import TextKey, text_key
from imsl.errors import InputError

TEXTS = Layout(
    usual={
        "id": (),
        "text": (
            *("sentence1", "text1", "text_a", "premise", "question1", "passage", "evidence"),
            *("sentence", "review", "tweet", "comment", "utterance", "content", "context"),
        ),
        "text2": ("sentence2", "text_b", "hypothesis", "question2", "claim", "question"),
        "idiom": ("phrase", "expression"),
        "cluster": (),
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
) -> Corpus:
    """Texts with their classes. One table is divided by its first text, and a folder keeps its splits.

    Args:
        path: A file, a folder of splits, a hub id, a `Dataset`, a DataFrame or a list of dicts.
        columns: Your column, or list of columns, for each role, if not a usual one. See docs/choices-and-texts.md.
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

    >>> rows = [{"text": "A fine film.", "label": "pos"}, {"text": "A dull one.", "label": "Negative"}]
    >>> read_texts(rows, split=False).label_names
    ('negative', 'positive')
    """
    divider = Division(split, validation_share, test_share, folds, fold, split_seed, division)
    name = name_of(path, "texts")
    reader = Reader(TEXTS.mapped(columns), encoding, sheet)
    records = reader.load(tables := reader.tables(path))
    classes = read_classes(records, label_names, unlabelled)
    parts, notes = _texts_from(records, classes, language, marks, key_under(division))
    if training := divider.training_table(parts):
        require_labels(records[training], [label is not None for label in classes.labels[training]])
    splits, dividing = divider.apply(name, parts, lambda example: example.cluster)
    notes += file_note(path, tables) + dividing
    if split:
        notes += _unseen_classes(name, splits["train"], classes.names)
    return Corpus(
        name=name,
        protocol="corrected",
        source="real",
        label_names=classes.names,
        splits={part: tuple(examples) for part, examples in splits.items()},
        headline=headline_of(splits),
        notes=tuple(notes),
        digest=divider.digest(parts),
    )


@raw_rows_of(read_texts)
def _raw_rows(data: Mapping[str, Any]) -> Cases:
    reader = Reader(TEXTS.mapped(data["columns"]), data["encoding"], data["sheet"])
    records = reader.load(tables := reader.tables(data["path"]))
    parts, notes = _texts_from(
        records,
        read_classes(records, data["label_names"], data["unlabelled"]),
        data["language"],
        data.get("marks", "words"),
    )
    splits = {part: [case_of([example]) for example in examples] for part, examples in parts.items()}
    names = next(iter(parts.values()))[0].case_parts
    return Cases(name_of(data["path"], "texts"), "real", names, splits, notes + file_note(data["path"], tables))


def example_of(record: Record, language: str, marks: MarkRule) -> IdiomPair:
    """A row without its label, with the spans that it marks or names."""
    roles = [role for role in FIELD_NAMES["text"] if role in record.columns]
    texts, found = zip(*(without_marks(record.text(role), marks) for role in roles), strict=True)
    if not all(text.strip() for text in texts):
        raise InputError(f"{record.where}: a text holds nothing but tags. Fill it in or delete the row.")
    if (idiom := record.optional("idiom") or None) and not any(phrase.spans for phrase in found):
        found = tuple(find_phrase(text, idiom, language) for text in texts)
    side = min(range(len(found)), key=lambda side: doubt(found[side]))
    return IdiomPair(
        id=record.optional("id") or fingerprint(texts),
        kind="text",
        texts=texts,
        spans=tuple(phrase.spans for phrase in found),
        idiom_side=side,
        idiom=idiom,
        span_method=found[side].method,
        origin=Path(record.where).name,
    )


def _texts_from(
    records: Mapping[str, Sequence[Record]], classes: Classes, language: str, marks: MarkRule, key: TextKey = text_key
) -> tuple[dict[str, list[IdiomPair]], list[str]]:
    require_language(language)
    every = [record for rows in records.values() for record in rows]
    if odd := next((record for record in every if ("text2" in record.columns) != ("text2" in every[0].columns)), None):
        raise InputError(f"{odd.where} and {every[0].where}: one has a second text, and the other has none.")
    bare = [example_of(record, language, marks) for record in every]
    ids, labels = unique_ids([example.id for example in bare]), (n for part in classes.labels.values() for n in part)
    firsts, others = [example.texts[0] for example in bare], [example.texts[1:] for example in bare]
    clusters, clustering = clusters_of([record.optional("cluster") for record in every], firsts, others, key)
    examples = (
        replace(example, id=id, label=n, subset="unlabelled" if n is None else classes.names[n], cluster=cluster)
        for example, id, n, cluster in zip(bare, ids, labels, clusters, strict=True)
    )
    columns = every[0].columns
    order = [f"text is the column {columns['text']}, and text2 is {columns['text2']}."] if "text2" in columns else []
    parts = {part: [next(examples) for _ in rows] for part, rows in records.items()}
    return parts, [*classes.notes, *order, *_mark_notes(bare), *clustering, *column_note(every)]


def _mark_notes(examples: Sequence[IdiomPair]) -> list[str]:
    marked = [example for example in examples if example.span_method in ("tags", "tags_adjusted")]
    if not marked:
        return []
    return [
        f"{len(marked):,} rows mark a phrase with [[…]] or <b>, such as {marked[0].origin}. "
        "The model does not see the marks. data.marks=none keeps them as text."
    ]


def _unseen_classes(name: str, training: Sequence[IdiomPair], classes: Sequence[str]) -> list[str]:
    seen = {example.subset for example in training}
    if len(seen) < 2:
        raise InputError(f"The {len(training):,} rows of {name} that are left to train on have one class. Give more.")
    unseen = [own for own in classes if own not in seen]
    return [f"No training row has the class {', '.join(unseen[:20])}."] if unseen else []
