"""Files that claim to be the same split, such as train.jsonl and train.tsv. One is read, if they hold the same rows."""

from collections.abc import Iterator
from contextlib import suppress

from imsl.data.tables.candidates import candidates_of
from imsl.data.tables.columns import Record
from imsl.data.tables.sources import TableSource
from imsl.data.text_keys import text_key
from imsl.errors import InputError

_CANDIDATES = "the candidates"


def checked_against(
    records: Iterator[Record], of_twin: Iterator[Record], table: TableSource, twin: TableSource
) -> Iterator[Record]:
    """The `records` of the `table`, each of which must agree with the one at its place in the `twin`."""

    def refusal(reason: str) -> InputError:
        return InputError(
            f"{table.name} and {twin.name} could each be the same split, and {reason}\n"
            f"Choose one, such as {table.remedy}."
        )

    def next_of_twin() -> Record | None:
        try:
            return next(of_twin, None)
        except InputError as error:
            raise refusal(f"the second cannot be compared: {str(error).splitlines()[0]}") from error

    for record in records:
        other = next_of_twin()
        if other is None:
            raise refusal("the first has more rows.")
        if not _agree(record, other):
            raise refusal(f"their rows differ: see {record.where} and {other.where}.")
        yield record
    if next_of_twin() is not None:
        raise refusal("the second has more rows.")


def _agree(one: Record, other: Record) -> bool:
    """Whether two rows have the same text in every role that both fill.

    The two files need not have the same columns. OpenBookQA's TSV files, for one, run their options into one text.
    """
    ours = _texts_by_role(one)
    theirs = _texts_by_role(other)
    shared = ours.keys() & theirs.keys()
    if shared <= {"id", "label"}:
        return False
    return all(ours[role] == theirs[role] or text_key(ours[role]) == text_key(theirs[role]) for role in shared)


def _texts_by_role(record: Record) -> dict[str, str]:
    """Whatever can be read as text. What cannot is refused later, if it is in the file that is read."""
    texts = {}
    list_role = record.layout.list_role
    for role in record.columns:
        if role != list_role:
            with suppress(InputError):
                texts[role] = record.optional(role)
    if record.candidate_roles or record.has_distractors or list_role in record.columns:
        with suppress(InputError):
            texts[_CANDIDATES] = " | ".join(candidates_of(record))
    return texts
