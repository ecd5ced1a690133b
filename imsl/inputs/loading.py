"""Reading the corpus that a config names, with what any corpus can be given: folds and contrast sets."""

import inspect
import json
from dataclasses import replace
from itertools import chain
from pathlib import Path

from imsl.config.schema import DataConfig
from imsl.data.corpus import Corpus
from imsl.data.dealers import Dealer
from imsl.data.examples import Example
from imsl.data.files import cache_reads, fingerprint
from imsl.data.linking import with_linked_clusters
from imsl.data.memory import gc_paused
from imsl.data.splits import CONTRAST_SPLITS
from imsl.data.splitter import Splitter
from imsl.data.tables.classes import class_key
from imsl.data.tables.columns import MissingColumnError
from imsl.data.tables.folders import EXCEL, SEPARATED
from imsl.data.tables.roles import GROUP
from imsl.errors import InputError, TrainingInputError

# The keys of `data` that say how a file is written. A contrast file is taken to be written like the other data.
READING_KEYS = (
    "columns",
    "encoding",
    "first_label",
    "positive_label",
    "label_names",
    "unlabelled",
    "language",
    "division",
    "marks",
)


def load_corpus(data: DataConfig, is_trained_on: bool = True) -> Corpus:
    """The corpus that the section `data` describes.

    Args:
        data: Names the reader and its arguments, and any folds and contrast files.
        is_trained_on: If not, the reader may do without a resource that only its training rows need.
    """
    try:
        corpus = _read_main(data)
    except TrainingInputError as error:
        if is_trained_on:
            raise
        corpus = _read_main(data.replace(error.arguments))

    has_groups = _has_groups(corpus)
    if has_groups:
        corpus = _with_own_contrast_sets(corpus, data)
    for split in CONTRAST_SPLITS:
        path = getattr(data, f"{split}_path")
        if path is not None:
            corpus = _with_contrast_file(corpus, split, Path(path).expanduser(), data, has_groups)
    return corpus


def _read_main(data: DataConfig) -> Corpus:
    """The corpus without any contrast file. If there is one, the column of groups need only be in that."""
    has_contrast_file = bool(data.contrast_path or data.contrast_dev_path)
    if has_contrast_file and "columns" not in inspect.signature(data.load()).parameters:
        # A public corpus has columns of its own, so those that were named are the contrast file's.
        return _read(DataConfig.of({key: value for key, value in data.to_dict().items() if key != "columns"}))
    return _read_with_any_groups(data) if has_contrast_file else _read(data)


def _read_with_any_groups(data: DataConfig) -> Corpus:
    """The corpus, whether or not it has the column that `data.columns.group` names."""
    try:
        return _read(data)
    except MissingColumnError as error:
        if error.role != GROUP:
            raise
    return _read(data.replace({f"columns.{GROUP}": None}))


def _has_groups(corpus: Corpus) -> bool:
    return any(example.group for example in chain(*corpus.splits.values()))


def _with_own_contrast_sets(corpus: Corpus, data: DataConfig) -> Corpus:
    """The corpus in which the scored rows that are in a group are scored as a contrast set too."""
    # The rows of a group are not independent, so they count as one in an interval.
    splits = {**corpus.splits}
    for name, examples in corpus.evaluation.items():
        splits[name] = with_linked_clusters(examples)

    origins = {"contrast": corpus.headline}
    if corpus.headline == "test":
        origins["contrast_dev"] = "dev"
    notes = list(corpus.notes)
    for name, origin in origins.items():
        grouped = [example for example in splits.get(origin, ()) if example.group and example.answers]
        if grouped and name not in splits and not data.contrast_path:
            splits[name] = grouped
            notes.append(f"The {len(grouped):,} {origin} rows that are in a group are also scored as {name}.")
    if "contrast" not in splits and not data.contrast_path:
        notes.append(f"No labelled {corpus.headline} row is in a group, so there are no contrast figures.")
    return replace(corpus, splits=splits, notes=notes, digest=corpus.fingerprint)


def call_reader(data: DataConfig) -> object:
    """What the reader returns. All the jobs of a sweep are checked in one process, so each call is made only once."""
    arguments = {key: value for key, value in data.to_dict().items() if key not in DataConfig.not_arguments}
    if _divides_into_folds(data):
        return _call_once(json.dumps(arguments), data.folds, data.fold)
    return _call_once(json.dumps(arguments))


@cache_reads
def _call_once(arguments: str, folds: int | None = None, fold: int | None = None) -> object:
    of_folds = {} if folds is None and fold is None else {"folds": folds, "fold": fold}
    with gc_paused():
        result = DataConfig.of(json.loads(arguments)).create(**of_folds)
        if isinstance(result, Corpus):
            result.check()
    return result


def _divides_into_folds(data: DataConfig) -> bool:
    """Whether the reader does that itself, as those of users' tables do."""
    return "folds" in inspect.signature(data.load()).parameters


def _read(data: DataConfig) -> Corpus:
    corpus = call_reader(data)
    if not isinstance(corpus, Corpus):
        raise InputError(f"data._target_={data.target} must return an imsl.Corpus, not a {type(corpus).__name__}.")
    if (data.folds is None and data.fold is None) or _divides_into_folds(data):
        return corpus
    return _cross_validated(corpus, data)


def _cross_validated(corpus: Corpus, data: DataConfig) -> Corpus:
    """The corpus with one fold of its training rows in place of its own `dev` and `test`."""
    seed = getattr(data, "split_seed", 0)
    splitter = Splitter(dealer=Dealer("by_lot", seed), folds=data.folds, fold=data.fold)
    divided = splitter.divide(corpus.name, {"train": corpus.train})

    kept = {name: examples for name, examples in corpus.splits.items() if name not in ("dev", "test")}
    note = f"The folds divide the training rows of {corpus.name}. Its own dev and test are not scored."
    return replace(
        corpus,
        splits=kept | divided.splits,
        notes=[*corpus.notes, note, *divided.notes],
        digest=fingerprint([corpus.fingerprint, data.folds, seed]),  # the same for every fold
    )


def _with_contrast_file(corpus: Corpus, split: str, file: Path, data: DataConfig, has_groups: bool) -> Corpus:
    """The corpus with the rows of a user's file as its split `split`. `has_groups` is said of the other data."""
    key = f"data.{split}_path"
    contrast = _read_contrast_file(key, file, corpus.form.reader, data, may_lack_groups=has_groups)
    if contrast.field_names != corpus.field_names:
        of_file = " and ".join(contrast.field_names) or "no context"
        of_data = " and ".join(corpus.field_names) or "no context"
        raise InputError(f"{key} has {of_file}, and the data has {of_data}. Give it the same columns.")

    examples = contrast.splits[contrast.headline]
    if corpus.label_names and not corpus.form.is_yes_or_no:
        examples = [_with_label_of(corpus, example) for example in examples]
    new_notes = [f"{contrast.name}: {note}" for note in contrast.notes if note not in corpus.notes]
    return replace(
        corpus,
        splits={**corpus.splits, split: examples},
        notes=[*corpus.notes, *new_notes],
        digest=fingerprint([corpus.fingerprint, split, contrast.fingerprint]),
        has_merged_copies=corpus.has_merged_copies or contrast.has_merged_copies,
    )


def _read_contrast_file(key: str, file: Path, reader: str, data: DataConfig, may_lack_groups: bool) -> Corpus:
    """All the rows of the file, undivided. `reader` is the import path of the function that reads its form."""
    if not file.is_file():
        raise InputError(f"{key}: {file} {'is a folder. Give one file' if file.exists() else 'does not exist'}.")
    shared_keys = list(READING_KEYS)
    if file.suffix.lower() in EXCEL:
        shared_keys.append("sheet")
    if file.suffix.lower() in (*SEPARATED, *EXCEL):
        shared_keys.append("header")
    arguments = {name: value for name, value in data.to_dict().items() if name in shared_keys}
    of_file = DataConfig.of({"_target_": reader, **arguments, "path": str(file), "split": False})
    try:
        return _read_with_any_groups(of_file) if may_lack_groups else _read(of_file)
    except InputError as error:
        # The remedy that the reader names would change the other data too.
        is_about_numbers = "data.label_names" in str(error)
        remedy = " In a contrast file, you can write the names in place of the numbers." if is_about_numbers else ""
        raise InputError(f"{key}: {error}{remedy}") from error


def _with_label_of(corpus: Corpus, example: Example) -> Example:
    """A file of texts numbers only the classes that it has. This gives an example the corpus's number for its class."""
    if example.label is None:
        return example
    class_keys = [class_key(name) for name in corpus.label_names]
    if class_key(example.subset) not in class_keys:
        known = ", ".join(corpus.label_names[:20])
        raise InputError(f"{example.origin}: the label {example.subset!r} is none of {known}.")
    label = class_keys.index(class_key(example.subset))
    return replace(example, label=label, subset=corpus.label_names[label])
