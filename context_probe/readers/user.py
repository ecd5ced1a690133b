"""A user's own pairs or narratives as a corpus."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from context_probe.corpora import TRAINING_SPLITS, idiom_corpus
from context_probe.readers import splitting
from context_probe.readers.user_examples import LABEL_NAMES, LAYOUTS, ExampleReader, Kind
from context_probe.readers.user_splits import IdiomDealer, divide
from context_probe.spans.overrides import apply_overrides
from imsl.config.types import FilePath, Flag, HeldOutShare, Whole, checked
from imsl.data.cases import Cases, raw_rows_of
from imsl.data.corpus import Corpus, ProtocolName, TrainingNote
from imsl.data.examples import Example
from imsl.data.lots import DivisionRule, key_under
from imsl.data.rows import DEFAULT_ENCODING
from imsl.data.splits import in_parts
from imsl.data.splitter import Folds, Splitter
from imsl.data.tables.columns import ColumnMap
from imsl.data.tables.labels import require_labels
from imsl.data.tables.parts import SplitMap
from imsl.data.tables.reader import Reader, Source, column_note, first_fit, name_of
from imsl.readers.marks import MarkRuleKey

__all__ = ["examples_from", "read_narratives", "read_pairs"]


def examples_from(
    records: Source,
    columns: ColumnMap | None = None,
    *,
    language: str = "en",
    first_label: int | None = None,
    positive_label: Any = None,
) -> list[Example]:
    """Examples, in order, from mappings, a `Dataset`, a frame or a file. The columns tell pairs from narratives.

    Args:
        records: The rows, or `Example` records, which are returned as they are.
        columns: Your column's name for each role, where it is not a usual one.
        language: Of the texts, for finding a phrase in its other forms.
        first_label: Whether labels count from 0 or 1, if they do not show it.
        positive_label: The label that means yes, if it is none of the usual words.

    >>> from context_probe.readers.user import examples_from
    >>> rows = [{"premise": "He kicked the bucket.", "hypothesis": "He died.", "label": "entailment"}]
    >>> examples_from(rows)[0].marked(0)
    ('kicked the bucket',)
    """
    if isinstance(records, Iterator | list | tuple):
        records = list(records)
        if records and all(isinstance(record, Example) for record in records):
            return records

    def fitting(kind: Kind) -> tuple[Kind, Reader]:
        reader = Reader(LAYOUTS[kind].mapped(columns), key="examples")
        next(reader.records(next(iter(reader.tables(records).values()))))
        return kind, reader

    kind, reader = first_fit({f"{kind}s": partial(fitting, kind) for kind in LAYOUTS})
    parts, _ = ExampleReader(kind, language, first_label, positive_label).read(reader.load(reader.tables(records)))
    return [example for part in parts.values() for example in part]


@checked("data")
def read_pairs(
    path: Source | None = None,
    columns: ColumnMap | None = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    positive_label: Any = None,
    language: str = "en",
    span_overrides: FilePath = None,
    protocol: ProtocolName = "corrected",
    split: bool = True,
    validation_share: HeldOutShare = 0.1,
    test_share: Annotated[HeldOutShare, Field(ge=0.001)] = 0.1,
    split_seed: Whole = 0,
    division: DivisionRule = "by_lot",
    marks: MarkRuleKey = "words",
    folds: Folds | None = None,
    fold: Whole | None = None,
    header: Flag = True,
    splits: SplitMap | None = None,
    revision: str | None = None,
) -> Corpus:
    """Premises and hypotheses. One table is divided by idiom and sentence. Without `split`, every row is in `test`.

    Args:
        path: A file, a folder of splits, a hub id, a `Dataset`, a DataFrame or a list of dicts.
        columns: Your column's name for each role, where it is not a usual one. See docs/reference/data.md.
        encoding: Of a text file.
        sheet: Of a workbook that has several.
        positive_label: The label that means yes, if it is none of the usual words.
        language: Of the texts, for finding a phrase in its other forms.
        span_overrides: A file that corrects the spans of single examples.
        protocol: `corrected` drops duplicates and leaks, and `paper` keeps them.
        split: Whether to divide the rows for training.
        validation_share: The share of the examples that chooses checkpoints.
        test_share: The share that is held out, if there is no test file.
        split_seed: Decides which examples are held out.
        division: `by_lot`, under which an edit moves only the rows that it touches, or `by_size`, for exact sizes.
        marks: Where `[[…]]` and `<b>` mark a phrase: around `words`, `anywhere` or `none`.
        folds: The number of folds of a cross-validation.
        fold: The one that is held out, from 0.
        header: Whether a CSV or Excel file has column names. If not, its columns are named by number, from 1.
        splits: Which parts of a folder or hub data set are `train`, `dev` and `test`, if not those of these names.
        revision: The branch, tag or commit of a hub data set.

    >>> from context_probe.readers.user import read_pairs
    >>> rows = [{"premise": "He kicked the bucket.", "hypothesis": "He died.", "label": "entailment"}]
    >>> read_pairs(rows, split=False).counts["test"]
    1
    """
    reader = Reader(LAYOUTS["pair"].mapped(columns), encoding, sheet, header=header, splits=splits, revision=revision)
    examples = ExampleReader("pair", language, None, positive_label, marks)
    splitter = Splitter(
        dealer=IdiomDealer(division, split_seed),
        split=split,
        test_share=test_share,
        validation_share=validation_share,
        folds=folds,
        fold=fold,
    )
    return _read(path, reader, examples, span_overrides, protocol, splitter)


@checked("data")
def read_narratives(
    path: Source | None = None,
    columns: ColumnMap | None = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    positive_label: Any = None,
    first_label: int | None = None,
    language: str = "en",
    span_overrides: FilePath = None,
    protocol: ProtocolName = "corrected",
    split: bool = True,
    validation_share: HeldOutShare = 0.1,
    test_share: Annotated[HeldOutShare, Field(ge=0.001)] = 0.1,
    split_seed: Whole = 0,
    division: DivisionRule = "by_lot",
    marks: MarkRuleKey = "words",
    folds: Folds | None = None,
    fold: Whole | None = None,
    header: Flag = True,
    splits: SplitMap | None = None,
    revision: str | None = None,
) -> Corpus:
    """Narratives, each with one continuation or with several options. They are divided as pairs are.

    Args:
        path: A file, a folder of splits, a hub id, a `Dataset`, a DataFrame or a list of dicts.
        columns: Your column's name for each role, where it is not a usual one. See docs/reference/data.md.
        encoding: Of a text file.
        sheet: Of a workbook that has several.
        positive_label: The label that means yes, if it is none of the usual words.
        first_label: Whether labels count from 0 or 1, if they do not show it.
        language: Of the texts, for finding a phrase in its other forms.
        span_overrides: A file that corrects the spans of single examples.
        protocol: `corrected` drops duplicates and leaks, and `paper` keeps them.
        split: Whether to divide the rows for training.
        validation_share: The share of the examples that chooses checkpoints.
        test_share: The share that is held out, if there is no test file.
        split_seed: Decides which examples are held out.
        division: `by_lot`, under which an edit moves only the rows that it touches, or `by_size`, for exact sizes.
        marks: Where `[[…]]` and `<b>` mark a phrase: around `words`, `anywhere` or `none`.
        folds: The number of folds of a cross-validation.
        fold: The one that is held out, from 0.
        header: Whether a CSV or Excel file has column names. If not, its columns are named by number, from 1.
        splits: Which parts of a folder or hub data set are `train`, `dev` and `test`, if not those of these names.
        revision: The branch, tag or commit of a hub data set.

    >>> from context_probe.readers.user import read_narratives
    >>> rows = [{"narrative": "Jo [[hit the hay]].", "option1": "She slept.", "option2": "She ran.", "label": "A"}]
    >>> [example.label for example in read_narratives(rows, split=False).splits["test"]]
    [1, 0]
    """
    reader = Reader(
        LAYOUTS["narrative"].mapped(columns), encoding, sheet, header=header, splits=splits, revision=revision
    )
    examples = ExampleReader("narrative", language, first_label, positive_label, marks)
    splitter = Splitter(
        dealer=IdiomDealer(division, split_seed),
        split=split,
        test_share=test_share,
        validation_share=validation_share,
        folds=folds,
        fold=fold,
    )
    return _read(path, reader, examples, span_overrides, protocol, splitter)


def _raw_rows(kind: Kind, data: Mapping[str, Any]) -> Cases:
    examples = ExampleReader(
        kind, data["language"], data.get("first_label"), data["positive_label"], data.get("marks", "words")
    )
    reader = Reader.of(LAYOUTS[kind], data)
    cases = examples.cases(name_of(data["path"], f"{kind}s"), "real", reader.load(reader.tables(data["path"])))
    return replace(cases, notes=[*cases.notes, *reader.notes])


raw_rows_of(read_pairs)(partial(_raw_rows, "pair"))
raw_rows_of(read_narratives)(partial(_raw_rows, "narrative"))


def _read(
    path: Source | None,
    reader: Reader,
    examples: ExampleReader,
    overrides: str | None,
    protocol: str,
    splitter: Splitter,
) -> Corpus:
    name = name_of(path, f"{examples.kind}s")
    records = reader.load(reader.tables(path))
    tables, notes = examples.read(records)
    training = splitter.training_table(tables)
    if training:
        require_labels(records[training], [example.label is not None for example in tables[training]])
    notes += column_note(record for rows in records.values() for record in rows) + reader.notes

    text_key = key_under(splitter.dealer.rule)
    corrected = apply_overrides([example for table in tables.values() for example in table], overrides)
    clustered = [replace(example, cluster=text_key(example.idiom_text)) for example in corrected]
    tables = in_parts(clustered, tables)

    if splitter.split:
        splits, dividing = divide(name, tables, splitter, protocol)
    else:
        # Every row is scored, whichever file it stands in.
        splits, dividing = splitter.divide(name, {"test": clustered})
        splits = {"train": (), "validation": (), **splits}
    notes += dividing
    for split, part in splits.items():
        on_spans = splitting.span_notes(split, part)
        notes += map(TrainingNote, on_spans) if split in TRAINING_SPLITS else on_spans

    return idiom_corpus(
        splits,
        name=name,
        protocol=protocol,
        label_names=LABEL_NAMES[examples.kind],
        notes=notes,
        digest=splitter.digest(tables) if splitter.folds else "",
    )
