"""Finding the column of each role among a table's names: as `data.columns` says, or else by its usual names."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import takewhile
from string import ascii_lowercase
from typing import TYPE_CHECKING

from imsl.data.rows import column_key, find_column

if TYPE_CHECKING:
    from imsl.data.tables.columns import Layout

# The role of the column that links the rows of a contrast set. It has no usual name, not even its own, since a column
# named `group` may hold anything.
GROUP = "group"
NAMING_ROLES = ("id", "story_id", "cluster", GROUP)  # these name rows, and no model reads them

# A table may give the right answer's text as its label, and the wrong answers in other columns. Those have the roles
# `distractor1`, `distractor2` and so on.
DISTRACTOR = "distractor"
DISTRACTOR_STEMS = ("distractor", "incorrectanswer", "wronganswer")
DISTRACTOR_LISTS = ("distractors", "incorrect_answers", "wrong_answers")
RIGHT_ANSWER_COLUMNS = ("correct_answer", "right_answer", "answer", "correct", "target", "gold", "label")


@lru_cache(maxsize=256)
def find_roles(layout: "Layout", names: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """The columns among `names` that could play each of the layout's roles. Candidates come last, in their order."""

    def columns(name: str) -> tuple[str, ...]:
        return (name,) if name in names else find_column(names, name)

    chosen = {role: columns(own[0]) for role, own in sorted(layout.chosen.items())}
    taken = {column for own in layout.chosen.values() for name in own for column in columns(name)}
    free = tuple(name for name in names if name not in taken)

    found = {}
    for role, others in layout.usual.items():
        by_usual_name = () if role == GROUP else find_column(free, role, *others)
        found[role] = chosen.get(role, by_usual_name)

    wrong = [columns(own[0]) for role, own in layout.chosen.items() if role.startswith(DISTRACTOR)]
    if not wrong:
        found |= _candidate_columns(layout, free, chosen)
        if _lacks_candidates(layout, found):
            wrong = _usual_distractors(free)
    if wrong:
        for role in _candidate_requirement(layout):
            found.pop(role, None)
        found["label"] = chosen.get("label", find_column(free, *RIGHT_ANSWER_COLUMNS))
        for number, own in enumerate(wrong, 1):
            found[f"{DISTRACTOR}{number}"] = own
    return {role: own for role, own in found.items() if own}


def _candidate_columns(
    layout: "Layout", free: Sequence[str], chosen: Mapping[str, tuple[str, ...]]
) -> dict[str, tuple[str, ...]]:
    """The columns that hold one candidate each, by role and in their order."""
    numbered = {} if layout.list_role in chosen else _series(layout, free)
    for role in filter(layout.is_candidate, chosen):
        numbered[int(role.removeprefix(layout.series[0]))] = chosen[role]
    return {f"{layout.series[0]}{number}": numbered[number] for number in sorted(numbered)}


def _candidate_requirement(layout: "Layout") -> tuple[str, ...]:
    """The roles of which any one gives a row its candidates."""
    return next((either for either in layout.required if layout.list_role in either), ())


def _lacks_candidates(layout: "Layout", found: Mapping[str, tuple[str, ...]]) -> bool:
    roles = _candidate_requirement(layout)
    return bool(roles) and not any(found.get(role) or role in layout.chosen for role in roles)


def _usual_distractors(names: tuple[str, ...]) -> list[tuple[str, ...]]:
    """For each wrong answer, or for one list of them, the columns that could hold it."""
    numbered = _numbered(DISTRACTOR_STEMS, names)
    if numbered:
        return [numbered[number] for number in sorted(numbered)]
    single = find_column(names, *DISTRACTOR_LISTS, *DISTRACTOR_STEMS)
    return [single] if single else []


def _series(layout: "Layout", names: Sequence[str]) -> dict[int, tuple[str, ...]]:
    found = _numbered(layout.series, names)
    if found:
        return found
    if not layout.lettered or find_column(tuple(names), layout.list_role, *layout.usual[layout.list_role]):
        return {}
    return dict(enumerate(takewhile(bool, (find_column(tuple(names), letter) for letter in ascii_lowercase)), 1))


def _numbered(stems: Sequence[str], names: Sequence[str]) -> dict[int, tuple[str, ...]]:
    """By their number, the names that are a stem with a number or a letter. The first stem that has any counts."""
    for stem in stems:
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
    return {}
