"""The roles that a kind of table has, and a row that is read by them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from typing import Any

from imsl.data.rows import Row, as_text, column_key, find_column
from imsl.data.tables.cells import dotted_names, outer_column, value_inside
from imsl.data.tables.roles import DISTRACTOR, GROUP, find_roles
from imsl.errors import InputError

ColumnMap = Mapping[str, Any]  # a user's column, or list of columns, for each role; None leaves it to its usual names


class MissingColumnError(InputError):
    """A table lacks the column that `data.columns` names for the `role`."""

    def __init__(self, message: str, role: str = "") -> None:
        super().__init__(message)
        self.role = role


@dataclass(frozen=True, eq=False)
class Layout:
    """The roles in one kind of table. Candidates are the roles `{series[0]}1`, `{series[0]}2` and so on."""

    usual: Mapping[str, tuple[str, ...]]  # each role's other names, the likeliest first
    required: tuple[tuple[str, ...], ...]  # a table needs one role out of each tuple
    series: tuple[str, ...] = ()  # what may stand before a candidate's number or letter
    list_role: str = ""  # that of a column which holds all the candidates
    lettered: bool = False  # whether columns named just A, B and so on are candidates
    chosen: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a role's several columns are joined
    first_role: str = ""  # that of the column before the candidates, in a table without column names

    def mapped(self, columns: ColumnMap | None) -> "Layout":
        """This layout with the columns that the user has named in `data.columns`."""
        given = {role: names for role, names in (columns or {}).items() if names not in (None, [])}
        chosen = {}
        for role, names in given.items():
            chosen[role] = tuple(map(str, names)) if isinstance(names, list | tuple) else (str(names),)

        for role in ("label", GROUP):
            if len(chosen.get(role, ())) > 1:
                raise InputError(f"data.columns.{role} must be one column.")
        if self.list_role:
            chosen = self._with_numbered_roles(chosen)
        for role in chosen:
            if not self.has_role(role):
                raise InputError(f"data.columns.{role} means nothing for this data. Its roles: {self._role_names()}.")
        names = [*chain(*chosen.values())]
        if len(set(map(column_key, names))) < len(names):
            raise InputError(f"data.columns gives two roles to one column: {given}.")
        return replace(self, chosen=chosen)

    def _with_numbered_roles(self, given: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        """Gives each of several columns of candidates, or of wrong answers, a role of its own."""
        chosen = dict(given)
        if len(chosen.get(self.list_role, ())) > 1:
            for number, name in enumerate(chosen.pop(self.list_role), 1):
                chosen[f"{self.series[0]}{number}"] = (name,)
        candidates = [role for role in chosen if self.is_candidate(role)]
        wrong = list(chosen.pop(f"{DISTRACTOR}s", ()))
        if wrong and (candidates or self.list_role in chosen):
            raise InputError(
                f"data.columns names both the candidates and the {DISTRACTOR}s. Name only the wrong answers, and the "
                "right one as data.columns.label."
            )

        # If the labels are in one of the candidates' columns, then that one is right, and the others are wrong.
        right = [column_key(name) for name in chosen.get("label", ())]
        if any(column_key(chosen[role][0]) in right for role in candidates):
            names = [chosen.pop(role)[0] for role in candidates]
            wrong = [name for name in names if column_key(name) not in right]
        for number, name in enumerate(wrong, 1):
            chosen[f"{DISTRACTOR}{number}"] = (name,)
        return chosen

    def _role_names(self) -> str:
        roles = list(self.usual)
        if self.series:
            roles += [f"{self.series[0]}{number}" for number in ("1", "2", "…")]
        if self.list_role:
            roles.append(f"{DISTRACTOR}s")
        return ", ".join(roles)

    def has_role(self, role: str) -> bool:
        return role in self.usual or self.is_candidate(role) or bool(self.list_role and role.startswith(DISTRACTOR))

    def is_candidate(self, role: str) -> bool:
        return bool(self.series and re.fullmatch(rf"{self.series[0]}\d+", role))

    def roles(self, names: Iterable[str]) -> Mapping[str, tuple[str, ...]]:
        """The columns among `names` that could play each role. Candidates come last, in their order."""
        return find_roles(self, tuple(names))

    def missing(self, names: Iterable[str]) -> list[str]:
        """The roles that a table needs, and that none of these columns plays."""
        found = set(self.roles(names))
        has_distractors = f"{DISTRACTOR}1" in found
        if has_distractors:
            found.add(self.list_role)
        missing = [either[0] for either in self.required if found.isdisjoint(either)]
        if has_distractors and "label" not in found:
            missing.append("label")
        return missing

    def with_inner(self, names: Sequence[str]) -> list[str]:
        """A header's names, and the dotted names of `data.columns` that reach into its columns."""
        inner = [name for name in chain(*self.chosen.values()) if outer_column(tuple(names), name)]
        return [*names, *inner]

    def refusal(self, where: str, names: Sequence[str], advice: str = "") -> InputError:
        """The error for a table whose columns lack a role. `advice` is a further sentence."""
        missing = self.missing(names) or [self.required[-1][0]]
        wanted = ", ".join(repr(self.chosen[role][0]) if role in self.chosen else role for role in missing)
        shown = ", ".join(repr(name[:40]) for name in names[:20] if name) or "none"
        example = "[A,B]" if missing[0] == self.list_role else "NAME"
        return InputError(
            f"{where}: no column {wanted}. Its columns: {shown}.\n"
            f"Name yours like this: data.columns.{missing[0]}={example}. {advice}".strip()
        )

    def record(self, given: Row) -> "Record":
        """The row with a column for each of its roles. A column that is missing or ambiguous is refused."""
        inner = self._inner_values(given)
        row = self._with_question_opened(given)
        if inner:
            row = Row(row.where, {**row.values, **inner})

        columns = _columns(self, tuple(row.values))
        if columns is not None:
            return Record(row, columns, self, tuple(inner))
        if self.missing(row.values):
            raise self.refusal(row.where, dotted_names(row.values))
        role, names = next((role, names) for role, names in self.roles(row.values).items() if len(names) > 1)
        raise InputError(f"{row.where}: {' and '.join(map(repr, names))} could each be {role}. Rename one.")

    def _inner_values(self, row: Row) -> dict[str, Any]:
        """What the dotted names of `data.columns` stand for in the row."""
        values = {}
        for name in chain(*self.chosen.values()):
            outer = outer_column(tuple(row.values), name)
            if outer:
                with suppress(KeyError):  # like any column, it may be missing from some rows
                    values[name] = value_inside(row.values[outer], name.partition(".")[2])
        return values

    def _with_question_opened(self, row: Row) -> Row:
        """ARC keeps its `stem` and `choices` inside its `question`. They are read without being named."""
        question = row.values.get("question")
        if not (self.lettered and isinstance(question, Mapping)):
            return row
        named = set(chain(*self.chosen.values()))
        outer = {name: value for name, value in row.values.items() if name != "question"}
        inner = {name: value for name, value in question.items() if f"question.{name}" not in named}
        return Row(row.where, outer | inner)

    def check_chosen(self, source: str, names: Sequence[str]) -> None:
        """A column that the user named must exist, even if its role is optional."""
        for role, chosen_names in self.chosen.items():
            key = f"{DISTRACTOR}s" if role.startswith(DISTRACTOR) else role
            for name in chosen_names:
                if not find_column(tuple(names), name):
                    message = f"data.columns.{key}: {source} has no column {name!r}. It has: {', '.join(names)}."
                    raise MissingColumnError(message, role)


@dataclass(frozen=True, slots=True)
class Record:
    """A row, read by roles."""

    row: Row
    columns: Mapping[str, str]  # by role
    layout: Layout
    inner_columns: tuple[str, ...] = ()  # the dotted names among the row's values, which its file does not have

    @property
    def where(self) -> str:
        return self.row.where

    def value(self, role: str) -> Any:
        return self.row.values[self.columns[role]] if role in self.columns else None

    @property
    def read_columns(self) -> set[str]:
        joined = (name for names in self.layout.chosen.values() for name in names[1:])
        outer = (name.partition(".")[0] for name in self.inner_columns)
        return {*self.columns.values(), *filter(None, map(self.row.column, chain(joined, outer)))}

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
    def group(self) -> str:
        """The name of its contrast group, if it has one. pandas writes 12 as 12.0 in a column that has empty cells."""
        if GROUP not in self.columns:
            return ""
        return re.sub(r"^(\d+)\.0$", r"\1", self.optional(GROUP))

    @property
    def candidate_roles(self) -> list[str]:
        """Those of the columns that hold one candidate each."""
        return [role for role in self.columns if role not in self.layout.usual and not role.startswith(DISTRACTOR)]

    @property
    def has_distractors(self) -> bool:
        """Whether its label is the right answer's text, and other columns hold the wrong ones."""
        return f"{DISTRACTOR}1" in self.columns


@lru_cache(maxsize=256)
def _columns(layout: Layout, names: tuple[str, ...]) -> dict[str, str] | None:
    """Each role's one column, or None if a role lacks one or has several. All rows with these names share it."""
    found = layout.roles(names)
    if layout.missing(names) or any(len(columns) > 1 for columns in found.values()):
        return None
    return {role: columns[0] for role, columns in found.items()}
