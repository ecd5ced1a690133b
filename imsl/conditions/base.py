"""What the code asks of a change to an example, whether it is built in or a user's own."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from imsl.data.examples import Example
from imsl.errors import InputError


class Perturbation(Protocol):
    """A pure function from an example and a seed to an example."""

    @property
    def name(self) -> str:
        """Its name in the names of predictions files, such as `remove` in `test.remove.jsonl`."""

    def __call__(self, example: Example, seed: int) -> Example: ...


@runtime_checkable
class SplitChange(Protocol):
    """A change that needs all the examples of a split, as one that gives an example another's text does."""

    @property
    def name(self) -> str:
        """As for a `Perturbation`."""

    def apply_all(self, examples: Sequence[Example], seed: int) -> list[Example | None]:
        """Each example after the change, or None where that does not apply to it."""


class MissingSpanError(InputError):
    """The example lacks the marked words that a perturbation needs. It is then left out under that condition."""
