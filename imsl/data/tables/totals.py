"""Finding a row of totals below a table of classes, which would otherwise become a class of its own."""

from collections.abc import Mapping, Sequence

from imsl.data.tables.columns import Record
from imsl.data.tables.labels import as_number
from imsl.errors import InputError

MOST_FOOTER_ROWS = 5
LONGEST_CAPTION = 24  # characters, which "Total number of reviews" fits in
SENTENCE_ENDS = (".", "!", "?", "。", "！", "？")


def refuse_totals(records: Mapping[str, Sequence[Record]], class_labels: set[str]) -> None:
    """Stops at one of a split's last rows if it has a caption for a text, and a number unlike the other labels.

    `class_labels` are the labels that would be read as classes. No word is looked for, so any language will do.
    """
    footers: list[Record] = []
    other_labels: set[str] = set()
    for rows in records.values():
        labelled = [row for row in rows if row.optional("label") in class_labels]
        # Most of a short table is no footer.
        room = min(MOST_FOOTER_ROWS, max(1, len(labelled) // 5))
        while labelled and room and _could_be_total(labelled[-1]):
            footers.append(labelled.pop())
            room -= 1
        other_labels.update(row.optional("label") for row in labelled)
    if len(other_labels) < 2:
        return
    numbers = [number for number in map(as_number, other_labels) if number is not None]
    for row in footers:
        label = row.optional("label")
        if not numbers or (as_number(label) or 0) > max(numbers) + 1:
            raise InputError(
                f"{row.where} looks like a row of totals: its text is {row.optional('text')!r}, and its label {label} "
                "is unlike those above it. Delete the row. If it is an example, move it further up."
            )


def _could_be_total(row: Record) -> bool:
    text = row.optional("text")
    is_caption = len(text) <= LONGEST_CAPTION and not text.endswith(SENTENCE_ENDS)
    return is_caption and as_number(row.optional("label")) is not None
