"""A column of the examples, from whichever source has it: to slice them by, or to say which belong together."""

from collections.abc import Sequence

from imsl.data.rows import find_column
from imsl.errors import InputError
from imsl.report.paired.matching import Matching
from imsl.report.sources.sheets import AnswerSheet, SeenExample


def column_values(matching: Matching, name: str, key: str) -> list[str]:
    """Each example's value, which is empty where it has none. `key` is what the user typed the name under."""
    if name == "label" and matching.examples[0].right:
        return [", ".join(example.right) for example in matching.examples]

    found = {}
    for sheet in matching.sheets:
        values = _values_in(sheet, name)
        if values:
            found[sheet] = values
    if not found:
        raise InputError(f"{key}={name} is no column of these examples. They have: {', '.join(_names(matching))}.")

    # A column such as a model's confidence would put an example into another slice for each system.
    (first, expected), *others = found.items()
    for sheet, values in others:
        for example, ours, theirs in zip(matching.examples, expected, values, strict=True):
            if ours.strip() != theirs.strip():
                raise InputError(
                    f"{key}={name}: the example {example.id} has {ours[:40]!r} for {first.name} and {theirs[:40]!r} "
                    f"for {sheet.name}. Choose a column that describes the examples, and not one system's answers."
                )
    return [value.strip() for value in expected]


def cluster_names(matching: Matching, column: str | None) -> tuple[str, ...] | None:
    """Each example's cluster, or None if they are all independent.

    Without a `column`, they are those of the source that joins the most examples.
    """
    if column:
        divisions = [column_values(matching, column, "cluster")]
    else:
        divisions = [[example.cluster for example in sheet.examples] for sheet in matching.sheets]

    filled = [_alone_where_empty(names, matching.examples) for names in divisions]
    coarsest = min(filled, key=lambda names: len(set(names)))
    return coarsest if len(set(coarsest)) < len(coarsest) else None


def _alone_where_empty(names: Sequence[str], examples: Sequence[SeenExample]) -> tuple[str, ...]:
    return tuple(name or f"only {example.id}" for name, example in zip(names, examples, strict=True))


def _values_in(sheet: AnswerSheet, name: str) -> list[str] | None:
    if name == "task" and sheet.tasks:
        return [example.task for example in sheet.examples]
    present = tuple(_names_in(sheet))
    spellings = (name,) if name in present else find_column(present, name)
    if not spellings:
        return None
    return [example.columns.get(spellings[0], example.texts.get(spellings[0], "")) for example in sheet.examples]


def _names_in(sheet: AnswerSheet) -> list[str]:
    names: set[str] = set()
    for example in sheet.examples:
        names.update(example.columns, example.texts)
    return sorted(names)


def _names(matching: Matching) -> list[str]:
    names = {"label"} if matching.examples[0].right else set()
    for sheet in matching.sheets:
        names.update(_names_in(sheet))
        if sheet.tasks:
            names.add("task")
    return sorted(names)
