"""What the code asks of a change to an example, whether it is built in or a user's own."""

from typing import Protocol

from imsl.data.examples import Example
from imsl.errors import InputError


class Perturbation(Protocol):
    """A pure function from an example and a seed to an example."""

    @property
    def name(self) -> str:
        """Its name in the names of predictions files, such as `remove` in `test.remove.jsonl`."""

    def __call__(self, example: Example, seed: int) -> Example: ...


class MissingSpanError(InputError):
    """The example lacks the marked words that a perturbation needs. It is then left out under that condition."""
