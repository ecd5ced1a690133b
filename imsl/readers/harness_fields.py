"""Which columns of a harness's task are the context and the question, so that conditions can change them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from imsl.data.options import are_letters
from imsl.errors import InputError
from imsl.readers.choices import CHOICE_COLUMNS
from imsl.readers.harness_task import Document, HarnessTask

_MARK = "\u2063"  # an invisible character, which no text is likely to hold


def field_columns(task: HarnessTask, sample: Sequence[Document], given: Mapping[str, str | None]) -> dict[str, str]:
    """For `context`, and perhaps `question`, its column. It is empty if the task's whole question is the context.

    Args:
        task: The harness's.
        sample: Some of its documents.
        given: The columns that the user has named.
    """
    named = {role: column for role, column in given.items() if column}
    shown = [] if task.task.multiple_input else _shown_columns(task, sample)
    for role, column in named.items():
        if column not in shown:
            raise InputError(
                f"data.columns.{role}: the question of {task.name} is not made of a text column {column!r}. "
                f"It has: {', '.join(shown) or 'none'}."
            )
    if not shown:
        return {}

    def length(column: str) -> int:
        return sum(len(str(document[column])) for document in sample)

    # First the columns that are named, then those with usual names, and then the longest.
    others = sorted((column for column in shown if column not in named.values()), key=length, reverse=True)
    usual = CHOICE_COLUMNS.roles(others)
    found = {role: usual[role][0] for role in ("context", "question") if role in usual} | named
    others = [column for column in others if column not in found.values()]
    lists_options = are_letters(task.render(sample[0]).choices)
    if lists_options:  # the other columns are then those options, unless one is longer than the question
        longest_known = max(map(length, found.values()), default=0)
        others = [column for column in others[:1] if length(column) > longest_known]
    for role in ("context", "question"):
        if role not in found and others:
            found[role] = others.pop(0)

    # Taking these away must leave nothing of a document, or a probe would call an input partial that is not.
    if not (named or lists_options) and _varies_without(task, sample, list(found.values())):
        return {}
    if "context" not in found:  # as in a user's file, a question that stands alone is the candidates' context
        return {"context": found["question"]}
    return dict(sorted(found.items()))


def _shown_columns(task: HarnessTask, sample: Sequence[Document]) -> list[str]:
    """The columns whose text appears in the question, which is found by marking each in turn."""
    shown = []
    for document in sample:
        for column, value in document.items():
            if isinstance(value, str) and column not in shown:
                marked = value[:1] + _MARK + value[1:]  # inside, since a task may trim either end
                with suppress(Exception):  # a column that must keep its value, such as a label, is no text
                    if _MARK in task.render({**document, column: marked}).question:
                        shown.append(column)
    return shown


def _varies_without(task: HarnessTask, sample: Sequence[Document], columns: Sequence[str]) -> bool:
    """Whether the questions still differ from document to document when those columns are empty."""
    emptied = dict.fromkeys(columns, "")
    try:
        return len({task.render({**document, **emptied}).question for document in sample}) > 1
    except Exception:  # the task's code needs those texts, so no condition could remove them
        return True
