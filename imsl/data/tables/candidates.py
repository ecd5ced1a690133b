"""A row's candidates, from their columns or from a list, and which of them the row itself marks as right."""

from collections.abc import Collection, Mapping
from itertools import chain, repeat
from typing import Any

from imsl.data.rows import as_text
from imsl.data.tables.cells import parsed, structure_of
from imsl.data.tables.columns import Record
from imsl.data.tables.distractors import place_right_answer
from imsl.data.tables.scored import scores_by_text
from imsl.errors import InputError

MOST_CANDIDATES = 1_000


def check_count(where: str, count: int) -> None:
    if count > MOST_CANDIDATES:
        raise InputError(f"{where}: {count:,} candidates are past the limit of {MOST_CANDIDATES:,}.")


def candidates_of(record: Record, fewest: int = 2) -> tuple[str, ...]:
    """A row's candidates. Its last columns may be empty, since rows may differ in their number."""
    if record.has_distractors:
        texts = place_right_answer(record).candidates
        check_count(record.where, len(texts))
        return texts

    cells = _cells(record)
    marks = _marks(record)
    if marks:
        # Each has its own label, so an empty one that is wrong can go without moving another's. TruthfulQA has some.
        cells = {name: text for name, text in cells.items() if text or marks.get(name)}
    names = list(cells)
    while len(names) > fewest and not cells[names[-1]]:
        names.pop()

    check_count(record.where, len(names))
    for name in names:
        if not cells[name]:
            raise InputError(f"{record.where}: {name} is empty. Fill it in or delete the row.")
    if len(names) < fewest:
        needed = "two candidates or more" if fewest == 2 else "a candidate"
        raise InputError(f"{record.where}: a row needs {needed}. It has {', '.join(cells) or 'none'}.")
    return tuple(cells[name] for name in names)


def _cells(record: Record) -> dict[str, str]:
    """The text in each of a row's places for a candidate, by what messages call that place."""
    if record.candidate_roles:
        _check_numbering(record)
        return {record.columns[role]: record.optional(role) for role in record.candidate_roles}

    role = record.layout.list_role
    cells = {}
    for number, item in enumerate(_items(record, role), 1):
        name = f"item {number} of {record.columns[role]}"
        cells[name] = as_text(item.get("text", item) if isinstance(item, Mapping) else item, record.where, name)
    return cells


def label_of(record: Record) -> str:
    """A row's label as it is written. It is empty where `marked_grades` says which candidates are right instead."""
    if record.has_distractors:
        return ""
    listed = _label_list(record)
    if listed is None:
        return record.optional("label")
    return as_text(listed[0], record.where, record.columns["label"]) if len(listed) == 1 else ""


def _label_list(record: Record) -> list[Any] | None:
    """The list that a row with candidates has for a label, such as `[1, 0, 0]` or `["B"]`. None if it has no list."""
    cell = record.value("label")
    listed = structure_of(cell)
    if not isinstance(listed, list) or not (record.candidate_roles or record.layout.list_role in record.columns):
        return None
    # In a question about code, the right candidate's text may itself be [1, 0].
    if isinstance(cell, str) and record.optional("label") in _cells(record).values():
        return None
    return listed


def marked_grades(record: Record) -> tuple[float, ...] | None:
    """1 for each right candidate and 0 for each wrong one, if a row shows them by their columns or by a list."""
    if record.has_distractors:
        placed = place_right_answer(record)
        return tuple(float(index == placed.right) for index in range(len(placed.candidates)))
    marks = _marks(record)
    if not any(marks.values()):
        return None
    cells = _cells(record)
    return tuple(mark for name, mark in marks.items() if cells[name])


def _marks(record: Record) -> dict[str, float]:
    """The 1 or 0 that a list of labels gives each of a row's `_cells`. It is empty if the row has no such list."""
    listed = _label_list(record) or []
    if len(listed) < 2:
        return {}
    cells = _cells(record)
    names = list(cells)
    while len(names) > len(listed) and not cells[names[-1]]:
        names.pop()
    if len(names) != len(listed) or not all(mark in (0, 1, "0", "1") for mark in listed):
        raise InputError(
            f"{record.where}: {record.columns['label']} is the list {str(listed)[:60]}. It needs a 1 or a 0 for each "
            f"of the row's {len(names)} candidates, or else one label."
        )
    return {name: float(mark) for name, mark in zip(names, listed, strict=True)}


def _check_numbering(record: Record) -> None:
    """With a column missing, a label's number would pick the wrong candidate."""
    stem = record.layout.series[0]
    numbers = [int(role.removeprefix(stem)) for role in record.candidate_roles]
    for expected, number in enumerate(numbers, min(1, numbers[0])):
        if number != expected:
            raise InputError(
                f"{record.where}: there is a column {record.columns[f'{stem}{number}']}, but none for candidate "
                f"{expected}. Number them without gaps, or name it: data.columns.{stem}{expected}=NAME."
            )


def _items(record: Record, role: str) -> list[Any]:
    """The candidates in a column that lists them. Each is a text, or a mapping with its `text` and its `label`."""
    scores = _scores_by_text(record)
    if scores:
        return list(scores)

    value: Any = record.value(role)
    if isinstance(value, str):
        value = parsed(value)
    if isinstance(value, Mapping):
        _refuse_inner_lists(record, value)
        value = _lettered_items(value)
    if hasattr(value, "tolist"):  # an array of NumPy's
        value = value.tolist()
    if not isinstance(value, list | tuple):
        raise InputError(
            f'{record.where}: {record.columns[role]} must be a list, such as ["One text.", "Another."]. '
            "A CSV file from `datasets` or NumPy has lost its lists' commas: save the data as JSON Lines."
        )
    return list(value)


def _refuse_inner_lists(record: Record, cell: Mapping[str, Any]) -> None:
    """A mapping of lists holds the candidates under one of its keys. Only ARC's `text` is known without being named."""
    lists = [key for key, value in cell.items() if not isinstance(value, str) and structure_of(value)]
    if lists and "text" not in cell:
        role = record.layout.list_role
        column = record.columns[role]
        raise InputError(
            f"{record.where}: {column} holds the lists {', '.join(map(str, lists))}. Name that of the candidates, "
            f"such as data.columns.{role}={column}.{lists[0]}, and likewise any of the labels."
        )


def _lettered_items(cell: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """The candidates in a mapping: two lists, as ARC has them on the hub, or else a text under each letter."""
    letters = cell.get("label", ()) if "text" in cell else list(cell)
    texts = cell["text"] if "text" in cell else list(cell.values())
    if isinstance(texts, str) or not isinstance(texts, Collection):
        return None
    return [{"label": letter, "text": text} for text, letter in zip(texts, chain(letters, repeat("")), strict=False)]


def _scores_by_text(record: Record) -> dict[str, float]:
    value = record.value(record.layout.list_role)
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = parsed(value)
    if record.candidate_roles or not isinstance(value, Mapping):
        return {}
    return scores_by_text(value, record.layout.series, "label" in record.columns, record.where)


def grades_of(record: Record) -> tuple[float, ...] | None:
    """`marked_grades` or, if a row gives each candidate a score, 1 for those with the highest and 0 for the others."""
    marked = marked_grades(record)
    if marked:
        return marked
    scores = list(_scores_by_text(record).values())
    if len(set(scores)) < 2:
        return None
    return tuple(float(score == max(scores)) for score in scores)


def letters_of(record: Record) -> list[str]:
    """What a row's list calls its candidates, if it does."""
    if record.candidate_roles or record.has_distractors:
        return []
    items = _items(record, record.layout.list_role)
    return [str(item["label"]) for item in items if isinstance(item, Mapping) and item.get("label") not in (None, "")]
