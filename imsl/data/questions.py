"""What the rows of an input ask of a model."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from imsl.data.runs import winner
from imsl.data.tables.columns import Layout, Record


@dataclass(frozen=True)
class Answer:
    """What a model says of one row. `scores` has one value for each of the row's candidates."""

    scores: tuple[float, ...]
    truncated: int
    fields: dict[str, Any]  # for a row with one candidate: its `prediction`, and perhaps its `rank`


def best_candidate(scores: Sequence[float], candidates: Sequence[Hashable]) -> int | None:
    """The index of the best, or None for a tie. One that is listed twice, and beats the others, ties with nothing."""
    highest = max(scores)
    best = {candidate for candidate, score in zip(candidates, scores, strict=True) if score == highest}
    if len(best) == 1 and len(set(candidates)) > 1:
        return scores.index(highest)
    return winner(scores)


class Questions(ABC):
    """Reads the rows of one form of file, and has a model answer them.

    Args:
        trained: The config that the model was trained with.
        language: Of the texts, for finding a phrase in its other forms.
    """

    layout: Layout  # the columns that such a file may have
    fields: tuple[str, ...] = ()  # the keys of `Answer.fields`

    def __init__(self, trained: Any, language: str) -> None:  # noqa: B027 (a form that needs neither keeps this)
        pass

    @abstractmethod
    def candidates(self, record: Record) -> Sequence[str]:
        """The texts of the row that each get a score. Raises InputError for a row that cannot be scored."""

    def group(self, record: Record) -> str | None:
        """What the row shares with those that must be scored together with it, if there are any."""
        return None

    @abstractmethod
    def answer(self, model: Any, records: Sequence[Record]) -> list[Answer]:
        """What a `LoadedModel` says of each row."""
