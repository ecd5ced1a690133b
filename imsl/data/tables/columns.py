"""Which of a table's columns plays which role: by its usual names, or as `data.columns` says."""

import ast
import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, repeat, takewhile
from string import ascii_lowercase
from typing import Any

from imsl.data.rows import Row, as_text, column_key, find_column
from imsl.data.tables.scored import scores_by_text
from imsl.errors import InputError

ColumnMap = Mapping[str, Any]  # a user's column, or list of columns, for each role; None leaves it to its usual names


@dataclass(frozen=True, eq=False)
class Layout:
    """The roles in one kind of table. Candidates are the roles `{series[0]}1`, `{series[0]}2` and so on."""

    usual: Mapping[str, tuple[str, ...]]  # each role's other names, the likeliest first
    required: tuple[tuple[str, ...], ...]  # a table needs one role out of each tuple
    series: tuple[str, ...] = ()  # what may stand before a candidate's number or letter
    list_role: str = ""  # that of a column which holds all the candidates
    lettered: bool = False  # whether columns named just A, B and so on are candidates
    chosen: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a role's several columns are joined

    def mapped(self, columns: ColumnMap | None) -> "Layout":
        """This layout with the columns that the user has named in `data.columns`."""
        given = {role: names for role, names in (columns or {}).items() if names not in (None, [])}
        chosen = {}
        for role, names in given.items():
            chosen[role] = tuple(map(str, names)) if isinstance(names, list | tuple) else (str(names),)

        # Several columns for the list of candidates are one candidate each.
        if len(chosen.get(self.list_role, ())) > 1:
            for number, name in enumerate(chosen.pop(self.list_role), 1):
                chosen[f"{self.series[0]}{number}"] = (name,)
        if len(chosen.get("label", ())) > 1:
            raise InputError("data.columns.label must be one column.")
        for role in chosen:
            if not self.has_role(role):
                roles = [*self.usual, *(f"{self.series[0]}{n}" for n in ("1", "2", "…") if self.series)]
                raise InputError(f"data.columns.{role} means nothing for this data. Its roles: {', '.join(roles)}.")
        names = [*chain(*chosen.values())]
        if len(set(map(column_key, names))) < len(names):
            raise InputError(f"data.columns gives two roles to one column: {given}.")
        return replace(self, chosen=chosen)

    def has_role(self, role: str) -> bool:
        return role in self.usual or bool(self.series and re.fullmatch(rf"{self.series[0]}\d+", role))

    def roles(self, names: Iterable[str]) -> Mapping[str, tuple[str, ...]]:
        """The columns among `names` that could play each role. Candidates come last, in their order."""
        return _roles(self, tuple(names))

    def missing(self, names: Iterable[str]) -> list[str]:
        found = self.roles(names)
        return [either[0] for either in self.required if not any(role in found for role in either)]

    def refusal(self, where: str, names: Sequence[str]) -> InputError:
        missing = self.missing(names)
        wanted = ", ".join(repr(self.chosen[role][0]) if role in self.chosen else role for role in missing)
        header = "" if self.roles(names) else " The table needs a row of column names."
        shown = ", ".join(repr(name[:40]) for name in names[:20] if name) or "none"
        return InputError(
            f"{where}: no column {wanted}. Its columns: {shown}.{header}\n"
            f"Name yours like this: data.columns.{missing[0]}={'[A,B]' if missing[0] == self.list_role else 'NAME'}."
        )

    def record(self, row: Row) -> "Record":
        """The row with a column for each of its roles. A column that is missing or ambiguous is refused."""
        nested = row.values.get("question")
        if self.lettered and isinstance(nested, Mapping):  # ARC keeps its `stem` and `choices` inside its `question`
            outer = {name: value for name, value in row.values.items() if name != "question"}
            row = Row(row.where, {**outer, **nested})

        columns = _columns(self, tuple(row.values))
        if columns is not None:
            return Record(row, columns, self)
        if self.missing(row.values):
            raise self.refusal(row.where, list(row.values))
        role, names = next((role, names) for role, names in self.roles(row.values).items() if len(names) > 1)
        raise InputError(f"{row.where}: {' and '.join(map(repr, names))} could each be {role}. Rename one.")

    def check_chosen(self, source: str, names: Sequence[str]) -> None:
        """A column that the user named must exist, even if its role is optional."""
        for role, chosen_names in self.chosen.items():
            for name in chosen_names:
                if not find_column(tuple(names), name):
                    present = ", ".join(names)
                    raise InputError(f"data.columns.{role}: {source} has no column {name!r}. It has: {present}.")


@dataclass(frozen=True, slots=True)
class Record:
    """A row, read by roles."""

    row: Row
    columns: Mapping[str, str]  # by role
    layout: Layout

    @property
    def where(self) -> str:
        return self.row.where

    def value(self, role: str) -> Any:
        return self.row.values[self.columns[role]] if role in self.columns else None

    @property
    def read_columns(self) -> set[str]:
        joined = (name for names in self.layout.chosen.values() for name in names[1:])
        return {*self.columns.values(), *filter(None, map(self.row.column, joined))}

    def optional(self, role: str) -> str:
        """The text in that role, which may be empty. Several columns are joined with a space."""
        names = self.layout.chosen.get(role, ())
        if len(names) > 1:
            joined = " ".join(filter(None, (as_text(self.row.get(name), self.where, name) for name in names)))
            return as_text(joined, self.where, " + ".join(names))
        return as_text(self.value(role), self.where, self.columns.get(role, role))

    def text(self, role: str) -> str:
        """The text in that role, which must not be empty."""
        text = self.optional(role)
        if text:
            return text
        raise InputError(f"{self.where}: {self.columns.get(role, role)} is empty. Fill it in or delete the row.")

    @property
    def candidate_roles(self) -> list[str]:
        return [role for role in self.columns if role not in self.layout.usual]


@lru_cache(maxsize=256)
def _columns(layout: Layout, names: tuple[str, ...]) -> dict[str, str] | None:
    """Each role's one column, or None if a role lacks one or has several. All rows with these names share it."""
    found = layout.roles(names)
    if layout.missing(names) or any(len(columns) > 1 for columns in found.values()):
        return None
    return {role: columns[0] for role, columns in found.items()}


@lru_cache(maxsize=256)
def _roles(layout: Layout, names: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    def columns(name: str) -> tuple[str, ...]:
        return (name,) if name in names else find_column(names, name)

    chosen = {role: columns(own[0]) for role, own in sorted(layout.chosen.items())}
    taken = {column for own in layout.chosen.values() for name in own for column in columns(name)}
    free = tuple(name for name in names if name not in taken)
    named = {role: chosen.get(role, find_column(free, role, *others)) for role, others in layout.usual.items()}
    numbered = {} if layout.list_role in chosen else _series(layout, free)
    numbered |= {int(role.removeprefix(layout.series[0])): chosen[role] for role in chosen if role not in named}
    candidates = {f"{layout.series[0]}{number}": numbered[number] for number in sorted(numbered)}
    return {role: found for role, found in (named | candidates).items() if found}


def _series(layout: Layout, names: Sequence[str]) -> dict[int, tuple[str, ...]]:
    for stem in layout.series:
        found: dict[int, tuple[str, ...]] = {}
        for name in names:
            # A letter must stand apart, or `hypo` and `options` would be candidates.
            lettered = re.fullmatch(rf"(?i:{stem})(?:[\W_]+([A-Za-z])|(?<=[a-z])([A-Z]))", name.strip())
            numbered = re.fullmatch(rf"{stem}(\d{{1,6}})", column_key(name))
            if numbered or lettered:
                number = int(numbered[1]) if numbered else int(name.strip()[-1], 36) - 9
                found[number] = (*found.get(number, ()), name)
        if found:
            return found
    if not layout.lettered or find_column(tuple(names), layout.list_role, *layout.usual[layout.list_role]):
        return {}
    return dict(enumerate(takewhile(bool, (find_column(tuple(names), letter) for letter in ascii_lowercase)), 1))


MOST_CANDIDATES = 1_000


def check_count(where: str, count: int) -> None:
    if count > MOST_CANDIDATES:
        raise InputError(f"{where}: {count:,} candidates are past the limit of {MOST_CANDIDATES:,}.")


def candidates_of(record: Record) -> tuple[str, ...]:
    """A row's two or more candidates. Its last columns may be empty, since rows may differ in their number."""
    if record.candidate_roles:
        cells: dict[str, Any] = {record.columns[role]: record.optional(role) for role in record.candidate_roles}
        _check_numbering(record)
    else:
        role = record.layout.list_role
        items = (item.get("text", item) if isinstance(item, Mapping) else item for item in _items(record, role))
        cells = {f"item {n} of {record.columns[role]}": item for n, item in enumerate(items, 1)}
    texts = [as_text(value, record.where, name) for name, value in cells.items()]
    while len(texts) > 2 and not texts[-1]:
        texts.pop()
    check_count(record.where, len(texts))
    if "" in texts:
        raise InputError(f"{record.where}: {list(cells)[texts.index('')]} is empty. Fill it in or delete the row.")
    if len(texts) < 2:
        raise InputError(f"{record.where}: a row needs two candidates or more. It has {', '.join(cells) or 'none'}.")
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
    """The candidates in a column that lists them. Each is a text, or a mapping with its `text` and its `label`."""
    scores = _scores_by_text(record)
    if scores:
        return list(scores)

    value: Any = record.value(role)
    if isinstance(value, str):
        value = _parsed_list(value)
    if isinstance(value, Mapping):
        value = _lettered_items(value)
    if hasattr(value, "tolist"):  # an array of NumPy's
        value = value.tolist()
    if not isinstance(value, list | tuple):
        raise InputError(
            f'{record.where}: {record.columns[role]} must be a list, such as ["One text.", "Another."]. '
            "A CSV file from `datasets` or NumPy has lost its lists' commas: save the data as JSON Lines."
        )
    return list(value)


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
        value = _parsed_list(value)
    if record.candidate_roles or not isinstance(value, Mapping):
        return {}
    return scores_by_text(value, record.layout.series, "label" in record.columns, record.where)


def grades_of(record: Record) -> tuple[float, ...] | None:
    """If a row gives each candidate a score, 1 for those with the highest and 0 for the others."""
    scores = list(_scores_by_text(record).values())
    if len(set(scores)) < 2:
        return None
    return tuple(float(score == max(scores)) for score in scores)


def letters_of(record: Record) -> list[str]:
    """What a row's list calls its candidates, if it does."""
    items = [] if record.candidate_roles else _items(record, record.layout.list_role)
    return [str(item["label"]) for item in items if isinstance(item, Mapping) and item.get("label") not in (None, "")]


def _parsed_list(cell: str) -> Any:
    """The list in a cell of text, as JSON or pandas writes one. It is None if the cell holds no list."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = ast.literal_eval(cell.strip())
        return value if len(value) > 1 else None  # Python reads ['a' 'b'] as one text
    return None
