"""Labels that name one of any number of classes, in the spellings of public corpora."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from imsl.data.rows import column_key
from imsl.data.tables.columns import Record
from imsl.data.tables.labels import as_number
from imsl.data.tables.totals import refuse_totals
from imsl.errors import InputError

MOST_CLASSES = 1_000
UNLABELLED_MARKS = ("-", "–", "—", "−", "-1", "NA", "NaN", "null", "hidden")
_SPELLINGS = {
    "entailment": ("entails", "entailed", "entail"),
    "contradiction": ("contradicts", "contradictory", "contradict"),
    "non_entailment": ("nonentailment", "notentailment", "notentailed", "noentailment"),
    "positive": ("pos",),
    "negative": ("neg",),
    "neutral": ("neu",),
}
_USUAL = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
_INITIALS = {"e": "entailment", "n": "neutral", "c": "contradiction"}  # ANLI's
# Beside these alone, `NA` and `null` are no further class.
_WELL_KNOWN_CLASSES = {*_SPELLINGS, "yes", "no", "true", "false"}


class Classes(NamedTuple):
    names: tuple[str, ...]
    labels: dict[str, list[int | None]]  # by split, each row's index in `names`
    notes: list[str]


def class_key(label: str) -> str:
    """Equal for two spellings of one class, such as `Entails` and `entailment`, or `1` and `1.0`."""
    if (number := as_number(label)) is not None:
        return f"{number + 0:.15g}"
    if any(map(str.isdigit, label)):  # as in 1-2, 1.1.12 and <=50K
        return re.sub(r"[\s_]", "", label.casefold())
    # Signs tell classes apart, as in A+ and A-, or C++ and C#.
    signs = "".join(sign for sign in label if sign in "+#<>%*") + "-" * label.endswith("-")
    return _USUAL.get(key := column_key(label), key) + (signs if key != label.casefold() else "")


def read_classes(
    records: Mapping[str, Sequence[Record]], names: Sequence[Any] | None, unlabelled: Sequence[Any] | None
) -> Classes:
    """`names` are those of the numbered labels. `unlabelled` replaces the usual marks of a row without a label."""
    cells = {split: [record.optional("label") for record in rows] for split, rows in records.items()}
    counts = Counter(cell for some in cells.values() for cell in some if cell)
    keys = {cell: class_key(cell) for cell in counts}
    marks = _unlabelled_keys(names, unlabelled)
    if set(keys.values()) - marks == set(_INITIALS):
        keys = {cell: _INITIALS.get(key, key) for cell, key in keys.items()}
    if unlabelled is None:
        _require_clear_minus_one(cells, keys, marks)
    first_rows = {c: r for split in records for c, r in reversed([*zip(cells[split], records[split], strict=True)])}
    if names is None:
        refuse_totals(records, {cell for cell in keys if keys[cell] not in marks})
        if unlabelled is None:
            _require_clear_marks(cells, keys, marks, first_rows)
    spelt: dict[str, str] = {}  # each class's commonest spelling
    for cell in sorted((cell for cell in counts if keys[cell] not in marks), key=lambda cell: (-counts[cell], cell)):
        number = as_number(cell)
        if (number is not None and not number.is_integer()) or len(spelt) == MOST_CLASSES:
            raise InputError(
                f"{first_rows[cell].where}: the label {cell[:40]!r} is no class. Classes are names or whole numbers, "
                f"{MOST_CLASSES:,} at most. Name the column that holds them with data.columns.label=NAME."
            )
        spelt.setdefault(keys[cell], keys[cell] if number is not None or keys[cell] in _SPELLINGS else cell)
    order = sorted(spelt, key=lambda key: (as_number(key) is None, as_number(key) or 0, key))
    index_of = {key: index for index, key in enumerate(order)}
    if names is not None:
        index_of = _numbered(order, list(map(str, names)), {keys[cell]: first_rows[cell] for cell in keys})
    classes = tuple(map(str, names)) if names is not None else tuple(spelt[key] for key in order)
    labels = {split: [index_of.get(keys.get(cell, "")) for cell in some] for split, some in cells.items()}
    notes = _class_notes(classes, {cell: index_of[keys[cell]] for cell in sorted(counts) if keys[cell] in spelt})
    sizes = Counter(keys[cell] for cell in counts.elements() if keys[cell] in spelt)
    if lone := [cell for cell in counts if sizes[keys[cell]] == 1]:  # such as a slip of the pen
        places = ", ".join(f"{cell[:40]!r} ({Path(first_rows[cell].where).name})" for cell in lone[:5])
        notes.append(f"Only one row has the class {places}{', …' * (len(lone) > 5)}.")
    if marked := sorted(cell for cell in counts if keys[cell] in marks):
        notes.append(f"These mean that a row has no label: {', '.join(marked)}. data.unlabelled=[] makes them classes.")
    return Classes(classes, labels, notes)


def _unlabelled_keys(names: Sequence[Any] | None, unlabelled: Sequence[Any] | None) -> set[str]:
    """The keys of the labels that mean that a row has none. A class that the user has named is none of them."""
    if unlabelled is not None:
        return {class_key("null" if mark is None else str(mark)) for mark in unlabelled}  # Hydra reads null as None
    return set(map(class_key, UNLABELLED_MARKS)) - {class_key(str(name)) for name in names or ()}


def _require_clear_marks(
    cells: Mapping[str, Sequence[str]], keys: Mapping[str, str], marks: set[str], first_rows: Mapping[str, Record]
) -> None:
    """Beside `EU`, `NA` may be North America. So may `hidden` be a class beside `visible`, and `-` beside `+`."""
    classes = set(keys.values()) - marks
    if all(key in _WELL_KNOWN_CLASSES or as_number(key) is not None for key in classes):
        return
    has_plus = "+" in keys
    for split_cells in cells.values():
        labels = sorted(set(split_cells) - {""})
        if all(keys[label] in marks for label in labels):  # a split whose labels are withheld
            continue
        for label in labels:
            if keys[label] in marks and (keys[label].isalpha() or has_plus):
                present = sorted(cell for cell in keys if keys[cell] in marks)
                others = [cell for cell in present if keys[cell] != keys[label]]
                raise InputError(
                    f"{first_rows[label].where}: the label {label} could be a class, or mean that the row has no "
                    f"label. If it is a class, set data.unlabelled=[{','.join(others)}]. "
                    f"If not, set data.unlabelled=[{','.join(present)}]."
                )


def _class_notes(classes: Sequence[str], index_of: Mapping[str, int]) -> list[str]:
    """The classes, each with the other labels that are read as it."""

    def described(index: int, name: str) -> str:
        others = [cell for cell, own in index_of.items() if own == index and cell.casefold() != name.casefold()]
        return f"{name} (written {', '.join(others[:5])})" if others else name

    shown = ", ".join(described(index, name) for index, name in enumerate(classes[:20]))
    return [f"The {len(classes)} classes: {shown}{', …' * (len(classes) > 20)}."] if classes else []


def _require_clear_minus_one(cells: Mapping[str, Sequence[str]], keys: Mapping[str, str], marks: set[str]) -> None:
    """Beside 0, 1 and 2 it is the hub's mark. Beside only 0 and 1, or beside -2, it may be a point of a scale."""
    for some in cells.values():
        present = {keys[cell] for cell in set(some) - {""}}
        numbers = {number for key in present - marks if (number := as_number(key)) is not None}
        if "-1" in present and numbers and (numbers <= {0, 1} or min(numbers) < 0):
            raise InputError(
                "The label -1 could be a class, or mean that a row has no label. "
                "If it is a class, set data.unlabelled=[]. If not, set data.unlabelled=[-1]."
            )


def _numbered(order: Sequence[str], names: Sequence[str], rows: Mapping[str, Record]) -> dict[str, int]:
    """The index in `names` of each label: by its name, its rank if all occur, or else its number."""
    known = {class_key(name): index for index, name in enumerate(names)}
    if len(known) < max(2, len(names)):
        raise InputError("data.label_names needs two names or more, each once.")
    if known.keys() >= set(order):
        return known
    numbers = [key for key in order if as_number(key) is not None]
    if numbers and len(numbers) != len(names):
        first = 0 if "0" in numbers else 1
        if first and str(len(names)) not in numbers:
            raise InputError(
                f"The labels {', '.join(numbers[:20])} do not show whether data.label_names counts from 0 or from 1. "
                "Give one name for each label that occurs."
            )
        numbers = [str(first + index) for index in range(len(names))]
    known |= {key: index for index, key in enumerate(numbers)}
    if stray := next((key for key in order if key not in known), None):
        raise InputError(f"{rows[stray].where}: the label {stray[:40]!r} is not among data.label_names. Add its name.")
    return known
