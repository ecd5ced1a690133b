from imsl.conditions.phrase.base import UnderProtocol
from imsl.data.examples import Example


class Intact(UnderProtocol):
    """The example as it is."""

    name = "none"

    def __call__(self, example: Example, seed: int) -> Example:
        return example
