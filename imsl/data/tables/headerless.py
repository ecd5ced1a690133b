"""The roles of a table without column names, where its shape proves them: a question, its options, and the answer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from string import ascii_lowercase
from typing import NamedTuple

from imsl.data.rows import Row, is_blank
from imsl.data.tables.columns import Layout
from imsl.data.tables.labels import as_number
from imsl.data.tables.roles import DISTRACTOR, NAMING_ROLES
from imsl.errors import InputError


class Settled(NamedTuple):
    layout: Layout
    notes: list[str]


def settle_roles(layout: Layout, rows: Callable[[], Iterable[Row]]) -> Settled:
    """The layout with a column for each role that a table needs. `rows` streams those of all its files.

    Of the columns that `data.columns` leaves free, the first is the question, the last the label, and those between
    are the candidates. That is taken only if the labels prove it, by reaching exactly as far as those columns do.
    With a passage before the question, or an id, they fall short.
    """
    first = next((row for row in rows() if _filled(row)), None)
    if first is None or not layout.missing(first.values):
        return Settled(layout, [])
    if any(_holds_candidates(layout, role) for role in layout.chosen):
        raise _refusal(layout, first)

    filled: set[str] = set()
    for row in rows():
        filled.update(_filled(row))
    free = sorted(filled - set(chain(*layout.chosen.values())), key=int)
    implied = _implied(layout, free)
    if not implied or implied.missing(first.values):
        raise _refusal(layout, first)

    candidates = [names[0] for role, names in implied.chosen.items() if layout.is_candidate(role)]
    (label,) = implied.chosen["label"]
    doubt = _doubt(rows(), label, len(candidates))
    if doubt:
        raise _refusal(layout, first, doubt, implied)
    return Settled(implied, [f"The columns are read as {_as_keys(implied)}."])


def _holds_candidates(layout: Layout, role: str) -> bool:
    return role == layout.list_role or layout.is_candidate(role) or role.startswith(DISTRACTOR)


def _filled(row: Row) -> list[str]:
    return [name for name, cell in row.values.items() if not is_blank(cell)]


def _implied(layout: Layout, free: Sequence[str]) -> Layout | None:
    """The layout in which the `free` columns have the roles of their places, if it has candidates and they suffice."""
    chosen = dict(layout.chosen)
    rest = list(free)
    names_no_text = all(role in (*NAMING_ROLES, "label") for role in chosen)
    if layout.first_role and names_no_text and rest:
        chosen[layout.first_role] = (rest.pop(0),)
    if "label" not in chosen and rest:
        chosen["label"] = (rest.pop(),)
    if not layout.series or len(rest) < 2:
        return None
    for number, name in enumerate(rest, 1):
        chosen[f"{layout.series[0]}{number}"] = (name,)
    return replace(layout, chosen=chosen)


def _doubt(rows: Iterable[Row], column: str, count: int) -> str:
    """Why the labels in that `column` do not prove that a row has `count` candidates. It is empty if they do."""
    letters = list(ascii_lowercase[:count])
    seen: set[float | str] = set()
    for row in filter(_filled, rows):
        cell = row.values.get(column)
        label = "" if is_blank(cell) else str(cell).strip()
        number = as_number(label)
        place = label.casefold() if number is None else number
        if place not in letters and place not in range(count + 1):
            return f"In {row.where}, column {column} is no letter or number of a candidate."
        seen.add(place)

    last_places = {letters[-1], count - 1 if 0 in seen else count}
    if seen.isdisjoint(last_places):
        return f"No label picks the last of {count} candidates, so some of those columns may be other texts."
    return ""


def _refusal(layout: Layout, first: Row, doubt: str = "", likeliest: Layout | None = None) -> InputError:
    cells = [f"{name}: {str(first.values[name])[:30]!r}" for name in _filled(first)[:12]]
    if likeliest:
        example = _as_keys(likeliest)
    else:
        roles = layout.missing(first.values)
        if "label" not in (*layout.chosen, *roles):
            roles.append("label")
        example = " ".join(f"data.columns.{role}={'[N,N]' if role == layout.list_role else 'N'}" for role in roles)
    lines = [
        f"Without a header, it is not clear which column is which. {doubt}".strip(),
        f"{first.where} has {', '.join(cells)}.",
        f"Name the columns in this form, with the right number for each: {example}",
    ]
    return InputError("\n".join(lines))


def _as_keys(layout: Layout) -> str:
    """What a user would type for the columns of a layout that `_implied` has made."""
    keys = []
    candidates: list[str] = []
    for role, names in layout.chosen.items():
        if layout.is_candidate(role):
            candidates += names
        else:
            keys.append(f"data.columns.{role}={','.join(names)}")
    return " ".join([*keys, f"data.columns.{layout.list_role}=[{','.join(candidates)}]"])
