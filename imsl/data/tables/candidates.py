"""A row's candidates: in numbered columns, or as a list in one column."""

import json
from typing import Any

from imsl.data.rows import as_text
from imsl.data.tables.columns import Record
from imsl.errors import InputError

MOST_CANDIDATES = 1_000


def check_count(where: str, count: int) -> None:
    if count > MOST_CANDIDATES:
        raise InputError(f"{where}: {count:,} candidates are past the limit of {MOST_CANDIDATES:,}.")


def candidates_of(record: Record, list_role: str) -> tuple[str, ...]:
    """At least two. The last columns may be empty, since rows may differ in their number of candidates."""
    if record.candidate_roles:
        cells = {record.columns[role]: record.value(role) for role in record.candidate_roles}
        _check_numbering(record)
    else:
        column = record.columns[list_role]
        cells = {f"item {n} of {column}": item for n, item in enumerate(_items(record, list_role), 1)}
    texts = [as_text(value, record.where, name) for name, value in cells.items()]
    while len(texts) > 2 and not texts[-1]:
        texts.pop()
    check_count(record.where, len(texts))
    if "" in texts:
        raise InputError(f"{record.where}: {list(cells)[texts.index('')]} is empty. Fill it in or delete the row.")
    if len(texts) < 2:
        raise InputError(
            f"{record.where}: a row needs two candidates or more, and this has {', '.join(cells) or 'none'}."
        )
    return tuple(texts)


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
    value = record.value(role)
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            value = None
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        raise InputError(f'{record.where}: {record.columns[role]} must be a list, such as ["One text.", "Another."].')
    return list(value)
