"""Labels that name one of any number of classes, in the spellings of public corpora."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from imsl.data.rows import column_key
from imsl.data.tables.columns import Record
from imsl.data.tables.labels import INITIALS, SPELLINGS, as_number
from imsl.data.tables.totals import refuse_totals
from imsl.errors import InputError

MOST_CLASSES = 1_000
UNLABELLED_MARKS = ("-", "–", "—", "−", "-1", "NA", "NaN", "null", "hidden")
_USUAL = {spelling: name for name, spellings in SPELLINGS.items() for spelling in spellings}
# Beside these alone, `NA` and `null` are no further class.
_WELL_KNOWN_CLASSES = {*SPELLINGS, "yes", "no", "true", "false"}


class Classes(NamedTuple):
    names: tuple[str, ...]
    labels: dict[str, list[int | None]]  # by split, each row's index in `names`
    notes: list[str]


def class_key(label: str) -> str:
    """Equal for two spellings of one class, such as `Entails` and `entailment`, or `1` and `1.0`."""
    number = as_number(label)
    if number is not None:
        return f"{number + 0:.15g}"  # adding 0 turns -0 into 0
    if any(map(str.isdigit, label)):  # as in 1-2, 1.1.12 and <=50K
        return re.sub(r"[\s_]", "", label.casefold())

    letters = column_key(label)
    key = _USUAL.get(letters, letters)
    if letters == label.casefold():
        return key
    # Signs tell classes apart, as in A+ and A-, or C++ and C#.
    signs = "".join(sign for sign in label if sign in "+#<>%*")
    if label.endswith("-"):
        signs += "-"
    return key + signs


def read_classes(
    records: Mapping[str, Sequence[Record]], names: Sequence[Any] | None, unlabelled: Sequence[Any] | None
) -> Classes:
    """The classes that the rows' labels name, and each row's class.

    Args:
        records: The rows by split.
        names: Those of the numbered labels, from the lowest.
        unlabelled: The labels that mean that a row has none, in place of the usual ones.
    """
    # A cell is a label as it is written. Its key is the same for every spelling of its class.
    cells = {}
    first_rows: dict[str, Record] = {}
    counts: Counter[str] = Counter()
    for split, rows in records.items():
        cells[split] = [record.optional("label") for record in rows]
        counts.update(filter(None, cells[split]))
        first_rows |= dict(zip(reversed(cells[split]), reversed(rows), strict=True))
    keys = {cell: class_key(cell) for cell in counts}
    marks = _unlabelled_keys(names, unlabelled)
    if set(keys.values()) - marks == set(INITIALS):  # e, n and c
        keys = {cell: INITIALS.get(key, key) for cell, key in keys.items()}
    class_counts = Counter({cell: count for cell, count in counts.items() if keys[cell] not in marks})

    if unlabelled is None:
        _require_clear_minus_one(cells, keys, marks)
    if names is None:
        refuse_totals(records, set(class_counts))
        if unlabelled is None:
            _require_clear_marks(cells, keys, marks, first_rows)

    name_of = _commonest_spellings(class_counts, keys, first_rows)
    order = sorted(name_of, key=_numbers_first)
    if names is None:
        classes = tuple(name_of[key] for key in order)
        index_of = {key: index for index, key in enumerate(order)}
    else:
        classes = tuple(map(str, names))
        index_of = _numbered(order, classes, {keys[cell]: first_rows[cell] for cell in keys})

    labels = {}
    for split, own_cells in cells.items():
        labels[split] = [index_of.get(keys.get(cell, "")) for cell in own_cells]

    notes = _class_notes(classes, {cell: index_of[keys[cell]] for cell in sorted(class_counts)})
    notes += _lone_class_notes(class_counts, keys, first_rows)
    marked = sorted(counts.keys() - class_counts.keys())
    if marked:
        notes.append(f"These mean that a row has no label: {', '.join(marked)}. data.unlabelled=[] makes them classes.")
    return Classes(classes, labels, notes)


def _commonest_spellings(
    counts: Counter[str], keys: Mapping[str, str], first_rows: Mapping[str, Record]
) -> dict[str, str]:
    """The name of each class, by its key. Numbers and well-known classes have one name, however they are spelt."""
    name_of: dict[str, str] = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], cell)):
        number = as_number(cell)
        if (number is not None and not number.is_integer()) or len(name_of) == MOST_CLASSES:
            raise InputError(
                f"{first_rows[cell].where}: the label {cell[:40]!r} is no class. Classes are names or whole numbers, "
                f"{MOST_CLASSES:,} at most. Name the column that holds them with data.columns.label=NAME."
            )
        key = keys[cell]
        name_of.setdefault(key, key if number is not None or key in SPELLINGS else cell)
    return name_of


def _numbers_first(key: str) -> tuple[bool, float, str]:
    """A sort key: numbered classes by their value, and then the others by their name."""
    number = as_number(key)
    return number is None, number or 0, key


def _lone_class_notes(counts: Counter[str], keys: Mapping[str, str], first_rows: Mapping[str, Record]) -> list[str]:
    """A class that only one row has may be a slip of the pen."""
    sizes = Counter(keys[cell] for cell in counts.elements())
    lone = [cell for cell in counts if sizes[keys[cell]] == 1]
    if not lone:
        return []
    places = [f"{cell[:40]!r} ({Path(first_rows[cell].where).name})" for cell in lone[:5]]
    if len(lone) > 5:
        places.append("…")
    return [f"Only one row has the class {', '.join(places)}."]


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
        numbers = {number for number in map(as_number, present - marks) if number is not None}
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
    for key in order:
        if key not in known:
            raise InputError(f"{rows[key].where}: the label {key[:40]!r} is not among data.label_names. Add its name.")
    return known
