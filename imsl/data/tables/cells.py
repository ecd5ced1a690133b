"""Cells that hold more than a text: a list or a mapping, which a text file writes as JSON or as pandas does."""

import ast
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from imsl.data.rows import find_column


def parsed(cell: str) -> Any:
    """The value that a cell of text spells, as JSON or pandas writes one. It is None if the cell is plain text."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = ast.literal_eval(cell.strip())
        # Python reads NumPy's ['a' 'b'] as a list of one text.
        is_whole = len(value) > 1 or repr(value) == cell.strip()
        return value if is_whole else None
    return None


def structure_of(cell: Any) -> list[Any] | Mapping[Any, Any] | None:
    """The list or the mapping that a cell holds, or None if it holds neither."""
    if isinstance(cell, str):
        cell = parsed(cell) if cell.lstrip().startswith(("[", "{")) else None
    if hasattr(cell, "tolist"):  # an array of NumPy's
        cell = cell.tolist()
    if isinstance(cell, list | tuple):
        return list(cell)
    return cell if isinstance(cell, Mapping) else None


def outer_column(columns: tuple[str, ...], dotted: str) -> str | None:
    """The column that a name such as `targets.choices` reaches into, unless it is itself the name of a column."""
    if "." not in dotted or find_column(columns, dotted):
        return None
    return next(iter(find_column(columns, dotted.partition(".")[0])), None)


def value_inside(cell: Any, path: str) -> Any:
    """What stands under the dotted keys of `path` in a cell. Raises KeyError if one of them is not there.

    A key of a list's items gives the list of their values.

    >>> value_inside({"choices": [{"text": "Ice"}, {"text": "Rock"}]}, "choices.text")
    ['Ice', 'Rock']
    """
    if not path:
        return cell
    inner = structure_of(cell)
    if isinstance(inner, list):
        return [value_inside(item, path) for item in inner]

    key, _, rest = path.partition(".")
    by_name = {str(name): value for name, value in (inner or {}).items()}
    found = (key,) if key in by_name else find_column(tuple(by_name), key)
    if len(found) != 1:
        raise KeyError(key)
    return value_inside(by_name[found[0]], rest)


def dotted_names(values: Mapping[str, Any]) -> list[str]:
    """A row's columns, each followed by the keys inside it. They are what `data.columns` can name."""
    names = []
    for name, cell in values.items():
        names.append(name)
        inner = structure_of(cell)
        if isinstance(inner, Mapping):
            # The keys of a mapping from texts to scores are no names.
            names += [f"{name}.{key}" for key in inner if str(key).isidentifier()]
    return names
