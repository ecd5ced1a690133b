"""A user's contrast files, which are read as their other data is, and what can be wrong with a contrast set."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from imsl.config.schema import DataConfig
from imsl.data.splits import CONTRAST_SPLITS
from imsl.data.tables.reader import EXCEL
from imsl.errors import InputError

AnyCorpus = TypeVar("AnyCorpus")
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
LARGEST_GROUP = 200  # its pairs are all compared


def read_contrast_files(
    data: DataConfig, reader: str, read: Callable[[DataConfig], AnyCorpus]
) -> Iterator[tuple[str, AnyCorpus]]:
    """Each file that `data` names, undivided, with the name of its split. `reader` is the import path of a reader."""
    keys = data.to_dict()
    for split in CONTRAST_SPLITS:
        if (path := keys.get(f"{split}_path")) is None:
            continue
        key, file = f"data.{split}_path", Path(path).expanduser()
        if not file.is_file():
            raise InputError(f"{key}: {file} {'is a folder. Give one file' if file.exists() else 'does not exist'}.")
        shared = (*READING_KEYS, *["sheet"] * (file.suffix.lower() in EXCEL))
        own = {name: keys[name] for name in shared if name in keys}
        try:
            yield split, read(DataConfig.of({"_target_": reader, **own, "path": str(file), "split": False}))
        except InputError as error:
            is_numbering = "data.label_names" in str(error)  # which the other data shares
            remedy = " In a contrast file, you can write the names in place of the numbers." if is_numbering else ""
            raise InputError(f"{key}: {error}{remedy}") from error


def require_same_fields(split: str, of_file: Sequence[str], of_data: Sequence[str]) -> None:
    if of_file != of_data:
        theirs, ours = (" and ".join(fields) or "no context" for fields in (of_file, of_data))
        raise InputError(f"data.{split}_path has {theirs}, and the data has {ours}. Give it the same columns.")


def contrast_notes(split: str, groups: Sequence[str], labels: Sequence[Hashable]) -> list[str]:
    """Each example has a group, and a label or None."""
    members = defaultdict[str, list[Hashable]](list)
    for group, label in zip(groups, labels, strict=True):
        members[group] += [] if label is None else [label]
    if (largest := max(map(len, members.values()))) > LARGEST_GROUP:
        raise InputError(
            f"{largest:,} {split} examples have the same partial input, and a group may have {LARGEST_GROUP}. "
            "Check context.field, or keep a few examples of each label."
        )
    if not (contrasting := sum(len(some) for some in members.values() if len(set(some)) > 1)):
        raise InputError(
            f"No two {split} examples have the same partial input and different labels. Put the original of each "
            "changed row into the file too, or name the field that was changed as context.field."
        )
    notes = []
    if alone := len(groups) - contrasting:
        notes.append(
            f"{alone:,} of {len(groups):,} {split} examples share their partial input with none of another label, "
            "so they count in no pair."
        )
    return notes
