"""Rows that give the right answer in one column and the wrong ones in others, as those of SciQ do."""

from typing import NamedTuple

from imsl.data.files import fingerprint
from imsl.data.rows import as_text, find_column
from imsl.data.tables.cells import structure_of
from imsl.data.tables.columns import Record
from imsl.data.tables.roles import DISTRACTOR, DISTRACTOR_LISTS, NAMING_ROLES
from imsl.errors import InputError


class Placed(NamedTuple):
    candidates: tuple[str, ...]
    right: int  # the index of the right answer among them


def place_right_answer(record: Record) -> Placed:
    """The wrong answers in their order, with the right one among them.

    Were it always first, a model that sees the options in a list could answer by their place. So its place follows
    from a digest of the row's own texts, and no edit to another row moves it.
    """
    right = record.text("label")
    wrong = _wrong_answers(record)

    texts = []
    for role in record.layout.usual:
        if role not in NAMING_ROLES:
            texts.append(record.optional(role))
    place = int(fingerprint([*filter(None, texts), *wrong]), 16) % (len(wrong) + 1)
    return Placed((*wrong[:place], right, *wrong[place:]), place)


def _wrong_answers(record: Record) -> list[str]:
    """Those that are not empty, since rows may differ in their number."""
    roles = [role for role in record.columns if role.startswith(DISTRACTOR)]
    texts = _one_or_several(record, roles[0]) if len(roles) == 1 else [record.optional(role) for role in roles]
    if not any(texts):
        columns = ", ".join(record.columns[role] for role in roles)
        raise InputError(f"{record.where}: there is no wrong answer in {columns}. Fill one in or delete the row.")
    return [text for text in texts if text]


def _one_or_several(record: Record, role: str) -> list[str]:
    """The wrong answers of a table that has one column for them: a list of texts, or one text."""
    column = record.columns[role]
    listed = structure_of(record.value(role))
    if isinstance(listed, list):
        return [as_text(item, record.where, f"an item of {column}") for item in listed]

    text = record.optional(role)
    is_meant_as_list = text.startswith(("['", '["')) or find_column((column,), *DISTRACTOR_LISTS)
    if text and is_meant_as_list:
        raise InputError(
            f'{record.where}: {column} must be a list, such as ["One text.", "Another."]. Save the data as JSON Lines, '
            "or give each wrong answer a column, and name those as data.columns.distractors=[A,B]."
        )
    return [text]
