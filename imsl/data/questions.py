"""What the rows of an input ask of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from imsl.data.tables.columns import Layout, Record


@dataclass(frozen=True)
class Answer:
    """What a model says of one row. `scores` has one value for each of the row's candidates."""

    scores: tuple[float, ...]
    truncated: int
    fields: dict[str, Any]  # for a row with one candidate: its `prediction`, and perhaps its `rank`


class Questions(Protocol):
    @property
    def layout(self) -> Layout: ...

    def candidates(self, record: Record) -> Sequence[str]:
        """Raises InputError for a row that cannot be scored."""

    def group(self, record: Record) -> str | None:
        """What the row shares with those that must be scored with it."""

    def answer(self, model: Any, records: Sequence[Record]) -> list[Answer]: ...

    @property
    def fields(self) -> tuple[str, ...]:
        """The keys of `Answer.fields`."""
